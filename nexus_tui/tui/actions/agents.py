"""Answers an agent's request, jumps to its pane, or hides its row."""

import asyncio
from collections.abc import Callable

from nexus_tui.core.sessions.models import Answer
from nexus_tui.tui.commands.areas import agents
from nexus_tui.tui.dialogs.request import RequestDialog
from nexus_tui.tui.subjects.agents import AgentSubject
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles

_DONE = {"allow": "Allowed", "always": "Allowed from now on", "refuse": "Refused", "answer": "Answered"}


@handles(agents.ANSWER_AGENT)
async def answer(ui: Ui, target: Target[AgentSubject]) -> None:
    session, request = target.subject.session, target.subject.request
    assert request

    async def send(given: Answer) -> None:
        await _change(ui, target, lambda: target.workspace.sessions.answer(session, request, given))
        ui.say(f"{_DONE[given.choice]}: {request.title}")

    await ui.open(RequestDialog(target, send, ui.open, lambda: go_to_pane(ui, target)))


@handles(agents.GO_TO_PANE, agents.ANSWER_IN_PANE)
async def go_to_pane(ui: Ui, target: Target[AgentSubject]) -> None:
    session, sessions = target.subject.session, target.workspace.sessions
    await asyncio.to_thread(sessions.jump, session)
    if not (session.is_working or session.requests or target.workspace.readonly):
        await _change(ui, target, lambda: sessions.dismiss(session))


@handles(agents.DISMISS)
async def dismiss(ui: Ui, target: Target[AgentSubject]) -> None:
    def dismiss_all() -> None:
        for subject in target.subjects:
            target.workspace.sessions.dismiss(subject.session)

    await _change(ui, target, dismiss_all)


async def _change(ui: Ui, target: Target[AgentSubject], change: Callable[[], None]) -> None:
    """The agent's next request may come at once, and must ring, so this does not count as the user's own write."""
    try:
        await asyncio.to_thread(change)
    finally:
        await asyncio.to_thread(target.workspace.observer.refresh, "agents")
        ui.rebuild()
