"""Workflow schemas: which artifacts a change has, which needs which, and where its tasks are."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal, NamedTuple

from nexus_tui.core.base.dag.graph import Graph
from nexus_tui.core.base.disk.files import entries, read_document
from nexus_tui.core.base.disk.yamlfile import read_yaml
from nexus_tui.core.base.errors import BadFile
from nexus_tui.core.base.values import immutable
from nexus_tui.core.openspec.roots import Root
from nexus_tui.core.openspec.settings import data_folder

DEFAULT_SCHEMA = "spec-driven"
Source = Literal["project", "user", "package"]
BUILT_IN = Path(__file__).with_name("builtin")


class Artifact(NamedTuple):
    id: str
    generates: str
    description: str
    template: str
    instruction: str | None
    requires: tuple[str, ...]

    @property
    def is_delta(self) -> bool:
        return self.generates.removeprefix("./").startswith("specs/")


class Located(NamedTuple):
    file: Path
    source: Source


@immutable
class Schema:
    name: str
    place: Located
    description: str
    artifacts: dict[str, Artifact]
    """In the order in which the schema declares them."""
    order: tuple[str, ...]
    """The artifacts' ids, each after those that it requires."""
    apply_requires: tuple[str, ...]
    tracks: str | None
    apply_instruction: str | None

    def template_path(self, artifact: Artifact) -> Path:
        return self.place.file.with_name("templates") / artifact.template

    def template(self, artifact: Artifact) -> str:
        path = self.template_path(artifact)
        # Its text goes to an agent, so a link in a cloned project must not reach the user's other files.
        if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(self.place.file.parent)):
            raise BadFile(path, "unreadable", "is a link that leads outside its schema")
        if (text := read_document(path)) is None:
            raise BadFile(path, "unreadable", "does not exist")
        return text

    @property
    def has_deltas(self) -> bool:
        return any(each.is_delta for each in self.artifacts.values())

    @property
    def task_pattern(self) -> str | None:
        """The files whose checkboxes `list` counts."""
        tracked = (
            a
            for a in self.artifacts.values()
            if (a.generates == self.tracks if self.tracks else a.id == "tasks")
        )
        return next((artifact.generates for artifact in tracked), None)

    def upstream_of(self, ids: Collection[str]) -> list[str]:
        """Those artifacts and all that they require, in order."""
        wanted = set(ids)
        for name in reversed(self.order):
            wanted.update(self.artifacts[name].requires if name in wanted else ())
        return [name for name in self.order if name in wanted]


def find_schemas(root: Root) -> dict[str, Located]:
    """The project's schemas hide the user's, and those hide the built-in one."""
    folders: dict[Source, Path] = {
        "package": BUILT_IN,
        "user": data_folder() / "schemas",
        "project": root.folder / "schemas",
    }
    return {
        entry.name: Located(file, source)
        for source, folder in folders.items()
        for entry in entries(folder)
        if os.path.isfile(file := Path(entry.path, "schema.yaml"))
    }


def read_schema(name: str, place: Located) -> Schema:
    def need(condition: object, problem: str) -> None:
        if not condition:
            raise BadFile(place.file, "damaged", f"is not a valid schema: {problem}")

    def text(raw: dict[str, Any], key: str, *, optional: bool = False, empty: bool = False) -> Any:
        value = raw.get(key)
        need(
            (optional and key not in raw) or (isinstance(value, str) and (value or empty or optional)),
            f"{key} must be text",
        )
        return value

    def inside(raw: dict[str, Any], key: str) -> str:
        path: str = text(raw, key)
        need(
            not os.path.isabs(path) and ".." not in path.replace("\\", "/").split("/"),
            f"{key} must stay inside its folder",
        )
        return path

    def names(raw: dict[str, Any]) -> tuple[str, ...]:
        value = raw.get("requires", [])
        need(
            isinstance(value, list) and all(isinstance(item, str) for item in value),
            "requires must be a list of ids",
        )
        return tuple(value)

    raw = read_yaml(place.file)
    need(isinstance(raw, dict), "it must be a mapping")
    text(raw, "name")
    need(type(raw.get("version")) is int and raw["version"] > 0, "version must be a whole number")
    listed = raw.get("artifacts")
    need(
        isinstance(listed, list) and listed and all(isinstance(a, dict) for a in listed),
        "artifacts must list mappings",
    )
    artifacts = {
        text(a, "id"): Artifact(
            a["id"],
            inside(a, "generates"),
            text(a, "description", empty=True),
            inside(a, "template"),
            text(a, "instruction", optional=True),
            names(a),
        )
        for a in listed
    }
    need(len(artifacts) == len(listed), "two artifacts have one id")
    apply = raw.get("apply", {"requires": list(artifacts)})
    need(isinstance(apply, dict) and names(apply), "apply must name the artifacts that it requires")
    for required in (*names(apply), *(each for artifact in artifacts.values() for each in artifact.requires)):
        need(required in artifacts, f"there is no artifact {required}")
    ids = list(artifacts)
    place_of = {each: at for at, each in enumerate(ids)}
    graph = Graph([place_of[each] for each in artifact.requires] for artifact in artifacts.values())
    for loop in graph.loops:
        need(False, "artifacts require each other: " + " → ".join(ids[node] for node in loop))
    return Schema(
        name,
        place,
        text(raw, "description", optional=True) or "",
        artifacts,
        tuple(ids[node] for node in graph.order),
        names(apply),
        None if apply.get("tracks") is None else inside(apply, "tracks"),
        text(apply, "instruction", optional=True),
    )
