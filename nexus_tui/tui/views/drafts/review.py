"""The review of a draft plan: its questions, and its tasks as a graph."""

from nexus_tui.core.base.text import count
from nexus_tui.core.plan_drafts import review
from nexus_tui.core.plan_drafts.draft import PlanDraft
from nexus_tui.tui.present.lines import Line, Span, brief, dim, line
from nexus_tui.tui.present.plan_drafts import change_mark, concerns_of, spending
from nexus_tui.tui.present.rails import MAX_LANES, gutter_spans, lay_rails
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.plan_drafts import (
    DraftedQuestion,
    DraftedTask,
    DraftHead,
    DroppedTask,
    ListedDraft,
)
from nexus_tui.tui.views.list.base import View
from nexus_tui.tui.views.list.rows import Parts, Row, heading, hint

_KEYS = (
    ("draft.needs", "needs"),
    ("draft.split", "split"),
    ("draft.merge", "merge"),
    ("draft.run", "accept and run"),
)
"""Those that a narrow footer has no room for."""
_MARKS = {"no_criteria": "no criteria", "same_file": "&", "twin": "twin"}


def find_draft(scene: Scene, draft_id: str) -> PlanDraft | None:
    return next((each for each in scene.snapshot.plan_drafts if each.id == draft_id), None)


class DraftView(View):
    def __init__(self, draft_id: str) -> None:
        super().__init__()
        self.draft_id = draft_id

    def rows(self, scene: Scene) -> Parts:
        draft = find_draft(scene, self.draft_id)
        if draft is None:
            return [hint("This draft was accepted or discarded. Esc goes back.")]
        chain = draft.longest_chain()
        title = f"DRAFT · {count(len(draft.tasks), 'task')}" if draft.tasks else "DRAFT"
        dropped = (
            Row(
                line(Span("- ", "bad"), Span(task.title, "dim struck")),
                line(dim("dropped")),
                DroppedTask(draft, task),
            )
            for task in review.changes(draft).dropped
        )
        editable = draft.tasks and not (scene.room or scene.readonly or draft.is_drafting(scene.now))
        keys = (
            span
            for name, label in _KEYS
            for span in (Span(scene.keys.name(name), "key", name), dim(f" {label}  "))
        )
        return [
            heading(title, f"* longest chain: {len(chain)}" if chain else ""),
            Row(_title(draft, scene), line(dim(spending(draft, scene))), DraftHead(draft)),
            *question_rows(draft),
            *task_rows(draft, scene),
            *dropped,
            *([Row(tuple(keys))] if editable else []),
        ]


def listed_row(draft: PlanDraft, scene: Scene) -> Row:
    facts = filter(None, (count(len(draft.tasks), "task") if draft.tasks else "", spending(draft, scene)))
    return Row(_title(draft, scene), line(dim(" · ".join(facts))), ListedDraft(draft))


def _title(draft: PlanDraft, scene: Scene) -> Line:
    if draft.is_drafting(scene.now):
        return line(Span("● Drafting ", "accent"), draft.topic)
    return line(Span("✗ " if draft.trouble(scene.now) else "", "bad"), Span(draft.topic, "strong"))


def question_rows(draft: PlanDraft) -> list[Row]:
    names, rows = draft.question_names(), []
    for question in draft.questions:
        earlier = {each.key: each for each in draft.earlier.questions} if draft.earlier else None
        if earlier is None or earlier.get(question.key) == question:
            mark = line()
        else:
            mark = line(Span("changed", "accent") if question.key in earlier else Span("new", "good"))
        left = line(Span(f"? {names[question.key]} ", "warn"), question.title)
        rows.append(Row(left, mark, DraftedQuestion(draft, question)))
    return rows


def task_rows(draft: PlanDraft, scene: Scene) -> list[Row]:
    names, asked, chain = draft.names(), draft.question_names(), draft.longest_chain()
    changes, concerns, rows = review.changes(draft), concerns_of(draft, scene), []
    for at, gutter in lay_rails(draft.graph(), max(1, min(MAX_LANES, (scene.width - 30) // 5))):
        task = draft.tasks[at]
        left = line(
            *gutter_spans(gutter, dim("◇") if task.needs or task.question else Span("○", "strong")),
            dim(names[task.key].rjust(len(str(len(names))))),
            Span("*" if at in chain else " ", "warn"),
            " " if chain else "",
            task.title,
        )
        numbers = sorted((names[key] for key in task.needs if key in names), key=int)
        needs = " ".join((*numbers, *(key for key in task.needs if key not in names)))
        remarks = (
            *change_mark(task, changes),
            *(Span(_MARKS[each.kind], "warn") for each in concerns if each.key == task.key),
            *([Span(asked.get(task.question, task.question), "warn")] if task.question else []),
            *([dim(f"← {brief(needs, scene.width // 5)}")] if needs else []),
        )
        right = tuple(span for remark in remarks for span in (Span(" "), remark))
        rows.append(Row(left, right, DraftedTask(draft, task)))
    return rows
