"""The sessions of one workspace as they are now, which can be later than their last event."""

import os
from functools import partial
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base import git
from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.disk.cache import StatCache
from nexus_tui.core.base.disk.files import entries, stamp
from nexus_tui.core.base.home import Home
from nexus_tui.core.base.log import surviving
from nexus_tui.core.sessions import signs
from nexus_tui.core.sessions.models import AGENT_TITLES, Request, Session
from nexus_tui.core.sessions.processes import has_ended, is_over
from nexus_tui.core.sessions.store import SessionStore

# An agent's signs and its events do not change at the same instant.
_RESTING_SECONDS, _ASKING_SECONDS = 1.0, 2.0


class SessionsState(NamedTuple):
    sessions: tuple[Session, ...] = ()
    set_up: tuple[str, ...] = ()
    """The agents for which `nexus-tui setup` has been run."""
    diagnostics: tuple[Diagnostic, ...] = ()

    @property
    def working(self) -> list[Session]:
        """An agent that asks something is not working, and a run that we started is shown as a run."""
        return [each for each in self.sessions if each.is_working and not (each.requests or each.run)]


NO_SESSIONS = SessionsState()


class SessionsReader:
    def __init__(self, home: Home, root: Path, *, tidy: bool) -> None:
        """With `tidy`, it removes the files of sessions that are over."""
        self._home, self._root, self._tidy = home, Path(os.path.realpath(root)), tidy
        self._store = SessionStore(home.data)
        self._cache: StatCache[Session | None] = StatCache()
        self.folders = (Path(self._store.folder), home.setup)

    def read(self, now: float) -> SessionsState:
        keys, found = self._store.names(), []
        for key in keys:
            session = self._cache.get(key, [stamp(self._store.path(key))], partial(self._load, key))
            if session and not is_over(session, now):
                found.append(_with_signs(self._without_orphans(session), now))
            elif session and self._tidy:
                with surviving(OSError):
                    self._store.end_if_same(session)
        self._cache.keep(keys)
        shown = (each for each in found if not any(_replaces(other, each) for other in found))
        return SessionsState(tuple(sorted(shown, key=lambda each: each.since)), *self._setups())

    def _without_orphans(self, session: Session) -> Session:
        """A hook that was killed could not withdraw its request."""
        for request in session.requests:
            if has_ended(request.asker):
                session = session.without(request.id)
                if self._tidy:
                    with surviving(OSError):
                        self._store.withdraw(session.key, request.id)
        return session

    def _load(self, key: str) -> Session | None:
        session = self._store.load(key)
        if session is None or session.run:
            return session if session and Path(session.folder) == self._root else None
        folders = {session.folder, session.started_in or session.folder}
        return session if any(self._holds(Path(each)) for each in folders) else None

    def _holds(self, folder: Path) -> bool:
        ours, theirs = git.top_level(self._root), git.top_level(folder)
        if not folder.is_relative_to(self._root):
            # It was started higher up in the same checkout.
            return ours is not None and ours == theirs and self._root.is_relative_to(folder)
        # A worktree that lies inside the checkout is a workspace of its own.
        return not (
            ours and theirs and ours != theirs and git.common_folder(ours) == git.common_folder(theirs)
        )

    def _setups(self) -> tuple[tuple[str, ...], tuple[Diagnostic, ...]]:
        names = tuple(each.name[:-5] for each in entries(self._home.setup) if each.name.endswith(".json"))
        if not names:
            return (), ()
        # Imported late: someone who has set nothing up never pays for it.
        from nexus_tui.core.sessions.setup.check import check_setup

        return names, tuple(
            finding for name in AGENT_TITLES if name in names for finding in check_setup(self._home, name)
        )


def _with_signs(session: Session, now: float) -> Session:
    silent = now - session.updated
    # The hook that holds a request follows the signs itself.
    if not session.is_working or session.requests or silent < _RESTING_SECONDS:
        return session
    sign = signs.sign_of(session)
    if sign == "resting":
        return session._replace(state="ready")
    if sign == "asking" and silent >= _ASKING_SECONDS:
        # No hook told of this request, or its hook has timed out.
        untold = Request(title="Something that only its pane shows", id="untold", asked_at=session.updated)
        return session._replace(requests=(untold,))
    return session


def _replaces(new: Session, old: Session) -> bool:
    """The user has moved on to another conversation in the same terminal. Two agents do not tell us that."""
    return (
        old.agent in ("codex", "opencode")
        and bool(old.pane.device)
        and (new.agent, new.process, new.pane) == (old.agent, old.process, old.pane)
        and old.state in ("idle", "failed")
        and not old.requests
        and new.prompted > old.since
    )
