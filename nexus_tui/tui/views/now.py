"""Now: what needs the user, who is working, what is ready, and what happened since they looked."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

from nexus_tui.core import attention
from nexus_tui.core.base.tabs import TabName
from nexus_tui.core.base.text import count
from nexus_tui.core.needs import Kind, Need
from nexus_tui.core.nexus.models import Task
from nexus_tui.core.sessions.models import AGENT_TITLES, AgentMatter, Session
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.tui.present import results
from nexus_tui.tui.present.lines import Span, dim, line, middle_cut
from nexus_tui.tui.present.pages import Page, bullets, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.agents import AgentSubject
from nexus_tui.tui.subjects.base import StaticPage, Subject
from nexus_tui.tui.subjects.graph import NodeSubject, name_of
from nexus_tui.tui.subjects.other_workspaces import OtherWorkspaceRow, WorkspaceSubject
from nexus_tui.tui.subjects.plans import IssueSubject
from nexus_tui.tui.subjects.specs import ChangeSubject
from nexus_tui.tui.subjects.tasks import TaskSubject
from nexus_tui.tui.subjects.things import subject_for
from nexus_tui.tui.subjects.work import subject_of
from nexus_tui.tui.views.base import View
from nexus_tui.tui.views.change_rows import Columns, SteadyOrder
from nexus_tui.tui.views.news import closed_unseen, ended_unseen, events_unseen, with_a_need
from nexus_tui.tui.views.rows import Part, Parts, Row, group, heading, hint
from nexus_tui.tui.views.runs import event_rows, task_row, working_rows
from nexus_tui.tui.views.stale import STALE, StaleView, stale_row
from nexus_tui.tui.views.work import run_row, work_view

_SHOWN, _LISTED = 6, 40
_LABEL_WIDTH = 8


class NowView(View):
    tab = "now"

    def __init__(self) -> None:
        super().__init__()
        self._unfolded, self._order = False, SteadyOrder()

    def rows(self, scene: Scene) -> Parts:
        most = None if self.words else _SHOWN
        needs = [
            _need_row(scene, need)
            for need in (scene.inbox if self.words or self._unfolded else attention.fold(scene.inbox))
        ]
        places = [
            Row(
                line(each.name, dim(f"  {each.snapshot.branch or ''}")),
                (subject := WorkspaceSubject.within(scene, each)).summary,
                subject,
            )
            for each in scene.others
        ]
        work = [
            *_working(scene, most),
            *_ready(scene, most),
            *self._changes(scene, most),
            *_news(scene, most),
            *_stale(scene),
        ]
        return [
            heading("NEEDS YOU", str(scene.tally or "")),
            *(needs or _calm(scene)),
            *([hint("Reading the tasks…")] if needs and scene.snapshot.state.tasks.unread else []),
            *(work if needs or work else _how_to_set_up(scene)),
            *group("OTHER WORKSPACES", places, f"{scene.keys.name('workspace')} switches"),
        ]

    def _changes(self, scene: Scene, most: int | None) -> list[Part]:
        """The open changes that have no row above, newest first."""
        listed = {need.ref for need in scene.needs}
        specs = scene.snapshot.specs
        changes = self._order.sort(
            each
            for each in (specs.changes if specs and not specs.partial else ())
            if each.ref not in listed and not each.is_stale(scene.now, scene.snapshot.config.stale_days)
        )
        if not changes:
            return []
        columns = Columns(scene, changes[:most])
        return [
            columns.heading("CHANGES", f"{len(changes)} in progress"),
            *(columns.row(each, each.label) for each in changes[:most]),
            *_more(len(changes), most, "changes", "specs"),
        ]

    def within_reach(self, scene: Scene) -> list[Sequence[Need]]:
        row = self.cursor.row
        if row and isinstance(row.subject, OtherWorkspaceRow | WorkspaceSubject):
            return [row.subject.home.needs]
        return [row.need.folded if row and row.need else (), scene.inbox]

    @property
    def arrangement(self) -> Hashable:
        return (self.query, self._unfolded, self._order.version)

    def rearrange(self) -> None:
        self._unfolded = False
        self._order.refresh()

    def reveal(self, key: Hashable, scene: Scene) -> bool:
        self._unfolded = self._unfolded or not super().reveal(key, scene)
        return super().reveal(key, scene)

    def inside(self, subject: Subject, scene: Scene) -> View | None:
        if isinstance(subject, StaticPage) and isinstance(subject.identity, Kind) and not subject.tab:
            return NeedsView(subject.identity)
        if isinstance(subject, StaticPage) and subject.identity == STALE:
            return StaleView()
        if isinstance(subject, ChangeSubject):
            from nexus_tui.tui.views.change import ChangeView

            return ChangeView(subject.change.path)
        return None if isinstance(subject, OtherWorkspaceRow) else work_view(subject, scene)


class NeedsView(NowView):
    """Every need of one kind. No tab can list those of several workspaces."""

    def __init__(self, kind: Hashable) -> None:
        super().__init__()
        self._kind = kind

    def rows(self, scene: Scene) -> Parts:
        rows = [_need_row(scene, need) for need in scene.inbox if need.kind == self._kind]
        return group("NEEDS YOU", rows) or [hint("None of these is left. Esc goes back.")]


def _working(scene: Scene, most: int | None) -> list[Part]:
    if scene.snapshot.work is None and scene.snapshot.board.by_state["working"]:
        return [hint("Reading the runs…")]
    needing = with_a_need(scene)
    runs = [node for node in scene.snapshot.durable.active if node.under_way and node.id not in needing]
    at_work = len(attention.unlinked_workers(scene.snapshot)) + len(runs)
    more = _more(at_work, most, "working", "runs")
    agents = [_agent_row(scene, session) for session in scene.snapshot.agents.working]
    total = str(at_work + len(agents)) if more else None
    return group("WORKING", [*agents, *working_rows(scene, most, needing), *more], total)


def _agent_row(scene: Scene, session: Session) -> Row:
    left = line(Span("●", "accent"), dim(f" {session.name} "), session.activity)
    return Row(left, line(dim(f"{scene.age(session.since):>3}")), AgentSubject(session))


def _how_to_set_up(scene: Scene) -> list[Row]:
    agents = scene.snapshot.agents
    if agents.set_up or agents.sessions or not scene.snapshot.complete:
        return []
    return [
        hint("To see and answer an agent in another pane, run"),
        hint(f"nexus-tui setup {'|'.join(AGENT_TITLES)}"),
    ]


def _ready(scene: Scene, most: int | None) -> list[Part]:
    states = scene.snapshot.board.by_state
    durable = scene.snapshot.durable
    # A task and the one that was made from it are one piece of work.
    originals = [task for task in states["ready"] if not attention.linked_task(scene.snapshot, task)]
    ready: list[Task | TaskNode] = [*originals, *durable.ready]
    waiting = len(states["waiting"]) + len(states["held"])
    rows = [*(_ready_row(scene, task) for task in ready[:most]), *_more(len(ready), most, "ready", "tasks")]
    return group("READY", rows, f"{len(ready)}" + (f" · {waiting} waiting" if waiting else ""))


def _stale(scene: Scene) -> list[Part]:
    return group("STALE", stale_row(scene), "")


def _news(scene: Scene, most: int | None) -> list[Part]:
    activity, ended = scene.snapshot.activity, ended_unseen(scene)
    closed, unseen = closed_unseen(scene), events_unseen(scene)
    by_agent = Span("closed by an agent", "warn")
    runs = [
        *(task_row(scene, subject_of(node, scene), by_agent) for node in closed[:most]),
        *(run_row(scene, *each) for each in ended[:most]),
    ][:most]
    events = event_rows(scene, unseen[: most and most - len(runs)])
    more = _more(len(closed) + len(ended) + len(unseen), most, "happened", "runs")
    return group("SINCE YOU LOOKED", [*runs, events, *more], scene.time(activity.looked_at))


def _calm(scene: Scene) -> list[Row]:
    snapshot = scene.snapshot
    if not all(each.snapshot.complete for each in (scene, *scene.others)):
        return [hint("Reading the history and specs…")]
    if (
        scene.others
        or not snapshot.catalogue.empty
        or snapshot.agents.sessions
        or snapshot.plan
        or snapshot.task_list
        or snapshot.durable.board.tasks
        or snapshot.cycles
        or (snapshot.specs and snapshot.specs.changes)
    ):
        return [hint("Nothing needs you.")]
    if snapshot.only_openspec:
        return [hint("No change is open." + scene.offer(" {} starts one.", "change.new"))]
    return [
        hint("Nothing yet. Start an agent here" + scene.offer(", or a plan with {}", "plan.start") + "."),
        *map(hint, filter(None, [scene.offer("For OpenSpec, {} starts a change.", "change.new")])),
    ]


def _more(total: int, shown: int | None, what: str, view: TabName) -> list[Row]:
    if shown is None or total <= shown:
        return []
    title = f"{total - shown} more {what}"
    page = Page(title, paras=(text(f"Enter shows them all in {view.capitalize()}."),))
    return [Row(line(dim(f"… {title}")), (), StaticPage(("more", what), page, view))]


def _ready_row(scene: Scene, task: Task | TaskNode) -> Row:
    subject = _node(scene, task)
    held = subject.board.holds_up(task)
    return task_row(scene, subject, dim(f"holds up {held}" if held else ""))


def _node(scene: Scene, task: Task | TaskNode) -> NodeSubject[Any]:
    return subject_of(task, scene) if isinstance(task, TaskNode) else TaskSubject(task, scene.snapshot.board)


def _title(need: Need) -> str:
    if isinstance(need.about, Task | TaskNode):
        return f"{name_of(need.about)} {need.title}"
    if need.kind is Kind.BEHIND and need.about:
        return f"{need.title} needs a rebase"
    return f"{need.title} can be archived" if need.kind is Kind.FINISHED and need.about else need.title


def _need_row(scene: Scene, need: Need) -> Row:
    home = scene.at(need.root) or scene
    row = _own_row(home, need, _subject(home, need, scene))
    if not (scene.others and need.root and row.subject):
        return row
    place = Span(
        f" {middle_cut(home.name, max(12, scene.width // 5))} ", "dim" if home is scene else "accent"
    )
    subject = row.subject if home is scene else OtherWorkspaceRow(row.subject, home)
    return replace(row, right=(place, row.right[-1]), subject=subject)


def _own_row(scene: Scene, need: Need, subject: Subject) -> Row:
    label, remark = Span(need.kind.spec.label.ljust(_LABEL_WIDTH), need.kind.spec.tone), Span("")
    if isinstance(subject, NodeSubject):
        held = subject.board.holds_up(subject.task)
        remark = dim(f"holds up {held} · " if held else "")
        if (
            need.kind is Kind.FAILED
            and isinstance(need.about, Task)
            and need.about.result
            and need.about.result.outcome == "partial"
        ):
            label = Span("! Partly", "warn")
    elif isinstance(subject, AgentSubject) and subject.request and subject.request.kind == "plan":
        label = Span("? Plan".ljust(_LABEL_WIDTH), "warn")
    elif isinstance(subject, IssueSubject) and subject.draft_key in scene.drafts:
        remark = Span("draft ", "warn")
    since, state = scene.age(need.since), scene.snapshot.state
    source = state.plan if need.kind is Kind.DECIDE else state.tasks if isinstance(need.about, Task) else None
    age = Span("stale", "bad") if source and source.problem else dim(since and f"{since:>3}")
    code = results.need_remark(need)
    return Row(
        line(label, " ", _title(need)), (*code, Span("")) if code else line(remark, age), subject, need=need
    )


def _subject(scene: Scene, need: Need, shown: Scene) -> Subject:
    snapshot = scene.snapshot
    if subject := subject_for(need.about, scene):
        return subject
    view = need.kind.spec.tab
    if need.folded:
        own = all(each.root == snapshot.paths.root for each in need.folded)
        titles = (
            ("" if own else f"{(shown.at(each.root) or shown).name}: ")
            + (each.title if each.kind in (Kind.FINISHED, Kind.BEHIND) else _title(each))
            for each in need.folded[:_LISTED]
        )
        paras = bullets([*titles, *(["…"] if len(need.folded) > _LISTED else [])])
        # Specs would hide the finished changes among the others, and no tab lists agents.
        listed = need.kind not in (Kind.FINISHED, Kind.BEHIND) and not any(
            isinstance(each.about, AgentMatter) for each in need.folded
        )
        tab = view if own and listed else None
        page = Page(need.title, line(dim(f"enter: {tab or 'all'}")), tuple(paras))
        return StaticPage(need.kind, page, tab)
    decisions = count(len(snapshot.plan.decided) if snapshot.plan else 0, "decision")
    summary = text(
        f"Closing moves {decisions} and {count(len(snapshot.board.tasks), 'task')} to the history."
    )
    return StaticPage(need.kind, Page("Ready to close", paras=(summary,)), view)
