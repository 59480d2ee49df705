"""`list` and `show`."""

import math
from collections.abc import Iterator
from typing import Annotated, Literal

from nexus_tui.core.base.clock import to_iso
from nexus_tui.core.base.errors import BadFile, InvalidInput, Refusal
from nexus_tui.core.base.spelling import with_suggestion
from nexus_tui.core.base.text import locale_order
from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.library import Library
from nexus_tui.core.openspec.parse.markdown import Text
from nexus_tui.core.openspec.parse.proposals import announced_changes, title_of
from nexus_tui.core.openspec.parse.requirements import Statement
from nexus_tui.tools.openspec.answer import Document, Invocation, root_of
from nexus_tui.tools.openspec.command import Ignored, ItemType, Option, command
from nexus_tui.tools.openspec.markdown import change_markdown, spec_markdown
from nexus_tui.tools.openspec.parts import difference, numbered, read_spec

_VERBS = {"ADDED": "Add", "MODIFIED": "Modify", "REMOVED": "Remove"}


@command(
    "list",
    "list the open changes or the specs",
    tool="List the open OpenSpec changes with their task progress, or the specs with their number of requirements. "
    "For less, pass limit.",
    pages=("changes", "specs"),
)
def list_items(
    request: Invocation,
    specs: Annotated[bool, Option("List the specs instead of the open changes")] = False,
    changes: Annotated[bool, Option("List the open changes, which is the default", only="cli")] = False,
    sort: Annotated[
        str, Option("The order of the changes: recent or name", tool_type=Literal["recent", "name"])
    ] = "recent",
) -> Document:
    key = "specs" if specs else "changes"
    request.if_it_fails("list_error", {key: [], "root": None})
    library = request.library(implicit=request.has_old_project_file)
    warnings: list[Document] = []
    items = _specs(library, warnings) if specs else _changes(library, sort, warnings)
    for problem in library.problems:
        if problem.path == library.root.folder / key:
            raise problem
        warnings.append(_warning(problem.path.name, problem))
    return {key: items, **({"warnings": warnings} if warnings else {}), "root": root_of(library.root)}


def _warning(name: str, problem: BadFile) -> Document:
    return {"code": f"file_{problem.trouble}", "name": name, "message": str(problem)}


def _specs(library: Library, warnings: list[Document]) -> list[Document]:
    listed = []
    for spec_id in library.spec_ids:
        if spec := library.spec(spec_id):
            warnings += [_warning(spec_id, spec.problem)] if spec.problem else []
            if spec.value.missing and not spec.problem:
                message = f"{spec_id}: {spec.value.missing}, so no requirement is counted"
                warnings.append({"code": "spec_section_missing", "name": spec_id, "message": message})
            listed.append(
                {"id": spec_id, "requirementCount": 0 if spec.value.missing else len(spec.value.outline)}
            )
    return listed


def _time_as_in_node(modified_ns: int) -> str:
    """Node sums in floating point before it rounds, so the last 120 ns before a half millisecond round up."""
    seconds, rest = divmod(modified_ns, 10**9)
    milliseconds = math.floor(seconds * 1e3 + rest / 1e6 + 0.5)
    return to_iso((milliseconds + 0.5) / 1000)


def _changes(library: Library, sort: str, warnings: list[Document]) -> list[Document]:
    listed = []
    for name in library.change_folders:
        change = ChangeFolder.of(library, name)
        total, done = len(change.tasks), sum(task.done for task in change.tasks)
        entry = {
            "name": name,
            "completedTasks": done,
            "totalTasks": total,
            "lastModified": _time_as_in_node(change.modified_ns),
            "status": "no-tasks" if not total else "complete" if done == total else "in-progress",
        }
        if name[0] != "." and change.nested:
            entry["nested"] = change.nested
            warnings.append(
                {
                    "code": "nested_change_directory",
                    "name": name,
                    "nested": change.nested,
                    "message": change.nesting_message,
                }
            )
        warnings += (
            _warning(name, problem)
            for problem in (*change.problems, *(f.problem for f in change.tracked))
            if problem
        )
        listed.append(entry)
    if sort == "name":
        return sorted(listed, key=lambda each: locale_order(str(each["name"])))
    return sorted(listed, key=lambda each: str(each["lastModified"]), reverse=True)


def kind_of(library: Library, item: str | None, kind: str | None) -> Literal["change", "spec"]:
    """Whether `item` names a change or a spec."""
    if not item:
        raise Refusal(
            "item_required", "Name a change or a spec", fix="Run `nexus-tui openspec list` to see them."
        )
    if (kind := (kind or "").lower()) in ("change", "spec"):
        parts = item.split("/")
        if (
            {"", ".", ".."} & set(parts)
            or "\\" in item
            or "\0" in item
            or (kind == "change" and len(parts) > 1)
        ):
            raise Refusal("invalid_item", f"“{item}” cannot be the name of a {kind}")
        return "change" if kind == "change" else "spec"
    is_change, is_spec = item in library.change_names, item in library.spec_ids
    if is_change and is_spec:
        raise Refusal(
            "ambiguous_item", f"“{item}” is both a change and a spec", fix="Add --type change or --type spec."
        )
    if not (is_change or is_spec):
        known = [*library.change_names, *library.spec_ids]
        raise Refusal("unknown_item", with_suggestion(f"There is no change or spec “{item}”", item, known))
    return "change" if is_change else "spec"


@command(
    "show",
    "show a change or a spec",
    tool="Read one spec's requirements and scenarios, or the deltas of one change. For less, pass "
    "scenarios: false, requirement or limit.",
    pages=("requirements", "deltas"),
)
def show(
    request: Invocation,
    item: Annotated[
        str | None, Option("A change's name or a spec's id", positional=True, tool_requires=True)
    ] = None,
    kind: ItemType = None,
    diff: Annotated[bool, Option("For a change: compare each modified requirement with the spec")] = False,
    scenarios: Annotated[bool, Option("For a spec: with or without the scenarios")] = True,
    requirement: Annotated[
        str | int | None,
        Option("For a spec: only the requirement with this number, from 1", short="-r", tool_type=int),
    ] = None,
    requirements: Annotated[bool, Option("The same as --no-scenarios", only="cli")] = False,
    deltas_only: Annotated[
        bool, Option("For a change: its deltas, without the proposal", only="cli")
    ] = False,
    requirements_only: Ignored = False,
) -> Document:
    request.if_it_fails("show_error")
    if requirements and requirement:
        raise InvalidInput("Use --requirements or --requirement, not both")
    number = None if requirement is None else str(requirement)
    library = request.library()
    is_change = kind_of(library, item, kind) == "change"
    assert item
    if request.as_text:
        if is_change:
            return change_markdown(ChangeFolder.named(library, item), diff, deltas_only or requirements_only)
        return spec_markdown(library, item, scenarios and not requirements, number)
    shown = (
        _change(library, item, diff)
        if is_change
        else _spec(library, item, scenarios and not requirements, number)
    )
    return {"id": item, **shown, "root": root_of(library.root)}


def _statement(statement: Statement, scenarios: bool = True) -> Document:
    return {
        "text": statement.text,
        "scenarios": [{"rawText": text} for text in statement.scenarios if scenarios],
    }


def _spec(library: Library, spec_id: str, scenarios: bool, number: str | None) -> Document:
    spec = read_spec(library, spec_id)
    if spec.missing:
        raise InvalidInput(f"{library.spec_path(spec_id)}: {spec.missing}")
    outline = numbered(spec, number)
    return {
        "title": spec_id,
        "overview": spec.purpose,
        "requirementCount": len(outline),
        "requirements": [_statement(spec.statement(heading), scenarios) for heading in outline],
        "metadata": {"version": "1.0.0", "format": "openspec"},
    }


def _change(library: Library, name: str, diff: bool) -> Document:
    change = ChangeFolder.named(library, name)
    proposal = library.parse(change.path / "proposal.md", Text).value
    deltas = [delta for spec_id in change.delta_ids for delta in _deltas(change, spec_id, diff)]
    if not any(change.delta(spec_id).value.has_sections for spec_id in change.delta_ids):
        deltas = [each._asdict() for each in announced_changes(proposal)]
    return {"title": title_of(proposal) or name, "deltaCount": len(deltas), "deltas": deltas}


def _deltas(change: ChangeFolder, spec_id: str, diff: bool) -> Iterator[Document]:
    delta, problem = change.delta(spec_id)
    if problem:
        raise problem
    for operation, block in delta.blocks:
        statement = _statement(block.statement)
        yield {
            "spec": spec_id,
            "operation": operation,
            "description": f"{_VERBS[operation]} requirement: {statement['text']}",
            "requirement": statement,
            "requirements": [statement],
            **(difference(change.library, spec_id, delta, block) if diff and operation == "MODIFIED" else {}),
        }
    for old, new, _ in delta.renamed:
        description = f'Rename requirement from "{old}" to "{new}"'
        yield {
            "spec": spec_id,
            "operation": "RENAMED",
            "description": description,
            "rename": {"from": old, "to": new},
        }
