"""A task with its waits, its attempts and its result, and the commands that it allows."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from nexus_tui.core.base.values import immutable

# The dashboard imports this before its first paint, which must not wait for pydantic.
if TYPE_CHECKING:
    from nexus_tui.core.work.store.models import Edge, Grant, Phase, Receipt, Run, Task, TaskEvent, Wait
    from nexus_tui.core.work.store.results import Result

CommandName = Literal[
    "mark_ready",
    "start",
    "request_review",
    "close",
    "reopen",
    "add_wait",
    "resolve_wait",
    "delegate",
    "revise_contract",
]
OperationalState = Literal[
    "idle", "queued", "running", "waiting", "verifying", "succeeded", "failed", "cancelled"
]

_OPEN: tuple[Phase, ...] = ("backlog", "ready", "active", "review")
PHASES_FOR: dict[CommandName, tuple[Phase, ...]] = {
    "mark_ready": ("backlog",),
    "start": _OPEN,
    "request_review": ("active",),
    "close": _OPEN,
    "reopen": ("closed",),
    "add_wait": _OPEN,
    "resolve_wait": _OPEN,
    "delegate": _OPEN,
    "revise_contract": _OPEN,
}


@immutable
class Attempt:
    run: Run
    receipt: Receipt | None
    events: tuple[TaskEvent, ...] = ()


@immutable
class TaskState:
    task: Task
    waits: tuple[Wait, ...]
    """Those that are still open."""
    attempts: tuple[Attempt, ...]
    """Newest first. Unless the state is `detailed`, there is only the newest, and `context` is empty."""
    detailed: bool = False
    context: tuple[Edge, ...] = ()
    grants: tuple[Grant, ...] = ()
    result: Result | None = None
    """The code of its runs. There is none outside git."""

    @property
    def run(self) -> Run | None:
        return self.attempts[0].run if self.attempts else None

    @property
    def receipt(self) -> Receipt | None:
        return self.attempts[0].receipt if self.attempts else None

    @property
    def active_run(self) -> Run | None:
        return self.run if self.run and self.run.active else None

    @property
    def name(self) -> str:
        """The reference of its original, or else its own."""
        return self.task.origin.ref if self.task.origin else self.task.ref

    @property
    def unfinished(self) -> bool:
        """It is running, or has changes that have not landed."""
        result = self.result
        return bool(self.active_run or (result and result.unlanded and (result.files or result.ticks)))

    @property
    def needs_force(self) -> bool:
        """A plain acceptance is refused."""
        return self.check_failed or bool(self.result and self.result.needs_force)

    @property
    def fails_like_base(self) -> bool:
        result = self.result
        return bool(result and result.check_failed and result.check and result.check.like_base)

    @property
    def check_failed(self) -> bool:
        """For the latest run, or for the files as they have been edited or merged since."""
        if self.result and self.result.unlanded:
            return self.result.check_failed
        return self.receipt is not None and self.receipt.verification.status == "failed"

    @property
    def awaited(self) -> list[str]:
        """The tasks that it has an open wait for."""
        named = (wait.condition.get("taskId") for wait in self.waits if wait.kind == "dependency")
        return [each for each in named if isinstance(each, str)]

    @property
    def is_busy(self) -> bool:
        return bool(self.active_run or self.waits)

    @property
    def dormant(self) -> bool:
        """It only holds what the user has set on a Nexus task that has not been started, such as its agent."""
        task = self.task
        if not task.origin or task.origin.kind != "nexus" or self.closed:
            return False
        return not (self.attempts or self.waits or task.pending_start or task.proposed)

    @property
    def closed(self) -> bool:
        return self.task.phase == "closed"

    @property
    def reviewable(self) -> bool:
        """The user can accept its result or send it back, even if it fell short."""
        return (
            self.task.phase == "review" and not self.active_run and not (self.result and self.result.accepted)
        )

    @property
    def operational_state(self) -> OperationalState:
        """As the tools' contract defines it: the state of its latest run."""
        if self.waits and not self.active_run:
            return "waiting"
        return self.run.status if self.run else "idle"

    @property
    def allowed_commands(self) -> list[CommandName]:
        barred: dict[CommandName, object] = {"start": self.active_run, "resolve_wait": not self.waits}
        return [
            name for name, phases in PHASES_FOR.items() if self.task.phase in phases and not barred.get(name)
        ]
