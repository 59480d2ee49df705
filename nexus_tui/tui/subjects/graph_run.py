"""A graph run: how far it is, and afterwards its report."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING

from nexus_tui.core.base.text import count
from nexus_tui.core.live.snapshot import Snapshot, per_snapshot
from nexus_tui.core.work.tasks.graph_status import base_warning, sections
from nexus_tui.core.work.tasks.status import Status
from nexus_tui.tui.present.lines import Para, Span, dim, line
from nexus_tui.tui.present.pages import Page, field, section, text
from nexus_tui.tui.present.receipts import glyph_span
from nexus_tui.tui.present.results import cost_field
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject, subject_class

if TYPE_CHECKING:
    from nexus_tui.core.work.store.graphs import GraphEntry, GraphRun


@subject_class
class GraphRunSubject(Subject):
    noun = "a graph run"
    tabs = ("now", "tasks", "runs")

    graph: GraphRun

    @property
    def key(self) -> Hashable:
        return ("graph run", self.graph.id)

    @property
    def state(self) -> Hashable:
        return self.graph.state

    def status(self, scene: Scene) -> Span:
        graph, work = self.graph, scene.snapshot.work
        if work and work.graph_interrupted:
            return Span("interrupted", "bad")
        if graph.open and graph.stop_reason:
            return Span("stopping", "warn")
        if graph.state == "running" and (wakes := [at for _, at in graph.asleep if at > scene.now * 1000]):
            return Span(f"rate limit until {scene.time(min(wakes) / 1000)}", "warn")
        if graph.state == "finished":
            return Span("finished", "good" if graph.went_well else "warn")
        words = {
            "running": Span(f"{graph.slots} at once", "accent"),
            "waiting": Span("waits for you", "warn"),
        }
        return words.get(graph.state) or Span(graph.state, "warn")

    def page(self, scene: Scene) -> Page:
        return self.report(scene, self.graph.entries)

    def report(self, scene: Scene, entries: Sequence[GraphEntry]) -> Page:
        graph, work = self.graph, scene.snapshot.work
        ended = f", until {scene.time(graph.ended_at / 1000)}" if graph.ended_at and not graph.open else None
        interrupted = "Its process ended, as in a restart. The work so far is kept."
        paras = (
            *([text(Span(interrupted, "warn"))] if work and work.graph_interrupted else []),
            *([text(Span(warning, "warn"))] if (warning := base_warning(graph)) else []),
            *field("Stopped", graph.stop_reason),
            *field("Started", scene.time(graph.created_at / 1000), ended),
            *field("Lands on", ", ".join(graph.branches)),
            *cost_field(graph.usage),
            *field("Budget", None if graph.budget_usd is None else f"${graph.budget_usd:.2f}"),
            *field("Stops at", scene.when(graph.deadline / 1000) if graph.deadline and graph.open else None),
            *entries_paras(entries),
        )
        return Page("Graph run", (self.status(scene),), paras)


def entries_paras(entries: Sequence[GraphEntry]) -> Iterable[Para]:
    for title, chosen in sections(entries).items():
        yield from section(f"{title}: {len(chosen)}", map(_entry_para, chosen))


def _entry_para(entry: GraphEntry) -> Para:
    facts = (
        (entry.commit or "")[:7],
        count(entry.attempts, "attempt") if entry.attempts > 1 else "",
        entry.usage.price if entry.usage else "",
    )
    reason = f"\n{entry.reason.strip()[:600]}" if entry.reason else ""
    spans = line(entry.title, dim("".join(f" · {each}" for each in facts if each)), dim(reason))
    return Para(spans, line(glyph_span(Status.named(entry.state).look), dim(f" {entry.name} ")))


def graph_entry(scene: Scene, ref: str, title: str) -> GraphEntry | None:
    """A task's place in the graph run that is going, or whose report the user has yet to read."""
    return _entries(scene.snapshot).get((ref, title))


@per_snapshot
def _entries(snapshot: Snapshot) -> dict[tuple[str, str], GraphEntry]:
    graph = snapshot.work.shown_graph if snapshot.work else None
    return {(entry.ref, entry.title): entry for entry in graph.entries} if graph else {}
