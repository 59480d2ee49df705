"""Where a task is. `status_of` is the one place that decides it, for every screen, command and message."""

from __future__ import annotations

from collections.abc import Callable, Container
from enum import Enum, unique
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple, assert_never

from nexus_tui.core.base.text import one_line, shortened
from nexus_tui.core.base.values import immutable
from nexus_tui.core.work.tasks.failing import what_failed

# The dashboard imports this before its first paint, which must not wait for pydantic.
if TYPE_CHECKING:
    from nexus_tui.core.work.store.graphs import EntryState, GraphEntry, GraphRun
    from nexus_tui.core.work.store.models import Resolution, Run, RunStatus, Task
    from nexus_tui.core.work.store.results import Result
    from nexus_tui.core.work.tasks.state import TaskState

REASON_CHARS = 300

Tone = Literal["good", "warn", "bad", "accent", "strong", "dim"]


class Look(NamedTuple):
    glyph: str
    word: str
    tone: Tone


@unique
class Status(Enum):
    """Each has its name in JSON, which several may share, and then its glyph, its word and its tone."""

    def __init__(self, state: EntryState, glyph: str, word: str, tone: Tone) -> None:
        self.state, self.look = state, Look(glyph, word, tone)

    AFTER_OTHERS = ("pending", "◇", "waiting", "dim")
    READY = ("pending", "○", "ready", "strong")
    BACKLOG = ("pending", "·", "backlog", "dim")
    PROPOSED = ("pending", "?", "proposed", "warn")
    TO_RETRY = ("pending", "◇", "to retry", "dim")
    QUEUED = ("queued", "◇", "queued", "dim")
    SCHEDULED = ("queued", "◇", "scheduled", "dim")
    WORKING = ("working", "●", "working", "accent")
    CHECKING = ("checking", "●", "checking", "accent")
    LANDING = ("landing", "●", "landing", "accent")
    TO_LAND = ("landing", "●", "to land", "accent")
    CHECKING_MERGE = ("landing", "●", "checking", "accent")
    LANDED = ("landed", "✓", "landed", "good")
    NO_CHANGES = ("landed", "✓", "no changes", "good")
    DONE = ("landed", "✓", "done", "good")
    REVERTING = ("landed", "●", "reverting", "accent")
    REVIEW = ("review", "?", "review", "warn")
    WAITS = ("waiting", "?", "waits", "warn")
    ASKS = ("waiting", "?", "asks you", "warn")
    TO_APPROVE = ("waiting", "?", "approve?", "warn")
    CANNOT_LAND = ("waiting", "?", "waits for you", "warn")
    PAUSED = ("waiting", "◇", "paused", "dim")
    NEEDS_OTHER = ("waiting", "◇", "waiting", "dim")
    UNDECIDED = ("waiting", "◇", "undecided", "warn")
    STUCK = ("waiting", "✗", "stuck", "bad")
    ELSEWHERE = ("waiting", "●", "working", "accent")
    FAILED = ("failed", "✗", "failed", "bad")
    CHECK_FAILED = ("failed", "✗", "check failed", "bad")
    CONFLICT = ("failed", "✗", "conflict", "bad")
    DIED = ("failed", "✗", "died", "bad")
    BLOCKED = ("blocked", "■", "blocked", "warn")
    STOPPED = ("stopped", "■", "stopped", "warn")
    DISCARDED = ("stopped", "-", "discarded", "dim")
    CANCELLED = ("stopped", "-", "cancelled", "dim")
    DUPLICATE = ("stopped", "-", "duplicate", "dim")
    WONT_DO = ("stopped", "-", "won't do", "dim")

    @classmethod
    def named(cls, state: EntryState) -> Status:
        """The first with this name in JSON, which stands for them all."""
        return next(each for each in cls if each.state == state)

    @property
    def at_work(self) -> bool:
        return self in (Status.WORKING, Status.CHECKING, Status.ELSEWHERE)


class Standing(NamedTuple):
    status: Status
    reason: str | None = None
    """One line."""


@immutable
class Surroundings:
    """What a task's status depends on besides the task itself."""

    find: Callable[[str], Task | None]
    graph: GraphRun | None = None
    interrupted: bool = False
    """The process that drove the graph run has died."""
    orphaned: Container[str] = ()
    """The runs whose process has died, though nobody has recorded that yet."""

    @cached_property
    def entries(self) -> dict[str | None, GraphEntry]:
        return {entry.task_id: entry for entry in self.graph.entries} if self.graph else {}


def status_of(state: TaskState, around: Surroundings, *, scheduled: bool = True) -> Standing:
    """`scheduled` takes in what the task's graph run has decided about it, so the scheduler turns it off."""
    if (
        found := _closed(state)
        or _waiting(state, around)
        or _running(state, around)
        or _landing(state.result)
    ):
        return found
    own, entry = _at_rest(state, around), around.entries.get(state.task.id)
    return _as_scheduled(own, state, entry, around) if entry and scheduled else own


def of_run(status: RunStatus) -> Status:
    match status:
        case "queued":
            return Status.QUEUED
        case "running":
            return Status.WORKING
        case "waiting":
            return Status.WAITS
        case "verifying":
            return Status.CHECKING
        case "succeeded":
            return Status.DONE
        case "failed":
            return Status.FAILED
        case "cancelled":
            return Status.CANCELLED
        case _:
            assert_never(status)


def _closed(state: TaskState) -> Standing | None:
    resolution, result = state.task.resolution, state.result
    if resolution is None:
        return None
    if result and result.isolated and result.state == "undoing":
        return Standing(Status.REVERTING)
    if result and result.isolated and resolution == "done" and result.state == "landed":
        if not result.commit:
            return Standing(Status.NO_CHANGES, "It was accepted with no file changed")
        return _because(Status.LANDED, result.test_doubt)
    if result and result.isolated and resolution != "done" and result.state == "discarded":
        return Standing(Status.DISCARDED, "It was discarded")
    return _resolved(resolution)


def _resolved(resolution: Resolution) -> Standing:
    match resolution:
        case "done":
            return Standing(Status.DONE)
        case "cancelled":
            return Standing(Status.CANCELLED, "It was closed as cancelled")
        case "duplicate":
            return Standing(Status.DUPLICATE, "It was closed as a duplicate")
        case "wont_do":
            return Standing(Status.WONT_DO, "It was closed, and will not be done")
        case _:
            assert_never(resolution)


def _waiting(state: TaskState, around: Surroundings) -> Standing | None:
    """Of several waits, the one that the user can do most about counts."""
    if not state.waits:
        return None
    first = {wait.kind: wait for wait in reversed(state.waits)}
    if wait := first.get("input") or first.get("approval"):
        return _because(Status.ASKS if wait.kind == "input" else Status.TO_APPROVE, wait.question)
    for needed in map(around.find, state.awaited):
        if needed and needed.resolution and not needed.done:
            return Standing(Status.STUCK, f"It needs task {needed.name}, which will not be done")
    wait = next((each for each in state.waits if not each.resume_at), None)
    if wait is None:
        return _because(Status.SCHEDULED, state.waits[0].reason)
    kinds = {"paused": Status.PAUSED, "dependency": Status.NEEDS_OTHER}
    return _because(kinds.get(wait.kind, Status.WAITS), wait.question)


def _running(state: TaskState, around: Surroundings) -> Standing | None:
    if (run := state.active_run) is None:
        return None
    if run.id in around.orphaned:
        return _died(state, around)
    if run.asking:
        return _because(Status.ASKS, run.question or "Its agent waits for your answer")
    if run.status == "running" and not run.supervised:
        return Standing(Status.ELSEWHERE, "An agent is working on it elsewhere")
    return Standing(of_run(run.status))


def _died(state: TaskState, around: Surroundings) -> Standing:
    """If its graph run died with it, as in a reboot, the attempt is not held against it."""
    halted = around.interrupted and state.task.id in around.entries
    return Standing(Status.STOPPED if halted else Status.DIED, "The process in charge of its run died")


def _landing(result: Result | None) -> Standing | None:
    if result is None:
        return None
    match result.state:
        case "queued":
            return _because(Status.TO_LAND, result.reason)
        case "checking":
            return Standing(Status.CHECKING_MERGE)
        case "landing":
            return Standing(Status.LANDING)
        case "waiting":
            return _because(Status.CANNOT_LAND, result.reason)
        case "undoing":
            return Standing(Status.REVERTING)
        case "open" | "landed" | "discarded":
            return None
        case _:
            assert_never(result.state)


def _at_rest(state: TaskState, around: Surroundings) -> Standing:
    """It is open, and nothing is happening to it. Once it has been reopened, its last run no longer counts."""
    task, run = state.task, state.run
    if task.phase == "backlog":
        return Standing(Status.PROPOSED if task.proposed else Status.BACKLOG)
    if task.phase == "ready":
        free = all(needed and needed.done for needed in map(around.find, task.depends_on_task_ids))
        return Standing(Status.READY if free else Status.AFTER_OTHERS)
    if run and (failure := _failure(state, run, around)):
        return failure
    if task.phase == "review":
        return _in_review(state.result, run, around)
    return _because(Status.STOPPED, run.terminal_message if run else None)


def _failure(state: TaskState, run: Run, around: Surroundings) -> Standing | None:
    receipt, result, graph = state.receipt, state.result, around.graph
    if run.terminal_code == "execution_interrupted":
        return _died(state, around)
    if run.status == "failed":
        return _because(Status.FAILED, run.terminal_message or "The run failed")
    if receipt is None or run.status == "cancelled":
        return None
    if result and result.state == "open" and result.reason and (result.conflicts or result.check_failed):
        return _because(Status.CONFLICT if result.conflicts else Status.CHECK_FAILED, result.reason)
    if state.check_failed or (receipt.verification.status == "failed" and not (result and result.edited)):
        failed = what_failed(
            result.check.output if result and result.check and result.check_failed else receipt.check_output
        )
        said = "The check fails as it does without this work" if state.fails_like_base else "The check failed"
        return _because(Status.CHECK_FAILED, f"{said}: {failed}" if failed else said)
    # Outside a graph run that leaves it to the judge, the judge's opinion is only advice.
    judged = graph and graph.accept == "judge" and state.task.id in around.entries
    if judged and receipt.completion_verdict == "partial" and not receipt.unjudged:
        return _because(Status.FAILED, f"The judge found no proof of: {'; '.join(receipt.remaining_work)}")
    return None


def _in_review(result: Result | None, run: Run | None, around: Surroundings) -> Standing:
    idle = run.terminal_message if run and run.terminal_code == "no_work" else None
    sentences = [(result.reason or result.held if result else idle) or "It waits for your review"]
    for overlap in result.overlaps if result else ():
        if other := around.find(overlap.task_id):
            sentences.append(f"It overlaps task {other.name} in {', '.join(overlap.paths)}")
    return _because(Status.REVIEW, ". ".join(sentences))


def _as_scheduled(own: Standing, state: TaskState, entry: GraphEntry, around: Surroundings) -> Standing:
    """A graph run may try a failed task again, hold it back, or have stopped it."""
    graph = around.graph
    if graph is None or own.status.state == "review" or around.interrupted:
        return own
    changed_at = max(state.task.updated_at, state.run.updated_at if state.run else 0)
    if not graph.driven and changed_at > (graph.ended_at or 0):
        return own
    driven, begun = graph.driven, own.status.state != "pending"
    match entry.state:
        case "pending" | "queued":
            return Standing(Status.TO_RETRY, entry.reason) if driven and begun else own
        case "working" | "checking" | "landing":
            # The graph run has yet to see the failure. Until it has, the user is not called.
            return Standing(Status.CHECKING) if driven and own.status.state == "failed" else own
        case "blocked" | "stopped" | "waiting":
            return Standing(Status.named(entry.state), entry.reason)
        case "failed":
            return Standing(own.status, entry.reason) if own.status.state == "failed" else own
        case "review" | "landed":
            return own
        case _:
            assert_never(entry.state)


def _because(status: Status, reason: str | None) -> Standing:
    return Standing(status, shortened(one_line(reason or "").rstrip("."), REASON_CHARS) or None)
