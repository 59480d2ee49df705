"""A draft of a plan: tasks and questions that the user has not accepted yet."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field

from nexus_tui.core.base.dag.graph import Graph
from nexus_tui.core.base.text import clean
from nexus_tui.core.work.store.records import Record
from nexus_tui.core.work.store.usage import Usage

MOST_TASKS = 100
SILENT_SECONDS = 30
"""A planner that has given no sign of life for this long has died."""


def _one_line(text: str) -> str:
    if not text.strip():
        raise ValueError("it cannot be empty")
    return " ".join(clean(text).split())


OneLine = Annotated[str, AfterValidator(_one_line)]
Prose = Annotated[str, AfterValidator(lambda text: clean(text).strip())]


class DraftQuestion(Record):
    key: OneLine
    title: OneLine
    options: tuple[OneLine, ...] = ()


class DraftTask(Record):
    key: OneLine
    title: OneLine
    context: Prose = ""
    criteria: tuple[OneLine, ...] = ()
    needs: tuple[OneLine, ...] = ()
    """Keys of the draft's tasks, and references of tasks that are already in the plan, such as `nexus:7`."""
    question: OneLine | None = None
    """The key of one of the draft's questions, or a reference such as `issue:3`."""
    files: tuple[OneLine, ...] = ()
    github_issue: OneLine | None = None


class Outline(Record):
    """What an agent answers with."""

    topic: OneLine
    questions: tuple[DraftQuestion, ...] = ()
    tasks: tuple[DraftTask, ...] = ()

    def graph(self) -> Graph:
        """Each task's node is its place in `tasks`."""
        place = {task.key: at for at, task in enumerate(self.tasks)}
        return Graph([place[key] for key in task.needs if key in place] for task in self.tasks)

    def longest_chain(self) -> list[int]:
        """Empty if no task needs another."""
        chain = self.graph().longest_chain(lambda _: True)
        return chain if len(chain) > 1 else []

    def with_tasks(self, tasks: Sequence[DraftTask]) -> Self:
        """They are put in the order of their dependencies, so that their numbers run down the graph."""
        order = self.but(tasks=tuple(tasks)).graph().order
        return self.but(tasks=tuple(tasks[at] for at in order))

    def names(self) -> dict[str, str]:
        """What the user calls each task, by key."""
        return {task.key: str(number) for number, task in enumerate(self.tasks, 1)}

    def question_names(self) -> dict[str, str]:
        return {each.key: f"Q{number}" for number, each in enumerate(self.questions, 1)}


class Existing(Record):
    """A task or an issue outside the draft, as it was when the draft came to name it."""

    ref: str
    key: str
    """Tells it from a later thing with the same reference."""
    title: str


class Drafting(Record):
    """An agent at work on a draft."""

    id: str
    agent: str
    remark: str = ""
    began_at: float
    alive_at: float
    steps: tuple[str, ...] = ()


class PlanDraft(Outline):
    id: str
    created_at: float
    source: Literal["idea", "list", "issues", "split"]
    idea: Prose
    """What the user gave."""
    remarks: tuple[Prose, ...] = ()
    """What they have asked of earlier redrafts."""
    notes: tuple[str, ...] = ()
    """What was left out of the input, and why."""
    replaces: Existing | None = None
    existing: Mapping[str, Existing] = Field(default_factory=dict)
    """What its tasks may name outside the draft, by reference."""
    earlier: Outline | None = None
    """As it was before the last redraft."""
    revision: int = 0
    """How often the user has changed it."""
    drafting: Drafting | None = None
    failure: str = ""
    """Why the last drafting gave nothing."""
    unsent_remark: str = ""
    """The remark of that drafting."""
    usage: Usage | None = None

    @property
    def outline(self) -> Outline:
        return Outline(topic=self.topic, questions=self.questions, tasks=self.tasks)

    def is_drafting(self, now: float) -> bool:
        return self.drafting is not None and now - self.drafting.alive_at < SILENT_SECONDS

    def trouble(self, now: float) -> str:
        return "The drafting was interrupted" if self.drafting and not self.is_drafting(now) else self.failure
