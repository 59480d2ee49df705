"""Reads an agent's answer as an outline, or says what is wrong with it in words that the agent can act on."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.plan_drafts.draft import MOST_TASKS, Outline, PlanDraft

_FAULTS_NAMED = 10
_MOST_QUESTIONS, _MOST_OPTIONS, _LONGEST_TITLE = 20, 9, 200


def read_outline(answer: Raw | None, draft: PlanDraft) -> Outline | list[str]:
    """The outline, or its faults. `draft` is what the agent was asked to draft or to redraft."""
    if answer is None:
        return ["The answer does not end with a whole JSON object"]
    if isinstance(answer.get("tasks"), list) and (size := len(answer["tasks"])) > MOST_TASKS:
        return [f"It has {size} tasks, and at most {MOST_TASKS} are allowed"]
    try:
        outline = Outline.model_validate({"topic": draft.topic, **_tidied(answer)})
    except ValidationError as error:
        return [_in_words(each) for each in error.errors()[:_FAULTS_NAMED]]
    if faults := list(_faults(outline, draft)):
        return faults[:_FAULTS_NAMED]
    issues = {task.key: task.github_issue for task in draft.tasks}
    return outline.with_tasks(
        [
            task.but(
                needs=tuple(dict.fromkeys(task.needs)), github_issue=task.github_issue or issues.get(task.key)
            )
            for task in outline.tasks
        ]
    )


def _tidied(value: Any, depth: int = 4) -> Any:
    """Models write null or "" for what they mean to leave out, and number their keys."""
    if isinstance(value, dict) and depth:
        return {key: _tidied(each, depth - 1) for key, each in value.items() if each not in (None, "")}
    if isinstance(value, list) and depth:
        return [_tidied(each, depth - 1) for each in value]
    return str(value) if type(value) is int else value


def _in_words(problem: Any) -> str:
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])[1:80]
    known = {
        "missing": "is missing",
        "extra_forbidden": "is not a field of the answer",
        "tuple_type": "must be a list",
        "string_type": "must be a string",
        "model_type": "must be an object",
    }
    return f"{place} {known.get(problem['type'], 'cannot be empty')}"


def _faults(outline: Outline, draft: PlanDraft) -> Iterator[str]:
    if len(outline.tasks) < (2 if draft.replaces else 1):
        yield "A split needs at least two tasks" if outline.tasks else "It has no tasks"
    if len(outline.questions) > _MOST_QUESTIONS:
        yield f"It has {len(outline.questions)} questions, and at most {_MOST_QUESTIONS} are allowed"
    if outline.questions and draft.replaces and not draft.replaces.ref.startswith("nexus:"):
        yield "This split cannot have questions"
    tasks, questions = Counter(t.key for t in outline.tasks), Counter(q.key for q in outline.questions)
    for keys in (tasks, questions):
        yield from (f"The key “{key}” is used twice" for key, uses in keys.items() if uses > 1)
        yield from (
            f"The key “{key}” is the reference of something else"
            for key in keys & Counter(list(draft.existing))
        )
    for question in outline.questions:
        if len(question.options) > _MOST_OPTIONS:
            yield f"The question “{question.key}” has more than {_MOST_OPTIONS} options"
    issues = {task.github_issue for task in draft.tasks}
    for task in outline.tasks:
        if len(task.title) > _LONGEST_TITLE:
            yield f"The title of “{task.key}” is longer than {_LONGEST_TITLE} characters"
        for key in task.needs:
            if key not in tasks and not (key in draft.existing and key.startswith("nexus:")):
                yield f"“{task.key}” needs “{key}”, which is no task that it can need"
        asked = task.question
        if asked and asked not in questions and not (asked in draft.existing and asked.startswith("issue:")):
            yield f"“{task.key}” names the question “{asked}”, which does not exist"
        if task.github_issue and task.github_issue not in issues:
            yield f"“{task.key}” names a GitHub issue that is not among those given"
    for loop in outline.graph().loops:
        yield f"These tasks need each other in a loop: {' → '.join(outline.tasks[at].key for at in loop)}"
