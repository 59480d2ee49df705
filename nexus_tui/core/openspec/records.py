"""The OpenSpec writes that can be undone. Paths are relative to the root's `openspec/` folder."""

import re

from nexus_tui.core.base.values import immutable
from nexus_tui.core.base.written import Edit

DATED = re.compile(r"\A[0-9]{4}-[0-9]{2}-[0-9]{2}-")
"""How the name of an archived change begins."""
BASE_FILE = ".base.json"
"""In a change's folder: the record of what its deltas were written against."""


@immutable
class Move(Edit):
    """A change's folder is renamed, and spec files and its base record change with it."""

    root: str
    source: str
    target: str
    files: list[list[str | None]]
    """For each file: its path, its old text and its new text. None means that it does not exist."""

    def reversed(self) -> "Move":
        moved = {f"{self.source}/{BASE_FILE}": f"{self.target}/{BASE_FILE}"}
        files = [[moved.get(str(path), path), new, old] for path, old, new in self.files]
        return Move(self.root, self.target, self.source, files)


@immutable
class Tick(Edit):
    root: str
    file: str
    line: int
    before: str
    after: str


@immutable
class Creation(Edit):
    root: str
    folder: str
    files: dict[str, str]
    whole: bool = True
    """The folder was made too, so it must hold nothing else when this is undone."""


@immutable
class Rewrite(Edit):
    """A rebase: deltas get new text."""

    root: str
    files: list[list[str | None]]
    """As in a `Move`."""

    def reversed(self) -> "Rewrite":
        return Rewrite(self.root, [[path, new, old] for path, old, new in self.files])
