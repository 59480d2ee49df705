"""Changing a task's status by hand. What a durable task needs for it loads pydantic, so it is imported late."""

from functools import partial

from nexus_tui.core.nexus.models import TaskStatus
from nexus_tui.tui.actions.batch import Job, Wording, confirm_each
from nexus_tui.tui.actions.tasks.removal import confirm_removal
from nexus_tui.tui.commands.areas.tasks import CLOSE_TASK, NEXT_PHASE, NEXT_STATUS, REOPEN_TASK
from nexus_tui.tui.dialogs.confirm import Confirm
from nexus_tui.tui.dialogs.picker import Choice, Picker
from nexus_tui.tui.present.lines import Span, dim, line
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.tasks import AnyTask, TaskSubject
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles
from nexus_tui.tui.views.list.rows import Row

_NEXT: dict[str, TaskStatus] = {"pending": "in_progress", "in_progress": "completed"}
_VERBS: dict[TaskStatus, str] = {"in_progress": "started", "completed": "completed", "pending": "reopened"}


@handles(NEXT_STATUS, NEXT_PHASE, REOPEN_TASK)
async def advance(ui: Ui, target: Target[AnyTask]) -> None:
    subject = target.subject
    if target.is_group:
        await _advance_each(ui, target)
    elif isinstance(subject, TaskSubject):
        await _set_status(ui, target, subject, _NEXT.get(subject.task.status, "pending"))
    else:
        from nexus_tui.tui.actions.work.lifecycle import next_phase

        await next_phase(ui, target, subject.task)


@handles(CLOSE_TASK)
async def close(ui: Ui, target: Target[AnyTask]) -> None:
    from nexus_tui.tui.actions.work.lifecycle import close_as

    subject = target.subject
    if node := subject.durable_task(target.scene):
        await close_as(ui, target, node)
        return
    assert isinstance(subject, TaskSubject)
    # Nexus knows no other way to end a task.
    rows = [
        Row(line("Done"), (), Choice("done", partial(_set_status, ui, target, subject, "completed"))),
        Row(
            line("Cancelled"),
            line(dim("removes it")),
            Choice("cancelled", partial(confirm_removal, ui, target, subject)),
        ),
    ]
    await ui.open(
        Picker(target, f"Close {subject.task.id}: {subject.task.title}", "as what?", lambda _: rows)
    )


async def _set_status(ui: Ui, target: Target, subject: TaskSubject, status: TaskStatus) -> None:
    task = subject.task
    service = partial(target.workspace.tasks.set_status, task, status)

    async def write(_: Scene) -> None:
        await ui.write(target, f"{_VERBS[status]} task {task.id}", service, task.key)

    if warning := _run_warning(subject, target.scene):
        page = Page(
            f"Mark task {task.id} {status.replace('_', ' ')}?",
            paras=(text(task.title), text(Span(warning, "warn"))),
        )
        await ui.open(Confirm(target, "mark it", page, write, keys=("y",)))
    else:
        await write(target.scene)


async def _advance_each(ui: Ui, target: Target[AnyTask]) -> None:
    jobs, left_out = [], []
    for subject in target.subjects:
        if not isinstance(subject, TaskSubject):
            from nexus_tui.tui.actions.work.lifecycle import next_phase_job

            job = next_phase_job(target, subject)
        else:
            status = _NEXT.get(subject.task.status, "pending")
            service = partial(target.workspace.tasks.set_status, subject.task, status)
            job = _run_warning(subject, target.scene) or Job(
                subject.heading, service, f"→ {status.replace('_', ' ')}"
            )
        if isinstance(job, Job):
            jobs.append(job)
        else:
            left_out.append((subject.heading, job))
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
