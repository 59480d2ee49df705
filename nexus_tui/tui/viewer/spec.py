"""What a caller tells the viewer: what to show, where its comments are kept, and which keys to add."""

from collections.abc import Awaitable, Callable, Hashable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from nexus_tui.core.base.diffs.patches import Diff, DiffFile, Side
from nexus_tui.core.base.values import immutable
from nexus_tui.core.user.comments import Comments
from nexus_tui.tui.commands.command import Command
from nexus_tui.tui.present.scene import Scene


class Content(NamedTuple):
    diff: Diff
    version: str = ""
    """Names this state of the whole. With one, the viewer can show what changed since the last review."""
    caution: str = ""
    """A line that stays above the diff."""


class Reading(NamedTuple):
    """Where the user was when they pressed a key."""

    file: DiffFile | None
    version: str


class ViewerKey(NamedTuple):
    command: Command[Any]
    label: str
    act: Callable[[Reading], Awaitable[object]]
    leaves: bool = False
    """The viewer closes first."""


@immutable
class ViewerSpec:
    title: str
    comments: Comments
    load: Callable[[str | None], Content]
    """Runs in a worker. Given an earlier version, it returns only what has changed since that one."""
    stamp: Callable[[Scene], Hashable] = lambda _: None
    """The content is loaded again whenever this changes."""
    is_moving: Callable[[Scene], bool] = lambda _: False
    """The content is loaded again every few seconds while this holds."""
    keys: Callable[[Scene], Sequence[ViewerKey]] = lambda _: ()
    file_on_disk: Callable[[str], Path | None] = lambda _: None
    """What `e` opens for a path."""
    edited: Callable[[], Awaitable[object]] | None = None
    """Called after the editor has closed."""
    start: str = ""
    """The path to open on."""
    start_line: tuple[Side, int] | None = None
