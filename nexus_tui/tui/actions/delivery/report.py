"""The report of a graph run: a row for each task, with what to read first at the top."""

import asyncio
from collections.abc import Mapping
from functools import partial

from nexus_tui.core.base.text import count
from nexus_tui.core.delivery.commits import Landed, riskiest_first
from nexus_tui.core.graphs.report import Report
from nexus_tui.core.work.store.graphs import GraphEntry
from nexus_tui.core.work.tasks.graph_status import Section, sections
from nexus_tui.core.work.tasks.status import Status
from nexus_tui.tui.actions.delivery.night import show_night, whole_night
from nexus_tui.tui.actions.delivery.pulls import open_pull
from nexus_tui.tui.actions.work.follow_ups import follow_up
from nexus_tui.tui.actions.work.landing import confirm_take_back
from nexus_tui.tui.actions.work.review import show_diff
from nexus_tui.tui.commands.areas.graph_runs import REPORT
from nexus_tui.tui.dialogs.picker import Choice
from nexus_tui.tui.dialogs.review import Review, ReviewKey
from nexus_tui.tui.present import results
from nexus_tui.tui.present.lines import Para, Span, dim, line
from nexus_tui.tui.present.pages import Page, field, text
from nexus_tui.tui.present.receipts import glyph_span
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject
from nexus_tui.tui.subjects.graph_run import GraphRunSubject
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles, write_without_undo
from nexus_tui.tui.views.list.rows import Part, Row, group, heading

_WHOLE = "the whole"
_RISKS_IN_A_ROW = 2


@handles(REPORT)
async def report(ui: Ui, target: Target) -> None:
    workspace = target.workspace
    found = await asyncio.to_thread(workspace.graphs.report)
    landed = await asyncio.to_thread(workspace.delivery.landed, (each.task_id for each in found.items))
    await ui.open(_Reader(ui, target, found, landed).dialog)


class _Reader:
    def __init__(self, ui: Ui, target: Target, found: Report, landed: Mapping[str | None, Landed]) -> None:
        self._ui, self._target, self._report, self._landed = ui, target, found, landed
        self._entries = {entry.key: entry for entry in found.items}
        self.dialog = Review(target, "mark as seen", self._summary, self._mark_seen, escape="back")
        self.dialog.with_rows(self._rows, self._keys, row_page=self._page)

    def _rows(self, scene: Scene) -> list[Part]:
        graph = self._report.graph
        outside = {key for key, each in self._landed.items() if graph and each.task.graph_id != graph.id}
        every = [each.result for key, each in self._landed.items() if key not in outside]
        size = results.counts_line(sum(each.added for each in every), sum(each.removed for each in every))
        whole = "The whole graph run" if graph else "The last 24 hours"
        rows: list[Part] = [Row(line(Span(whole, "strong")), size if every else (), Choice(_WHOLE))]
        inside = [each for each in self._report.items if each.task_id not in outside]
        for section, entries in sections(inside).items():
            ordered = riskiest_first(entries, self._landed)
            remark = ", riskiest first" if section is Section.LANDED and len(every) > 1 else ""
            rows += [heading(section.upper(), f"{len(entries)}{remark}"), *map(self._row, ordered)]
        others = riskiest_first(
            [each for each in self._report.items if each.task_id in outside], self._landed
        )
        return [*rows, *group("LANDED OUTSIDE THE GRAPH RUN", list(map(self._row, others)))]

    def _row(self, entry: GraphEntry) -> Row:
        left = line(glyph_span(Status.named(entry.state).look), dim(f" {entry.name:>2} "), entry.title)
        if (landed := self._landed.get(entry.task_id)) is None:
            return Row(left, (), Choice(entry.key))
        words = [risk.word for risk in landed.risks]
        risks = "".join(f"{each} " for each in words[:_RISKS_IN_A_ROW]) + (
            "… " if words[_RISKS_IN_A_ROW:] else ""
        )
        size = results.counts_line(landed.result.added, landed.result.removed)
        return Row(left, line(Span(risks, "warn"), *size), Choice(entry.key))

    def _summary(self, scene: Scene) -> Page:
        found = self._report
        if found.graph:
            return GraphRunSubject(found.graph).report(
                scene, [each for each in found.items if not each.commit]
            )
        nothing = () if found.items else (text(dim("No agent has worked here in that time.")),)
        return Page("The last 24 hours", paras=(*results.cost_field(found.usage), *nothing))

    def _page(self, row: Subject | None, scene: Scene) -> Page:
        entry = self._entries.get(str(row.key)) if row else None
        if entry is None:
            return self._summary(scene)
        landed = self._landed.get(entry.task_id)
        risks = (
            (Para(line(Span(risk.in_words, "warn")), line(Span("! ", "warn"))) for risk in landed.risks)
            if landed
            else ()
        )
        paras = (
            *risks,
            *([text(entry.reason)] if entry.reason and not landed else []),
            *field("Commit", landed.commit[:7] if landed else None),
            *field("Attempts", str(entry.attempts) if entry.attempts > 1 and not landed else None),
            *results.cost_field(entry.usage),
            *(results.files_paras(landed.result) if landed else ()),
        )
        badge = count(len(landed.result.files), "file") if landed else Section.of(entry).lower()
        return Page(entry.title, line(dim(badge)), paras)

    def _keys(self, row: Subject | None, scene: Scene) -> list[ReviewKey]:
        ui, target, graph = self._ui, self._target, self._report.graph
        entry = self._entries.get(str(row.key)) if row else None
        landed = self._landed.get(entry.task_id) if entry else None
        node = scene.snapshot.durable.board.find(entry.task_id) if entry and entry.task_id else None
        opens, keys = ("enter", "space", "open"), []
        if landed and graph and landed.task.graph_id == graph.id:
            keys.append(ReviewKey(opens, "diff", partial(self._show_commit, landed)))
        elif node and node.state.result:
            keys.append(ReviewKey(opens, "diff", lambda _: show_diff(ui, target, node)))
        if graph and graph.commits:
            keys.append(
                ReviewKey(
                    ("D",) if entry else ("D", *opens),
                    "all" if entry else "diff of all",
                    lambda _: whole_night(ui, target),
                )
            )
        if landed and not scene.readonly:
            keys.append(
                ReviewKey(("b",), "follow up", lambda _: follow_up(ui, target, landed.task, landed.result))
            )
        if landed and node and not scene.readonly:
            keys.append(
                ReviewKey(("U",), "take back", lambda _: confirm_take_back(ui, target, node), leaves=True)
            )
        if self._landed and scene.snapshot.work and scene.snapshot.work.pulls and not scene.readonly:
            keys.append(ReviewKey(("O",), "PR" if landed else "pull request", self._open_pull, leaves=True))
        return keys

    async def _show_commit(self, landed: Landed, _: Scene) -> None:
        night = await asyncio.to_thread(self._target.workspace.delivery.night)
        places = (at for at, each in enumerate(night.tasks, 1) if each.task.id == landed.task.id)
        await show_night(self._ui, self._target, night, next(places, 0))

    async def _open_pull(self, scene: Scene) -> None:
        await self._mark_seen(scene)
        await open_pull(self._ui, self._target)

    async def _mark_seen(self, _: Scene) -> None:
        await write_without_undo(self._ui, self._target, self._target.workspace.graphs.mark_seen, "work")
