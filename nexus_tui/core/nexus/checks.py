"""Finds what is wrong inside the plan, the tasks and the history."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from nexus_tui.core.base.dag.board import NO_ID
from nexus_tui.core.base.diagnostics import RUN_FIX, Diagnostic, Severity
from nexus_tui.core.base.disk.jsonfile import JsonFile
from nexus_tui.core.base.disk.jsontext import item_lines
from nexus_tui.core.base.errors import BadFile
from nexus_tui.core.nexus.models import Cycle, Issue, Plan, Task, TaskList
from nexus_tui.core.nexus.repair.duplicates import duplicates
from nexus_tui.core.nexus.repair.salvage import can_salvage

_CATALOGUE: dict[str, tuple[Severity, str]] = {
    "entry_invalid": ("warning", "Make the entry an object, or remove it."),
    "id_missing": ("warning", "Give it an id that no other entry has."),
    "id_duplicate": ("warning", "Renumber one of them; tools reach only the first."),
    "dependency_loop": (
        "error",
        "Remove one of these dependencies; until then none of them can become ready.",
    ),
    "dependency_dangling": (
        "warning",
        "Remove the id from deps, or add the task; until then it is never ready.",
    ),
    "task_status_unknown": ("warning", "Set it to pending, in_progress or completed."),
    "cycle_duplicate": ("warning", f"Remove the later copy: {RUN_FIX}."),
}
_AT_RISK = {
    "history": "The Nexus server's next close will replace the whole history with one plan",
    "plan": "The Nexus server sees no plan, and its next start or close will discard this one",
    "tasks": "The Nexus server sees no tasks, and its next write will discard these",
}
_TASK_STATUSES = ("pending", "in_progress", "completed", "blocked")


class Flaw(NamedTuple):
    code: str
    entry: int
    message: str
    target: str
    harmless: bool = False


def unusable(kind: str, error: BadFile) -> Diagnostic:
    """The finding for a plan, task or history file that cannot be read."""
    finding = error.diagnostic(kind, f"nexus.{kind}")
    if error.trouble != "damaged":
        return finding
    finding = replace(finding, message=f"{finding.message}. {_AT_RISK[kind]}", urgent=True)
    if kind == "history" and can_salvage(error.path):
        return replace(finding, fix=f"Keep every whole plan: {RUN_FIX}.", mendable=True)
    return finding


def check_plan(file: JsonFile, plan: Plan) -> tuple[Diagnostic, ...]:
    return _findings(file, "plan", "issues", _id_flaws("Issue", plan.issues))


def check_tasks(file: JsonFile, work: TaskList) -> tuple[Diagnostic, ...]:
    statuses = (
        Flaw(
            "task_status_unknown",
            task.index,
            f"Task {task.id} has the unknown status “{task.status}”",
            task.ref,
        )
        for task in work.tasks
        if task.status not in _TASK_STATUSES
    )
    return _findings(file, "tasks", "tasks", [*_id_flaws("Task", work.tasks), *_graph_flaws(work), *statuses])


def check_history(file: JsonFile, cycles: tuple[Cycle, ...]) -> tuple[Diagnostic, ...]:
    flaws = [
        Flaw(flaw.code, cycle.index, f"{_name(cycle)}: {flaw.message}", "nexus.history", harmless=True)
        for cycle in cycles
        for flaw in _graph_flaws(cycle.work)
    ]
    flaws += [
        Flaw(
            "cycle_duplicate",
            copy.index,
            f"{_name(copy)} is in the history twice: {copy.title}",
            "nexus.history",
        )
        for copy in duplicates(cycles)
    ]
    return _findings(file, "history", "cycles", flaws)


def _name(cycle: Cycle) -> str:
    return f"Closed plan {cycle.index + 1}" + (f" ({cycle.completed_at[:10]})" if cycle.completed_at else "")


def _id_flaws(noun: str, entries: Iterable[Issue | Task]) -> Iterator[Flaw]:
    uses: Counter[object] = Counter()
    for entry in entries:
        uses[entry.id] += 1
        if entry.id == NO_ID:
            yield Flaw("id_missing", entry.index, f"{noun} “{entry.title}” has no id", entry.ref)
        elif uses[entry.id] == 2:
            yield Flaw("id_duplicate", entry.index, f"{noun} id {entry.id} is used more than once", entry.ref)


def _graph_flaws(work: TaskList) -> Iterator[Flaw]:
    board = work.board
    for loop in board.graph.loops:
        tasks = [work.tasks[node] for node in loop]
        first, path = tasks[0], " → ".join(str(task.id) for task in tasks)
        what = f"Task {first.id} depends on itself" if len(loop) == 2 else "Tasks depend on each other"
        yield Flaw("dependency_loop", first.index, f"{what}: {path}", first.ref, all(t.done for t in tasks))
    for task in work.tasks:
        for dep in board.dangling(task):
            message = f"Task {task.id} depends on {dep}, which does not exist"
            yield Flaw("dependency_dangling", task.index, message, task.ref, task.done)


def _findings(file: JsonFile, kind: str, key: str, flaws: Iterable[Flaw]) -> tuple[Diagnostic, ...]:
    target = f"nexus.{kind}"
    lines = cache(lambda: item_lines(file.text, key))
    strays = (
        Flaw(
            "entry_invalid",
            index,
            f"Entry {index + 1} of “{key}” is not an object, so it is not shown",
            target,
        )
        for index, entry in enumerate(file.value[key])
        if not isinstance(entry, dict)
    )
    findings = []
    if file.bom:
        message = f"{file.path.name} starts with a byte order mark. {_AT_RISK[kind]}"
        fix = f"Remove the mark: {RUN_FIX}."
        findings.append(
            Diagnostic("error", f"{kind}_bom", message, target, fix, file.path, 1, urgent=True, mendable=True)
        )
    for flaw in (*strays, *flaws):
        severity, fix = _CATALOGUE[flaw.code]
        if flaw.harmless:
            severity = "info"
            fix = "Nothing waits on this any more; correct the deps only if you want them exact."
        findings.append(
            Diagnostic(
                severity,
                flaw.code,
                flaw.message,
                flaw.target,
                fix,
                file.path,
                lines()[flaw.entry],
                mendable=flaw.code == "cycle_duplicate",
            )
        )
    return tuple(findings)
