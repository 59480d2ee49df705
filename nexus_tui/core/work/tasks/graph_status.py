"""A graph run as JSON and as one sentence, for the command line and for the user's notifier alike."""

from collections import Counter

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.work.store.graphs import Entry, EntryState, GraphRun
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


def summary(graph: GraphRun) -> str:
    """Such as `7/12 landed · 3 working · $4.10`."""
    counts = Counter(_COUNTED[entry.state] for entry in graph.entries if entry.state in _COUNTED)
    parts = (
        f"{graph.landed}/{len(graph.entries)} {'landed' if graph.branch else 'done'}",
        *(f"{counts[word]} {word}" for word in dict.fromkeys(_COUNTED.values()) if counts[word]),
        graph.usage.price if graph.usage else "",
        "paused" if graph.state == "paused" else "",
    )
    return " · ".join(filter(None, parts))


def graph_document(graph: GraphRun) -> Raw:
    return _known(
        tasks=[entry_document(entry) for entry in graph.entries],
        **usage_document(graph.usage),
        state=graph.state,
        reason=graph.stop_reason,
    )


def entry_document(entry: Entry) -> Raw:
    return _known(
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
    return _known(costUsd=usage.cost_usd, costIncomplete=usage.at_least, tokens=usage.tokens) if usage else {}


def _known(**fields: object) -> Raw:
    return {key: value for key, value in fields.items() if value is not None}
