"""Attempts as bars on one axis of time, to show where the time went."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, Literal, NamedTuple

from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.work.tasks.state import Attempt
from nexus_tui.tui.present.lines import Line, Span

if TYPE_CHECKING:
    from nexus_tui.core.work.store.models import EventType

Activity = Literal["queued", "work", "check", "wait", "land"]
STROKES: dict[Activity, Span] = {
    "work": Span("█", "accent"),
    "check": Span("▒", "code"),
    "land": Span("»", "good"),
    "wait": Span("─", "warn"),
    "queued": Span("·", "dim"),
}
# What each kind of event begins. None ends the bar.
_BEGINS: dict["EventType", Activity | None] = {
    "run.queued": "queued",
    "run.running": "work",
    "run.verifying": "check",
    "run.waiting": "wait",
    "run.succeeded": "wait",
    "landing.queued": "land",
    "landing.waiting": "wait",
    "landing.stopped": "wait",
    "landing.withdrawn": "wait",
    "run.failed": None,
    "run.cancelled": None,
    "landing.landed": None,
    "landing.discarded": None,
}


class Stretch(NamedTuple):
    activity: Activity
    start: float
    end: float


def end_of(node: TaskNode, attempt: Attempt, now: float) -> float:
    """A result that waits for review does not stretch the axis: nobody knows yet how long it will wait."""
    if attempt.run.active or (node.under_way and attempt is node.state.attempts[0]):
        return now
    return max((attempt.run.completed_at or 0, *(each.created_at for each in attempt.events[-1:]))) / 1000


def stretches(node: TaskNode, attempt: Attempt, now: float) -> Iterator[Stretch]:
    run = attempt.run
    steps = [(each.created_at / 1000, _BEGINS[each.type]) for each in attempt.events if each.type in _BEGINS]
    # The events of an older attempt have not been read.
    steps = steps or [((run.started_at or run.created_at) / 1000, "work")]
    for (start, activity), (end, _) in pairwise([*steps, (end_of(node, attempt, now), None)]):
        if activity and (end > start or activity == "work"):
            yield Stretch(activity, start, max(start, end))


def bar(spent: Sequence[Stretch], start: float, end: float, width: int) -> Line:
    """Each cell shows what took most of its time. The shortest attempt still gets a cell."""
    step = max(end - start, 1e-3) / width
    shares: list[dict[Activity, float]] = [{} for _ in range(width)]
    for each in (each for each in spent if each.end >= start):
        first = min(width - 1, max(0, int((each.start - start) / step)))
        for at in range(first, min(width, max(first + 1, math.ceil((each.end - start) / step)))):
            overlap = min(each.end, start + (at + 1) * step) - max(each.start, start + at * step)
            shares[at][each.activity] = shares[at].get(each.activity, 0) + overlap
    cells = (STROKES[max(share, key=share.__getitem__)] if share else Span(" ") for share in shares)
    return tuple(Span(cell.text * len(list(alike)), cell.tone) for cell, alike in groupby(cells))


def in_words(spent: Sequence[Stretch]) -> str:
    """Such as `work 4m 10s, check 32s`."""
    totals = {
        name: round(sum(each.end - each.start for each in spent if each.activity == name)) for name in STROKES
    }
    return ", ".join(f"{name} {_length(seconds)}" for name, seconds in totals.items() if seconds)


def _length(seconds: int) -> str:
    if seconds >= 3600:
        return f"{seconds // 3600}h {seconds // 60 % 60}m"
    return f"{seconds // 60}m {seconds % 60}s" if seconds >= 60 else f"{seconds}s"
