"""The user's recent writes, newest last, each with what is needed to undo it."""

import time
from dataclasses import fields, replace
from functools import partial
from pathlib import Path

from nexus_tui.core.base import log
from nexus_tui.core.base.disk import files, writes
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.disk.records import load_record, save_record
from nexus_tui.core.base.errors import Conflict, Error
from nexus_tui.core.base.values import immutable
from nexus_tui.core.base.written import Batch, Edit, Final
from nexus_tui.core.nexus.edits import CycleEdit, EntryEdit, TaskRemoval, TasksEdit
from nexus_tui.core.openspec.records import Creation, Move, Rewrite, Tick
from nexus_tui.core.plan_drafts.records import Acceptance, DraftEdit
from nexus_tui.core.work.store.edits import ResultEdit, RowsEdit

KEPT = 50
_KINDS: dict[str, type[Edit]] = {
    "task_removal": TaskRemoval,
    "entry": EntryEdit,
    "cycle": CycleEdit,
    "move": Move,
    "tick": Tick,
    "creation": Creation,
    "rewrite": Rewrite,
    "rows": RowsEdit,
    "result": ResultEdit,
    "tasks": TasksEdit,
    "draft": DraftEdit,
    "acceptance": Acceptance,
    "final": Final,
    "batch": Batch,
}


@immutable
class Step:
    name: str
    label: str
    """What was done, such as `decided issue 3`."""
    at: float
    edit: Edit


class PartlyUndone(Conflict):
    def __init__(self, undone: int, total: int, cause: Error) -> None:
        super().__init__(f"Undid {undone} of {total} edits. {cause}")


class Journal:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._refused = ""
        self.recent: list[Step] = []
        """The steps that this process took."""

    def record(self, label: str, edit: Edit, at: float) -> None:
        step = Step(f"{time.time_ns():020}.json", label, at, edit)
        self.recent = [*self.recent, step][-KEPT:]
        self._save(step)

    def shorten(self, step: Step, left: Edit) -> None:
        """Keeps only `left` of a step that was undone in part."""
        shorter = replace(step, edit=left)
        self.recent = [shorter if other.name == step.name else other for other in self.recent]
        self._save(shorter)

    def latest(self) -> Step | None:
        """This process's last step, or else the last one stored."""
        if self.recent:
            return self.recent[-1]
        stored = (load_record(self._folder / name, partial(_parse, name)) for name in reversed(self._names()))
        return next(filter(None, stored), None)

    def refuse(self, step: Step) -> bool:
        """Notes that `step` could not be undone. If that happens twice in a row, drops it and returns True."""
        again, self._refused = self._refused == step.name, step.name
        if again:
            self.drop(step)
        return again

    def drop(self, step: Step) -> None:
        self.recent = [other for other in self.recent if other.name != step.name]
        with log.surviving(Error):
            writes.remove(self._folder / step.name)

    def _save(self, step: Step) -> None:
        # The write itself has succeeded, and this process can undo it without the file.
        with log.surviving(Error):
            save_record(self._folder / step.name, {"label": step.label, "at": step.at, **_stored(step.edit)})
            for name in self._names()[:-KEPT]:
                writes.remove(self._folder / name)

    def _names(self) -> list[str]:
        return [entry.name for entry in files.entries(self._folder) if entry.name.endswith(".json")]


def _parse(name: str, raw: Raw) -> Step:
    return Step(name, str(raw["label"]), float(raw["at"]), _edit(raw))


def _stored(edit: Edit) -> Raw:
    kind = next(name for name, cls in _KINDS.items() if type(edit) is cls)
    values = {field.name: getattr(edit, field.name) for field in fields(edit)}
    if "edits" in values:
        values["edits"] = [_stored(each) for each in values["edits"]]
    return {"kind": kind, "edit": values}


def _edit(raw: Raw) -> Edit:
    values = dict(raw["edit"])
    if "edits" in values:
        values["edits"] = tuple(map(_edit, values["edits"]))
    return _KINDS[raw["kind"]](**values)
