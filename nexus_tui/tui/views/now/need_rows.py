"""The row in Now for one need, or for many that are folded into one."""

from dataclasses import replace

from nexus_tui.core.base.text import count
from nexus_tui.core.needs.kinds import Kind, Need
from nexus_tui.core.nexus.models import Task
from nexus_tui.core.sessions.models import AgentMatter
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.tui.present import results
from nexus_tui.tui.present.lines import Span, dim, line, middle_cut
from nexus_tui.tui.present.pages import Page, bullets, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.agents import AgentSubject
from nexus_tui.tui.subjects.base import StaticPage, Subject
from nexus_tui.tui.subjects.graph import NodeSubject, name_of
from nexus_tui.tui.subjects.graph_run import GraphRunSubject
from nexus_tui.tui.subjects.other_workspaces import OtherWorkspaceRow
from nexus_tui.tui.subjects.plan_drafts import ListedDraft
from nexus_tui.tui.subjects.plans import IssueSubject
from nexus_tui.tui.subjects.things import subject_for
from nexus_tui.tui.views.list.rows import Row

_LISTED = 40
_LABEL_WIDTH = 8


def _title(need: Need) -> str:
    if isinstance(need.about, Task | TaskNode):
        return f"{name_of(need.about)} {need.title}"
    if need.kind is Kind.BEHIND and need.about:
        return f"{need.title} needs a rebase"
    return f"{need.title} can be archived" if need.kind is Kind.FINISHED and need.about else need.title


def need_row(scene: Scene, need: Need) -> Row:
    home = scene.at(need.root) or scene
    row = _own_row(home, need, _subject(home, need, scene))
    if not (scene.others and need.root and row.subject):
        return row
    place = Span(
        f" {middle_cut(home.name, max(12, scene.width // 5))} ", "dim" if home is scene else "accent"
    )
    subject = row.subject if home is scene else OtherWorkspaceRow(row.subject, home)
    return replace(row, right=(place, *(results.need_remark(need) or row.right[-1:])), subject=subject)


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
    elif isinstance(subject, GraphRunSubject) and need.kind is Kind.REPORT:
        label = label if subject.graph.went_well else Span("! Report", "warn")
    elif isinstance(subject, ListedDraft) and not subject.draft.tasks:
        failed = subject.draft.trouble(scene.now)
        label = Span(f"{'✗' if failed else '?'} Idea".ljust(_LABEL_WIDTH), "bad" if failed else "warn")
    elif isinstance(subject, IssueSubject) and subject.draft_key in scene.drafts:
        remark = Span("unsent ", "warn")
    since, state = scene.age(need.since), scene.snapshot.state
    source = state.plan if need.kind is Kind.DECIDE else state.tasks if isinstance(need.about, Task) else None
    age = Span("stale", "bad") if source and source.problem else dim(since and f"{since:>3}")
    code = results.need_remark(need)
    return Row(line(label, " ", _title(need)), code or line(remark, age), subject, need=need)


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
    summary = text(f"Closing moves {decisions} and {count(len(snapshot.board.tasks), 'task')} to History.")
    return StaticPage(need.kind, Page("The plan is finished", paras=(summary,)), view)
