"""The three things that a user sets up for runs: an agent, the judge and the check."""

import os
from collections.abc import Hashable
from typing import ClassVar

from nexus_tui.core.base.config.settings import WorkspaceConfig
from nexus_tui.core.work.rehearsal.ticks import Part
from nexus_tui.tui.present.lines import dim
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject, subject_class


class SetupSubject(Subject):
    noun = "an agent, the judge or the check in the settings"
    tabs = ()
    title = about = trial = ""
    parts: ClassVar[tuple[Part, ...]] = ()
    """What of a rehearsal tries it."""

    @property
    def key(self) -> Hashable:
        return ("setup", self.title)

    def summary(self, scene: Scene) -> str:
        """What is set up, in a few words. Empty if nothing is."""
        raise NotImplementedError

    def page(self, scene: Scene) -> Page:
        if self.summary(scene):
            advice = scene.offer(f"{{}} tries it: {self.trial}", "setup.try")
        else:
            advice = scene.offer("{} sets it up.", "setup.agent")
        return Page(self.title, paras=(text(self.about), text(dim(advice))))


@subject_class
class AgentSetup(SetupSubject):
    title = "Agent"
    about = "The program that does the work when you start a run."
    trial = "it must edit a file and run the check, in a copy of the project."
    parts = ("agent",)

    name: str | None = None
    """None while there is no agent."""

    @property
    def key(self) -> Hashable:
        return ("setup", self.title, self.name)

    def summary(self, scene: Scene) -> str:
        agent = scene.snapshot.config.agents.get(self.name or "")
        return f"{self.name}: {agent.preset or os.path.basename(agent.command[0])}" if agent else ""


class JudgeSetup(SetupSubject):
    title = "Judge"
    about = "A model that checks each result against its criteria. Without one, you review every result."
    trial = "it is shown made-up work that meets one of two criteria."
    parts = ("judge",)

    def summary(self, scene: Scene) -> str:
        judge = scene.snapshot.config.judge
        if judge and judge.provider == "agent":
            return f"the agent {judge.agent or ''}".strip()
        return judge.model if judge else ""


class CheckSetup(SetupSubject):
    title = "Check"
    about = (
        "The check is a command, such as your tests, run on each result. What fails it never lands by itself."
    )
    trial = "it runs in a clean checkout, and again with the source broken."
    parts = ("check",)

    def settings(self, scene: Scene) -> WorkspaceConfig:
        return scene.snapshot.config.for_workspace(scene.snapshot.paths.root)

    def summary(self, scene: Scene) -> str:
        words = self.settings(scene).check
        # Further words may hold a secret, which a screen shared with others must not show.
        return words[0] + (" …" if len(words) > 1 else "") if words else ""
