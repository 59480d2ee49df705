"""The reports that agents leave in `state/artifacts/`."""

import os
from pathlib import Path

from nexus_tui.core.base.disk import files, writes
from nexus_tui.core.base.errors import BadFile, InvalidInput
from nexus_tui.core.nexus.models import Artifact
from nexus_tui.core.nexus.store import Store


class Artifacts:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._folder = store.paths.artifacts

    def all(self, problems: list[BadFile] | None = None) -> tuple[Artifact, ...]:
        start = len(str(self._folder)) + 1
        return tuple(
            Artifact(entry.path[start:], Path(entry.path), stamp.size, stamp.modified)
            for entry in files.walk(self._folder, problems)
            if not files.is_folder(entry)
            and not writes.TEMPORARY.fullmatch(entry.name)
            and (stamp := files.stamp(entry.path))
        )

    def write(self, filename: str, content: str) -> Path:
        """Writes or replaces the artifact and returns its absolute path."""
        if (
            os.path.basename(filename).strip() in ("", ".", "..")
            or not _is_text(filename)
            or "\0" in filename
        ):
            raise InvalidInput(f"{filename!r} is not a file name")
        if os.path.isabs(filename):
            raise InvalidInput(f"Cannot write {filename}: the name must be relative to {self._folder}")
        if not _is_text(content):
            raise InvalidInput(f"Cannot write {filename}: the content holds half of a surrogate pair")
        state = Path(os.path.realpath(self._store.paths.state))
        if Path(os.path.realpath(self._folder)) != state / self._folder.name:
            raise InvalidInput(f"Cannot write {filename}: {self._folder} is a link that leads outside it")
        target = self._store.prepare(writes.confine(self._folder, self._folder / filename))
        writes.write_atomic(target, content.encode())
        return target


def _is_text(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True
