"""What an agent says of itself outside its hooks, which are not told of Esc or of a Yes in its pane."""

import json
import os
from typing import Literal

from nexus_tui.core.sessions.models import Pane, Session

Sign = Literal["asking", "working", "resting"]

_PANE_VARIABLES: tuple[tuple[Literal["tmux", "zellij", "wezterm", "kitty"], str, str], ...] = (
    ("tmux", "TMUX_PANE", "TMUX"),
    ("zellij", "ZELLIJ_PANE_ID", "ZELLIJ_SESSION_NAME"),
    ("wezterm", "WEZTERM_PANE", "WEZTERM_UNIX_SOCKET"),
    ("kitty", "KITTY_WINDOW_ID", "KITTY_LISTEN_ON"),
)
_GEMINI_TITLES: dict[str, Sign] = {"✋": "asking", "✦": "working", "⏲": "working", "◇": "resting"}


def own_pane(device: int) -> Pane:
    """The pane that the environment names. An agent without a terminal only inherited those variables."""
    for program, pane, server in _PANE_VARIABLES if device else ():
        if found := os.environ.get(pane):
            place = os.environ.get(server, "")
            return Pane(program, found, place.rsplit(",", 2)[0] if program == "tmux" else place, device)
    return Pane(device=device)


def claude_status_file(pid: int) -> str:
    folder = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    return os.path.join(folder, "sessions", f"{pid}.json")


def sign_of(session: Session) -> Sign | None:
    """None if the agent gives none."""
    if session.status_file:
        return _claude_status(session)
    if session.agent in ("gemini", "codex") and (title := tmux_says(session.pane, "#{pane_title}")):
        if session.agent == "gemini":
            return _GEMINI_TITLES.get(title[0])
        if "Action Required" in title:
            return "asking"
        # While it works, its title starts with a spinner of Braille patterns.
        return "working" if "⠀" <= title[0] <= "⣿" else "resting" if " | " in title else None
    return None


def _claude_status(session: Session) -> Sign | None:
    try:
        with open(session.status_file, "rb") as file:
            status = json.loads(file.read(1 << 16))
        if status.get("sessionId", session.id) != session.id:
            return None
        if status["status"] == "waiting":
            return (
                "asking" if status.get("waitingFor") in ("permission prompt", "input needed", None) else None
            )
        return "resting" if status["status"] == "idle" else "working"
    except (OSError, ValueError, KeyError, AttributeError):
        return None


def asking_codex_pane(folder: str) -> Pane | None:
    """Codex's daemon knows no pane. If just one pane in that folder has the title of a Codex that asks, it is that."""
    server = os.environ.get("TMUX", "").rsplit(",", 2)[0]
    listed = _tmux(
        server, "list-panes", "-a", "-F", "#{pane_id}\t#{pane_tty}\t#{pane_current_path}\t#{pane_title}"
    )
    # A window that is linked into two tmux sessions is listed twice.
    rows = [line.split("\t") for line in set(listed.split("\n"))]
    found = [row for row in rows if row[2:3] == [folder] and "Action Required | " in row[-1]]
    return Pane("tmux", found[0][0], server, _device(found[0][1])) if len(found) == 1 else None


def tmux_says(pane: Pane, what: str) -> str | None:
    """A tmux format for the pane. None if the pane is gone, or is not the agent's terminal."""
    if pane.program != "tmux":
        return None
    terminal, _, said = _tmux(
        pane.server, "display-message", "-p", "-t", pane.id, f"#{{pane_tty}} {what}"
    ).partition(" ")
    return said if _device(terminal) == pane.device else None


def _device(terminal: str) -> int:
    try:
        return os.stat(terminal).st_rdev
    except OSError:
        return -1


def _tmux(server: str, *words: str) -> str:
    """What tmux prints, or nothing if it fails."""
    if not server:
        return ""
    from nexus_tui.core.base.errors import Error
    from nexus_tui.core.base.system.programs import output_of

    try:
        return output_of("tmux", "-u", "-S", server, *words, seconds=2, only_reads=True)
    except Error:
        return ""
