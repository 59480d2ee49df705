"""Where a graph run's tasks are: as one sentence, in sections, and as JSON."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import TYPE_CHECKING, assert_never

from nexus_tui.core.base.disk.jsonfile import Raw, present
from nexus_tui.core.base.text import one_line
from nexus_tui.core.work.tasks.failing import what_failed
from nexus_tui.core.work.tasks.state import TaskState
from nexus_tui.core.work.tasks.status import REASON_CHARS, Status, Surroundings, status_of

if TYPE_CHECKING:
    from nexus_tui.core.work.store.graphs import EntryState, GraphEntry, GraphRun
    from nexus_tui.core.work.store.usage import Usage

_COUNTED: dict[EntryState, str] = {
    "working": "working",
    "checking": "working",
    "landing": "landing",
    "review": "to review",
    "waiting": "waiting",
    "failed": "failed",
    "blocked": "blocked",
    "stopped": "stopped",
}


class Section(StrEnum):
    WAITING = "Waiting for you"
    FAILED = "Failed"
    UNDER_WAY = "Under way"
    NOT_DONE = "Not done"
    TO_DO = "To do"
    NO_CHANGES = "Done with no changes"
    LANDED = "Landed"
    DONE = "Done"

    @classmethod
    def of(cls, entry: GraphEntry) -> Section:
        match entry.state:
            case "review" | "waiting":
                return cls.WAITING
            case "failed":
                return cls.FAILED
            case "working" | "checking" | "landing":
                return cls.UNDER_WAY
            case "blocked" | "stopped":
                return cls.NOT_DONE
            case "pending" | "queued":
                return cls.TO_DO
            case "landed":
                return cls[entry_status(entry).name]
            case _:
                assert_never(entry.state)


def entry_status(entry: GraphEntry) -> Status:
    """Work in the user's own folder has no commit either, but then there is nothing to explain."""
    if entry.state == "landed" and not entry.commit:
        return Status.NO_CHANGES if entry.reason else Status.DONE
    return Status.named(entry.state)


def sections(entries: Iterable[GraphEntry]) -> dict[Section, list[GraphEntry]]:
    """Without the empty ones."""
    found: dict[Section, list[GraphEntry]] = {section: [] for section in Section}
    for entry in entries:
        found[Section.of(entry)].append(entry)
    return {section: members for section, members in found.items() if members}


def as_it_stands(graph: GraphRun, states: Mapping[str, TaskState], around: Surroundings) -> GraphRun:
    """A stored graph run says where its tasks were at its last step. The user may have moved any on since."""
    unstarted = {entry.ref: entry for entry in graph.entries if not entry.task_id}
    by_hand = {
        entry.key: state
        for state in (states.values() if unstarted else ())
        if (entry := unstarted.get(state.name))
        and entry.stands_for(state.task)
        and state.task.updated_at >= graph.created_at
    }
    found = (
        states.get(entry.task_id) if entry.task_id else by_hand.get(entry.key) for entry in graph.entries
    )
    entries = [
        with_status(entry, state, around) if state else entry
        for entry, state in zip(graph.entries, found, strict=True)
    ]
    if all(now is then for now, then in zip(entries, graph.entries, strict=True)):
        return graph
    if not graph.open:
        by_key = {entry.key: entry for entry in entries}
        entries = [_once_ended(entry, by_key) for entry in entries]
    return graph.but(entries=tuple(entries))


def with_status(entry: GraphEntry, state: TaskState, around: Surroundings) -> GraphEntry:
    status, reason = status_of(state, around)
    commit = state.result.commit if state.result and state.task.done else None
    if (status.state, commit) == (entry.state, entry.commit) and reason in (None, entry.reason):
        return entry
    return entry.but(state=status.state, reason=reason, commit=commit)


def _once_ended(entry: GraphEntry, by_key: Mapping[str, GraphEntry]) -> GraphEntry:
    """What held it up then may have moved on since."""
    if entry.state != "blocked" or entry.refusal or not entry.needs:
        return entry
    for needed in (by_key[key] for key in entry.needs if key in by_key):
        if needed.state != "landed":
            return entry.but(reason=f"It needs task {needed.name}, which has not landed")
    return entry.but(state="pending", reason="The graph run ended before it could start")


def summary(graph: GraphRun) -> str:
    """Such as `7/12 landed · 3 working · $4.10`."""
    counts = Counter(_COUNTED[entry.state] for entry in graph.entries if entry.state in _COUNTED)
    parts = (
        graph.progress,
        *(f"{counts[word]} {word}" for word in dict.fromkeys(_COUNTED.values()) if counts[word]),
        graph.usage.price if graph.usage else "",
        "paused" if graph.state == "paused" else "",
    )
    return " · ".join(filter(None, parts))


def base_warning(graph: GraphRun) -> str | None:
    if (failure := graph.base_failure) is None:
        return None
    failed = one_line(what_failed(failure.output) or failure.problem)[:REASON_CHARS]
    return f"The check failed on {graph.branch} before any task: {failed}"


def graph_document(graph: GraphRun) -> Raw:
    return present(
        tasks=[entry_document(entry) for entry in graph.entries],
        **usage_document(graph.usage),
        state=graph.state,
        reason=graph.stop_reason,
        baseFailure=base_warning(graph),
    )


def entry_document(entry: GraphEntry) -> Raw:
    return present(
        ref=entry.ref,
        title=entry.title,
        state=entry.state,
        attempts=entry.attempts,
        commit=entry.commit,
        reason=entry.reason,
        **usage_document(entry.usage),
    )


def usage_document(usage: Usage | None) -> Raw:
    """What is not known is left out."""
    return (
        present(costUsd=usage.cost_usd, costIncomplete=usage.at_least, tokens=usage.tokens) if usage else {}
    )
