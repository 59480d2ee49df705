"""A task's latest result, as the dialogs that decide on it show it."""

from nexus_tui.core.base.errors import Conflict
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.tui.present import receipts, results
from nexus_tui.tui.present.lines import Span, dim
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.present.scene import Scene


def same_result(node: TaskNode, scene: Scene) -> TaskNode:
    """The task as it is now. Raises if it has another result than the one that the user saw."""
    now = scene.snapshot.durable.board.find(node.id)
    if now is None or (now.state.closed and not node.state.closed):
        raise Conflict(f"Task {node.name} was closed meanwhile")
    seen, current = (
        (each.task.contract.version, each.task.phase, each.run and each.run.id)
        for each in (node.state, now.state)
    )
    if seen != current:
        raise Conflict(f"Task {node.name} has moved on meanwhile")
    return now


def result_page(node: TaskNode, scene: Scene) -> Page:
    node = same_result(node, scene)
    state = node.state
    if state.receipt is None:
        return Page(
            node.title, paras=(text(dim("No run has finished.")), text(state.task.contract.objective))
        )
    run = state.attempts[0].run
    badge = (
        dim(f"attempt {run.attempt}: " if run.attempt > 1 else ""),
        receipts.run_status(scene, node, state.attempts[0]),
    )
    revised = run.contract_version != state.task.contract.version
    paras = (
        *([text(Span("The task was edited after this run began.", "warn"))] if revised else []),
        *(results.state_paras(scene, state.result) if state.result else ()),
        *receipts.receipt_paras(state.receipt, state.result),
    )
    return Page(node.title, badge, paras)
