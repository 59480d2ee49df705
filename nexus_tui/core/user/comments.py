"""What the user notes while reading a diff or a document: comments on lines, and which files they have read.

Each comment is a file of its own, so two dashboards that comment at once lose nothing.
"""

import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, field, replace
from pathlib import Path

from nexus_tui.core.base.diffs.patches import Side
from nexus_tui.core.base.disk import files, writes
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.disk.records import load_record, save_record
from nexus_tui.core.base.text import digest
from nexus_tui.core.base.values import immutable

_PROGRESS = "progress.json"
_QUOTED_LINES, _QUOTED_CHARACTERS = 12, 300


@immutable
class Comment:
    path: str
    text: str
    line: int = 0
    """The first line that it is about, or 0 for the whole file."""
    quote: tuple[str, ...] = ()
    """Those lines as they read then. It is how they are found again after the file has changed."""
    side: Side = "new"
    sent: bool = False
    id: str = field(default_factory=lambda: os.urandom(8).hex())

    @property
    def place(self) -> str:
        """Such as `cart.py:12-14`."""
        last = f"-{self.line + len(self.quote) - 1}" if len(self.quote) > 1 else ""
        return f"{self.path}:{self.line}{last}" if self.line else self.path


@immutable
class Progress:
    read: Mapping[str, str] = field(default_factory=dict)
    """The version of each file that was marked as read, by its path."""
    seen: tuple[str, ...] = ()
    """The last two versions of the whole that were looked at, the newer one last."""

    def before(self, version: str) -> str | None:
        """What the user had last reviewed when `version` came."""
        return next((each for each in reversed(self.seen) if each != version), None)


class Comments:
    """The comments on one topic, such as a task's result or a change's documents."""

    def __init__(self, parent: Path, topic: str) -> None:
        self.topic, self._folder = topic, parent / digest(topic)

    def all(self) -> list[Comment]:
        """In the order of their files and lines."""
        paths = (Path(each.path) for each in files.entries(self._folder) if each.name != _PROGRESS)
        found = (load_record(path, _parse_comment) for path in paths if path.suffix == ".json")
        return sorted(filter(None, found), key=lambda each: (each.path, each.line, each.id))

    def unsent(self) -> list[Comment]:
        return [comment for comment in self.all() if not comment.sent]

    def save(self, comment: Comment) -> None:
        save_record(self._path(comment), asdict(comment))

    def remove(self, comment: Comment) -> None:
        writes.remove(self._path(comment))

    def mark_sent(self, sent: Iterable[Comment]) -> None:
        """They stay in view until the next are sent, so the user can see whether each was dealt with."""
        delivered = set(sent)
        for comment in self.all():
            if comment.sent:
                self.remove(comment)
            elif comment in delivered:
                self.save(replace(comment, sent=True))

    def progress(self) -> Progress:
        return load_record(self._folder / _PROGRESS, _parse_progress) or Progress()

    def mark_read(self, path: str, version: str | None) -> None:
        """With no version, the file counts as unread again."""
        progress = self.progress()
        read = {other: each for other, each in progress.read.items() if other != path}
        self._save_progress(replace(progress, read=read | ({path: version} if version else {})))

    def mark_seen(self, version: str) -> None:
        progress = self.progress()
        if progress.seen[-1:] != (version,):
            self._save_progress(replace(progress, seen=(*progress.seen[-1:], version)))

    def _save_progress(self, progress: Progress) -> None:
        save_record(self._folder / _PROGRESS, asdict(progress), sync=False)

    def _path(self, comment: Comment) -> Path:
        return self._folder / f"{comment.id}.json"


def as_note(comments: Iterable[Comment], remark: str = "") -> str:
    """The comments as a message for an agent, after the user's own `remark`: each with its place and its lines."""
    parts = [remark.strip()]
    for number, comment in enumerate(comments, 1):
        removed = " (removed lines, numbered as in the old file)" if comment.side == "old" else ""
        quote = [f"   > {each[:_QUOTED_CHARACTERS]}" for each in comment.quote[:_QUOTED_LINES]]
        more = ["   > …"] if len(comment.quote) > _QUOTED_LINES else []
        said = [f"   {each}" for each in comment.text.split("\n")]
        parts.append("\n".join([f"{number}. {comment.place}{removed}", *quote, *more, *said]))
    return "\n\n".join(filter(None, parts))


def _parse_comment(raw: Raw) -> Comment:
    if not str(raw["id"]).isalnum():
        raise ValueError("An id names a file")
    quote, side = tuple(map(str, raw["quote"])), raw["side"]
    return Comment(
        str(raw["path"]),
        str(raw["text"]),
        int(raw["line"]),
        quote,
        "old" if side == "old" else "new",
        bool(raw["sent"]),
        str(raw["id"]),
    )


def _parse_progress(raw: Raw) -> Progress:
    return Progress({path: str(each) for path, each in raw["read"].items()}, tuple(map(str, raw["seen"])))
