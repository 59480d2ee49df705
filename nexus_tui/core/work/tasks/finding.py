"""Finds tasks by what people call them, and tells which have work that is running or has not landed."""

import re
from typing import get_args

from nexus_tui.core.base.errors import InvalidInput, NotFound
from nexus_tui.core.base.refs import SourceName, spelt_out
from nexus_tui.core.work.store.models import Run, Task
from nexus_tui.core.work.store.transaction import Transaction, Where
from nexus_tui.core.work.tasks import queries
from nexus_tui.core.work.tasks.state import TaskState

_LINKED = "json_extract(body, '$.origin.ref')"
_UNFINISHED = """id IN (
    SELECT task_id FROM runs WHERE status IN ('queued', 'running', 'waiting', 'verifying')
    UNION SELECT task_id FROM results WHERE state IN ('open', 'queued', 'checking', 'waiting', 'landing')
)"""


def by_reference(tx: Transaction, ref: str) -> TaskState:
    """`ref` names a task, one of its runs, or the original that it was made from."""
    ref = spelt_out(ref).encode(errors="replace").decode()
    if re.fullmatch("task:.+", ref):
        return queries.state_of(tx, tx.get(Task, ref))
    if re.fullmatch("run:.+", ref):
        return queries.state_of(tx, tx.get(Task, tx.get(Run, ref).task_id))
    if not re.fullmatch(rf"({'|'.join(get_args(SourceName))}):.+", ref):
        raise InvalidInput(
            f"{ref[:80]} is no reference to a task. Write nexus:7, change:NAME, task:t3 or run:r5"
        )
    tasks = tx.all(Task, Where(f"{_LINKED} = ?", (ref,)), workspace=tx.workspace)
    parts = Where(f"instr({_LINKED}, ?) = 1", (f"{ref}#",))
    states = [queries.state_of(tx, task) for task in tasks or tx.all(Task, parts, workspace=tx.workspace)]
    if not states:
        raise NotFound(f"No agent has been started on {ref[:80]} in {tx.workspace}")
    # Each cycle numbers its tasks afresh, and a change may have been run in parts.
    meant = [each for each in states if each.unfinished] or (states[-1:] if tasks else states)
    if len(meant) > 1:
        choices = ", ".join(each.task.ref if tasks else each.name for each in meant[:10])
        raise InvalidInput(f"{ref} stands for several tasks. Name one of {choices}")
    return meant[0]


def unfinished(tx: Transaction) -> list[TaskState]:
    tasks = tx.all(Task, Where(_UNFINISHED), workspace=tx.workspace)
    return [state for task in tasks if (state := queries.state_of(tx, task)).unfinished]
