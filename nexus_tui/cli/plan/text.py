"""A draft as text and as JSON."""

from collections.abc import Iterator, Sequence

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.text import count
from nexus_tui.core.plan_drafts.accepting import Accepted
from nexus_tui.core.plan_drafts.draft import PlanDraft
from nexus_tui.core.plan_drafts.review import Concern


def draft_text(draft: PlanDraft, concerns: Sequence[Concern]) -> str:
    return "\n".join(_lines(draft, concerns))


def _lines(draft: PlanDraft, concerns: Sequence[Concern]) -> Iterator[str]:
    names, asked, chain = draft.names(), draft.question_names(), draft.longest_chain()
    facts = [
        count(len(draft.tasks), "task"),
        *([f"* longest chain: {len(chain)}"] if chain else []),
        *([draft.usage.in_words] if draft.usage else []),
    ]
    yield f"{draft.topic}\n{' · '.join(facts)}\n"
    for question in draft.questions:
        yield f"{asked[question.key]:>3}  {question.title}"
        yield from (f"     - {each}" for each in question.options)
    for at, task in enumerate(draft.tasks):
        needs = [names.get(key, key) for key in task.needs]
        needs += [asked.get(task.question, task.question)] if task.question else []
        yield f"{names[task.key]:>2}{'*' if at in chain else ' '}  {task.title}" + (
            f" ← {' '.join(needs)}" if needs else ""
        )
        if task.github_issue:
            yield from (f"     {each}" for each in task.context.split("\n") if each)
        yield from (f"     - {each}" for each in task.criteria)
        yield from (f"     ! {each.message}" for each in concerns if each.key == task.key)
    yield from ("", *draft.notes) if draft.notes else ()


def draft_document(draft: PlanDraft, concerns: Sequence[Concern], accepted: Accepted | None) -> Raw:
    outline = draft.outline.document()
    if accepted:
        for each, ref in zip(
            (*outline["tasks"], *outline["questions"]), (*accepted.tasks, *accepted.questions), strict=True
        ):
            each["ref"] = ref
    return {
        **outline,
        "longestChain": [draft.tasks[at].key for at in draft.longest_chain()],
        "warnings": [{"task": each.key, "kind": each.kind, "message": each.message} for each in concerns],
        "notes": draft.notes,
        "usage": draft.usage.document() if draft.usage else None,
        "accepted": accepted is not None,
    }
