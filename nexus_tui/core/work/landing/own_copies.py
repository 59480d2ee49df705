"""The user's uncommitted copy of a change that an agent has archived. Git cannot move what it does not track."""

import os
from contextlib import suppress
from pathlib import Path

from nexus_tui.core.base import limits
from nexus_tui.core.base.disk import files, writes
from nexus_tui.core.work.checkouts.pool import Pool
from nexus_tui.core.work.store.models import Task
from nexus_tui.core.work.store.results import Result


def superseded(pool: Pool, result: Result, task: Task) -> tuple[tuple[str, str], ...]:
    """Each of its files, with its twin in the archive. None, unless the landed archive has them all as they are."""
    top, change = pool.repository.top, pool.lists.change_folder(task)
    if not (change and change.is_relative_to(top) and pool.repository.current_branch() == result.branch):
        return ()
    folder, added = change.relative_to(top), {file.path for file in result.files}
    inside = f"{folder.parent}/archive/"
    archives = (path.removeprefix(inside).partition("/")[0] for path in added if path.startswith(inside))
    archive = next((each for each in archives if folder.name in (each, each[len("2000-01-01-") :])), None)
    if archive is None:
        return ()
    twins = {
        Path(each.path): change.parent / "archive" / archive / Path(each.path).relative_to(change)
        for each in files.walk(change)
        if not files.is_folder(each)
    }
    paths = tuple((str(own.relative_to(top)), str(twin.relative_to(top))) for own, twin in twins.items())
    is_whole = all(not own.is_symlink() and _content(own) == _content(twin) for own, twin in twins.items())
    return paths if is_whole and all(twin in added for _, twin in paths) else ()


def remove(top: Path, result: Result) -> None:
    """A file that has been edited since stays."""
    for own, twin in result.superseded:
        if (content := _content(top / twin)) is not None and writes.remove_unchanged(top / own, content):
            with suppress(OSError):
                os.removedirs((top / own).parent)


def restore(pool: Pool, result: Result) -> None:
    """When the landing is taken back, and the archive with it."""
    for own, twin in result.superseded:
        if not os.path.lexists(path := pool.repository.top / own):
            content = pool.repository.git.look("cat-file", "--filters", f"{result.commit}:{twin}").data
            writes.make_folder(path.parent)
            writes.replace_unchanged(path, None, content)


def _content(path: Path) -> bytes | None:
    return files.read_bytes(path, limits.STATE_FILE_BYTES)
