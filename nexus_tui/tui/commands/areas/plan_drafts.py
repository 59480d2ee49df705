"""Keys for having a plan drafted, and for reviewing the draft."""

from nexus_tui.core.needs.kinds import Kind
from nexus_tui.tui.commands.command import Group
from nexus_tui.tui.commands.rules import Here, InPalette, InTab, Item, OnRow
from nexus_tui.tui.subjects.plan_drafts import (
    AboutDraft,
    DraftedQuestion,
    DraftedTask,
    DraftHead,
    InReview,
    ListedDraft,
)
from nexus_tui.tui.subjects.tasks import TaskSubject
from nexus_tui.tui.subjects.work import Runnable

_plan = Group("Plan", "plan_drafts.drafting")
_drafting = Group("Draft", "plan_drafts.drafting")
_review = Group("Draft", "plan_drafts.accepting")
_edits = Group("Draft", "plan_drafts.edits")


def _not_splittable(row: Item[Runnable]) -> str:
    subject, node = row.subject, row.subject.durable_task(row.scene)
    if node and node.under_way:
        return "An agent is working on this task."
    if isinstance(subject, TaskSubject):
        return subject.why_no_run(row.scene)
    origin = node.state.task.origin if node else None
    is_open = node is not None and not node.state.closed
    return "" if is_open and (origin is None or origin.kind == "nexus") else "Only an open task can be split."


class _OnTaskToSplit(OnRow[Runnable]):
    """In Now the cursor rests on some task by chance, so there it must be one that needs the user."""

    def match(self, here: Here) -> Item[Runnable] | str:
        return "" if here.view.tab == "now" and not here.item.need else super().match(here)


def _busy(row: Item[AboutDraft]) -> str:
    return "The agent is still drafting." if row.subject.draft.is_drafting(row.scene.now) else ""


def _idle(row: Item[AboutDraft]) -> str:
    return "" if _busy(row) else "No agent is drafting it."


def _not_drafted(row: Item[AboutDraft]) -> str:
    return _busy(row) or ("" if row.subject.draft.tasks else "The draft has no tasks yet.")


def _not_an_idea(row: Item[AboutDraft]) -> str:
    return _busy(row) or ("It has been drafted." if row.subject.draft.tasks else "")


def _alone(row: Item[DraftedTask]) -> str:
    return _busy(row) or ("" if len(row.subject.draft.tasks) > 1 else "It is the only task.")


_ON_TASK, _ON_QUESTION = OnRow(DraftedTask, _busy), OnRow(DraftedQuestion, _busy)

NEW_PLAN = _plan.command(
    "plan.draft",
    "P",
    "plan",
    "Draft a plan from an idea, a list or issues",
    InTab("now", "plan", "tasks", "runs"),
    InPalette(),
    rank=630,
    in_footer=lambda snapshot: not snapshot.only_openspec,
    opens_text_box=True,
    needs_its_workspace=True,
)
SPLIT_TASK = _plan.command(
    "plan.split",
    "P",
    "split",
    "Have the task split into smaller ones",
    _OnTaskToSplit(Runnable, _not_splittable),
    rank=428,
    opens_text_box=True,
    needs_its_workspace=True,
)
DRAFT_IDEA = _drafting.command(
    "plan.retry",
    "P",
    "draft it",
    "Have this idea drafted",
    OnRow(AboutDraft, _not_an_idea),
    rank=105,
    opens_text_box=True,
    needs_its_workspace=True,
)
OPEN_DRAFT = _review.command(
    "draft.review",
    "a",
    "review",
    "Review the draft",
    OnRow(ListedDraft, _not_drafted),
    writes=False,
    rank=100,
    settles=(Kind.DRAFT,),
    needs_its_workspace=True,
)
ACCEPT_DRAFT = _review.command(
    "draft.accept",
    "y",
    "accept",
    "Add its tasks and questions to the plan",
    OnRow(InReview, _not_drafted),
    rank=100,
)
ACCEPT_AND_RUN = _review.command(
    "draft.run",
    "S",
    "accept and run",
    "Accept it, and go on to run the plan",
    OnRow(InReview, _not_drafted),
    rank=144,
)
REDRAFT = _drafting.command(
    "plan.redraft",
    "P",
    "redraft",
    "Have the draft made again, with a remark",
    OnRow(InReview, _not_drafted),
    rank=110,
    opens_text_box=True,
)
STOP_DRAFTING = _review.command(
    "draft.stop", "x", "stop", "Stop its agent", OnRow(AboutDraft, _idle), rank=120
)
DISCARD_PLAN = _review.command(
    "draft.delete",
    "x",
    "discard",
    "Discard the draft",
    OnRow(DraftHead, _busy),
    OnRow(ListedDraft, _busy),
    rank=121,
)
EDIT_DRAFTED = _edits.command(
    "draft.edit",
    "e",
    "edit",
    "Edit the task, the question or the topic",
    _ON_TASK,
    _ON_QUESTION,
    OnRow(DraftHead, _not_drafted),
    rank=120,
)
CHOOSE_DRAFT_NEEDS = _edits.command(
    "draft.needs", "b", "needs", "Choose what the task waits for", _ON_TASK, rank=141
)
SPLIT_DRAFTED = _edits.command("draft.split", "s", "split", "Split the task", _ON_TASK, rank=142)
MERGE_DRAFTED = _edits.command(
    "draft.merge", "m", "merge", "Merge the task with another", OnRow(DraftedTask, _alone), rank=143
)
ADD_DRAFTED = _edits.command(
    "draft.add", "n", "add", "Add a task, or a list", OnRow(InReview, _busy), opens_text_box=True, rank=122
)
DROP_DRAFTED = _edits.command(
    "draft.drop", "x", "drop", "Drop the task or the question", _ON_TASK, _ON_QUESTION, rank=121
)
