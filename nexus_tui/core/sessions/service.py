"""What the user can do about a session. Only the dashboard calls this: no tool or command may answer."""

from pathlib import Path

from nexus_tui.core.base.errors import Conflict, Error, ReadOnly, WriteFailed
from nexus_tui.core.base.home import Home
from nexus_tui.core.base.system.programs import output_of
from nexus_tui.core.sessions import signs
from nexus_tui.core.sessions.models import Answer, Pane, Request, Session
from nexus_tui.core.sessions.store import SessionStore


class Sessions:
    def __init__(self, home: Home, *, readonly: bool) -> None:
        self._store, self._readonly = SessionStore(home.data), readonly

    def answer(self, session: Session, shown: Request, answer: Answer) -> None:
        if self._readonly:
            raise ReadOnly
        try:
            taken = self._store.answer(session.key, shown, answer)
        except OSError as error:
            raise WriteFailed.because(Path(self._store.folder), error) from error
        if not taken:
            raise Conflict("That request no longer waits for an answer from here. Nothing was sent")

    def dismiss(self, shown: Session) -> None:
        """Hides the session until its next event. A later turn's row, or a later request's, stays."""
        if self._readonly:
            raise ReadOnly

        def seen(stored: Session | None) -> Session | None:
            if stored is None or (stored.state, stored.since) != (shown.state, shown.since):
                return stored
            unanswerable = [each for each in shown.requests if not each.choices]
            left = tuple(each for each in stored.requests if each not in unanswerable)
            return stored._replace(state="ready", said="", requests=left)

        try:
            self._store.change(shown.key, seen)
        except OSError as error:
            raise WriteFailed.because(Path(self._store.folder), error) from error

    def jump(self, session: Session) -> None:
        """Puts the agent's pane in front."""
        pane = session.pane
        if pane.program == "tmux" and signs.tmux_says(pane, "") is None:
            raise Error("Its tmux pane is gone, or it runs inside another program that was started there")
        output_of(*_focus_command(pane))


def _focus_command(pane: Pane) -> list[str]:
    match pane.program:
        case "tmux":
            steps = ["select-window", "-t", pane.id, ";", "select-pane", "-t", pane.id]
            # If nobody is looking at its tmux session, the client that the user last typed in moves there.
            if signs.tmux_says(pane, "#{session_attached}") == "0" and signs.tmux_says(pane, "#{client_pid}"):
                steps += [";", "switch-client", "-t", pane.id]
            return ["tmux", "-S", pane.server, *steps]
        case "zellij":
            return [
                "zellij",
                *(["--session", pane.server] if pane.server else []),
                "action",
                "focus-pane-id",
                pane.id,
            ]
        case "wezterm":
            socket = ["env", f"WEZTERM_UNIX_SOCKET={pane.server}"] if pane.server else []
            return [*socket, "wezterm", "cli", "activate-pane", "--pane-id", pane.id]
        case "kitty":
            socket = ["--to", pane.server] if pane.server else []
            return ["kitten", "@", *socket, "focus-window", "--match", f"id:{pane.id}"]
    raise Error("Its pane is not known")
