"""What each task has cost over all its runs, however old they are."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from nexus_tui.core.base import log
from nexus_tui.core.base.errors import Error
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.store.usage import Usage, total

_USAGE = """
SELECT r.task_id, json_extract(t.body, '$.origin.key'), json_extract(r.body, '$.turnUsage', '$.judgeUsage')
FROM runs AS r JOIN tasks AS t ON t.id = r.task_id WHERE {} AND instr(r.body, 'Usage"')
"""


class Spent(NamedTuple):
    usage: Usage
    origin: str | None
    """The key of the task's original."""


def read_spending(tx: Transaction, task_ids: Iterable[str] | None = None) -> dict[str, Spent]:
    """By task id: of those tasks, or of all in the workspace."""
    if task_ids is None:
        rows = tx.rows(_USAGE.format("r.workspace = ?"), tx.workspace)
    else:
        rows = [row for each in task_ids for row in tx.rows(_USAGE.format("r.task_id = ?"), each)]
    found: dict[str, Spent] = {}
    for task_id, origin, parts in rows:
        # A damaged run is reported where its task is read.
        with log.surviving(Error, TypeError):
            turns, judge = json.loads(parts)
            earlier = found[task_id].usage if task_id in found else None
            if usage := total(
                [earlier, *(Usage.parse(each) for each in (*(turns or ()), judge) if each is not None)]
            ):
                found[task_id] = Spent(usage, origin)
    return found
