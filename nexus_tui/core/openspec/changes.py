"""Reads one change: its documents and the progress of its tasks."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from nexus_tui.core.base import files
from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.errors import BadFile
from nexus_tui.core.openspec import globs, schemas
from nexus_tui.core.openspec.tasks import Checkbox, parse_tasks

METADATA = ".openspec.yaml"
_READING_ORDER = ("proposal.md", "design.md", "tasks.md")


@dataclass(frozen=True, slots=True)
class Document:
    name: str
    path: Path
    modified: float | None


@dataclass(frozen=True, slots=True)
class Change:
    name: str
    path: Path
    documents: tuple[Document, ...]
    tasks: tuple[Checkbox, ...]
    modified: float | None
    findings: tuple[Diagnostic, ...]

    @property
    def ref(self) -> str:
        return f"change:{self.name}"

    @property
    def done(self) -> int:
        return sum(task.done for task in self.tasks)

    @property
    def finished(self) -> bool:
        return not self.findings and 0 < self.done == len(self.tasks)


def stamp_files(folder: str, problems: list[BadFile]) -> dict[str, files.Stamp | None]:
    start = len(folder) + 1
    found = files.walk(folder, problems)
    return {entry.path[start:]: files.stamp(entry.path) for entry in found if not files.is_folder(entry)}


def read_change(
    path: Path,
    stamps: Mapping[str, files.Stamp | None],
    default_schema: str | None,
    tracks: Mapping[str, str],
) -> Change:
    """`tracks` gives each custom schema's pattern of task files."""
    problems: list[BadFile] = []
    schema = schemas.schema_named_in(path / METADATA, problems) or default_schema
    pattern = tracks.get(schema or "", schemas.DEFAULT_TASKS)
    tasks = []
    for name in stamps:
        if globs.matches(pattern, name):
            try:
                tasks += parse_tasks(path / name, files.read_document(path / name) or "")
            except BadFile as error:
                problems.append(error)
    names = sorted(stamps, key=lambda name: _READING_ORDER.index(name) if name in _READING_ORDER else 9)
    documents = tuple(
        Document(name, path / name, stamp.modified if (stamp := stamps[name]) else None)
        for name in names
        if name.endswith(".md")
    )
    modified = max((stamp.modified for stamp in stamps.values() if stamp), default=None)
    findings = tuple(problem.diagnostic("change", f"change:{path.name}") for problem in problems)
    return Change(path.name, path, documents, tuple(tasks), modified, findings)
