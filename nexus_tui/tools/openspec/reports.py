"""`validate`."""

import os
import time
from pathlib import Path
from typing import Annotated, Literal, get_args

from nexus_tui.core.base.disk.jsonfile import present
from nexus_tui.core.base.errors import Refusal
from nexus_tui.core.base.text import locale_order
from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.history.drift import load_history
from nexus_tui.core.openspec.issues import Issue, Level, passes
from nexus_tui.core.openspec.library import Library
from nexus_tui.core.openspec.selection.paths import Item, Kind, PathIndex
from nexus_tui.core.openspec.validate.items import (
    validate_archived,
    validate_change,
    validate_config,
    validate_spec,
)
from nexus_tui.tools.openspec.answer import Answer, Document, Invocation, root_of
from nexus_tui.tools.openspec.command import ItemType, Option, command
from nexus_tui.tools.openspec.items import kind_of

_LEVELS = [level.lower() for level in get_args(Level)]


@command(
    "validate",
    "check changes and specs",
    tool="Check one change or spec, or many. Run it after editing a delta. Read valid and issues in each item; an "
    "INFO also tells when another open change touches the same requirement. For less, pass report: findings "
    "with level: error, or changed, or limit.",
    pages=("items", "itemFindings"),
)
def validate(
    request: Invocation,
    item: Annotated[
        str | None, Option("A change, a spec, or the path of a file in one", positional=True)
    ] = None,
    items: Annotated[list[str] | None, Option("Several of those", positional=True)] = None,
    kind: ItemType = None,
    every: Annotated[bool, Option("Every open change and every spec", "all")] = False,
    changes: Annotated[bool, Option("Every open change")] = False,
    specs: Annotated[bool, Option("Every spec")] = False,
    changed: Annotated[
        str | None,
        Option(
            "What was touched or broken since this branch or commit; if empty, since the main branch", bare=""
        ),
    ] = None,
    archived: Annotated[bool, Option("Check that archived changes have all their tasks done")] = False,
    strict: Annotated[bool, Option("Warnings fail too, such as a delta that archive would refuse")] = False,
    report: Annotated[
        str | None,
        Option("full, or findings to leave out clean items", tool_type=Literal["full", "findings"]),
    ] = None,
    level: Annotated[
        Literal["error", "warning", "info"],
        Option("Leave out less severe issues. The verdicts stay the same"),
    ] = "info",
    style: Annotated[
        Literal["text", "github"],
        Option("github prints annotations for GitHub Actions", "format", only="cli"),
    ] = "text",
    concurrency: Annotated[str | None, Option(only="cli")] = None,
) -> Answer:
    words = [word for word in (item, *(items or ())) if word]
    kinds: list[Kind] = ["archived"] if archived else []
    if not archived:
        kinds += ["change"] if every or changes else []
        kinds += ["spec"] if every or specs else []
    request.if_it_fails("validate_error")
    _check_report(report, words, bool(kinds) or changed is not None, archived and (every or changes or specs))
    if style == "github" and not request.as_text:
        raise Refusal("invalid_arguments", "Use --json or --format github, not both")
    compared: dict[Item, list[Issue]] = {}
    if changed is not None:
        library, compared = _changed(request, changed, words, strict, kinds)
        chosen = list(compared)
    elif kinds:
        library = request.library(implicit=archived)
        chosen = [Item(library, each, name) for each in kinds for name in _names(library, each)]
        if library.problems:
            raise library.problems[0]
    else:
        library, chosen = _named(request, words, kind)
    load_history(ChangeFolder.of(each.library, each.name) for each in chosen if each.kind == "change")
    # Specs come first, because git is meanwhile fetching the history that the changes need.
    chosen.sort(key=lambda each: each.kind != "spec")
    checked = [
        _check(each, compared.get(each, []), library, strict, level, request.as_text) for each in chosen
    ]
    checked.sort(key=lambda each: (each.get("root", ""), locale_order(each["id"]), each["type"]))
    types = dict.fromkeys(map(_type, kinds or sorted(each.kind for each in chosen)))
    summary = {
        "totals": _tally(checked),
        "byType": {each: _tally([i for i in checked if i["type"] == each]) for each in types},
    }
    document: Document = {"items": checked, "summary": summary, "version": "1.0"}
    if report == "findings":
        document = {
            **_findings(checked, "changed" if changed is not None else _scope(kinds)),
            "summary": summary,
        }
    ignored = validate_config(library)
    if ignored:
        document["warnings"] = [
            present(code=each.code, message=each.message, file=str(each.file), line=each.line)
            for each in ignored
        ]
    if request.as_text:
        document |= {"format": style, "strict": strict}
    failed = not (all(each["valid"] for each in checked) and passes(ignored, strict=strict))
    return Answer({**document, "root": root_of(library.root)}, failed)


def _check_report(report: str | None, words: list[str], bulk: bool, mixed: bool) -> None:
    if report is not None and (report not in ("full", "findings") or words or mixed or not bulk):
        message = "--report takes full or findings, and goes with --all, --changes, --specs, --changed or --archived"
        raise Refusal(
            "invalid_validation_report_request", message, fix="Leave out the item's name, or --report."
        )


def _names(library: Library, kind: Kind) -> list[str]:
    return (
        library.spec_ids
        if kind == "spec"
        else library.change_names
        if kind == "change"
        else library.archived_names
    )


def _changed(
    request: Invocation, base: str, words: list[str], strict: bool, kinds: list[Kind]
) -> tuple[Library, dict[Item, list[Issue]]]:
    from nexus_tui.core.openspec.selection.changed import changed_items

    if words:
        raise Refusal("invalid_arguments", "Name items or use --changed, not both")
    library = request.library_or_here()
    found = changed_items(
        library.root.path, base, PathIndex(library), strict=strict, archived="archived" in kinds
    )
    return library, {
        each: issues for each, issues in found.items() if issues or not kinds or each.kind in kinds
    }


def _named(request: Invocation, words: list[str], kind: str | None) -> tuple[Library, list[Item]]:
    """A word is a path if it leads into an `openspec/` folder and is not the name of an item here."""
    paths = {word: path for word in words if (path := _existing(request, word))}
    library = request.library_or_here() if paths else request.library()
    index, chosen = PathIndex(library), list[Item]()
    for word in words or [""]:
        is_name = word in library.change_names or word in library.spec_ids if word in paths else True
        if not is_name and index.library_of(paths[word]):
            chosen += index.items_at(paths[word])
        else:
            chosen.append(Item(library, kind_of(library, word, kind), word))
    return library, list(dict.fromkeys(chosen))


def _existing(request: Invocation, word: str) -> Path | None:
    for path in (request.start / word, Path(word).absolute()):
        if os.path.lexists(path):
            # Links above `openspec/` are resolved, as in a root's path. Those inside it belong to their item.
            path = Path(os.path.abspath(path))
            folder = next((each for each in reversed((path, *path.parents)) if each.name == "openspec"), path)
            return Path(os.path.realpath(folder.parent)) / path.relative_to(folder.parent)
    return None


def _type(kind: Kind) -> str:
    return "spec" if kind == "spec" else "change"


def _check(item: Item, more: list[Issue], home: Library, strict: bool, level: str, as_text: bool) -> Document:
    library, started = item.library, time.perf_counter()
    if item.kind == "spec":
        issues, place = validate_spec(library, item.name), library.spec_path(item.name)
    elif item.kind == "archived":
        place = library.root.archive / item.name
        issues = validate_archived(ChangeFolder(library, place))
    else:
        issues, place = validate_change(ChangeFolder.of(library, item.name)), library.root.changes / item.name
    issues = [*issues, *more]
    wanted = _LEVELS[: _LEVELS.index(level) + 1]
    return present(
        id=item.name,
        type=_type(item.kind),
        valid=passes(issues, strict=strict),
        issues=[_issue(each, place if as_text else None) for each in issues if each.level.lower() in wanted],
        durationMs=round((time.perf_counter() - started) * 1000),
        root=None if library is home else str(library.root.path),
    )


def _issue(issue: Issue, place: Path | None) -> Document:
    """With the item's `place`, it is for a person and has every file and line. JSON has only those of `openspec`."""
    return present(
        level=issue.level,
        path=issue.path,
        line=issue.line if issue.numbered or place else None,
        message=f"{issue.message}. {issue.fix}",
        file=place and str(issue.file or place),
    )


def _scope(kinds: list[Kind]) -> str:
    return (
        "all" if len(kinds) > 1 else {"archived": "archived", "change": "changes", "spec": "specs"}[kinds[0]]
    )


def _findings(checked: list[Document], scope: str) -> Document:
    found = [each for each in checked if each["issues"] or not each["valid"]]
    head = {
        "kind": "validation-findings",
        "version": "1.0",
        "scope": scope,
        "returnedItems": len(found),
        "totalItems": len(checked),
    }
    return {"report": head, "itemFindings": found}


def _tally(items: list[Document]) -> Document:
    passed = sum(each["valid"] for each in items)
    return {"items": len(items), "passed": passed, "failed": len(items) - passed}
