"""The stores that a root refers to, and the findings about them and about the `store` field of its config."""

from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.errors import Refusal
from nexus_tui.core.openspec.library import Library
from nexus_tui.core.openspec.parse.markdown import trim
from nexus_tui.core.openspec.registry import read_registry
from nexus_tui.core.openspec.roots import Root, has_planning, open_store
from nexus_tui.core.openspec.settings import KEBAB, Reference, read_project_config

INDEX_BYTES = 50 * 1024
_SUMMARY_LENGTH = 300
_DOCTOR = "Run `nexus-tui openspec store doctor`."


class Referenced(NamedTuple):
    id: str
    root: Root | None = None
    status: tuple[Diagnostic, ...] = ()
    specs: tuple[tuple[str, str], ...] | None = None
    """Each spec's id and the first line of its Purpose, once indexed."""


def referenced_stores(library: Library) -> list[Referenced]:
    found = (
        _resolve(reference)
        for reference in library.config.references
        if reference.id != library.root.store_id
    )
    return [each for each in found if each.root is None or each.root.path != library.root.path]


def _resolve(reference: Reference) -> Referenced:
    name = reference.id

    def warning(code: str, message: str, fix: str) -> Referenced:
        return Referenced(
            name, None, (Diagnostic("warning", f"reference_{code}", message, "references", fix),)
        )

    if not KEBAB.fullmatch(name):
        return warning(
            "invalid_id",
            f"The reference “{name}” is not a store id",
            "Use lowercase words joined by hyphens.",
        )
    try:
        entry = read_registry().get(name)
    except Refusal as refusal:
        return warning("registry_unreadable", f"The store “{name}” cannot be looked up: {refusal}", _DOCTOR)
    if entry is None:
        source = f"Clone {reference.remote}" if reference.remote else "Get a copy"
        fix = f"{source}, then run `nexus-tui openspec store register PATH`."
        return warning("unresolved", f"The referenced store “{name}” is not registered here", fix)
    try:
        return Referenced(name, open_store(name, entry))
    except Refusal as refusal:
        return warning("root_unhealthy", f"The referenced store “{name}” cannot be used. {refusal}", _DOCTOR)


def reference_index(library: Library) -> list[Referenced]:
    """The referenced stores with their specs' summaries, which together stay within 50 KB."""
    indexed, room = [], INDEX_BYTES
    for store in referenced_stores(library):
        if store.root:
            theirs = Library(store.root)
            specs: list[tuple[str, str]] = []
            room -= len(str(store.root.path)) + 4 * len(store.id) + 512
            for spec_id in sorted(theirs.spec_ids):
                summary = _summary(theirs, spec_id)
                room -= len(f"  - {spec_id}: {summary}\n".encode(errors="replace"))
                if room < 0:
                    message = (
                        f"The index of “{store.id}” stops after {len(specs)} of {len(theirs.spec_ids)} specs"
                    )
                    fix = f"Run `nexus-tui openspec list --specs --store {store.id}` for all of them."
                    store = store._replace(
                        status=(
                            Diagnostic("warning", "reference_index_truncated", message, "references", fix),
                        )
                    )
                    break
                specs.append((spec_id, summary))
            store = store._replace(specs=tuple(specs))
        indexed.append(store)
    return indexed


def _summary(library: Library, spec_id: str) -> str:
    spec = library.spec(spec_id)
    heading = spec.value.find("Purpose") if spec else None
    if spec is None or heading is None:
        return ""
    text = spec.value
    end = next((later.at for later in text.headings if later.at > heading.at), len(text.lines))
    lines = (trim(text.lines[at]) for at in range(heading.at + 1, end) if at not in text.fenced)
    summary = next(filter(None, lines), "")
    return summary if len(summary) <= _SUMMARY_LENGTH else summary[:_SUMMARY_LENGTH] + "…"


def registry_findings() -> list[Diagnostic]:
    try:
        read_registry()
    except Refusal as refusal:
        return [
            Diagnostic("warning", "relationship_registry_unreadable", str(refusal), "relationships", _DOCTOR)
        ]
    return []


def pointer_findings(library: Library) -> list[Diagnostic]:
    root, config = library.root, library.config

    def warning(code: str, message: str, fix: str, file: Path | None = config.path) -> list[Diagnostic]:
        return [Diagnostic("warning", code, message, "relationships", fix, file)]

    if root.source == "nearest" and has_planning(root):
        if config.problem or config.bad_pointer:
            why = config.problem.cause if config.problem else "has a store that is not one id"
            return warning("root_pointer_invalid", f"{config.path} {why}", "Correct the file.")
        if config.store is not None:
            message = f"{config.path} points to the store “{config.store}”, but its own folders win"
            return warning(
                "root_pointer_ignored", message, "Remove the store line, or move the folders to the store."
            )
    if root.pointer and (pointing := read_project_config(root.pointer)).references:
        message = f"The references in {pointing.path} have no effect, because it points to a store"
        return warning(
            "pointer_declarations_inert", message, "Move them to the store's own config.yaml.", pointing.path
        )
    return []
