"""Sets automations off. Claiming a due time and acting on it are one transaction, so it fires once."""

from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal

from nexus_tui.core.base import git
from nexus_tui.core.base.errors import Error
from nexus_tui.core.work.planning.automations import Automation, CommandAction
from nexus_tui.core.work.projects import InProject, Project
from nexus_tui.core.work.store.errors import Blocked
from nexus_tui.core.work.store.models import Executor, Run, RunStatus, Task
from nexus_tui.core.work.store.records import Listing, Stored, Text
from nexus_tui.core.work.store.transaction import Transaction, Where
from nexus_tui.core.work.tasks import editing, lifecycle, queries
from nexus_tui.core.work.tasks.requests import NewTask, Start

MOST_FAILURES = 5
"""After this many failed runs in a row, an automation is paused."""
_BACK_OFF_MS = 30_000
"""The least time between a failed run and the next. It doubles with each further failure."""


class Firing(Stored):
    table, noun, prefix = "firings", "firing", "f"

    automation_id: str
    name: str
    project_id: str | None = None
    trigger: Literal["schedule", "manual"]
    scheduled_at: int | None = None
    status: Literal["started", "skipped", "blocked"] | RunStatus
    """A firing that began a run is stored as `started`. `with_run_status` shows the run's status instead."""
    task_id: str | None = None
    run_id: str | None = None
    error: str | None = None
    times: int = 1
    """The same skip or failure, several times in a row, is stored once with its count."""


class FiringFilter(InProject):
    automation_id: Text | None = None


def history(tx: Transaction, wanted: FiringFilter) -> Listing[Firing]:
    named = wanted.automation_id
    # A deleted automation still has its history.
    if named and not tx.count(Firing, automation_id=named):
        named = tx.get(Automation, named).id
    found = tx.page(Firing, wanted, automation_id=named, project_id=None if named else wanted.scope(tx))
    return Listing([with_run_status(tx, each) for each in found.items], found.total)


def due(tx: Transaction) -> list[Automation]:
    """None is due while a mistake in the settings leaves no agent. They fire once it has been corrected."""
    return (
        []
        if tx.config.mistake_in("agents") and not tx.config.agents
        else tx.all(Automation, Where("next_run_at <= ?", (tx.now,)))
    )


def fire_due(tx: Transaction) -> None:
    """However many of its times were missed, an automation fires once."""
    for automation in due(tx):
        if _hold_back(tx, automation):
            continue
        schedule, at = automation.trigger.schedule, automation.next_run_at
        assert schedule
        failure = following = None
        try:
            with tx.savepoint():
                following = schedule.following(tx.now, at)
                if automation.project_id and not (project := tx.get(Project, automation.project_id)).live:
                    raise Blocked(f"Its project is {project.status}")
                _fire(tx, automation, at)
        except Blocked as going:
            _note(tx, automation, at, "skipped", str(going))
        except (Error, ValueError) as error:
            _note(tx, automation, at, "failed", failure := str(error))
        tx.put(automation.but(next_run_at=following, served=at, last_run_at=tx.now, failure=failure))


def _hold_back(tx: Transaction, automation: Automation) -> bool:
    """Postpones or pauses an automation whose runs keep failing. Editing or resuming it starts the count again."""
    started = tx.latest(Firing, MOST_FAILURES, Where("task_id IS NOT NULL"), automation_id=automation.id)
    recent = (with_run_status(tx, each) for each in started if each.created_at >= automation.updated_at)
    failed = list(takewhile(lambda each: each.status == "failed", recent))
    if not failed:
        return False
    if len(failed) >= MOST_FAILURES:
        failure = f"It was paused after {len(failed)} failed runs in a row. The last one: {failed[0].error}"
        tx.revise(automation, enabled=False, next_run_at=None, failure=failure)
        return True
    ended = tx.get(Run, failed[0].run_id or "").completed_at or tx.now
    not_before: int = ended + _BACK_OFF_MS * 2 ** (len(failed) - 1)
    if tx.now < not_before:
        tx.put(automation.but(next_run_at=not_before))
    return tx.now < not_before


def fire_now(tx: Transaction, automation_id: str, version: int | None = None) -> Firing:
    automation = tx.expect(Automation, automation_id, version)
    tx.put(automation.but(last_run_at=tx.now, failure=None))
    return with_run_status(tx, _fire(tx, automation, None))


def with_run_status(tx: Transaction, firing: Firing) -> Firing:
    if firing.status != "started":
        return firing
    # A start that was blocked gets its run later.
    later = (each for each in tx.all(Run, task_id=firing.task_id) if each.created_at >= firing.created_at)
    run = tx.find(Run, firing.run_id) if firing.run_id else next(later, None)
    return (
        firing.but(status=run.status, run_id=run.id, error=run.terminal_message)
        if run
        else firing.but(status="blocked")
    )


def _fire(tx: Transaction, automation: Automation, at: int | None) -> Firing:
    # Whoever made it, an automation acts unattended, and so with no more authority than an agent.
    there, action = replace(tx, workspace=automation.workspace, actor="agent"), automation.action
    if isinstance(action, CommandAction):
        request = action.request()
        if isinstance(request, Start):
            _refuse_while_going(tx, action.task_id)
            request = request.but(executor=_in_own_folder(there, request.executor))
        done = lifecycle.command(there, action.task_id, None, request)
    else:
        for last in tx.latest(Firing, 1, Where("task_id IS NOT NULL"), automation_id=automation.id):
            _refuse_while_going(tx, last.task_id or "")
        new = NewTask(
            title=automation.name,
            objective=action.instruction,
            create_mode="start",
            executor=_in_own_folder(there, Executor()),
            agent_id=action.agent_id,
            project_id=automation.project_id,
        )
        done = editing.create(there, new)
    status = "started" if done.run or done.blocked_by else "succeeded"
    return _record(tx, automation, at, status=status, task_id=done.task.id, run_id=done.run and done.run.id)


def _in_own_folder(tx: Transaction, executor: Executor) -> Executor:
    """Nobody watches it, so it works in the user's folder only if they have chosen that, or outside git."""
    in_place = tx.config.runs.isolation == "none" or not git.top_level(Path(tx.workspace))
    return executor if in_place or executor.kind == "external" else executor.but(isolation="worktree")


def _refuse_while_going(tx: Transaction, task_id: str) -> None:
    if (task := tx.find(Task, task_id.removeprefix("task:"))) and (run := queries.active_run(tx, task.id)):
        raise Blocked(f"Its last run, {run.id}, is still {run.status}")


def _note(
    tx: Transaction, automation: Automation, at: int | None, status: Literal["skipped", "failed"], error: str
) -> None:
    last = tx.last(Firing, automation_id=automation.id)
    if last and (last.status, last.error) == (status, error):
        tx.put(last.but(times=last.times + 1))
    else:
        _record(tx, automation, at, status=status, error=error)


def _record(tx: Transaction, automation: Automation, at: int | None, **outcome: Any) -> Firing:
    return tx.add(
        Firing,
        automation_id=automation.id,
        name=automation.name,
        project_id=automation.project_id,
        trigger="manual" if at is None else "schedule",
        scheduled_at=at,
        **outcome,
    )
