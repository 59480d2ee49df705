"""Now: what needs the user, who is working, what is ready, and what happened since they looked."""

from nexus_tui.core import attention
from nexus_tui.core.attention import Kind, Need
from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.text import count
from nexus_tui.core.nexus.models import Issue, Task
from nexus_tui.core.openspec.models import Change, Spec
from nexus_tui.tui.present.lines import Span, dim, line
from nexus_tui.tui.present.pages import Page, bullets, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import FindingSubject, Note, Subject
from nexus_tui.tui.subjects.plans import IssueSubject
from nexus_tui.tui.subjects.specs import ChangeSubject, SpecSubject
from nexus_tui.tui.subjects.tasks import TaskSubject, short_id
from nexus_tui.tui.views.base import View, cycle_commands
from nexus_tui.tui.views.change import ChangeView
from nexus_tui.tui.views.plan import decide_commands
from nexus_tui.tui.views.rows import Row, group, heading, hint
from nexus_tui.tui.views.runs import event_rows, task_row, working_rows

_SHOWN = 6

# The label of each kind of need, and the view that lists them all.
_KINDS: dict[Kind, tuple[Span, str]] = {
    "urgent": (Span("✗ URGENT", "bad strong"), "doctor"),
    "decide": (Span("? Decide", "warn"), "plan"),
    "failed": (Span("✗ Failed", "bad"), "runs"),
    "quiet": (Span("! Quiet ", "warn"), "runs"),
    "error": (Span("✗ Error ", "bad"), "doctor"),
    "invalid": (Span("✗ Invalid", "bad"), "doctor"),
    "close": (Span("✓ Close ", "good"), "tasks"),
    "finished": (Span("✓ Ready ", "good"), "specs"),
}


class NowView(View):
    def rows(self, scene: Scene) -> list[Row]:
        snapshot = scene.snapshot
        states, unseen = snapshot.board.by_state, snapshot.activity.unseen
        most = None if self.words else _SHOWN
        needs = [
            _need_row(scene, need) for need in (scene.needs if self.words else attention.fold(scene.needs))
        ]
        working = working_rows(scene, most) + _more(len(states["working"]), most, "working", "runs")
        ready = [_ready_row(scene, task) for task in states["ready"][:most]]
        waiting = len(states["waiting"]) + len(states["held"])
        news = event_rows(scene, unseen[:most]) + _more(len(unseen), most, "happened", "runs")
        return [
            heading("NEEDS YOU", str(attention.tally(scene.needs) or "")),
            *(needs or _calm(scene)),
            *group("WORKING", working, "" if len(working) > _SHOWN else None),
            *group(
                "READY",
                ready + _more(len(states["ready"]), most, "ready", "tasks"),
                f"{len(states['ready'])}" + (f" · {waiting} waiting" if waiting else ""),
            ),
            *group("SINCE YOU LOOKED", news, scene.time(snapshot.activity.looked_at)),
        ]

    def commands(self, scene: Scene) -> tuple[str, ...]:
        seen = ("seen",) if scene.snapshot.activity.unseen else ()
        return (*decide_commands(scene), *cycle_commands(scene), *seen, "plan.start")

    def inside(self, subject: Subject) -> View | None:
        return ChangeView(subject.change.path) if isinstance(subject, ChangeSubject) else None


def _calm(scene: Scene) -> list[Row]:
    snapshot = scene.snapshot
    if not snapshot.complete:
        return [hint("Reading the history and specs…")]
    if snapshot.plan or snapshot.work or snapshot.cycles or (snapshot.specs and snapshot.specs.roots):
        return [hint("Nothing needs you.")]
    return [hint("Nothing yet. Start an agent here" + ("." if scene.readonly else ", or a plan with N."))]


def _more(total: int, shown: int | None, what: str, view: str) -> list[Row]:
    if shown is None or total <= shown:
        return []
    title = f"{total - shown} more {what}"
    page = Page(title, paras=(text(f"Enter shows them all in {view.capitalize()}."),))
    return [Row(line(dim(f"… {title}")), (), Note(("more", what), page, view))]


def _ready_row(scene: Scene, task: Task) -> Row:
    held = len(scene.snapshot.board.holds_up(task))
    return task_row(scene, task, dim(f"holds up {held}" if held else ""))


def _title(need: Need) -> str:
    if isinstance(need.about, Task):
        return f"{short_id(need.about.id)} {need.title}"
    return f"{need.title} can be archived" if need.kind == "finished" and need.about else need.title


def _need_row(scene: Scene, need: Need) -> Row:
    label, subject, remark = _KINDS[need.kind][0], _subject(scene, need), Span("")
    if isinstance(subject, TaskSubject):
        held = len(scene.snapshot.board.holds_up(subject.task))
        remark = dim(f"holds up {held} · " if held else "")
        if need.kind == "failed" and subject.task.result and subject.task.result.outcome == "partial":
            label = Span("! Partly", "warn")
    elif isinstance(subject, IssueSubject) and subject.draft_key in scene.drafts:
        remark = Span("draft ", "warn")
    since = scene.age(need.since)
    return Row(line(label, " ", _title(need)), line(remark, dim(since and f"{since:>3}")), subject)


def _subject(scene: Scene, need: Need) -> Subject:
    snapshot, about = scene.snapshot, need.about
    if isinstance(about, Issue) and snapshot.plan:
        return IssueSubject(about, snapshot.plan)
    if isinstance(about, Task):
        return TaskSubject(about, snapshot.board)
    if isinstance(about, Diagnostic):
        return FindingSubject(about)
    if isinstance(about, Change):
        return ChangeSubject(about)
    if isinstance(about, Spec):
        return SpecSubject(about)
    view = _KINDS[need.kind][1]
    if need.folded:
        listed = bullets(each.title if each.kind == "finished" else _title(each) for each in need.folded)
        return Note(need.kind, Page(need.title, line(dim(f"enter: {view}")), tuple(listed)), view)
    decisions = count(len(snapshot.plan.decided) if snapshot.plan else 0, "decision")
    summary = text(
        f"Closing moves {decisions} and {count(len(snapshot.board.tasks), 'task')} to the history."
    )
    return Note(need.kind, Page("Ready to close", paras=(summary,)), view, ("cycle.close",))
