"""`validate`."""

import time
from collections.abc import Callable
from functools import partial
from typing import Annotated

from nexus_tui.core.base.errors import Refusal
from nexus_tui.core.base.text import locale_order
from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.issues import Issue, passes
from nexus_tui.core.openspec.library import Library
from nexus_tui.core.openspec.validate.items import validate_archived, validate_change, validate_spec
from nexus_tui.tools.documents import present
from nexus_tui.tools.openspec.answer import Answer, Document, Request, guarded, root_of
from nexus_tui.tools.openspec.command import ItemType, Option, command
from nexus_tui.tools.openspec.items import kind_of


@command(
    "validate",
    "check changes and specs",
    tool="Check one change or spec, or many. Run it after editing a delta. Read valid and issues in each item; an "
    "INFO also tells when another open change touches the same requirement.",
)
def validate(
    request: Request,
    item: Annotated[str | None, Option("One change or spec", positional=True)] = None,
    kind: ItemType = None,
    every: Annotated[bool, Option("Every open change and every spec", "all")] = False,
    changes: Annotated[bool, Option("Every open change")] = False,
    specs: Annotated[bool, Option("Every spec")] = False,
    archived: Annotated[bool, Option("Check that archived changes have all their tasks done")] = False,
    strict: Annotated[bool, Option("Warnings fail too, such as a delta that archive would refuse")] = False,
    report: Annotated[str | None, Option("full, or findings to leave out clean items", only="cli")] = None,
    concurrency: Annotated[str | None, Option(only="cli")] = None,
) -> Answer:
    changes, specs = every or changes, every or specs

    def work() -> Answer:
        bulk = changes or specs or archived
        if report is not None and (
            report not in ("full", "findings") or item or not bulk or (archived and (changes or specs))
        ):
            message = "--report takes full or findings, and goes with one of --all, --changes, --specs and --archived"
            raise Refusal(
                "invalid_validation_report_request", message, fix="Leave out the item's name, or --report."
            )
        library = request.library(implicit=archived or not bulk)
        names = {"change": library.archived_names} if archived else {}
        if not bulk:
            names = {kind_of(library, item, kind): [item or ""]}
        elif not archived:
            names = present(
                change=library.change_names if changes else None, spec=library.spec_ids if specs else None
            )
        if bulk and library.problems:
            raise library.problems[0]
        items = [
            _item(name, each, _check(library, name, each, archived), strict)
            for each in names
            for name in names[each]
        ]
        items.sort(key=lambda each: locale_order(each["id"]))
        summary = {
            "totals": _tally(items),
            "byType": {each: _tally([i for i in items if i["type"] == each]) for each in names},
        }
        document = {"items": items, "summary": summary, "version": "1.0"}
        if report == "findings":
            scope = (
                "archived" if archived else "all" if changes and specs else "changes" if changes else "specs"
            )
            found = [each for each in items if each["issues"]]
            head = {
                "kind": "validation-findings",
                "version": "1.0",
                "scope": scope,
                "returnedItems": len(found),
                "totalItems": len(items),
            }
            document = {"report": head, "itemFindings": found, "summary": summary}
        return Answer({**document, "root": root_of(library.root)}, not all(each["valid"] for each in items))

    return guarded("validate_error", {}, work)


def _check(library: Library, name: str, kind: str, archived: bool) -> Callable[[], list[Issue]]:
    if kind == "spec":
        return partial(validate_spec, library, name)
    if archived:
        return partial(validate_archived, ChangeFolder(library, library.root.archive / name))
    return partial(validate_change, ChangeFolder.of(library, name))


def _item(name: str, kind: str, check: Callable[[], list[Issue]], strict: bool) -> Document:
    started = time.perf_counter()
    issues = check()
    return {
        "id": name,
        "type": kind,
        "valid": passes(issues, strict=strict),
        "issues": [
            present(
                level=each.level,
                path=each.path,
                line=each.line if each.numbered else None,
                message=f"{each.message}. {each.fix}",
            )
            for each in issues
        ],
        "durationMs": round((time.perf_counter() - started) * 1000),
    }


def _tally(items: list[Document]) -> Document:
    passed = sum(each["valid"] for each in items)
    return {"items": len(items), "passed": passed, "failed": len(items) - passed}
