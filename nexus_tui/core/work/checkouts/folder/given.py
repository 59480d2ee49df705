"""The record of what we, or `setup`, have put into a checkout on top of its commit. None of that ever lands."""

import hashlib
import os
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.disk.records import load_record, save_record
from nexus_tui.core.base.errors import Error
from nexus_tui.core.work.checkouts.folder.copying import fingerprint
from nexus_tui.core.work.checkouts.task_lists import Box


@dataclass
class Given:
    """It is kept in a file beside the checkout."""

    files: dict[str, str] = field(default_factory=dict)
    """Each untracked file, with its fingerprint."""
    folders: dict[str, int] = field(default_factory=dict)
    """Each dependency or build folder, with a time in nanoseconds. Files that are no newer are given."""
    rewritten: dict[str, str] = field(default_factory=dict)
    """The `content_id` of each document, and of each tracked file that `setup` has changed."""
    included: list[str] = field(default_factory=list)
    """What was copied from the user's checkout, other than documents."""
    documents: dict[str, list[Box]] = field(default_factory=dict)
    """The copied files of a change that is not committed, each with the boxes that were ticked already."""
    before: list[str] | None = None
    """While more is being put there, all that differed from the commit before. Anything else then counts as given."""
    set_up: bool = False
    owes_teardown: bool = False
    sparse: bool = False
    env_files: list[str] = field(default_factory=list)
    """The user's, as of the start of the turn. They are not copied, but their secrets must not land either."""

    @staticmethod
    def file(checkout: Path) -> Path:
        return Path(f"{checkout}.json")

    @classmethod
    def load(cls, checkout: Path) -> "Given":
        def parse(raw: Raw) -> "Given":
            stored = {"env_files": [], **raw}
            return cls(**{each.name: stored[each.name] for each in fields(cls)})

        found = load_record(cls.file(checkout), parse)
        if found is None and os.path.lexists(cls.file(checkout)):
            # Without it, a copied secret could be taken for the agent's work.
            raise Error(f"{cls.file(checkout)} cannot be read")
        return found or cls()

    def save(self, checkout: Path) -> None:
        save_record(self.file(checkout), asdict(self), sync=bool(self.files) or self.before is not None)

    @property
    def paths(self) -> set[str]:
        return {*self.files, *self.folders, *self.included, *self.documents}

    def untouched(self, checkout: Path) -> set[str]:
        """The files that are still as they were given."""
        same = {path for path, was in self.files.items() if fingerprint(checkout / path) == was}
        return same | {path for path, was in self.rewritten.items() if content_id_of(checkout / path) == was}

    def is_in_a_folder(self, checkout: Path, path: str) -> bool:
        times = (self.folders.get(str(parent), 0) for parent in Path(path).parents) if self.folders else ()
        return any(time and os.lstat(checkout / path).st_ctime_ns <= time for time in times)


def content_id(content: bytes) -> str:
    """As git would name these bytes."""
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest()


def content_id_of(file: Path) -> str:
    """Empty if there is no such file."""
    if os.path.islink(file):
        return content_id(os.fsencode(os.readlink(file)))
    return content_id(file.read_bytes()) if os.path.isfile(file) else ""
