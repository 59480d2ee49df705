"""Records one event of an agent. For a request, it stays until that has been answered here or in the pane."""

import os
import sys
import time

from nexus_tui.core.sessions import processes, requests, signs
from nexus_tui.core.sessions.events import EVERY_CALL, READERS, HookEvent, Raw, folder_of
from nexus_tui.core.sessions.models import AgentName, Answer, Session, session_key
from nexus_tui.core.sessions.store import SessionStore, Ticket

LONGEST_WAIT_SECONDS = 86_400
_LOOK_SECONDS = 0.25
_PROMPT_DELAY_SECONDS = 1.5
"""How long an agent may take to show its own prompt after it has told us of the request."""
_PANE_SEARCH_SECONDS = 5
_LONGEST_WORDS = 20_000


def record(agent: AgentName, raw: Raw, store: SessionStore) -> Raw | None:
    """Returns what the agent must be told, if anything."""
    session_id, folder = requests.text_of(raw.get("session_id")), folder_of(raw)
    # Our own runs have a supervisor. Under `claude -p` nobody is there to ask, so a wait would hang a script.
    unattended = agent == "claude" and os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "0"
    if not session_id or unattended or os.environ.get("NEXUS_TUI_RUN"):
        return None
    if (event := READERS[agent](raw, folder)) is None:
        return None

    def update(stored: Session | None) -> Session | None:
        if event.state == "ended":
            return None
        session = (stored or Session(agent, session_id, started_in=folder))._replace(folder=folder)
        # A session can be resumed by another process, in another pane.
        if stored is None or event.state == "ready" or event.prompt is not None:
            session = _locate(session)
        return _apply(event, session, time.time())

    session = store.change(session_key(agent, session_id), update)
    if event.state == "ready" or event.prompt:
        _sweep(store)
    if session is None or event.request is None:
        return None
    request = requests.bounded(event.request)._replace(subagent=event.subagent)
    if event.reply is None:
        _hold_in_background(store, session, store.post(session, request._replace(choices=(), always="")))
        return None
    _withdraw_on_signals()
    with store.post(session, request) as ticket:
        answer = _hold(store, session, ticket)
    return event.reply(answer) if answer else None


def _sweep(store: SessionStore) -> None:
    """An agent that was killed leaves its file behind, and no dashboard may be open to remove it."""
    for key in store.names():
        if (session := store.load(key)) and processes.is_over(session, time.time()):
            store.end_if_same(session)


def _locate(session: Session) -> Session:
    named = os.environ.get("CLAUDE_PID", "") if session.agent == "claude" else ""
    pid = int(named) if named.isdecimal() else processes.caller()
    found = processes.facts(pid)
    return session._replace(
        process=processes.identify(pid),
        pane=signs.own_pane(found.terminal if found else 0),
        status_file=signs.claude_status_file(pid) if session.agent == "claude" else "",
    )


def _apply(event: HookEvent, session: Session, now: float) -> Session:
    assert event.state != "ended"
    open_ones = [each for each in session.requests if each.subagent == event.subagent]
    # Two calls can be alike, and the end of one says nothing about the other.
    closed = (
        open_ones
        if event.closes == EVERY_CALL
        else [each for each in open_ones if each.call == event.closes][:1]
    )
    state = event.state or session.state
    # Nothing of a request is kept once it is answered, not even as what the agent is doing.
    doing = "" if event.request else event.doing
    return session._replace(
        state=state,
        since=now if state != session.state or event.prompt or event.said else session.since,
        updated=now,
        prompt=session.prompt if event.prompt is None else event.prompt[:_LONGEST_WORDS],
        prompted=now if event.prompt else session.prompted,
        doing=session.doing if doing is None else doing,
        said=event.said[:_LONGEST_WORDS] if event.state else session.said,
        requests=tuple(each for each in session.requests if each not in closed),
    )


def _hold(store: SessionStore, session: Session, ticket: Ticket) -> Answer | None:
    """Returns the user's answer, or None once the request no longer waits."""
    started, was_shown = time.monotonic(), signs.sign_of(session) == "asking"
    while (waited := time.monotonic() - started) < LONGEST_WAIT_SECONDS:
        if answer := ticket.wait(_LOOK_SECONDS):
            return answer
        stored = store.load(session.key)
        if stored is None or all(each.id != ticket.request.id for each in stored.requests):
            # An answer is sent just after its request has been taken out of the file.
            return ticket.wait(1)
        if processes.is_over(stored, time.time()):
            store.end_if_same(stored)
            return None
        if stored.agent == "codex" and not stored.pane.device and waited < _PANE_SEARCH_SECONDS:
            stored = _find_codex_pane(store, stored)
        sign = signs.sign_of(stored)
        was_shown = was_shown or sign == "asking"
        # A title that the user has arranged differently can make Codex seem to rest.
        overdue = waited > _PROMPT_DELAY_SECONDS and (session.agent, sign) != ("codex", "resting")
        if sign in ("working", "resting") and (was_shown or overdue):
            return None
    return None


def _find_codex_pane(store: SessionStore, session: Session) -> Session:
    pane = signs.asking_codex_pane(session.folder)
    others = map(store.load, set(store.names()) - {session.key})
    # The title may be that of another session in the same folder, which asked first.
    if pane is None or any(
        each and each.requests and (each.agent, each.folder) == ("codex", session.folder) for each in others
    ):
        return session
    return store.change(session.key, lambda stored: stored and stored._replace(pane=pane)) or session


def _hold_in_background(store: SessionStore, session: Session, ticket: Ticket) -> None:
    """The agent goes on at once, while a copy of this process sees to it that the row goes."""
    if os.fork():
        return
    try:
        os.setsid()
        os.chdir("/")
        nothing = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(nothing, descriptor)
        _withdraw_on_signals()
        with ticket:
            _hold(store, session, ticket)
    finally:
        os._exit(0)


def _withdraw_on_signals() -> None:
    """Claude Code ends a waiting hook when the pane says No."""
    import signal

    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit(0))
