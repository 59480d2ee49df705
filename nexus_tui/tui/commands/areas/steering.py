"""Keys for joining the conversation of an agent that nexus-tui has started."""

from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.tui.commands.areas.runs import on_open_task
from nexus_tui.tui.commands.command import Group

_steering = Group("Run", "work.steering")


def _takes_no_message(node: TaskNode, _: object) -> str:
    run = node.state.active_run
    if run is None or run.status == "verifying" or run.review_of:
        return "No agent is working on this."
    return "" if run.supervised else "This agent works outside nexus-tui, so tell it there."


def _has_no_conversation(node: TaskNode, _: object) -> str:
    worked = next((each.run for each in node.state.attempts if not each.run.review_of), None)
    return "" if worked and worked.session_id else "Its agent has no conversation to take over."


SEND_MESSAGE = _steering.command(
    "run.message",
    "i",
    "message",
    "Send its agent a message",
    on_open_task(_takes_no_message),
    rank=410,
    opens_text_box=True,
)
TAKE_OVER = _steering.command(
    "run.take_over",
    "I",
    "take over",
    "Take its conversation over in this terminal",
    on_open_task(_has_no_conversation),
)
