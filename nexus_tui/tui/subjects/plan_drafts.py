"""A draft of a plan, and the rows of its review. Their pages are imported late: few projects have a draft."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, ClassVar

from nexus_tui.core.base.tabs import TabName
from nexus_tui.tui.present.pages import Page
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject, subject_class

if TYPE_CHECKING:
    from nexus_tui.core.plan_drafts.draft import DraftQuestion, DraftTask, PlanDraft


@subject_class
class AboutDraft(Subject):
    noun = "a draft"
    tabs: ClassVar[tuple[TabName, ...]] = ("now", "plan")

    draft: "PlanDraft"

    @property
    def key(self) -> Hashable:
        return ("draft plan", self.draft.id)

    @property
    def state(self) -> Hashable:
        return (self.draft.revision, self.draft.drafting is None)

    def page(self, scene: Scene) -> Page:
        from nexus_tui.tui.present.plan_drafts import draft_page

        return draft_page(self.draft, scene)


class ListedDraft(AboutDraft):
    """Its row in Now or in Plan, which opens the review."""

    @property
    def ref(self) -> str:
        return f"draft:{self.draft.id}"


class InReview(AboutDraft):
    """Any row of the review."""

    noun = "a draft's review"
    tabs = ()


class DraftHead(InReview):
    """The review's first row."""


@subject_class
class DraftedTask(InReview):
    noun = "a draft's task"

    task: "DraftTask"

    @property
    def key(self) -> Hashable:
        return ("drafted task", self.task.key)

    @property
    def search_text(self) -> str:
        return " ".join((self.task.context, *self.task.criteria, *self.task.files))

    def page(self, scene: Scene) -> Page:
        from nexus_tui.tui.present.plan_drafts import task_page

        return task_page(self.draft, self.task, scene)


@subject_class
class DroppedTask(InReview):
    """One that the last redraft left out."""

    task: "DraftTask"

    @property
    def key(self) -> Hashable:
        return ("dropped task", self.task.key)

    def page(self, scene: Scene) -> Page:
        from nexus_tui.tui.present.plan_drafts import dropped_page

        return dropped_page(self.task)


@subject_class
class DraftedQuestion(InReview):
    noun = "a draft's question"

    question: "DraftQuestion"

    @property
    def key(self) -> Hashable:
        return ("drafted question", self.question.key)

    def page(self, scene: Scene) -> Page:
        from nexus_tui.tui.present.plan_drafts import question_page

        return question_page(self.draft, self.question)
