"""Editing a Nexus task, choosing what it depends on, and removing it."""

from collections.abc import Hashable
from functools import partial

from nexus_tui.core.base.board import Id
from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.base.text import clean
from nexus_tui.core.nexus import links
from nexus_tui.core.nexus.dialects import as_id
from nexus_tui.core.nexus.models import Task, TaskList
from nexus_tui.core.nexus.revisions import Revision, check_dependency, check_unchanged
from nexus_tui.core.nexus.tasks import same_task
from nexus_tui.tui.actions.batch import Job, Wording, confirm_each
from nexus_tui.tui.actions.nexus.tasks import needed_task, tasks_so_far
from nexus_tui.tui.commands.areas.tasks import CHOOSE_NEEDS, EDIT_TASK, REMOVE_TASK
from nexus_tui.tui.dialogs.checklist import Checklist, ChecklistSpec
from nexus_tui.tui.dialogs.confirm import Confirm
from nexus_tui.tui.dialogs.form import Field, Form, FormSpec
from nexus_tui.tui.present.lines import Para, Span, dim, line
from nexus_tui.tui.present.pages import Page, section, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.graph import task_para
from nexus_tui.tui.subjects.plans import issue_glyph
from nexus_tui.tui.subjects.tasks import TaskSubject
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles
from nexus_tui.tui.views.list.rows import Parts
from nexus_tui.tui.views.tasks import TasksView


def _current(seen: Task, scene: Scene) -> Task:
    return same_task(seen, scene.snapshot.task_list or TaskList())


@handles(EDIT_TASK)
async def edit(ui: Ui, target: Target[TaskSubject]) -> None:
    seen, opened_on, plan = target.subject.task, target.subject.board, target.scene.snapshot.plan
    issue = links.issue_of(seen, plan)
    fields = (
        Field("title", seen.title, required=True, label="What"),
        Field("acceptance", seen.acceptance or "", label="Done when"),
        Field("context", seen.context),
        Field("owner", seen.owner.role or "", hint="a role, such as engineer"),
        Field("issue", str(issue.id) if issue else "", hint="the id of the issue that it comes from"),
        Field("needs", " ".join(map(str, seen.deps)), hint="task ids, such as 3 5"),
    )

    def context(scene: Scene) -> Page:
        _current(seen, scene)
        issues = plan.issues if plan else ()
        listed = (Para(line(each.title), line(issue_glyph(each), dim(f" {each.id} "))) for each in issues)
        return Page("Tasks and issues", paras=(*tasks_so_far(scene).paras, *section("Issues", listed)))

    def needed(word: str) -> Id | Task:
        """A dependency that it already has may stay, even if there is no such task."""
        kept = as_id(word)
        return (
            kept
            if kept is not None and kept in seen.deps
            else needed_task(word, opened_on, target.scene.snapshot.board)
        )

    async def submit(values: dict[str, str]) -> None:
        typed = {
            each.name: values[each.name]
            for each in fields
            if values[each.name] != clean(each.initial).strip()
        }
        revision = Revision()
        if "title" in typed:
            if target.subject.durable_task(target.scene):
                raise InvalidInput(
                    "Its run knows it by its title, so the title must stay until that is closed."
                )
            revision["title"] = " ".join(typed["title"].split())
        if "context" in typed:
            revision["context"] = typed["context"]
        if "acceptance" in typed:
            revision["acceptance"] = typed["acceptance"]
        if "owner" in typed:
            revision["owner"] = typed["owner"] or None
        if "issue" in typed:
            revision["plan_issue"] = as_id(typed["issue"].removeprefix("issue:").removeprefix("#"))
        needs = (
            None
            if "needs" not in typed
            else [needed(word) for word in typed["needs"].replace(",", " ").split()]
        )
        if typed:
            service = partial(target.workspace.tasks.revise, seen, revision, needs=needs, plan=plan)
            await ui.write(target, f"edited task {seen.id}", service, seen.key)

    about = f"Edit of task {seen.id}, “{seen.title}”"
    await ui.open(
        Form(
            target,
            FormSpec(f"Edit task {seen.id}", "save", f"task.edit:{seen.key}", fields, context, submit, about),
        )
    )


@handles(CHOOSE_NEEDS)
async def choose_needs(ui: Ui, target: Target[TaskSubject]) -> None:
    seen, opened_on = target.subject.task, target.subject.board
    shown: dict[Hashable, Task] = {}

    def rows(scene: Scene) -> Parts:
        board = scene.snapshot.board
        check_unchanged(seen, _current(seen, scene), ["deps"])
        shown.update({TaskSubject(task, board).key: task for task in reversed(board.tasks)})
        return TasksView().graph_rows(scene, board, lambda task: TaskSubject(task, board))

    def check(key: Hashable, scene: Scene) -> None:
        check_dependency(scene.snapshot.board, _current(seen, scene), shown[key])

    async def submit(keys: list[Hashable]) -> None:
        chosen = {shown[key].id: shown[key] for key in keys}
        # Those that it had keep their order. One that names no task has no row to untick, and stays.
        kept = [dep for dep in seen.deps if dep in chosen or opened_on.find(dep) is None]
        added = [task for task_id, task in chosen.items() if task_id not in seen.deps]
        if added or len(kept) != len(seen.deps):
            service = partial(target.workspace.tasks.revise, seen, Revision(), needs=[*kept, *added])
            await ui.write(target, f"changed what task {seen.id} needs", service, seen.key)

    spec = ChecklistSpec(
        f"Task {seen.id}: {seen.title}", "Tick the tasks that must be done before it.", rows, check, submit
    )
    ticked = [target.subject.of(task).key for task in opened_on.needs(seen)]
    await ui.open(Checklist(target, spec, ticked, target.subject.key))


@handles(REMOVE_TASK)
async def remove(ui: Ui, target: Target[TaskSubject]) -> None:
    seen, service = target.subject.task, target.workspace.tasks.remove
    if target.is_group:
        jobs = [
            Job(f"{each.task.id} {each.task.title}", partial(service, each.task), _freed(each))
            for each in target.subjects
        ]
        await confirm_each(ui, target, Wording("remove", "removed", "task"), jobs)
        return

    def preview(scene: Scene) -> Page:
        subject = TaskSubject(_current(seen, scene), scene.snapshot.board)
        waiting = [task_para(subject.of(task), scene) for task in subject.board.feeds(subject.task)]
        warning = text(
            Span("All of this leaves the plan." + scene.offer(" {} brings it back.", "undo"), "warn")
        )
        paras = (warning, *section("These stop waiting for it", waiting), Para(), *subject.page(scene).paras)
        return Page(f"Remove task {seen.id}?", paras=paras)

    async def act(shown: Scene) -> None:
        await ui.write(target, f"removed task {seen.id}", partial(service, _current(seen, shown)), "*")

    await ui.open(Confirm(target, "remove", preview, act))


def _freed(subject: TaskSubject) -> str:
    waiting = ", ".join(str(task.id) for task in subject.board.feeds(subject.task))
    return f"needed by {waiting}" if waiting else ""
