"""A plan, its issues, and a closed cycle."""

import re
from collections.abc import Hashable, Iterator
from itertools import islice

from nexus_tui.core.base.clock import from_iso
from nexus_tui.core.base.disk.places import Place
from nexus_tui.core.base.text import count, searchable
from nexus_tui.core.live.activity import issue_key
from nexus_tui.core.nexus import links
from nexus_tui.core.nexus.models import Board, Cycle, Issue, Plan, Position
from nexus_tui.tui.present.lines import Para, Span, dim, line
from nexus_tui.tui.present.pages import Page, bullets, field, section, text
from nexus_tui.tui.present.prose import prose
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject, subject_class
from nexus_tui.tui.subjects.graph import short_id, task_para
from nexus_tui.tui.subjects.tasks import TaskSubject
from nexus_tui.tui.subjects.tasks import prose as prose_of

_INDENT = line("  ")
_EXCERPTS = 12
_LINKED = 20


def issue_glyph(issue: Issue) -> Span:
    return Span("✓", "good") if issue.decided else Span("?", "warn") if issue.awaits_decision else dim("-")


def option_paras(issue: Issue) -> list[Para]:
    return [Para(line(each), line(Span(f"{number} ", "key"))) for number, each in enumerate(issue.options, 1)]


def position_paras(position: Position) -> tuple[Para, ...]:
    role = line(Span(position.role, "accent"), "  ")
    return prose(position.summary, role, _INDENT) if position.summary else (Para((*role, dim("took part"))),)


def _decision_paras(issue: Issue) -> Iterator[Para]:
    yield Para(line(Span(issue.title, "strong")), line(issue_glyph(issue), " "))
    for para in prose(issue.decision) if issue.decision else ():
        yield Para(para.spans, (*_INDENT, *para.lead), (*_INDENT, *(para.hang or ())))


@subject_class
class IssueSubject(Subject):
    noun = "an issue"
    tabs = ("now", "plan", "runs")

    issue: Issue
    plan: Plan
    cycle: Cycle | None = None

    @property
    def key(self) -> str:
        return issue_key(self.plan, self.issue)

    @property
    def state(self) -> Hashable:
        return (self.issue.title, self.issue.decided, self.issue.decision)

    @property
    def draft_key(self) -> str:
        # The title is part of it because a removed issue's id is given out again.
        return f"decide:{self.key}:{self.issue.title}"

    @property
    def ref(self) -> str | None:
        return None if self.cycle else self.issue.ref

    @property
    def search_text(self) -> str:
        return " ".join(
            (self.issue.decision or "", *(f"{each.role} {each.summary}" for each in self.issue.positions))
        )

    def place(self, scene: Scene) -> Place:
        if self.cycle:
            return Place(scene.snapshot.paths.history, key="cycles", entry=self.cycle.index)
        return Place(scene.snapshot.paths.plan, key="issues", entry=self.issue.index)

    def page(self, scene: Scene, *, with_draft: bool = True) -> Page:
        issue = self.issue
        draft = scene.drafts.get(self.draft_key) if with_draft and not self.cycle else None
        board = Board(self.cycle.work.tasks) if self.cycle else scene.snapshot.board
        tasks = list(islice(links.tasks_of(issue, self.plan, board), _LINKED + 1))
        linked = [
            *(task_para(TaskSubject(task, board), scene) for task in tasks[:_LINKED]),
            *([text(dim("and more"))] if len(tasks) > _LINKED else []),
        ]
        paras = (
            text(Span(issue.title, "strong")),
            *([text(Span("Unsent: ", "warn"), draft.text)] if draft else []),
            *(prose(issue.decision, line(Span("Decision: ", "good"))) if issue.decision else ()),
            *(() if issue.decided else option_paras(issue)),
            *(para for position in issue.positions for para in position_paras(position)),
            *section("Its tasks", linked),
        )
        return Page(
            f"Issue {issue.id} of {self.plan.name}", (Span(issue.status, issue_glyph(issue).tone),), paras
        )


@subject_class
class PlanSubject(Subject):
    plan: Plan

    @property
    def key(self) -> Hashable:
        return ("plan", self.plan.key)

    @property
    def search_text(self) -> str:
        return self.plan.research or ""

    def place(self, scene: Scene) -> Place:
        return Place(scene.snapshot.paths.plan)

    def page(self, scene: Scene) -> Page:
        plan = self.plan
        paras = (
            text(Span(plan.topic, "strong")),
            *section("Research", prose(plan.research) if plan.research else None),
        )
        return Page(plan.name.capitalize(), (dim(scene.time(from_iso(plan.created_at))),), paras)


@subject_class
class CycleSubject(Subject):
    cycle: Cycle
    words: tuple[str, ...] = ()
    """The search that found it."""

    @property
    def key(self) -> Hashable:
        return ("cycle", self.cycle.key)

    def place(self, scene: Scene) -> Place:
        return Place(scene.snapshot.paths.history, key="cycles", entry=self.cycle.index)

    def page(self, scene: Scene) -> Page:
        cycle, plan, work = self.cycle, self.cycle.plan, self.cycle.work
        facts = (
            cycle.branch,
            plan and f"{len(plan.decided)}/{count(len(plan.issues), 'issue')} decided",
            f"{work.done}/{count(len(work.tasks), 'task')} done" if work.tasks else None,
        )
        decisions = (para for issue in (plan.issues if plan else ()) for para in _decision_paras(issue))
        paras = (
            *islice(self._excerpts(), _EXCERPTS),
            text(Span(cycle.title, "strong")),
            text(dim(" · ".join(fact for fact in facts if isinstance(fact, str) and fact))),
            *field("Goal", work.goal if work.goal != cycle.title else ""),
            *section("Decisions", [*decisions, *bullets(work.decisions)]),
            *section("Research", prose(plan.research) if plan and plan.research else None),
        )
        return Page(f"Closed plan {cycle.index + 1}", (dim(scene.time(cycle.closed)),), paras)

    def _excerpts(self) -> Iterator[Para]:
        if not self.words:
            return
        cycle, plan = self.cycle, self.cycle.plan
        texts = [("research", plan.research or "")] if plan else []
        if plan:
            texts += [
                (f"issue {i.id}", f"{i.title} {IssueSubject(i, plan).search_text}") for i in plan.issues
            ]
        texts += [(f"task {short_id(task.id)}", prose_of(task)) for task in cycle.work.tasks]
        pattern = re.compile("|".join(re.escape(searchable(word)) for word in self.words), re.IGNORECASE)
        for label, body in texts:
            if found := pattern.search(body):
                start, end = max(0, found.start() - 24), found.end() + 48
                before, after = (
                    " ".join(part.splitlines())
                    for part in (body[start : found.start()], body[found.end() : end])
                )
                yield from field(
                    label,
                    "…" if start > 0 else "",
                    before,
                    Span(found[0], "match"),
                    after,
                    "…" if end < len(body) else "",
                )
