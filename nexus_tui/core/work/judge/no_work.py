"""No work is not done work: holds a task whose agent changed nothing, or was refused an edit that it wanted."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from nexus_tui.core.base.text import one_line, some_of
from nexus_tui.core.work.agents.transcript import RefusedCall
from nexus_tui.core.work.judge import outcomes
from nexus_tui.core.work.store.graphs import accepts
from nexus_tui.core.work.store.models import Run, Task, Turn
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import results

_LAST_WORDS_CHARS = 180


def hold_if_undone(
    tx: Transaction, run: Run, folder: Path, refused: Sequence[RefusedCall], *, live: bool
) -> Run:
    """Follows a turn in `folder`. If nothing was changed, the run ends here, with no check and no judge."""
    turn, result = tx.get(Turn, run.id), results.unfinished(tx, run.task_id)
    must_change = bool(refused) or accepts(tx, tx.get(Task, run.task_id)) == "check"
    idle = must_change and not (result.files if result else _written_since(folder, run.started_at or 0))
    reason = None
    if idle:
        tools = some_of(dict.fromkeys(each.tool for each in refused))
        reason = (
            f"Its agent changed nothing, and was refused {tools}" if refused else "Its agent changed nothing"
        )
    # What a live agent is refused, the user has refused on purpose.
    elif result and not live and (missing := dict.fromkeys(_missing_edits(result, folder, refused))):
        reason = f"Its agent was not permitted to edit {some_of(missing)}"
    if reason and (said := one_line(turn.response)):
        cut = said if len(said) <= _LAST_WORDS_CHARS else f"…{said[-_LAST_WORDS_CHARS:]}"
        reason += f". It said: {cut}"
    if result and idle:
        # The guard on tests will not run, and what it found in an earlier turn has been undone.
        tx.put(results.hold(tx, result.id, "tests", None).but(edited_tests=(), test_doubt=None, excerpts=()))
    if result:
        results.hold(tx, result.id, "no_work", reason)
    if idle:
        outcomes.conclude(
            tx, run, outcomes.Review(turn, None, None, "There was nothing to judge", idle=reason)
        )
    return tx.get(Run, run.id)


def _missing_edits(result: Result, folder: Path, refused: Sequence[RefusedCall]) -> Iterator[str]:
    """The project's files that the agent was refused, and did not come to change in another way."""
    top = os.path.realpath(result.worktree or result.repository)
    changed = result.paths
    for call in refused:
        if call.path and "\0" not in call.path:
            path = Path(os.path.realpath(folder / call.path))
            if path.is_relative_to(top) and (name := path.relative_to(top).as_posix()) not in changed:
                yield name


def _written_since(folder: Path, moment: int) -> bool:
    """Outside git there is no diff. A deletion shows in the time of its folder."""
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name != ".nexus"]
        for name in (".", *files):
            with suppress(OSError):
                if os.lstat(os.path.join(parent, name)).st_ctime * 1000 >= moment:
                    return True
    return False
