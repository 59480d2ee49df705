"""Carries a live agent's requests to the user, and the user's answers and messages back."""

import os
from collections.abc import Callable
from typing import NamedTuple

from nexus_tui.core.base.log import surviving
from nexus_tui.core.sessions.models import Answer, Request, Session
from nexus_tui.core.sessions.processes import identify
from nexus_tui.core.sessions.store import SessionStore, Ticket
from nexus_tui.core.work.agents.streams import Piece
from nexus_tui.core.work.agents.transcript import Transcript

Reply = Callable[[Answer], None]
_NOBODY = Answer("refuse", "Nobody can be asked at the moment.")


class User(NamedTuple):
    """How the user of one run is reached."""

    store: SessionStore
    session: Session
    granted: Callable[[str], None]
    """Is told, in words, each permission that they give."""
    message: Callable[[], str]
    """Hands over what they have said since it was last called. Whatever is never taken gets a turn of its own."""


class Channel:
    def __init__(self, user: User | None, transcript: Transcript) -> None:
        """With no user, every request is refused."""
        self._user, self._transcript = user, transcript
        self._open: dict[object, tuple[Ticket, Reply]] = {}

    @property
    def waiting(self) -> bool:
        return bool(self._open)

    @property
    def question(self) -> str | None:
        """The oldest open request, in a sentence."""
        for ticket, _ in self._open.values():
            leads = {"permission": "asks permission for", "question": "asks", "plan": "asks you to approve"}
            return f"Its agent {leads[ticket.request.kind]}: {ticket.request.title}"
        return None

    def message(self) -> str:
        """What the user has said since this was last called. The caller must pass it on to the agent."""
        said = self._user.message() if self._user else ""
        self._transcript.take(Piece("user", said))
        return said

    def ask(self, name: object, request: Request, reply: Reply) -> None:
        """Shows the request. `reply` is called once, unless the request is withdrawn first."""
        self.withdraw(name)
        if self._user is None:
            reply(_NOBODY)
            return
        # The title also goes into notifications. The body is shown only in the dialog, and must be exact.
        request = request._replace(title=self._transcript.secrets.hide(request.title))
        try:
            ticket = self._user.store.post(
                self._user.session._replace(process=identify(os.getpid())), request
            )
            self._open[name] = ticket, reply
            problem = "" if ticket.request.choices else "no answer could reach the agent"
        except OSError as error:
            problem = str(error)
        if problem:
            self.withdraw(name)
            self._transcript.take(
                Piece("warning", f"Refused, because the user could not be asked: {problem}")
            )
            reply(_NOBODY)

    def withdraw(self, name: object) -> None:
        if found := self._open.pop(name, None):
            found[0].close()

    def deliver_answers(self) -> None:
        for name, (ticket, reply) in list(self._open.items()):
            if answer := ticket.wait():
                self.withdraw(name)
                if self._user and (grant := _grant(ticket.request, answer)):
                    self._user.granted(self._transcript.secrets.hide(grant))
                reply(answer)

    def close(self) -> None:
        for name in list(self._open):
            self.withdraw(name)
        with surviving(OSError):
            if self._user and self._user.store.load(self._user.session.key):
                self._user.store.end(self._user.session.key)


def _grant(request: Request, answer: Answer) -> str:
    if answer.choice == "always":
        return f"Always in that conversation: {request.always or request.title}"
    if answer.choice == "allow":
        return f"{'The plan' if request.kind == 'plan' else 'Once'}: {request.title}"
    return ""
