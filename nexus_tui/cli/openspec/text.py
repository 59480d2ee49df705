"""The OpenSpec commands' answers as text for a person."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from nexus_tui.cli.openspec.report import report_lines
from nexus_tui.cli.output import say
from nexus_tui.core.base.text import count
from nexus_tui.tools.openspec.answer import Invocation

Lines = Iterator[str]
_MARKS = {"done": "[x]", "skipped": "[-]", "ready": "[ ]", "blocked": "[ ]"}
_SKILL_STATES = {
    "created": "installed",
    "updated": "updated",
    "current": "up to date",
    "edited": "kept",
    "foreign": "kept",
    "failed": "failed",
}
_KEPT_BECAUSE = {"edited": "someone has edited it; --force replaces it", "foreign": "it is not ours"}


def print_answer(command: str, request: Invocation, document: Any, failed: bool) -> None:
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


def _show(document: Any) -> Lines:
    yield document["markdown"]
    if "hint" in document:
        say(document["hint"], sys.stderr)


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
        "Warning": [*filter(None, [document.get("warning")]), *document.get("warnings", [])],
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


def _setup(document: Any) -> Lines:
    skills = document["skills"]
    if document["created"]:
        yield f"Set up {document['root']['path']}/openspec."
    for agent in dict.fromkeys(each["agent"] for each in skills):
        own = [each for each in skills if each["agent"] == agent]
        states = Counter(_SKILL_STATES[each["state"]] for each in own)
        folder = own[0]["path"].rsplit("/", 2)[0]
        yield f"Skills for {agent} in {folder}: {', '.join(f'{n} {state}' for state, n in states.items())}."
        for each in own:
            if why := each.get("problem") or _KEPT_BECAUSE.get(each["state"]):
                yield f"  {each['path']}: {why}"
    if not skills:
        yield "No agent has our skills. To add them, run `nexus-tui openspec init --tools all`, or name some."
    yield from (f"warning: {warning}" for warning in document["warnings"])
    if document["created"]:
        yield "Next, run `nexus-tui` and press n to start a change."


def _archive(document: Any) -> Lines:
    if "archive" in document:
        yield from _archived(document["archive"])
        return
    for done in document["archived"]:
        if "checkedAgainAfter" in done:
            yield f"Would try {done['change']} after {', '.join(done['checkedAgainAfter'])}, on what that leaves."
        else:
            yield from _archived(done)
    for each in document["left"]:
        found = each["status"][0]
        reason = found["message"].partition("\n")[0]
        yield f"Left {each['change']}: {reason}"
        yield from [f"  fix: {found['fix']}"] if "fix" in found else []
    archived, left = len(document["archived"]), len(document["left"])
    if archived or left:
        verbs = ("Would archive", "leave") if document.get("dryRun") else ("Archived", "left")
        yield f"{verbs[0]} {count(archived, 'change')}" + (f" and {verbs[1]} {left}." if left else ".")
    else:
        yield "No change has all its tasks done."


def _archived(done: Any) -> Lines:
    for each in done.get("diffs", []):
        yield from (f"--- {each['spec']}", each["diff"], "")
    yield from (f"open task: {task}" for task in done.get("openTasks", []))
    yield from (f"warning: {warning}" for warning in done.get("warnings", []))
    totals = ", ".join(f"{number} {what}" for what, number in done.get("totals", {}).items() if number)
    verb = "Would archive" if done.get("dryRun") else "Archived"
    yield f"{verb} as {done['archivedAs']}. Specs: {totals or 'no change'}."


def _history(document: Any) -> Lines:
    for each in document["history"]:
        made = (each["date"], each["change"] or "edited directly", each["author"], (each["commit"] or "")[:7])
        yield "  ".join(filter(None, made))
        yield from [f"  {each['why']}"] if each["why"] else []
        touched = (f"  {touch['operation']} {touch['name']}" for touch in each["requirements"])
        yield from (*(("", each["diff"]) if "diff" in each else touched), "")
    yield from (f"warning: {warning}" for warning in document.get("warnings", []))
    if not document["history"]:
        yield "No archived change or commit shows an edit."


def _rebase(document: Any) -> Lines:
    done = document["rebase"]
    for each in done.get("diffs", []):
        yield from (f"--- {each['spec']}", each["diff"], "")
    yield from done["notes"]
    for each in done.get("statements", []):
        yield from ("", f"Both sides edited “{each['requirement']}”. It now reads:", each["text"], "")
    refusals = done.get("archiveRefuses", [])
    if done["changed"]:
        yield f"{'Would rebase' if done.get('dryRun') else 'Rebased'} {done['change']}."
    elif not refusals:
        yield f"{done['change']} has nothing to rebase."
    if refusals:
        yield f"A rebase cannot mend this, and archive will refuse {done['change']} for it:"
        yield from _findings(refusals, "  ")


def _store_change(document: Any) -> Lines:
    store, files = document["store"], document.get("files")
    what = "Registered" if files is None else "Deleted" if files["deleted"] else "Unregistered"
    yield from (f"{what} {store['id']} at {store['root']}", *_findings(document["status"]))


_RENDERERS: dict[str, Callable[[Any], Lines]] = {
    "list": _list,
    "archive": _archive,
    "rebase": _rebase,
    "history": _history,
    "new change": lambda found: iter([f"Made {found['change']['path']} ({found['change']['schema']})"]),
    **dict.fromkeys(("store setup", "store register", "store unregister", "store remove"), _store_change),
    "show": _show,
    "validate": report_lines,
    "init": _setup,
    "update": _setup,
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
