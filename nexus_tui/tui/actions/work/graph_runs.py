"""`S`, and the keys that steer a graph run or read its report."""

from collections.abc import Awaitable
from functools import partial
from typing import Any

from nexus_tui.core.base.errors import Conflict
from nexus_tui.core.graphs.plan import GraphRequest
from nexus_tui.core.work.store.graphs import GraphRun
from nexus_tui.tui.actions.setup import with_agent
from nexus_tui.tui.actions.work.graph_start import confirm_start
from nexus_tui.tui.commands.areas import graph_runs as keys
from nexus_tui.tui.dialogs.confirm import Confirm, Option
from nexus_tui.tui.present.lines import dim
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.graph_run import GraphRunSubject, entries_paras
from nexus_tui.tui.subjects.openspec.specs import ChangeWork
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles, steer


@handles(keys.RUN_GRAPH)
async def run_graph(ui: Ui, target: Target) -> None:
    """Marked rows, or a change under the cursor, narrow it down. Otherwise it takes every open task."""
    narrowed = ui.browser.view.cursor.marked_rows or (
        isinstance(target.subject, ChangeWork) and ui.browser.view.tab != "now"
    )
    refs = tuple(each.ref for each in target.subjects if each and each.ref) if narrowed else ()
    work = target.scene.snapshot.work
    if work and work.graph_interrupted and not refs:
        await carry_on(ui, target)
    elif work and work.graph and work.graph.open and not (refs or _has_outgrown(target.scene, work.graph)):
        await _steer(ui, target)
    else:
        await with_agent(ui, target, partial(confirm_start, ui, target, GraphRequest(refs)), unattended=True)


def _has_outgrown(scene: Scene, graph: GraphRun) -> bool:
    """A graph run that waits for the user takes up no task that was planned since. A new one must take over."""
    taken = {entry.ref for entry in graph.entries}
    ready = scene.snapshot.board.by_state["ready"]
    return graph.state == "waiting" and any(task.ref not in taken for task in ready)


def _open_graph(scene: Scene) -> GraphRun:
    graph = scene.snapshot.work.graph if scene.snapshot.work else None
    if graph is None or not graph.open:
        raise Conflict("The graph run has ended")
    return graph


async def _steer(ui: Ui, target: Target[Any]) -> None:
    def preview(scene: Scene) -> Page:
        return GraphRunSubject(_open_graph(scene)).page(scene)

    def switch(_: Scene) -> Awaitable[None]:
        return (carry_on if paused else pause)(ui, target)

    paused = _open_graph(target.scene).state == "paused"
    options = (
        Option("x", "stop", lambda _: stop(ui, target)),
        Option("+", "more", lambda _: _resize(ui, target, 1), stays=True),
        Option("-", "fewer", lambda _: _resize(ui, target, -1), stays=True),
    )
    await ui.open(Confirm(target, "resume" if paused else "pause", preview, switch, ("p",), options))


@handles(keys.CARRY_ON, keys.RESUME_GRAPH)
async def carry_on(ui: Ui, target: Target) -> None:
    await steer(ui, target, "The graph run goes on.", target.workspace.graphs.resume)


@handles(keys.PAUSE_GRAPH)
async def pause(ui: Ui, target: Target) -> None:
    await steer(
        ui, target, "Paused. What has started goes on, and nothing new starts.", target.workspace.graphs.pause
    )


@handles(keys.MORE_SLOTS, keys.FEWER_SLOTS)
async def resize(ui: Ui, target: Target) -> None:
    await _resize(ui, target, 1 if target.command.id == keys.MORE_SLOTS.id else -1)


async def _resize(ui: Ui, target: Target, by: int) -> None:
    slots = _open_graph(target.scene).slots + by
    await steer(ui, target, f"Up to {slots} at once.", partial(target.workspace.graphs.set_slots, slots))


@handles(keys.STOP_GRAPH)
async def stop(ui: Ui, target: Target) -> None:
    def preview(scene: Scene) -> Page:
        later = scene.offer("{} runs the rest later.", "graph.run")
        effect = f"Its agents are stopped, and what they wrote is kept. {later}"
        return Page(
            "Stop the graph run?", paras=(text(dim(effect)), *entries_paras(_open_graph(scene).entries))
        )

    service = partial(target.workspace.graphs.stop, _open_graph(target.scene).id)
    await ui.open(
        Confirm(target, "stop it", preview, lambda _: steer(ui, target, "Stopping the graph run.", service))
    )
