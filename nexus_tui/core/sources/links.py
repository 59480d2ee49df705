"""How things point at each other, and at the lines of the files that hold them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from nexus_tui.core.base.board import Id
from nexus_tui.core.base.clock import from_iso
from nexus_tui.core.base.disk.jsonfile import read_json
from nexus_tui.core.base.disk.jsontext import item_lines
from nexus_tui.core.base.errors import BadFile
from nexus_tui.core.nexus.models import Board, Issue, Plan, Task

if TYPE_CHECKING:
    from nexus_tui.core.openspec.parse.tasks import Checkbox

_KINDS_BY_PREFIX = {
    "": "nexus",
    "t": "task",
    "r": "run",
    "p": "project",
    "m": "milestone",
    "n": "note",
    "a": "automation",
    "app": "app",
}

WRITING, REVISING, REBASING, VERIFYING = "write", "revise", "rebase", "verify"
"""What an agent may do for a change besides implementing it."""

BoxIdentity = tuple[str, str, int]
"""A checkbox's section and text, and how many just like it come before it."""


@dataclass(frozen=True, slots=True)
class Place:
    """A line of a file, or an entry of the JSON list `key` in it."""

    file: Path
    line: int | None = None
    key: str | None = None
    entry: int = 0

    def find_line(self) -> int:
        if self.key is None:
            return self.line or 1
        try:
            file = read_json(self.file)
        except BadFile as error:
            return error.line or 1
        lines = item_lines(file.text, self.key) if file and isinstance(file.value, dict) else []
        return lines[self.entry] if self.entry < len(lines) else 1


def stems_from(task: Task, plan: Plan) -> bool:
    """False for a task made before the plan: its `plan_issue` means an issue of an earlier one."""
    made, started = from_iso(task.created_at), from_iso(plan.created_at)
    return task.plan_issue is not None and (made is None or started is None or made >= started)


def issue_of(task: Task, plan: Plan | None) -> Issue | None:
    issues = plan.issues if plan and stems_from(task, plan) else ()
    return next((issue for issue in issues if issue.id == task.plan_issue), None)


def tasks_of(issue: Issue, plan: Plan, board: Board) -> Iterator[Task]:
    return (task for task in _by_issue(board).get(issue.id, ()) if stems_from(task, plan))


@lru_cache(maxsize=2)
def _by_issue(board: Board) -> dict[Id | None, list[Task]]:
    groups = defaultdict(list)
    for task in board.tasks:
        groups[task.plan_issue].append(task)
    return groups


def task_origin(task: Task) -> str:
    """The key by which a durable task knows the Nexus task that it was made from."""
    return _storable(f"nexus/{task.key}/{task.title}")


def change_origin(
    name: str,
    box: BoxIdentity | None = None,
    *,
    section: str | None = None,
    purpose: str = "",
    package: str = "",
) -> str:
    """The key of the task for a change, one of its boxes or sections, or another purpose such as `WRITING`."""
    parts = (purpose,) if purpose else box or () if section is None else ("section", section)
    place = "".join(f"\t{folder}" for folder in package.split("/") if folder)
    return _storable(f"change{place}/{name}/{'/'.join(map(str, parts))}")


def whole_change(origin: str) -> str:
    """Given the key for any part of a change, the key for all of it."""
    return "/".join((*origin.split("/")[:2], ""))


def _storable(key: str) -> str:
    """Replaces NUL characters, because SQLite's index would cut the key off there."""
    return key.replace("\0", " ")


def change_of(origin: str) -> str:
    return origin.split("/")[1]


def box_identity(boxes: Sequence["Checkbox"], box: "Checkbox") -> BoxIdentity:
    twins = [each for each in boxes if (each.section, each.text) == (box.section, box.text)]
    return (box.section, box.text, twins.index(box))


def box_ref(change: str, box: "Checkbox") -> str:
    return f"change:{change}#{box.number}" if box.number else f"change:{change}"


def spelt_out(ref: str) -> str:
    """The screen shows an id alone. A number is a Nexus task's, and a letter before it gives the kind."""
    ref = ref.strip()
    bare = re.fullmatch(r"(app|[trpmna]|)[0-9]+", ref)
    return f"{_KINDS_BY_PREFIX[bare[1]]}:{ref}" if bare else ref
