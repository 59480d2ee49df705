"""Now: what needs the user, who is working, what is ready, and what happened since they looked."""

from collections.abc import Hashable, Sequence
from typing import Any

from nexus_tui.core.base.tabs import TabName
from nexus_tui.core.needs import attention
from nexus_tui.core.needs.kinds import Kind, Need
from nexus_tui.core.nexus.models import Task
from nexus_tui.core.sessions.models import AGENT_TITLES, Session
from nexus_tui.core.work.live.state import GraphNeed, TaskNode
from nexus_tui.tui.present.lines import Span, dim, line
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.agents import AgentSubject
from nexus_tui.tui.subjects.base import StaticPage, Subject
from nexus_tui.tui.subjects.graph import NodeSubject
from nexus_tui.tui.subjects.openspec.specs import ChangeSubject
from nexus_tui.tui.subjects.other_workspaces import OtherWorkspaceRow, WorkspaceSubject
from nexus_tui.tui.subjects.tasks import TaskSubject
from nexus_tui.tui.subjects.work import subject_of
from nexus_tui.tui.views.drafts.listing import draft_rows, review_of
from nexus_tui.tui.views.graph import open_tasks_rows
from nexus_tui.tui.views.list.base import View
from nexus_tui.tui.views.list.rows import Part, Parts, Row, group, heading, hint, size
from nexus_tui.tui.views.now.need_rows import need_row
from nexus_tui.tui.views.now.news import closed_unseen, ended_unseen, events_unseen, with_a_need
from nexus_tui.tui.views.now.pulls import open_pulls, pull_rows, pulls_ended_unseen
from nexus_tui.tui.views.now.stale import STALE, StaleView, stale_row
from nexus_tui.tui.views.runs.view import event_rows, task_row, working_rows
from nexus_tui.tui.views.runs.work import graph_row, run_row, work_view
from nexus_tui.tui.views.specs.change import ChangeView
from nexus_tui.tui.views.specs.change_rows import Columns, SteadyOrder
from nexus_tui.tui.views.tasks import open_and_ready, open_count, open_outside_plan, task_lists

_SHOWN = 6
"""How many rows each list below the needs gets, unless there is room for more."""
_GROWING_ROUNDS = 3


class MoreRows(StaticPage):
    """Ends a list that is cut short."""


class NowView(View):
    tab = "now"

    def __init__(self) -> None:
        super().__init__()
        self._unfolded, self._order = False, SteadyOrder()

    def rows(self, scene: Scene) -> Parts:
        needs = [
            need_row(scene, need)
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
        above = [
            heading("NEEDS YOU", str(scene.tally or "")),
            *(needs or _calm(scene)),
            *([hint("Reading the tasks…")] if needs and scene.snapshot.state.tasks.unread else []),
        ]
        below = group("OTHER WORKSPACES", places, f"{scene.keys.name('workspace')} switches")
        work = (
            self._work(scene, None)
            if self.words
            else self._filling(scene, scene.room - size([*above, *below]))
        )
        return [*above, *(work if needs or work else _how_to_set_up(scene)), *below]

    def size(self, scene: Scene) -> int:
        snapshot = scene.snapshot
        changes = snapshot.openspec.changes
        return len(snapshot.board.tasks) + len(changes) + len(scene.inbox) + len(snapshot.activity.unseen)

    def _filling(self, scene: Scene, room: int) -> list[Part]:
        """The lists below the needs. Those that are cut short share the rows that would be left empty."""
        most = _SHOWN
        work = self._work(scene, most)
        for _ in range(_GROWING_ROUNDS):
            cut = sum(isinstance(row, Row) and isinstance(row.subject, MoreRows) for row in work)
            if not cut or (spare := (room - size(work)) // cut) <= 0:
                break
            most += spare
            work = self._work(scene, most)
        return work

    def _work(self, scene: Scene, most: int | None) -> list[Part]:
        snapshot = scene.snapshot
        waiting = snapshot.board.by_state["waiting"] or snapshot.durable.board.by_state["waiting"]
        return [
            *_working(scene, most),
            *open_pulls(scene),
            *(_graph(scene, most) if most and scene.room and waiting else _ready(scene, most)),
            *_news(scene, most),
            *self._changes(scene, most),
            *_stale(scene),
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
        if review := review_of(subject):
            return review
        if isinstance(subject, ChangeSubject):
            return ChangeView(subject.change.path)
        return None if isinstance(subject, OtherWorkspaceRow) else work_view(subject, scene)


class NeedsView(NowView):
    """Lists every need of one kind, from all workspaces. Enter on a folded row opens it."""

    def __init__(self, kind: Hashable) -> None:
        super().__init__()
        self._kind = kind

    def rows(self, scene: Scene) -> Parts:
        rows = [need_row(scene, need) for need in scene.inbox if need.kind == self._kind]
        return group("NEEDS YOU", rows) or [hint("None of these is left. Esc goes back.")]


def _working(scene: Scene, most: int | None) -> list[Part]:
    if scene.snapshot.work is None and scene.snapshot.board.by_state["working"]:
        return [hint("Reading the runs…")]
    needing = with_a_need(scene)
    runs = [node for node in scene.snapshot.durable.active if node.under_way and node.id not in needing]
    at_work = len(attention.unlinked_workers(scene.snapshot)) + len(runs)
    more = _more(at_work, most, "working", "runs")
    agents = [_agent_row(scene, session) for session in scene.snapshot.agents.working]
    agents += draft_rows(scene, [each for each in scene.snapshot.plan_drafts if each.is_drafting(scene.now)])
    has_row = any(isinstance(need.about, GraphNeed) for need in scene.needs)
    graph = [] if has_row else graph_row(scene)
    total = str(at_work + len(agents) or "") if more or graph else None
    return group("WORKING", [*graph, *agents, *working_rows(scene, most, needing), *more], total)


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


def _graph(scene: Scene, most: int) -> list[Part]:
    snapshot = scene.snapshot
    listed = {node.key for node in open_outside_plan(snapshot)}
    lists = task_lists(snapshot, snapshot.durable.board.by_key.keys() - listed)
    rows = [*open_tasks_rows(scene, lists, most), *_more(open_count(snapshot), most, "open", "tasks")]
    return group("TASKS", rows, open_and_ready(snapshot))


def _ready(scene: Scene, most: int | None) -> list[Part]:
    states, ready = scene.snapshot.board.by_state, attention.all_ready(scene.snapshot)
    free = len(attention.ready_tasks(scene.snapshot))
    waiting = len(states["waiting"]) + len(states["held"]) + len(states["ready"]) - free
    rows = [*(_ready_row(scene, task) for task in ready[:most]), *_more(len(ready), most, "ready", "tasks")]
    return group("READY", rows, f"{len(ready)}" + (f" · {waiting} waiting" if waiting else ""))


def _stale(scene: Scene) -> list[Part]:
    return group("STALE", stale_row(scene), "")


def _news(scene: Scene, most: int | None) -> list[Part]:
    activity, ended = scene.snapshot.activity, ended_unseen(scene)
    closed, unseen = closed_unseen(scene), events_unseen(scene)
    by_agent = Span("closed by an agent", "warn")
    runs = [
        *pull_rows(pulls_ended_unseen(scene)),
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
    plan = scene.offer("{} turns what you want into a plan for your agent.", "plan.draft")
    changes = snapshot.specs and snapshot.specs.changes
    if snapshot.plan or snapshot.task_list or snapshot.durable.open or snapshot.plan_drafts or changes:
        return [hint("Nothing needs you.")]
    if (
        scene.others
        or not snapshot.catalogue.empty
        or snapshot.agents.sessions
        or snapshot.durable.board.tasks
        or snapshot.cycles
    ):
        return [hint("Nothing needs you."), *([hint(plan)] if plan else [])]
    if snapshot.only_openspec:
        start = hint("No change is open." + scene.offer(" {} starts one.", "change.new"))
        return [start, *([hint(plan)] if plan else [])]
    offers = (
        plan,
        scene.offer("{} makes a single task.", "task.new"),
        scene.offer("{} opens Specs, to start with OpenSpec.", "view.specs"),
    )
    return [hint("Nothing yet."), *map(hint, filter(None, offers))]


def _more(total: int, shown: int | None, what: str, view: TabName) -> list[Row]:
    if shown is None or total <= shown:
        return []
    title = f"{total - shown} more {what}"
    page = Page(title, paras=(text(f"Enter shows them all in {view.capitalize()}."),))
    return [Row(line(dim(f"… {title}")), (), MoreRows(("more", what), page, view))]


def _ready_row(scene: Scene, task: Task | TaskNode) -> Row:
    subject = _node(scene, task)
    held = subject.board.holds_up(task)
    return task_row(scene, subject, dim(f"holds up {held}" if held else ""))


def _node(scene: Scene, task: Task | TaskNode) -> NodeSubject[Any]:
    return subject_of(task, scene) if isinstance(task, TaskNode) else TaskSubject(task, scene.snapshot.board)
