"""One change's folder: its files, schema, tasks and deltas, and the state of its artifacts."""

from functools import cached_property, partial
from pathlib import Path
from typing import Literal, NamedTuple

from nexus_tui.core.base import log
from nexus_tui.core.base.disk import files
from nexus_tui.core.base.errors import BadFile, Error, InvalidInput, NotFound
from nexus_tui.core.base.spelling import did_you_mean
from nexus_tui.core.base.text import some_of
from nexus_tui.core.openspec import globs
from nexus_tui.core.openspec.library import Library, Parsed, spec_id_of
from nexus_tui.core.openspec.parse.deltas import Delta
from nexus_tui.core.openspec.parse.tasks import Checkbox, TaskFile
from nexus_tui.core.openspec.schemas import DEFAULT_SCHEMA, Artifact, Schema
from nexus_tui.core.openspec.settings import METADATA, Metadata, read_metadata

_OWN_FILES = (METADATA, "proposal.md", "tasks.md", "design.md")
_NESTING_SEEN = 3
_NAMES_LISTED = 20


class ArtifactState(NamedTuple):
    artifact: Artifact
    status: Literal["done", "skipped", "ready", "blocked"]
    files: tuple[str, ...]
    missing: tuple[str, ...]

    @property
    def complete(self) -> bool:
        return self.status in ("done", "skipped")


class ChangeFolder:
    def __init__(self, library: Library, path: Path) -> None:
        self.library, self.path, self.name = library, path, path.name
        self.problems: list[BadFile] = []
        start = len(str(path)) + 1
        self.stamps = {
            entry.path[start:]: files.stamp(entry.path)
            for entry in files.walk(path, self.problems)
            if not files.is_folder(entry)
        }

    @classmethod
    def of(cls, library: Library, name: str) -> "ChangeFolder":
        return library.remember_briefly(("change", name), lambda: cls(library, library.root.changes / name))

    @classmethod
    def named(cls, library: Library, name: str | None) -> "ChangeFolder":
        """The open change that a user asked for."""
        if name not in library.change_names or name is None:
            raise NotFound(no_such_change(library, name))
        change = cls.of(library, name)
        if change.nested:
            raise InvalidInput(change.nesting_message)
        return change

    @property
    def modified_ns(self) -> int:
        stamps = list(self.stamps.values()) or [files.stamp(self.path)]
        return max((stamp.mtime_ns for stamp in stamps if stamp), default=0)

    @cached_property
    def metadata(self) -> Metadata:
        path = self.path / METADATA
        found = (
            self.library.remember(path, [path], partial(read_metadata, path))
            if METADATA in self.stamps
            else Metadata()
        )
        if found.schema and not found.problem and found.schema not in self.library.schema_places:
            return found._replace(
                problem=BadFile(path, "damaged", f"names the unknown schema “{found.schema}”")
            )
        return found

    def schema(self, override: str | None = None) -> Schema:
        if self.metadata.problem:
            raise self.metadata.problem
        return self.library.schema(
            override or self.metadata.schema or self.library.config.schema or DEFAULT_SCHEMA
        )

    @property
    def skips_specs(self) -> bool:
        return self.metadata.skip_specs and not self.metadata.problem

    def artifacts(self, schema: Schema) -> dict[str, ArtifactState]:
        states: dict[str, ArtifactState] = {}
        for artifact in map(schema.artifacts.__getitem__, schema.order):
            found = self.select(artifact.generates)
            missing = tuple(each for each in artifact.requires if not states[each].complete)
            skipped = self.skips_specs and artifact.is_delta
            states[artifact.id] = ArtifactState(
                artifact,
                "done" if found else "skipped" if skipped else "blocked" if missing else "ready",
                tuple(found),
                missing,
            )
        return states

    def select(self, pattern: str) -> list[str]:
        return globs.select(pattern, self.stamps)

    def task_files(self, pattern: str) -> list[Parsed[TaskFile]]:
        paths = (self.path / name for name in self.select(pattern))
        return [self.library.parse(path, partial(TaskFile, path)) for path in paths]

    @cached_property
    def tracked(self) -> list[Parsed[TaskFile]]:
        """The files whose boxes count as progress: those that the schema tracks, else `tasks.md`."""
        with log.surviving(Error):
            if (pattern := self.schema().task_pattern) and (found := self.task_files(pattern)):
                return found
        return self.task_files("tasks.md")

    @property
    def tasks(self) -> list[Checkbox]:
        return [box for file in self.tracked for box in file.value.boxes]

    @cached_property
    def spec_files(self) -> list[str]:
        """Every visible file under `specs/`, relative to it."""
        return sorted(name[6:] for name in self.stamps if name.startswith("specs/") and "/." not in name)

    @cached_property
    def delta_ids(self) -> list[str]:
        return sorted(filter(None, map(spec_id_of, self.spec_files)))

    def delta_path(self, spec_id: str) -> Path:
        return self.library.remember_briefly(
            ("delta", self.path, spec_id), lambda: self.path / f"specs/{spec_id}/spec.md"
        )

    def delta(self, spec_id: str) -> Parsed[Delta]:
        return self.library.parse(self.delta_path(spec_id), Delta)

    @cached_property
    def nested(self) -> list[str]:
        """The changes inside this folder, if it is only a folder around others."""
        if self._looks_like_change("") or any("/" not in name and name[0] != "." for name in self.stamps):
            return []
        with log.surviving(Error):
            if any(state.files for state in self.artifacts(self.schema()).values()):
                return []
        found: list[str] = []
        parts = (name.split("/")[:-1] for name in self.stamps)
        folders = {
            "/".join(each[:depth]) + "/"
            for each in parts
            for depth in range(1, min(len(each), _NESTING_SEEN) + 1)
        }
        for folder in sorted(folders):
            if (
                "/." not in f"/{folder}"
                and not folder.startswith(tuple(found))
                and self._looks_like_change(folder)
            ):
                found.append(folder)
        return sorted(f"{self.name}/{folder[:-1]}" for folder in found)

    @property
    def nesting_message(self) -> str:
        return f"“{self.name}” is only a folder around {', '.join(self.nested)}. Changes must lie right under changes/"

    def _looks_like_change(self, folder: str) -> bool:
        in_specs = (name for name in self.stamps if name.startswith(f"{folder}specs/"))
        return any(folder + name in self.stamps for name in _OWN_FILES) or any(
            "/." not in name for name in in_specs
        )


def no_such_change(library: Library, name: str | None) -> str:
    names = library.change_names
    listed = f"Open changes: {some_of(names, _NAMES_LISTED)}" if names else "No change is open"
    if not name:
        return f"Name a change with --change. {listed}"
    return f"There is no open change “{name}”. {did_you_mean(name, names, likeness=0.8) or listed}"
