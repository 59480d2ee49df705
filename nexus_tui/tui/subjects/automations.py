"""An automation, with its schedule in words and its history."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

from nexus_tui.core.work.live.state import AutomationView
from nexus_tui.tui.present.lines import Para, Span, dim, line
from nexus_tui.tui.present.pages import Page, field, section, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject, subject_class

if TYPE_CHECKING:
    from nexus_tui.core.work.planning.firing import Firing

_TONES = {"succeeded": "good", "failed": "bad", "skipped": "dim", "cancelled": "dim"}


@subject_class
class AutomationSubject(Subject):
    noun = "an automation"
    tabs = ("now", "projects")

    automation_view: AutomationView

    @property
    def state(self) -> Hashable:
        return self.automation_view.automation.version

    @property
    def ref(self) -> str:
        return self.automation_view.ref

    @property
    def search_text(self) -> str:
        return f"{self.automation_view.schedule} {self.action}"

    @property
    def action(self) -> str:
        action = self.automation_view.automation.action
        if action.kind == "agent":
            return action.instruction
        return f"On task {action.task_id}: {' '.join(map(str, action.command.values()))}"

    def next_time(self, scene: Scene) -> Span:
        automation = self.automation_view.automation
        if not automation.enabled:
            return Span("paused", "warn")
        projects = scene.snapshot.catalogue.projects
        if ended := next(
            (each for each in projects if each.id == automation.project_id and not each.live), None
        ):
            return dim(f"project {ended.status}")
        if automation.next_run_at is None:
            return dim("finished" if automation.trigger.schedule else "by hand")
        due = automation.next_run_at / 1000
        return Span("due now" if due <= scene.now else scene.when(due))

    def page(self, scene: Scene) -> Page:
        automation = self.automation_view.automation
        news = automation.announcement
        cost = " It runs unattended, at your cost." if automation.enabled else ""
        warning = f"An agent {news.what} this.{cost}" if news else automation.failure
        paras = (
            *([text(Span(warning, "warn"))] if warning else []),
            *field("When", self.automation_view.schedule),
            *field("Next", self.next_time(scene)),
            *field("Does", self.action),
            *field("Agent", automation.action.agent_id if automation.action.kind == "agent" else None),
            *field(
                "In", automation.workspace if automation.workspace != str(scene.snapshot.paths.root) else None
            ),
            *section("About", automation.description),
            *section("History", (_firing_para(scene, each) for each in self.automation_view.history)),
        )
        return Page(automation.name, line(dim(automation.id)), paras)


def _firing_para(scene: Scene, firing: Firing) -> Para:
    status = Span(
        firing.status + (f" {firing.times}×" if firing.times > 1 else ""), _TONES.get(firing.status, "accent")
    )
    about = " ".join(
        filter(None, (firing.task_id, "by hand" if firing.trigger == "manual" else "", firing.error))
    )
    return Para(line(status, dim(f"  {about}")), line(dim(f"{scene.when(firing.created_at / 1000)}  ")))
