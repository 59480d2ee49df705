"""An agent's settings files, with the edits that are planned for them. Nothing here writes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from nexus_tui.core.base import limits
from nexus_tui.core.base.disk.documents import Document, JsonDocument, Where
from nexus_tui.core.base.disk.files import read_bytes
from nexus_tui.core.base.errors import BadFile
from nexus_tui.core.base.log import surviving
from nexus_tui.core.sessions.setup.toml_document import TomlDocument


@dataclass
class Change:
    path: Path
    old: str | None
    new: str | None
    """None for a file that does not exist."""
    entries: list[str] = field(default_factory=list)
    """What changes, in words."""


def open_document(path: Path, text: str) -> Document:
    return TomlDocument(path, text) if path.suffix == ".toml" else JsonDocument(path, text)


class Settings:
    def __init__(self, originals: Mapping[str, str | None] | None) -> None:
        """`originals` holds the text that each file had before the first set-up, if there has been one."""
        self._originals = originals
        self.files: dict[Path, Change] = {}
        self._documents: dict[Path, Document] = {}

    @property
    def was_set_up(self) -> bool:
        return self._originals is not None

    def file(self, path: Path) -> Change:
        if path not in self.files:
            data = read_bytes(path, limits.STATE_FILE_BYTES)
            try:
                text = None if data is None else data.decode()
            except UnicodeDecodeError as error:
                raise BadFile(path, "damaged", "is not UTF-8") from error
            self.files[path] = Change(path, text, text)
        return self.files[path]

    def document(self, path: Path) -> Document:
        if path not in self._documents:
            self._documents[path] = open_document(path, self.file(path).old or "")
        return self._documents[path]

    def original(self, path: Path) -> Document:
        return open_document(path, self._original_text(path) or "")

    def edited(self, document: Document, *words: str) -> None:
        """Takes the document's edits into the plan."""
        self.files[document.path].new = document.text
        self.files[document.path].entries += words

    def prune(self, document: Document, where: Where) -> None:
        """Takes out the lists and tables on the way there that we made and that are empty again."""
        with surviving(BadFile):
            while (
                where and document.get(where) in ([], {}) and self.original(document.path).get(where) is None
            ):
                document.delete(where)
                where = where[:-1]

    def restore_spacing(self) -> None:
        """An emptied list or file cannot tell how it was spaced before, or whether it was there at all."""
        for path, document in self._documents.items():
            original, change = self._original_text(path), self.files[path]
            was = "".join((original or "").split())
            same_text = "".join(document.text.split()) in (was, was + "{}")
            if change.entries and same_text and self.original(path).data == document.data:
                change.new = original

    def _original_text(self, path: Path) -> str | None:
        return (self._originals or {}).get(str(path))
