"""Takes an agent through one turn, in whichever protocol its settings call for."""

from contextlib import closing
from typing import TYPE_CHECKING

from nexus_tui.core.work.agents.conversation import Conversation
from nexus_tui.core.work.agents.presets import protocol_of
from nexus_tui.core.work.agents.processes import Ending

if TYPE_CHECKING:
    from nexus_tui.core.work.agents.two_way.channel import Channel


def converse(turn: Conversation, channel: "Channel | None" = None) -> Ending:
    """The ending's problem includes the agent's own account of it. With no channel, its requests are refused."""
    one_way, transcript = protocol_of(turn.agent) == "one-way", turn.transcript
    ending = turn.run(turn.prompt, turn.stop) if one_way else _two_way(turn, channel)
    transcript.end()
    if ending.how == "stopped":
        return ending
    problem = "" if transcript.recovered else ending.problem
    detail = transcript.failure or (transcript.complaint if problem and ending.how == "exited" else "")
    return ending._replace(problem=": ".join(filter(None, (problem, detail))))


def _two_way(turn: Conversation, given: "Channel | None") -> Ending:
    from nexus_tui.core.work.agents.two_way.channel import Channel

    with closing(given or Channel(None, turn.transcript)) as channel:
        if protocol_of(turn.agent) == "acp":
            from nexus_tui.core.work.agents.two_way.acp import converse_in_acp

            return converse_in_acp(turn, channel)
        from nexus_tui.core.work.agents.two_way.claude import converse_with_claude

        return converse_with_claude(turn, channel)
