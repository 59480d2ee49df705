"""Starting a run on anything that can have one, and cancelling it."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from nexus_tui.core.base.config.settings import PresetName
from nexus_tui.core.base.errors import Conflict, Error
from nexus_tui.core.linked_tasks import Source, start_linked
from nexus_tui.core.work.agents import presets
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.work.store.models import Executor
from nexus_tui.core.work.tasks import runs
from nexus_tui.core.work.tasks.lifecycle import Commanded
from nexus_tui.core.work.tasks.requests import Start
from nexus_tui.tui.actions.openspec.sources import change_source
from nexus_tui.tui.actions.work.durable import command, task_now, task_of, write_work
from nexus_tui.tui.commands.areas.runs import CANCEL_RUN, START_RUN
from nexus_tui.tui.commands.handlers import handles
from nexus_tui.tui.commands.target import Target
from nexus_tui.tui.dialogs.confirm import Confirm
from nexus_tui.tui.dialogs.picker import Choice, Picker
from nexus_tui.tui.present import receipts
from nexus_tui.tui.present.lines import dim, line
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.specs import ChangeWork
from nexus_tui.tui.subjects.tasks import TaskSubject
from nexus_tui.tui.subjects.work import Runnable, live_paras
from nexus_tui.tui.ui import Ui
from nexus_tui.tui.views.rows import Row, hint


@handles(START_RUN)
async def start(ui: Ui, target: Target[Runnable]) -> None:
    subject, linked_tasks, node = (
        target.subject,
        target.workspace.linked_tasks,
        target.subject.durable_task(target.scene),
    )
    source: Callable[[], Source]
    if isinstance(subject, TaskSubject):
        source = partial(linked_tasks.of_nexus_task, subject.task, target.scene.snapshot.plan)
    elif isinstance(subject, ChangeWork):
        source = change_source(target.workspace, subject)
    else:
        if node:
            await start_again(ui, target, node)
        return

    async def begin() -> None:
        made = await asyncio.to_thread(source)
        label = f"started a run on {made.origin.ref}"
        _tell(ui, target, await write_work(ui, target, label, lambda tx: start_linked(tx, made, Start())))

    if isinstance(subject, TaskSubject) and subject.board.state(subject.task) == "waiting":
        page = Page(
            f"Start task {subject.task.id} before its turn?", paras=tuple(subject.relations(target.scene))
        )
        await with_agent(
            ui, target, lambda: ui.open(Confirm(target, "start", lambda _: page, lambda _: begin()))
        )
    else:
        await with_agent(ui, target, begin)


async def start_from(
    ui: Ui, target: Target, source: Callable[[], Source], then: Callable[[], Awaitable[object]]
) -> None:
    """Starts a run that works in place. `then` is called once it has started."""

    async def begin() -> None:
        made = await asyncio.to_thread(source)
        service = partial(target.workspace.linked_tasks.start_run, made)
        _tell(ui, target, await ui.write(target, f"started a run: {made.new.title}", service, "work"))
        await then()

    await with_agent(ui, target, begin)


async def start_again(ui: Ui, target: Target, node: TaskNode, note: str | None = None) -> None:
    """The work goes to the agent that the task is delegated to, else to whoever had it last."""
    last, task = node.state.run, node.state.task
    known = last and (
        last.executor.kind == "external" or last.executor.agent_id in target.workspace.config.agents
    )
    executor = last.executor if last and known and not task.delegate_agent_id else Executor()

    async def begin() -> None:
        may_wait = task.approvals or task.depends_on_task_ids or node.state.waits
        label = (
            f"sent {node.id} back"
            if note
            else f"{'asked for' if may_wait else 'started'} a run on {node.ref}"
        )
        _tell(ui, target, await command(ui, target, node, Start(executor=executor, note=note), label))

    await (begin() if last else with_agent(ui, target, begin))


async def with_agent(ui: Ui, target: Target, then: Callable[[], Awaitable[object]]) -> None:
    """With no agent configured, first offers those on PATH and saves the choice."""
    workspace = target.workspace
    if workspace.config.agents:
        await then()
        return
    if mistake := workspace.config.mistake_in("agents"):
        raise Error(f"No agent can be started. {mistake}")
    found = presets.installed()
    if not found:
        raise Error(
            f"No agent is configured, and none of {', '.join(presets.PRESETS)} is on PATH. Install one, or add "
            f'[agents.main] with command = ["your-agent"] to {workspace.home.config_file}.'
        )

    async def choose(preset: PresetName, args: tuple[str, ...]) -> None:
        live = presets.PRESETS[preset].live_protocol != "one-way"
        await asyncio.to_thread(workspace.add_agent, preset, args, live=live)
        await then()

    rows = []
    for name in found:
        preset = presets.PRESETS[name]
        rows.append(Row(line(preset.title), line(dim(name)), Choice(name, partial(choose, name, ()))))
        if preset.to_edit:
            editing = Choice(f"{name} editing", partial(choose, name, preset.to_edit))
            rows.append(Row(line(f"{preset.title}, allowed to edit files"), line(dim(name)), editing))
    rows.append(hint("Its requests for permission will appear in Now. Codex keeps to its sandbox instead."))
    rows.append(hint("The choice is saved in config.toml as the agent main."))
    await ui.open(Picker(target, "Which agent should do the work?", "found on PATH", lambda _: rows))


@handles(CANCEL_RUN)
async def cancel(ui: Ui, target: Target[Runnable]) -> None:
    node = task_of(target)
    if (run := node.state.active_run) is None:
        return

    def preview(scene: Scene) -> Page:
        now = task_now(scene, node)
        if now.state.active_run is None or now.state.active_run.id != run.id:
            raise Conflict(f"Run {run.id} has ended meanwhile")
        fate = "The agent is stopped." if run.supervised else "The agent works elsewhere: stop it there."
        effect = text(dim(f"{fate} What it has written to files stays, and the task stays open."))
        status = receipts.run_status(scene, now.state.attempts[0])
        return Page(
            f"Cancel run {run.id}?", (status,), (text(node.title), effect, *live_paras(scene, now)[-12:])
        )

    async def act(_: Scene) -> None:
        await write_work(ui, target, f"cancelled run {run.id}", lambda tx: runs.cancel(tx, run.id, None))

    await ui.open(Confirm(target, "stop it", preview, act))


def _tell(ui: Ui, target: Target, done: Commanded) -> None:
    node = target.scene.snapshot.durable.board.find(done.task.id)
    if done.blocked_by:
        ui.say(f"It starts by itself after: {'; '.join(wait.reason for wait in done.blocked_by)}", "warn")
    elif done.run and not done.run.supervised:
        ui.say(f"Tell your agent to report on run {done.run.id}: it works outside nexus-tui.")
    elif node and node.state.operational_state == "queued":
        ui.say("Queued: it starts when this workspace's current run ends.")
