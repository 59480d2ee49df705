"""Now: what needs the user, who is working, what is ready, and what happened since they looked."""

from typing import Any

from nexus_tui.core import attention
from nexus_tui.core.attention import Kind, Need
from nexus_tui.core.base.text import count
from nexus_tui.core.nexus.models import Task
from nexus_tui.core.work.standing import Attempt
from nexus_tui.core.work.state import Card
from nexus_tui.tui.present.lines import Span, dim, line
from nexus_tui.tui.present.pages import Page, bullets, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Note, Subject
from nexus_tui.tui.subjects.graph import NodeSubject, short_id
from nexus_tui.tui.subjects.plans import IssueSubject
from nexus_tui.tui.subjects.specs import ChangeSubject
from nexus_tui.tui.subjects.tasks import TaskSubject
from nexus_tui.tui.subjects.things import subject_for
from nexus_tui.tui.subjects.work import subject_of
from nexus_tui.tui.views.base import View, cycle_commands, dealing_commands
from nexus_tui.tui.views.change import ChangeView
from nexus_tui.tui.views.plan import decide_commands
from nexus_tui.tui.views.rows import Row, group, heading, hint
from nexus_tui.tui.views.runs import event_rows, task_row, unlinked_workers, working_rows
from nexus_tui.tui.views.work import run_row, work_view

_SHOWN = 6

# The label of each kind of need, and the view that lists them all.
_KINDS: dict[Kind, tuple[Span, str]] = {
    "urgent": (Span("✗ URGENT", "bad strong"), "doctor"),
    "answer": (Span("? Answer", "warn"), "runs"),
    "approve": (Span("? Allow ", "warn"), "tasks"),
    "decide": (Span("? Decide", "warn"), "plan"),
    "review": (Span("? Review", "warn"), "tasks"),
    "automation": (Span("! Auto  ", "warn"), "projects"),
    "stuck": (Span("✗ Stuck ", "bad"), "tasks"),
    "overdue": (Span("! Late  ", "warn"), "tasks"),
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
        at_work = len(unlinked_workers(scene)) + sum(card.working for card in snapshot.durable.astir)
        working = working_rows(scene, most) + _more(at_work, most, "working", "runs")
        startable: list[Task | Card] = [*states["ready"], *snapshot.durable.ready]
        ready = [_ready_row(scene, task) for task in startable[:most]]
        waiting = len(states["waiting"]) + len(states["held"])
        ended = _ended_unseen(scene)
        news = [*(run_row(scene, *each) for each in ended[:most]), *event_rows(scene, unseen[:most])][:most]
        news += _more(len(ended) + len(unseen), most, "happened", "runs")
        return [
            heading("NEEDS YOU", str(attention.tally(scene.needs) or "")),
            *(needs or _calm(scene)),
            *group("WORKING", working, "" if len(working) > _SHOWN else None),
            *group(
                "READY",
                ready + _more(len(startable), most, "ready", "tasks"),
                f"{len(startable)}" + (f" · {waiting} waiting" if waiting else ""),
            ),
            *group("SINCE YOU LOOKED", news, scene.time(snapshot.activity.looked_at)),
        ]

    def commands(self, scene: Scene) -> tuple[str, ...]:
        seen = ("seen",) if scene.snapshot.activity.unseen or _ended_unseen(scene) else ()
        return (
            *decide_commands(scene),
            *dealing_commands(scene),
            *cycle_commands(scene),
            *seen,
            "plan.start",
            "work.create",
        )

    def inside(self, subject: Subject, scene: Scene) -> View | None:
        return (
            ChangeView(subject.change.path)
            if isinstance(subject, ChangeSubject)
            else work_view(subject, scene)
        )


def _ended_unseen(scene: Scene) -> list[tuple[Card, Attempt]]:
    looked = (scene.snapshot.activity.looked_at or 0) * 1000
    return [
        (card, attempt)
        for card, attempt in scene.snapshot.durable.attempts
        if (attempt.run.completed_at or 0) > looked and attempt.run.terminal_code != "cancelled_by_user"
    ]


def _calm(scene: Scene) -> list[Row]:
    snapshot = scene.snapshot
    if not snapshot.complete:
        return [hint("Reading the history and specs…")]
    if (
        not snapshot.catalogue.empty
        or snapshot.plan
        or snapshot.task_list
        or snapshot.durable.board.tasks
        or snapshot.cycles
        or (snapshot.specs and snapshot.specs.roots)
    ):
        return [hint("Nothing needs you.")]
    return [hint("Nothing yet. Start an agent here" + ("." if scene.readonly else ", or a plan with N."))]


def _more(total: int, shown: int | None, what: str, view: str) -> list[Row]:
    if shown is None or total <= shown:
        return []
    title = f"{total - shown} more {what}"
    page = Page(title, paras=(text(f"Enter shows them all in {view.capitalize()}."),))
    return [Row(line(dim(f"… {title}")), (), Note(("more", what), page, view))]


def _ready_row(scene: Scene, task: Task | Card) -> Row:
    subject = _node(scene, task)
    held = subject.board.holds_up(task)
    return task_row(scene, subject, dim(f"holds up {held}" if held else ""))


def _node(scene: Scene, task: Task | Card) -> NodeSubject[Any]:
    return subject_of(task, scene) if isinstance(task, Card) else TaskSubject(task, scene.snapshot.board)


def _title(need: Need) -> str:
    if isinstance(need.about, Task | Card):
        return f"{short_id(need.about.id)} {need.title}"
    return f"{need.title} can be archived" if need.kind == "finished" and need.about else need.title


def _need_row(scene: Scene, need: Need) -> Row:
    label, subject, remark = _KINDS[need.kind][0], _subject(scene, need), Span("")
    if isinstance(subject, NodeSubject):
        held = subject.board.holds_up(subject.task)
        remark = dim(f"holds up {held} · " if held else "")
        if (
            need.kind == "failed"
            and isinstance(need.about, Task)
            and need.about.result
            and need.about.result.outcome == "partial"
        ):
            label = Span("! Partly", "warn")
    elif isinstance(subject, IssueSubject) and subject.draft_key in scene.drafts:
        remark = Span("draft ", "warn")
    since = scene.age(need.since)
    return Row(line(label, " ", _title(need)), line(remark, dim(since and f"{since:>3}")), subject)


def _subject(scene: Scene, need: Need) -> Subject:
    snapshot = scene.snapshot
    if subject := subject_for(need.about, scene):
        return subject
    view = _KINDS[need.kind][1]
    if need.folded:
        listed = bullets(each.title if each.kind == "finished" else _title(each) for each in need.folded)
        return Note(need.kind, Page(need.title, line(dim(f"enter: {view}")), tuple(listed)), view)
    decisions = count(len(snapshot.plan.decided) if snapshot.plan else 0, "decision")
    summary = text(
        f"Closing moves {decisions} and {count(len(snapshot.board.tasks), 'task')} to the history."
    )
    return Note(need.kind, Page("Ready to close", paras=(summary,)), view, ("cycle.close",))
