"""One run of a durable task, and its output."""

from collections.abc import Hashable

from nexus_tui.core.base.disk.places import Place
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.work.store.logs import log_path
from nexus_tui.core.work.tasks.state import Attempt
from nexus_tui.tui.present import receipts, results, timeline
from nexus_tui.tui.present.lines import Span, dim
from nexus_tui.tui.present.pages import Page, field, section, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import subject_class
from nexus_tui.tui.subjects.work import Runnable, live_paras, waits_paras


@subject_class
class RunSubject(Runnable):
    noun = "a run"
    tabs = ("now", "runs")

    task: TaskNode
    attempt: Attempt

    @property
    def key(self) -> Hashable:
        return ("run", self.attempt.run.id)

    @property
    def state(self) -> Hashable:
        return (self.attempt.run.active, tuple(wait.id for wait in self.task.state.waits))

    @property
    def ref(self) -> str:
        return self.attempt.run.ref

    @property
    def search_text(self) -> str:
        run, receipt = self.attempt.run, self.attempt.receipt
        return f"{run.id} {run.status} {receipt.summary if receipt else ''}"

    @property
    def is_latest(self) -> bool:
        return self.attempt.run.id == self.task.state.attempts[0].run.id

    def durable_task(self, scene: Scene) -> TaskNode:
        return self.task

    def place(self, scene: Scene) -> Place | None:
        run = self.attempt.run
        return Place(log_path(scene.snapshot.home.logs, run)) if run.turns else None

    def page(self, scene: Scene) -> Page:
        run, receipt = self.attempt.run, self.attempt.receipt
        live = live_paras(scene, self.task) if run.active else []
        result = self.task.state.result if self.is_latest else None
        about = f"{receipts.who_ran(run)} · {scene.time(run.created_at / 1000)}"
        paras = (
            text(Span(self.task.title, "strong")),
            text(dim(" · ".join(filter(None, (about, receipts.duration(scene, run)))))),
            *(waits_paras(scene, self.task) if run.active else ()),
            *field("Time", timeline.in_words(list(timeline.stretches(self.task, self.attempt, scene.now)))),
            *results.cost_field(run.usage),
            *(results.state_paras(scene, result) if result else ()),
            *(results.files_paras(result) if result and result.files else ()),
            *section("Sent back with", run.note),
            *(receipts.checks_paras(receipt) if receipt and receipt.status == "succeeded" else ()),
            *(receipts.receipt_paras(receipt, result) if receipt else ()),
            *live,
        )
        return Page(
            f"Task {self.task.name}, attempt {run.attempt}",
            (receipts.run_status(scene, self.task, self.attempt),),
            paras,
            follow=bool(live),
        )


@subject_class
class OutputSubject(RunSubject):
    @property
    def key(self) -> Hashable:
        return ("output", self.attempt.run.id)

    def page(self, scene: Scene) -> Page:
        run, work = self.attempt.run, scene.snapshot.work
        title = f"Output of {self.task.name}, attempt {run.attempt}"
        badge = (receipts.run_status(scene, self.task, self.attempt),)
        if run.active and work:
            paras = receipts.output_paras(work.output.get(run.id, ""), 1000) or [text(dim("Nothing yet."))]
            return Page(title, badge, tuple(paras), follow=True)
        return Page(title, badge, (), log_path(scene.snapshot.home.logs, run), follow=True)
