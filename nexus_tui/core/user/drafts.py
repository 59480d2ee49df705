"""Text that was typed but not sent. One file each, which every dashboard on the project shares."""

from collections.abc import Mapping
from dataclasses import asdict, field, replace
from pathlib import Path

from nexus_tui.core.base import log
from nexus_tui.core.base.disk import files, writes
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.disk.records import load_record, save_record
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.text import digest
from nexus_tui.core.base.values import immutable


@immutable
class Draft:
    key: str
    label: str
    fields: Mapping[str, str]
    saved_at: float
    over: Mapping[str, str] = field(default_factory=dict)
    """What each field held before it was typed in."""

    @property
    def text(self) -> str:
        return "\n".join(value for value in self.fields.values() if value.strip())

    def left_by(self, root: Path) -> "Draft":
        """A copy to keep in another workspace, because the one at `root` is gone."""
        return replace(self, key=f"{root}:{self.key}", label=f"{root.name}: {self.label}")


class Drafts:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        loaded = (
            load_record(Path(e.path), _parse) for e in files.entries(folder) if e.name.endswith(".json")
        )
        self.changes, self._unsaved = 0, set[str]()
        self.recalled: dict[str, str] = {}
        """The decisions that were made or reopened in this process. `d` offers their text again."""
        self.all: Mapping[str, Draft] = {draft.key: draft for draft in loaded if draft}

    def current(self, key: str) -> Draft | None:
        """The draft as last saved, by this dashboard or by another."""
        found = (load_record(self._path(key), _parse), self.all.get(key) if key in self._unsaved else None)
        if draft := max(filter(None, found), key=lambda each: each.saved_at, default=None):
            self._hold({**self.all, key: draft})
        else:
            self._drop(key)
        return draft

    def save(self, draft: Draft) -> None:
        """If the write fails, the draft still lasts as long as this process."""
        self._hold({**self.all, draft.key: draft})
        self._unsaved.add(draft.key)
        save_record(self._path(draft.key), asdict(draft), sync=False)
        self._unsaved.discard(draft.key)

    def discard(self, key: str) -> None:
        if key in self.all:
            self._drop(key)
            writes.remove(self._path(key))

    def adopt(self, theirs: "Drafts", root: Path) -> None:
        """Takes over the drafts of the workspace at `root`, which is gone."""
        for draft in theirs.all.values():
            with log.surviving(Error):
                self.save(draft.left_by(root))
                theirs.discard(draft.key)

    def _drop(self, key: str) -> None:
        if key in self.all:
            self._hold({other: draft for other, draft in self.all.items() if other != key})

    def _hold(self, drafts: Mapping[str, Draft]) -> None:
        self.all, self.changes = drafts, self.changes + 1

    def _path(self, key: str) -> Path:
        return self._folder / f"{digest(key)}.json"


def _parse(raw: Raw) -> Draft:
    fields, over = (
        {name: str(text) for name, text in each.items()} for each in (raw["fields"], raw.get("over", {}))
    )
    return Draft(str(raw["key"]), str(raw["label"]), fields, float(raw["saved_at"]), over)
