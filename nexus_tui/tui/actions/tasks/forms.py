"""Adding a task, and editing one. The forms for a task outside the plan load pydantic, so they are imported late."""

from dataclasses import replace

from nexus_tui.core.base.dag.board import Id
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.base.text import clean
from nexus_tui.core.base.written import Written, combine
from nexus_tui.core.nexus import links
from nexus_tui.core.nexus.dialects import as_id
from nexus_tui.core.nexus.models import Board, Owner, Task
from nexus_tui.core.nexus.revisions import Revision
from nexus_tui.core.nexus.tasks import NewTask
from nexus_tui.tui.commands.areas.tasks import ANOTHER_TASK, EDIT_CONTRACT, EDIT_TASK, NEW_TASK
from nexus_tui.tui.dialogs.form import Field, Form, FormSpec
from nexus_tui.tui.dialogs.task_fields import (
    DONE_WHEN_HINT,
    NEEDS_HINT,
    SETTINGS,
    WHAT_HINT,
    as_shown,
    as_stored,
    id_words,
    tasks_so_far,
)
from nexus_tui.tui.present.lines import Para, dim, line
from nexus_tui.tui.present.pages import Page, section
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.plans import issue_glyph
from nexus_tui.tui.subjects.tasks import AnyTask, TaskSubject
from nexus_tui.tui.subjects.work import DurableTaskSubject
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles

_OWNER_HINT = "a role, such as engineer"
_NEW = (
    Field("title", required=True, hint=WHAT_HINT, label="What"),
    Field("acceptance", hint=DONE_WHEN_HINT, label="Done when"),
    Field("needs", hint=NEEDS_HINT, folded=True),
    Field("context", folded=True),
    Field("owner", hint=_OWNER_HINT, folded=True),
    *(Field(box.name, hint=box.hint, label=box.label, folded=True) for box in SETTINGS),
    Field("kept", hint="in the plan, or outside", folded=True),
)


@handles(NEW_TASK, ANOTHER_TASK)
async def add(ui: Ui, target: Target) -> None:
    """The new task is stored with the one under the cursor, so that it can wait for it."""
    if isinstance(target.subject, DurableTaskSubject) and not target.subject.task.state.task.origin:
        from nexus_tui.tui.actions.work.contracts import create

        await create(ui, target)
        return
    opened_on = target.scene.snapshot.board

    async def submit(values: dict[str, str]) -> None:
        from nexus_tui.tui.actions.plan_drafts.pasting import list_in, review_list

        if pasted := list_in(values, first_is_title=True):
            await review_list(ui, target, pasted)
        elif _goes_outside(values, target.scene):
            from nexus_tui.tui.actions.work.contracts import add_from_plan_form

            await add_from_plan_form(ui, target, values)
        else:
            await _add_to_plan(ui, target, values, opened_on)

    # Task ids start again in each cycle, so a draft's dependencies mean nothing in the next one.
    draft_key = f"task.new:{opened_on.tasks[0].key if opened_on.tasks else ''}"
    await ui.open(Form(target, FormSpec("New task", "add", draft_key, _NEW, tasks_so_far, submit)))


def _goes_outside(values: dict[str, str], scene: Scene) -> bool:
    if not (kept := values["kept"].lower()):
        return any(map(scene.snapshot.durable.board.find, id_words(values["needs"])))
    if "outside" not in kept and "plan" not in kept:
        raise InvalidInput("Where is it kept? Write plan, or outside.")
    return "outside" in kept


async def _add_to_plan(ui: Ui, target: Target, values: dict[str, str], opened_on: Board) -> None:
    new = NewTask(
        values["title"],
        values["context"],
        [_needed(word, opened_on, target.scene) for word in id_words(values["needs"])],
        acceptance=values["acceptance"] or None,
        owner=Owner(values["owner"] or None),
    )
    settings = _settings({name: typed for name, typed in values.items() if typed}, target.scene)

    def service() -> Written[Task]:
        return _with_settings(target, target.workspace.tasks.add(new), settings)

    task = await ui.write(target, f"added the task “{new.title}”", service)
    ui.browser.view.cursor.select(TaskSubject(task, opened_on).key)


@handles(EDIT_TASK, EDIT_CONTRACT)
async def edit(ui: Ui, target: Target[AnyTask]) -> None:
    if isinstance(target.subject, TaskSubject):
        await _edit_in_plan(ui, target, target.subject)
    else:
        from nexus_tui.tui.actions.work.contracts import edit_contract

        await edit_contract(ui, target, target.subject.task)


async def _edit_in_plan(ui: Ui, target: Target, subject: TaskSubject) -> None:
    seen, plan, record = subject.task, target.scene.snapshot.plan, subject.record(target.scene)
    issue, shown = links.issue_of(seen, plan), as_shown(record.state.task) if record else {}
    fields = (
        Field("title", seen.title, required=True, label="What"),
        Field("acceptance", seen.acceptance or "", label="Done when"),
        Field("context", seen.context),
        Field("owner", seen.owner.role or "", hint=_OWNER_HINT),
        Field("issue", str(issue.id) if issue else "", hint="the id of the issue that it comes from"),
        Field("needs", " ".join(map(str, seen.deps)), hint=NEEDS_HINT),
        *(
            Field(box.name, box.show(shown.get(box.key)), hint=box.hint, label=box.label, folded=True)
            for box in (() if seen.done else SETTINGS)
        ),
    )

    def context(scene: Scene) -> Page:
        subject.as_it_is(scene)
        issues = plan.issues if plan else ()
        listed = (Para(line(each.title), line(issue_glyph(each), dim(f" {each.id} "))) for each in issues)
        page = tasks_so_far(scene)
        return replace(page, paras=(*page.paras, *section("Issues", listed)))

    def needed(word: str) -> Id | Task:
        """A dependency that it already has may stay, even if there is no such task."""
        kept = as_id(word)
        return kept if kept is not None and kept in seen.deps else _needed(word, subject.board, target.scene)

    async def submit(values: dict[str, str]) -> None:
        typed = {
            each.name: values[each.name]
            for each in fields
            if values[each.name] != clean(each.initial).strip()
        }
        if "title" in typed and subject.durable_task(target.scene):
            raise InvalidInput("It cannot be renamed while it has a run or a wait.")
        needs = [needed(word) for word in id_words(typed["needs"])] if "needs" in typed else None
        revision, settings = _revision(typed), _settings(typed, target.scene)
        now = subject.record(target.scene)

        def service() -> Written[Task]:
            written = target.workspace.tasks.revise(seen, revision, needs=needs, plan=plan)
            if now and now.state.dormant:
                followed = target.workspace.sources.nexus.follow_edit(now.state.task, written.value, plan)
                written = Written(written.value, combine([written.edit, followed.edit]))
            return _with_settings(target, written, settings)

        if typed:
            await ui.write(target, f"edited task {seen.id}", service, "*" if now or settings else seen.key)

    about = f"Edit of task {seen.id}, “{seen.title}”"
    spec = FormSpec(f"Edit task {seen.id}", "save", f"task.edit:{seen.key}", fields, context, submit, about)
    await ui.open(Form(target, spec))


def _revision(typed: dict[str, str]) -> Revision:
    revision = Revision()
    if "title" in typed:
        revision["title"] = " ".join(typed["title"].split())
    if "context" in typed:
        revision["context"] = typed["context"]
    if "acceptance" in typed:
        revision["acceptance"] = typed["acceptance"]
    if "owner" in typed:
        revision["owner"] = typed["owner"] or None
    if "issue" in typed:
        revision["plan_issue"] = as_id(typed["issue"].removeprefix("issue:").removeprefix("#"))
    return revision


def _settings(typed: dict[str, str], scene: Scene) -> Raw:
    """Checked here, so that a mistake in one leaves the plan as it is."""
    settings = as_stored(
        {box.key: box.read(typed[box.name], scene.now) for box in SETTINGS if box.name in typed}
    )
    if settings:
        from nexus_tui.core.work.tasks import requests

        requests.NewTask.parse({"objective": "any", **settings})
    return settings


def _with_settings(target: Target, written: Written[Task], settings: Raw) -> Written[Task]:
    if not settings:
        return written
    record = target.workspace.sources.nexus.record_for(written.value, target.workspace.plans.current())
    edited = target.workspace.work.edit_task(record.value, settings, None)
    return Written(written.value, combine([written.edit, record.edit, edited.edit]))


def _needed(word: str, opened_on: Board, scene: Scene) -> Task:
    """The task that had this id when the form opened, so that a new cycle's task cannot take its place."""
    task_id = as_id(word.removeprefix("nexus:").removeprefix("#"))
    task = None if task_id is None else opened_on.find(task_id) or scene.snapshot.board.find(task_id)
    if task is None and scene.snapshot.durable.board.find(word):
        raise InvalidInput(f"Task {word} is kept outside the plan, so a task of the plan cannot wait for it.")
    if task is None:
        raise InvalidInput(f"There is no task {word} to wait for.")
    return task
