"""Keys for an agent in another pane, and for the requests of our own live runs."""

from nexus_tui.core.needs.kinds import Kind
from nexus_tui.tui.commands.command import Group
from nexus_tui.tui.commands.rules import Item, OnRow
from nexus_tui.tui.subjects.agents import AgentSubject

_agent = Group("Agent", "agents")


def _no_pane(row: Item[AgentSubject]) -> str:
    session = row.subject.session
    if session.pane.program:
        return ""
    if session.run:
        return "nexus-tui started this agent, so it has no pane."
    if session.agent == "codex" and not session.pane.device:
        return "Its pane is not known. Codex names it only if it is started with --no-daemon."
    return "Its pane is not known, because it does not run in tmux, zellij, WezTerm or kitty."


def _no_request(row: Item[AgentSubject]) -> str:
    return "" if row.subject.can_be_answered else "It takes a reply only in its own pane."


def _no_request_in_pane(row: Item[AgentSubject]) -> str:
    return _no_pane(row) if row.subject.request else "It asks nothing."


def _must_stay(row: Item[AgentSubject]) -> str:
    return "It waits for your answer." if row.subject.can_be_answered else ""


ANSWER_AGENT = _agent.command(
    "agent.answer",
    "a",
    "answer",
    "Allow, refuse or answer what it asks",
    OnRow(AgentSubject, _no_request),
    rank=90,
    settles=(Kind.PERMISSION, Kind.ANSWER),
)
ANSWER_IN_PANE = _agent.command(
    "agent.answer_in_pane",
    "a",
    "answer there",
    "Jump to its pane, if it takes an answer only there",
    OnRow(AgentSubject, _no_request_in_pane),
    writes=False,
    rank=92,
    settles=(Kind.PERMISSION, Kind.ANSWER),
)
GO_TO_PANE = _agent.command(
    "agent.pane", "p", "pane", "Jump to its pane", OnRow(AgentSubject, _no_pane), writes=False, rank=95
)
DISMISS = _agent.command(
    "agent.dismiss",
    "x",
    "dismiss",
    "Hide its row until it next does something",
    OnRow(AgentSubject, _must_stay),
    many=True,
    rank=400,
)
