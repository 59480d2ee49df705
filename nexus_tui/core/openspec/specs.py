"""Finds a root's specs and the requirements in them."""

from dataclasses import dataclass
from pathlib import Path

from nexus_tui.core.base import files
from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.errors import BadFile
from nexus_tui.core.openspec.markdown import Heading, headings, split_lines


@dataclass(frozen=True, slots=True)
class Spec:
    id: str
    path: Path
    requirements: tuple[Heading, ...]
    modified: float | None
    findings: tuple[Diagnostic, ...] = ()

    @property
    def ref(self) -> str:
        return f"spec:{self.id}"


def find_specs(folder: Path, problems: list[BadFile]) -> dict[str, str]:
    """Each spec's file by its id. Specs nest, so an id may hold slashes."""
    start = len(str(folder)) + 1
    found = {
        entry.path[start : -len("/spec.md")]: entry.path
        for entry in files.walk(folder, problems)
        if entry.name == "spec.md"
    }
    return {name: path for name, path in found.items() if name and "/." not in f"/{name}"}


def read_spec(name: str, path: Path, modified: float | None) -> Spec:
    try:
        text = files.read_document(path) or ""
    except BadFile as error:
        return Spec(name, path, (), modified, (error.diagnostic("spec", f"spec:{name}"),))
    requirements, inside = [], False
    for heading in headings(split_lines(text)):
        if heading.level <= 2:
            inside = heading.title.lower() == "requirements"
        elif inside and heading.level == 3:
            requirements.append(heading._replace(title=heading.title.removeprefix("Requirement:").strip()))
    return Spec(name, path, tuple(requirements), modified)
