"""Starting a run on anything that can have one, and cancelling it."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from nexus_tui.core.base import git
from nexus_tui.core.base.config.settings import Isolation
from nexus_tui.core.base.errors import Conflict, Error
from nexus_tui.core.base.refs import short_name
from nexus_tui.core.base.written import Written
from nexus_tui.core.sources.source import Original
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.work.tasks.lifecycle import Commanded
from nexus_tui.tui.actions.batch import Job, Wording, confirm_each
from nexus_tui.tui.actions.setup import with_agent
from nexus_tui.tui.actions.work.durable import task_now, task_of
from nexus_tui.tui.actions.work.originals import change_original
from nexus_tui.tui.commands.areas.runs import CANCEL_RUN, START_RUN
from nexus_tui.tui.commands.rules import Item
from nexus_tui.tui.dialogs.confirm import Confirm, Option
from nexus_tui.tui.dialogs.picker import Choice, Picker
from nexus_tui.tui.present import receipts
from nexus_tui.tui.present.lines import dim, line
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.openspec.specs import ChangeSubject, ChangeWork
from nexus_tui.tui.subjects.tasks import TaskSubject
from nexus_tui.tui.subjects.work import Runnable, live_paras
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles
from nexus_tui.tui.views.list.rows import Row, advice_rows


@handles(START_RUN)
async def start(ui: Ui, target: Target[Runnable]) -> None:
    if target.is_group:
        jobs = [_start_job(target, item) for item in target.items]
        await when_set_up(
            ui, target, partial(confirm_each, ui, target, Wording("start", "started", "run"), jobs, "work")
        )
        return
    subject, sources, plan = target.subject, target.workspace.sources, target.scene.snapshot.plan
    original: Callable[[], Original]
    if isinstance(subject, TaskSubject):
        original = partial(sources.nexus.original, subject.task, plan)
    elif isinstance(subject, ChangeWork):
        original = change_original(target.workspace, subject)
    else:
        await start_again(ui, target, task_of(target))
        return
    origin = (await asyncio.to_thread(original)).origin

    async def begin() -> None:
        label = f"started a run on {short_name(origin.ref)}"
        await write_start(ui, target, label, lambda: sources.start_run(original()))

    if isinstance(subject, TaskSubject) and _is_early(subject, target.scene):
        await when_set_up(ui, target, partial(_start_early, ui, target, subject, begin))
    else:
        await (with_agent if origin.works_in_place else when_set_up)(ui, target, begin)


def _start_job(target: Target[Runnable], item: Item[Runnable]) -> Job:
    subject, sources, plan = item.subject, target.workspace.sources, item.scene.snapshot.plan
    if isinstance(subject, ChangeWork):
        original = change_original(target.workspace, subject)
        writes = isinstance(subject, ChangeSubject) and subject.change.draft
        return Job(
            item.title.strip(), lambda: sources.start_run(original()), "write its documents" if writes else ""
        )
    if isinstance(subject, TaskSubject):
        waits = _is_early(subject, item.scene)
        service = partial(sources.nexus.start_when_ready, subject.task, plan)
        return Job(f"{subject.task.id} {subject.task.title}", service, "once it is ready" if waits else "")
    node = subject.durable_task(item.scene)
    assert node
    return Job(node.title, partial(target.workspace.work.start_again, node.id, node.state.task.version))


def _is_early(subject: TaskSubject, scene: Scene) -> bool:
    return subject.board.state(subject.task) == "waiting" or subject.awaited_issue(scene) is not None


async def _start_early(
    ui: Ui, target: Target, subject: TaskSubject, begin: Callable[[], Awaitable[None]]
) -> None:
    async def when_ready(scene: Scene) -> None:
        service = partial(target.workspace.sources.nexus.start_when_ready, subject.task, scene.snapshot.plan)
        label = f"set task {subject.task.id} to start when it is ready"
        await write_start(ui, target, label, service)

    before = "your decision" if subject.awaited_issue(target.scene) else "its turn"
    page = Page(
        f"Start task {subject.task.id} before {before}?", paras=tuple(subject.relations(target.scene))
    )
    later = Option("w", "start when ready", when_ready)
    await ui.open(Confirm(target, "start now", page, lambda _: begin(), options=(later,)))


async def start_from(
    ui: Ui, target: Target, original: Callable[[], Original], then: Callable[[], Awaitable[object]]
) -> None:
    """Starts a run that works in place. `then` is called once it has started."""

    async def begin() -> None:
        made = await asyncio.to_thread(original)
        service = partial(target.workspace.sources.start_run, made)
        await write_start(ui, target, f"started a run: {made.new.title}", service)
        await then()

    await with_agent(ui, target, begin)


async def start_again(ui: Ui, target: Target, node: TaskNode) -> None:
    task, result = node.state.task, node.state.result

    async def begin() -> None:
        may_wait = task.approvals or task.depends_on_task_ids or node.state.waits
        label = f"{'asked for' if may_wait else 'started'} a run on {node.name}"
        service = partial(target.workspace.work.start_again, task.id, task.version)
        await write_start(ui, target, label, service)

    goes_on = node.state.run and not (result and result.finished)
    await (begin() if goes_on else when_set_up(ui, target, begin))


async def when_set_up(ui: Ui, target: Target, then: Callable[[], Awaitable[object]]) -> None:
    """First asks whatever has never been settled: which agent, and where agents work."""
    await with_agent(ui, target, partial(_with_isolation, ui, target, then))


async def _with_isolation(ui: Ui, target: Target, then: Callable[[], Awaitable[object]]) -> None:
    workspace = target.workspace
    if workspace.config.runs.isolation or git.top_level(workspace.root) is None:
        await then()
        return

    async def choose(value: Isolation) -> None:
        await asyncio.to_thread(workspace.save_settings, ("runs",), {"isolation": value})
        await then()

    here = line("In this folder")
    advice: tuple[str, ...]
    try:
        branch = await asyncio.to_thread(workspace.work.landing.target)
    except Error as error:
        advice = (
            f"A worktree is not possible here. {error}.",
            "Nothing is saved, so you will be asked again.",
        )
        rows = [Row(here, line(dim("this time")), Choice("once", then))]
    else:
        advice = (
            f"In a worktree, agents cannot disturb you or each other. You read the diff, and it lands on {branch} as "
            "one commit when it is accepted.",
            "In this folder, they edit your files directly.",
            "The choice is saved in config.toml as runs.isolation.",
        )
        rows = [
            Row(
                line("In a worktree each"),
                line(dim("recommended")),
                Choice("own", partial(choose, "worktree")),
            ),
            Row(here, (), Choice("none", partial(choose, "none"))),
        ]

    def listed(scene: Scene) -> list[Row]:
        return [*rows, *advice_rows(advice, scene.width)]

    await ui.open(Picker(target, "Where should agents work?", "", listed))


@handles(CANCEL_RUN)
async def cancel(ui: Ui, target: Target[Runnable]) -> None:
    node = task_of(target)
    if (run := node.state.active_run) is None:
        return

    def preview(scene: Scene) -> Page:
        now = task_now(scene, node)
        if now.state.active_run is None or now.state.active_run.id != run.id:
            raise Conflict("Its run has ended meanwhile")
        fate = "The agent is stopped." if run.supervised else "The agent works elsewhere: stop it there."
        place = "in its worktree" if now.state.result and now.state.result.isolated else "to files"
        effect = text(dim(f"{fate} What it has written {place} stays, and the task stays open."))
        status = receipts.run_status(scene, now, now.state.attempts[0])
        return Page(
            f"Cancel the run on {node.name}?",
            (status,),
            (text(node.title), effect, *live_paras(scene, now)[-12:]),
        )

    async def act(_: Scene) -> None:
        service = partial(target.workspace.work.cancel_run, run.id, None)
        await ui.write(target, f"cancelled the run on {node.name}", service, "work")

    await ui.open(Confirm(target, "stop it", preview, act))


async def write_start(ui: Ui, target: Target, label: str, service: Callable[[], Written[Commanded]]) -> None:
    """Says so if the run does not begin at once."""
    done = await ui.write(target, label, service, "work")
    node = target.scene.snapshot.durable.board.find(done.task.id)
    if done.blocked_by:
        ui.say(f"It starts by itself after: {'; '.join(wait.reason for wait in done.blocked_by)}", "warn")
    elif done.run and not done.run.supervised:
        ui.say(f"Tell your agent to report on run {done.run.id}: it works outside nexus-tui.")
    elif node and node.state.operational_state == "queued":
        ui.say("Queued: it starts when another run has ended.")
