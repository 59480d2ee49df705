"""The requests of live agents, as the user sees and answers them."""

from nexus_tui.core.sessions.store import SessionStore
from tests.support.work import eventually


class Requests:
    def __init__(self, home):
        self._store = SessionStore(home.data)

    @property
    def sessions(self):
        return [*filter(None, map(self._store.load, self._store.names()))]

    @property
    def open(self):
        return [request for session in self.sessions for request in session.requests]

    def next(self):
        return eventually(lambda: self.open)[0]

    def answer(self, request, answer):
        (session,) = (each for each in self.sessions if request in each.requests)
        assert self._store.answer(session.key, request, answer)
