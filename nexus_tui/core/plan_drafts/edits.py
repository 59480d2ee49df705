"""The user's changes to a draft. Each gives a new draft, which has no loop and names nothing unknown."""

from collections.abc import Iterable, Sequence
from itertools import count

from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.plan_drafts.draft import MOST_TASKS, DraftQuestion, DraftTask, PlanDraft


def free_key(draft: PlanDraft, also_taken: Iterable[str] = ()) -> str:
    earlier = draft.earlier.tasks if draft.earlier else ()
    taken = {*(task.key for task in (*draft.tasks, *earlier)), *also_taken}
    return next(key for number in count(1) if (key := f"added-{number}") not in taken)


def revise(draft: PlanDraft, task: DraftTask) -> PlanDraft:
    """Puts `task` in place of the one with its key."""
    return _checked(draft, [task if each.key == task.key else each for each in draft.tasks])


def add(draft: PlanDraft, tasks: Sequence[DraftTask]) -> PlanDraft:
    return _checked(draft, [*draft.tasks, *_with_free_keys(draft, tasks)])


def drop(draft: PlanDraft, task: DraftTask) -> PlanDraft:
    """Whatever needed it then needs what it needed."""
    if len(draft.tasks) == 1:
        raise InvalidInput("A draft needs a task. Discard the whole draft on its first row.")
    return _checked(draft, [_redirected(each, task.key, task.needs) for each in draft.tasks if each != task])


def split(draft: PlanDraft, task: DraftTask, parts: Sequence[DraftTask]) -> PlanDraft:
    """The parts run one after another. Criteria that none of them took go to the last."""
    if len(parts) < 2:
        raise InvalidInput("Write at least two parts, one a line.")
    chain: list[DraftTask] = []
    for part in _with_free_keys(draft, parts):
        chain.append(
            task.but(
                key=part.key,
                title=part.title,
                context=_joined(task.context, part.context),
                criteria=part.criteria,
                needs=(chain[-1].key,) if chain else task.needs,
            )
        )
    taken = {criterion for part in chain for criterion in part.criteria}
    left = (criterion for criterion in task.criteria if criterion not in taken)
    chain[-1] = chain[-1].but(criteria=(*chain[-1].criteria, *left))
    tasks = [_redirected(each, task.key, [chain[-1].key]) for each in draft.tasks]
    at = draft.tasks.index(task)
    return _checked(draft, [*tasks[:at], *chain, *tasks[at + 1 :]])


def merge(draft: PlanDraft, one: DraftTask, other: DraftTask) -> PlanDraft:
    """The merged task has the key of the one that comes first."""
    first, second = sorted((one, other), key=draft.tasks.index)
    graph = draft.graph()
    if between := graph.downstream(draft.tasks.index(first)) & graph.upstream(draft.tasks.index(second)):
        raise InvalidInput(f"Task {min(between) + 1} lies between them, so merging them would make a loop.")
    if len({first.question, second.question} - {None}) > 1:
        raise InvalidInput("They wait for different questions, and a task can wait for only one.")
    if len({first.github_issue, second.github_issue} - {None}) > 1:
        raise InvalidInput("They come from different GitHub issues, and a task remembers only one.")
    merged = first.but(
        title=f"{first.title}; {second.title}",
        context=_joined(first.context, second.context),
        criteria=_unique(*first.criteria, *second.criteria),
        needs=tuple(key for key in _unique(*first.needs, *second.needs) if key != first.key),
        question=first.question or second.question,
        files=_unique(*first.files, *second.files),
        github_issue=first.github_issue or second.github_issue,
    )
    rest = (merged if each == first else each for each in draft.tasks if each != second)
    return _checked(draft, [_redirected(each, second.key, [first.key]) for each in rest])


def revise_question(draft: PlanDraft, question: DraftQuestion) -> PlanDraft:
    return draft.but(questions=tuple(question if q.key == question.key else q for q in draft.questions))


def drop_question(draft: PlanDraft, question: DraftQuestion) -> PlanDraft:
    return draft.but(
        questions=tuple(each for each in draft.questions if each != question),
        tasks=tuple(
            each.but(question=None) if each.question == question.key else each for each in draft.tasks
        ),
    )


def _checked(draft: PlanDraft, tasks: Sequence[DraftTask]) -> PlanDraft:
    if len(tasks) > MOST_TASKS:
        raise InvalidInput(f"A draft holds at most {MOST_TASKS} tasks.")
    if loops := draft.but(tasks=tuple(tasks)).graph().loops:
        raise InvalidInput(f"That would make a loop: {' → '.join(str(at + 1) for at in loops[0])}.")
    if earlier := draft.earlier:
        # What the user takes out must not pass for something that the redraft dropped.
        gone = draft.names().keys() - {task.key for task in tasks}
        draft = draft.but(earlier=earlier.but(tasks=tuple(t for t in earlier.tasks if t.key not in gone)))
    return draft.with_tasks(tasks)


def _with_free_keys(draft: PlanDraft, tasks: Sequence[DraftTask]) -> list[DraftTask]:
    keys: dict[str, str] = {}
    for task in tasks:
        keys[task.key] = free_key(draft, keys.values())
    return [task.but(key=keys[task.key], needs=tuple(keys[key] for key in task.needs)) for task in tasks]


def _redirected(task: DraftTask, old: str, new: Sequence[str]) -> DraftTask:
    return task.but(needs=_unique(*(each for key in task.needs for each in (new if key == old else [key]))))


def _unique(*texts: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(texts))


def _joined(*texts: str) -> str:
    return "\n\n".join(filter(None, _unique(*texts)))
