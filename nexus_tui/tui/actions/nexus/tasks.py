"""Adding a task and changing its status."""

from functools import partial

from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.nexus.dialects import as_id
from nexus_tui.core.nexus.models import Board, Owner, Task, TaskStatus
from nexus_tui.core.nexus.tasks import NewTask
from nexus_tui.tui.actions.batch import Job, Wording, confirm_each
from nexus_tui.tui.commands.areas.tasks import NEW_TASK, NEXT_STATUS
from nexus_tui.tui.dialogs.confirm import Confirm
from nexus_tui.tui.dialogs.form import Field, Form, FormSpec
from nexus_tui.tui.present.lines import Span
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.present.task_form import DONE_WHEN_HINT, tasks_so_far_page
from nexus_tui.tui.subjects.graph import task_para
from nexus_tui.tui.subjects.tasks import TaskSubject
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles

_NEXT: dict[str, tuple[TaskStatus, str]] = {
    "pending": ("in_progress", "started"),
    "in_progress": ("completed", "completed"),
}
_REOPEN: tuple[TaskStatus, str] = ("pending", "reopened")
_LISTED = 200
_FIELDS = (
    Field("title", required=True, hint="one task, or paste a list", label="What"),
    Field("acceptance", hint=DONE_WHEN_HINT, label="Done when"),
    Field("needs", hint="task ids, such as 3 5", folded=True),
    Field("context", folded=True),
    Field("owner", folded=True),
)


@handles(NEXT_STATUS)
async def advance(ui: Ui, target: Target[TaskSubject]) -> None:
    if target.is_group:
        await _advance_each(ui, target)
        return
    task = target.subject.task
    status, verb = _NEXT.get(task.status, _REOPEN)
    service = partial(target.workspace.tasks.set_status, task, status)

    async def write(_: Scene) -> None:
        await ui.write(target, f"{verb} task {task.id}", service, task.key)

    if warning := _run_warning(target.subject, target.scene):
        page = Page(
            f"Mark task {task.id} {status.replace('_', ' ')}?",
            paras=(text(task.title), text(Span(warning, "warn"))),
        )
        await ui.open(Confirm(target, "mark it", lambda _: page, write, keys=("y",)))
    else:
        await write(target.scene)


async def _advance_each(ui: Ui, target: Target[TaskSubject]) -> None:
    jobs, left_out = [], []
    for subject in target.subjects:
        task, title = subject.task, f"{subject.task.id} {subject.task.title}"
        status, _ = _NEXT.get(task.status, _REOPEN)
        if warning := _run_warning(subject, target.scene):
            left_out.append((title, warning))
        else:
            service = partial(target.workspace.tasks.set_status, task, status)
            jobs.append(Job(title, service, f"→ {status.replace('_', ' ')}"))
    await confirm_each(ui, target, Wording("update", "updated", "task"), jobs, left_out=left_out)


def _run_warning(subject: TaskSubject, scene: Scene) -> str:
    """Why the user should think twice before changing the task's status by hand."""
    if subject.task.working and scene.snapshot.work is None:
        return "The runs have not been read yet, so an agent may still be working on it."
    node = subject.durable_task(scene)
    if node and node.working:
        return "An agent is still working on it."
    if node and node.state.task.phase == "review":
        return "Its result still waits for your review."
    return ""


@handles(NEW_TASK)
async def add(ui: Ui, target: Target) -> None:
    opened_on = target.scene.snapshot.board

    async def submit(values: dict[str, str]) -> None:
        # Imported late: it loads pydantic, for which the form must not wait.
        from nexus_tui.tui.actions.plan_drafts.pasting import list_in, review_list

        if pasted := list_in(values, first_is_title=True):
            await review_list(ui, target, pasted)
            return
        new = NewTask(
            values["title"],
            values["context"],
            [
                needed_task(word, opened_on, target.scene.snapshot.board)
                for word in values["needs"].replace(",", " ").split()
            ],
            acceptance=values["acceptance"] or None,
            owner=Owner(values["owner"] or None),
        )
        task = await ui.write(
            target, f"added the task “{new.title}”", partial(target.workspace.tasks.add, new)
        )
        ui.browser.view.cursor.select(TaskSubject(task, opened_on).key)

    # Task ids start again in each cycle, so a draft's dependencies mean nothing in the next one.
    draft_key = f"task.new:{opened_on.tasks[0].key if opened_on.tasks else ''}"
    await ui.open(Form(target, FormSpec("New task", "add", draft_key, _FIELDS, tasks_so_far, submit)))


def tasks_so_far(scene: Scene) -> Page:
    board = scene.snapshot.board
    paras = [
        task_para(TaskSubject(task, board), scene)
        for task in sorted(board.tasks, key=lambda task: task.done)[:_LISTED]
    ]
    return tasks_so_far_page(paras)


def needed_task(word: str, opened_on: Board, current: Board) -> Task:
    """The task that had this id when the form opened, so that a new cycle's task cannot take its place."""
    task_id = as_id(word.removeprefix("nexus:").removeprefix("#"))
    task = None if task_id is None else opened_on.find(task_id) or current.find(task_id)
    if task is None:
        raise InvalidInput(f"There is no task {word} to depend on.")
    return task
