"""An entry of an older harness's tracker file."""

from collections.abc import Hashable

from nexus_tui.core.base.disk.places import Place
from nexus_tui.core.needs.attention import is_running
from nexus_tui.core.nexus.models import Invocation
from nexus_tui.tui.present.lines import Span, dim
from nexus_tui.tui.present.pages import Page, bullets, field, section
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject, subject_class


@subject_class
class InvocationSubject(Subject):
    invocation: Invocation

    @property
    def key(self) -> Hashable:
        run = self.invocation
        return (run.file, run.agent, run.agent_id, run.started)

    @property
    def search_text(self) -> str:
        run = self.invocation
        return " ".join((run.agent_id or "", run.last_message or "", *run.files_touched))

    def status(self, scene: Scene) -> Span:
        run = self.invocation
        if run.status != "running":
            return dim(run.status)
        return Span("running", "accent") if is_running(run, scene.now) else Span("stale", "warn")

    def place(self, scene: Scene) -> Place:
        return Place(self.invocation.file)

    def page(self, scene: Scene) -> Page:
        run, status = self.invocation, self.status(scene)
        stale = "Marked as running, but too long ago to be believed." if status.text == "stale" else ""
        paras = (
            *field("Stale", stale),
            *field("Harness", run.file.parent.name),
            *field("Agent id", run.agent_id),
            *field("Started", scene.time(run.started)),
            *field("Ended", scene.time(run.ended)),
            *field("Resumed", f"{run.resume_count}×" if run.resume_count else ""),
            *section("Last message", run.last_message),
            *section("Files touched", bullets(run.files_touched)),
        )
        return Page(run.agent, (status,), paras)
