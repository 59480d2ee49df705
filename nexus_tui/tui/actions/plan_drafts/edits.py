"""Editing a draft plan by key."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from functools import partial

from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.plan_drafts import edits
from nexus_tui.core.plan_drafts.draft import DraftQuestion, DraftTask, PlanDraft
from nexus_tui.core.plan_drafts.lists import read_list
from nexus_tui.tui.actions.plan_drafts.drafting import have_redrafted
from nexus_tui.tui.actions.plan_drafts.pasting import list_in
from nexus_tui.tui.actions.plan_drafts.writing import change, still_as_seen
from nexus_tui.tui.commands.areas import plan_drafts as keys
from nexus_tui.tui.dialogs.checklist import Checklist, ChecklistSpec
from nexus_tui.tui.dialogs.form import Field, Form, FormSpec
from nexus_tui.tui.dialogs.picker import Choice, Picker
from nexus_tui.tui.present.lines import dim, line
from nexus_tui.tui.present.pages import Page
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.plan_drafts import DraftedQuestion, DraftedTask, InReview
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles
from nexus_tui.tui.views.drafts.review import question_rows, task_rows
from nexus_tui.tui.views.list.rows import Parts, Row, group

_ONE_A_LINE = "one a line; ^J adds a line"
Submit = Callable[[dict[str, str]], Awaitable[object]]


async def _form(
    ui: Ui, target: Target[InReview], caption: str, verb: str, submit: Submit, *fields: Field
) -> None:
    subject = target.subject

    def page(scene: Scene) -> Page:
        still_as_seen(subject.draft, scene)
        return subject.page(scene)

    key = f"{target.command.id}:{subject.draft.id}:{subject.key}"
    await ui.open(Form(target, FormSpec(caption, verb, key, fields, page, submit)))


def _lines(typed: str) -> tuple[str, ...]:
    return tuple(each for each in typed.splitlines() if each.strip())


def _task_fields(task: DraftTask | None) -> tuple[Field, ...]:
    return (
        Field("title", task.title if task else "", required=True, label="What"),
        Field("criteria", "\n".join(task.criteria) if task else "", hint=_ONE_A_LINE, label="Done when"),
        Field("context", task.context if task else ""),
        Field("files", "\n".join(task.files) if task else "", hint=_ONE_A_LINE),
    )


def _typed_task(task: DraftTask, values: dict[str, str]) -> DraftTask:
    lists = {name: _lines(values[name]) for name in ("criteria", "files")}
    return DraftTask.parse({**task.document(), **values, **lists})


def _select(ui: Ui, before: PlanDraft, after: PlanDraft) -> None:
    """Puts the cursor on the first task that is new."""
    new = next(task for task in after.tasks if task.key not in before.names())
    ui.browser.view.reveal(DraftedTask(after, new).key, ui.browser.scene)


@handles(keys.EDIT_DRAFTED)
async def edit(ui: Ui, target: Target[InReview]) -> None:
    subject, draft = target.subject, target.subject.draft
    write = partial(change, ui, target, draft)

    async def save_task(task: DraftTask, values: dict[str, str]) -> None:
        typed = _typed_task(task, values)
        await write(f"edited “{typed.title}”", partial(edits.revise, task=typed))

    async def save_question(question: DraftQuestion, values: dict[str, str]) -> None:
        typed = DraftQuestion(key=question.key, title=values["question"], options=_lines(values["options"]))
        await write(f"edited “{typed.title}”", partial(edits.revise_question, question=typed))

    async def save_topic(values: dict[str, str]) -> None:
        await write("renamed the draft", lambda each: each.but(topic=" ".join(values["topic"].split())))

    if isinstance(subject, DraftedTask):
        await _form(
            ui, target, "Edit the task", "save", partial(save_task, subject.task), *_task_fields(subject.task)
        )
    elif isinstance(subject, DraftedQuestion):
        question = subject.question
        fields = (
            Field("question", question.title, True),
            Field("options", "\n".join(question.options), hint=_ONE_A_LINE),
        )
        await _form(ui, target, "Edit the question", "save", partial(save_question, question), *fields)
    else:
        await _form(ui, target, "The topic", "save", save_topic, Field("topic", draft.topic, required=True))


@handles(keys.ADD_DRAFTED)
async def add(ui: Ui, target: Target[InReview]) -> None:
    draft = target.subject.draft

    async def submit(values: dict[str, str]) -> None:
        if (pasted := list_in(values, first_is_title=True)) is None:
            tasks = [_typed_task(DraftTask(key="new", title="new"), values)]
        elif not (tasks := read_list(pasted).tasks):
            raise InvalidInput("The list has no open item.")
        label = f"added “{tasks[0].title}”" if len(tasks) == 1 else f"added {len(tasks)} tasks"
        _select(ui, draft, await change(ui, target, draft, label, partial(edits.add, tasks=tasks)))

    await _form(ui, target, "New task", "add", submit, *_task_fields(None))


@handles(keys.DROP_DRAFTED)
async def drop(ui: Ui, target: Target[InReview]) -> None:
    subject = target.subject
    if isinstance(subject, DraftedTask):
        title, dropped = subject.task.title, partial(edits.drop, task=subject.task)
    else:
        assert isinstance(subject, DraftedQuestion)
        title, dropped = subject.question.title, partial(edits.drop_question, question=subject.question)
    await change(ui, target, subject.draft, f"dropped “{title}”", dropped)


@handles(keys.SPLIT_DRAFTED)
async def split(ui: Ui, target: Target[DraftedTask]) -> None:
    draft, task = target.subject.draft, target.subject.task

    async def submit(values: dict[str, str]) -> None:
        if values["parts"]:
            divided = partial(edits.split, task=task, parts=read_list(values["parts"]).tasks)
            _select(ui, draft, await change(ui, target, draft, f"split “{task.title}”", divided))
        elif draft.source == "issues":
            raise InvalidInput(
                "Write the parts, or press P in the review: that shows what the agent would read."
            )
        else:
            await have_redrafted(ui, target, draft, f"Split “{task.title}” into smaller tasks.")

    field = Field("parts", hint="one a line (^J), or nothing to ask your agent")
    await _form(ui, target, "Split it into", "split", submit, field)


@handles(keys.MERGE_DRAFTED)
async def merge(ui: Ui, target: Target[DraftedTask]) -> None:
    draft, task, names = target.subject.draft, target.subject.task, target.subject.draft.names()

    async def merge_with(other: DraftTask) -> None:
        label = f"merged {names[task.key]} and {names[other.key]}"
        await change(ui, target, draft, label, partial(edits.merge, one=task, other=other))
        ui.browser.view.reveal(
            DraftedTask(draft, min(task, other, key=draft.tasks.index)).key, ui.browser.scene
        )

    rows = [
        Row(line(dim(f"{names[each.key]:>2} "), each.title), (), Choice(each.key, partial(merge_with, each)))
        for each in draft.tasks
        if each != task
    ]
    await ui.open(
        Picker(target, f"Merge {names[task.key]} {task.title} with", "a number or a word", lambda _: rows)
    )


@handles(keys.CHOOSE_DRAFT_NEEDS)
async def choose_needs(ui: Ui, target: Target[DraftedTask]) -> None:
    seen, task = target.subject.draft, target.subject.task
    draft = await asyncio.to_thread(target.workspace.plan_drafts.with_existing, seen)
    snapshot, named = target.scene.snapshot, {*task.needs, task.question}
    is_open = {each.ref for each in snapshot.board.tasks if not each.done}
    is_open |= {each.ref for each in (snapshot.plan.pending if snapshot.plan else ())}
    outside = [
        Row(line(dim(f"{ref} "), each.title), (), Choice(ref))
        for ref, each in reversed(list(draft.existing.items()))
        if ref in is_open or ref in named
    ]
    # The draft's key for each row's.
    tasks: dict[Hashable, str] = {DraftedTask(draft, each).key: each.key for each in draft.tasks}
    tasks |= {ref: ref for ref in draft.existing if ref.startswith("nexus:")}
    questions: dict[Hashable, str] = {DraftedQuestion(draft, each).key: each.key for each in draft.questions}
    questions |= {ref: ref for ref in draft.existing if ref.startswith("issue:")}

    def rows(scene: Scene) -> Parts:
        still_as_seen(seen, scene)
        return [*question_rows(draft), *task_rows(draft, scene), *group("ALREADY IN THE PLAN", outside)]

    def with_needs(ticked: list[Hashable]) -> PlanDraft:
        asked = [questions[key] for key in ticked if key in questions]
        if len(asked) > 1:
            raise InvalidInput("A task can wait for only one question.")
        needs = tuple(tasks[key] for key in ticked if key in tasks)
        return edits.revise(draft, task.but(needs=needs, question=asked[0] if asked else None))

    def check(key: Hashable, _: Scene) -> None:
        with_needs([key])

    async def submit(ticked: list[Hashable]) -> None:
        revised = with_needs(ticked)
        await change(ui, target, seen, f"changed what “{task.title}” needs", lambda _: revised)

    spec = ChecklistSpec(
        f"{draft.names()[task.key]} {task.title}", "Tick what it must wait for.", rows, check, submit
    )
    ticked = [key for key, name in (tasks | questions).items() if name in named]
    await ui.open(Checklist(target, spec, ticked, target.subject.key))
