"""The OpenSpec commands' answers as text for a person."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

from nexus_tui.cli.output import say
from nexus_tui.core.base.text import count
from nexus_tui.tools.openspec.answer import Request

Lines = Iterator[str]
_MARKS = {"done": "[x]", "skipped": "[-]", "ready": "[ ]", "blocked": "[ ]"}


def print_answer(command: str, request: Request, document: Any, failed: bool) -> None:
    if request.opened and (root := request.opened.root).store_id:
        say(f"Using OpenSpec root: {root.store_id} ({root.path})", sys.stderr)
    if failed and "status" in document:
        say("\n".join(_findings(document["status"])), sys.stderr)
    else:
        say("\n".join(_RENDERERS[command](document)))


def _findings(findings: list[Any], indent: str = "") -> Lines:
    for finding in findings:
        yield f"{indent}{finding.get('severity', 'warning')}: {finding['message']}"
        if "fix" in finding:
            yield f"{indent}  fix: {finding['fix']}"


def _columns(rows: list[tuple[str, str]], empty: str = "") -> Lines:
    width = min(60, max((len(first) for first, _ in rows), default=0))
    yield from [f"{first:<{width}}  {rest}" for first, rest in rows] or [empty]


def _list(document: Any) -> Lines:
    if "specs" in document:
        yield from _columns(
            [(s["id"], count(s["requirementCount"], "requirement")) for s in document["specs"]], "No specs."
        )
    else:
        row = "{completedTasks:>3}/{totalTasks:<3}  {status:<11}  {lastModified:.10}"
        rows = [(each["name"], row.format(**each)) for each in document["changes"]]
        yield from _columns(rows, "No change is open.")
    yield from _findings(document.get("warnings", []))


def _requirement(requirement: Any) -> Lines:
    yield requirement["text"]
    for scenario in requirement["scenarios"]:
        yield from ("", *(f"    {line}" for line in scenario["rawText"].split("\n")))


def _show(document: Any) -> Lines:
    yield f"# {document['title']}"
    if "overview" in document:
        yield from ("", document["overview"])
        for number, requirement in enumerate(document["requirements"], 1):
            yield from ("", f"## Requirement {number}", *_requirement(requirement))
        return
    yield count(document["deltaCount"], "delta")
    for delta in document["deltas"]:
        yield from ("", f"## {delta['operation']} in {delta['spec']}")
        if "warning" in delta:
            yield f"warning: {delta['warning']}"
        if "diff" in delta:
            yield delta["diff"] or "(the same as in the spec)"
        else:
            yield from (
                _requirement(delta["requirement"]) if "requirement" in delta else [delta["description"]]
            )


def _validate(document: Any) -> Lines:
    for item in document.get("items") or document.get("itemFindings", []):
        yield f"{'ok     ' if item['valid'] else 'INVALID'} {item['type']} {item['id']}"
        for issue in item["issues"]:
            place = f"{issue['path']}:{issue['line']}" if "line" in issue else issue["path"]
            yield f"  {issue['level'].lower()} at {place}: {issue['message']}"
    totals = document["summary"]["totals"]
    yield f"{count(totals['items'], 'item')}: {totals['passed']} valid, {totals['failed']} invalid"


def _status(document: Any) -> Lines:
    if "message" in document:
        yield document["message"]
    for change in document.get("changes", [document]):
        if "status" in change:
            yield from (change["changeName"], *_findings(change["status"], "  "))
            continue
        yield f"{change['changeName']} ({change['schemaName']})"
        for each in change["artifacts"]:
            waits = f", needs {', '.join(each['missingDeps'])}" if "missingDeps" in each else ""
            yield f"  {_MARKS[each['status']]} {each['id']}: {each['status']}{waits}"
        yield from (f"  {step}" for step in change["nextSteps"])


def _instructions(document: Any) -> Lines:
    references = [
        f"{store['store_id']}: {text}"
        for store in document.get("references", [])
        for text in (
            *(f"{spec['id']}: {spec['summary']}" for spec in store.get("specs", [])),
            *_findings(store["status"]),
        )
    ]
    parts = {
        "Write": document.get("resolvedOutputPath"),
        "State": document.get("state"),
        "Warning": document.get("warnings") or document.get("warning"),
        "Read first": [each["path"] for each in document.get("dependencies", [])]
        or [path for paths in document.get("contextFiles", {}).values() for path in paths],
        "Tasks": [
            f"[{'x' if task['done'] else ' '}] {task['description']}" for task in document.get("tasks", [])
        ],
        "Instruction": document.get("instruction"),
        "Project context": document.get("context"),
        "Rules": document.get("rules") or document.get("operationGuidance"),
        "Referenced specs": references,
        "Template": document.get("template"),
    }
    yield f"# {document['changeName']}" + (f": {document['artifactId']}" if "artifactId" in document else "")
    for title, content in parts.items():
        if content:
            yield from (
                "",
                f"## {title}",
                *([content.rstrip()] if isinstance(content, str) else (f"- {c}" for c in content)),
            )
    if not any(parts.values()):
        yield "The project gives no guidance for this."


def _relations(document: Any) -> Lines:
    root = document["root"]
    yield (
        f"root {root['path']} ({root['source']})"
        + {True: ": healthy", False: ": not healthy", None: ""}[root.get("healthy")]
    )
    yield from _findings([*root.get("status", []), *(document.get("store") or {}).get("status", [])], "  ")
    for store in document.get("references") or document.get("members", []):
        place = store.get("root") or store.get("path") or "not available"
        yield f"reference {store.get('store_id') or store['id']}: {place}"
        yield from _findings(store["status"], "  ")
    yield from _findings(document["status"])


def _stores(document: Any) -> Lines:
    for store in document["stores"]:
        yield f"{store['id']}  {store['root']}" + ("  healthy" if store.get("status") == [] else "")
        yield from _findings(store.get("status", []), "  ")
    if not document["stores"]:
        yield "No store is registered."


def _archive(document: Any) -> Lines:
    done = document["archive"]
    for each in done.get("diffs", []):
        yield from (f"--- {each['spec']}", each["diff"], "")
    yield from (f"open task: {task}" for task in done.get("openTasks", []))
    yield from (f"warning: {warning}" for warning in done.get("warnings", []))
    totals = ", ".join(f"{number} {what}" for what, number in done.get("totals", {}).items() if number)
    verb = "Would archive" if done.get("dryRun") else "Archived"
    yield f"{verb} as {done['archivedAs']}. Specs: {totals or 'no change'}."


def _store_change(document: Any) -> Lines:
    store, files = document["store"], document.get("files")
    what = "Registered" if files is None else "Deleted" if files["deleted"] else "Unregistered"
    yield from (f"{what} {store['id']} at {store['root']}", *_findings(document["status"]))


_RENDERERS: dict[str, Callable[[Any], Lines]] = {
    "list": _list,
    "archive": _archive,
    "new change": lambda found: iter([f"Made {found['change']['path']} ({found['change']['schema']})"]),
    **dict.fromkeys(("store setup", "store register", "store unregister", "store remove"), _store_change),
    "show": _show,
    "validate": _validate,
    "status": _status,
    "instructions": _instructions,
    "doctor": _relations,
    "context": _relations,
    "schemas": lambda found: _columns(
        [(s["name"], f"{' → '.join(s['artifacts'])} ({s['source']})") for s in found]
    ),
    "templates": lambda found: _columns([(name, template["path"]) for name, template in found.items()]),
    **dict.fromkeys(("store list", "store ls", "store doctor"), _stores),
}
