"""A stand-in for an agent in another pane: a process of its own that runs the real hook with each event."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from nexus_tui.core.base.home import Home
from nexus_tui.core.sessions import hook
from nexus_tui.core.sessions.store import SessionStore
from tests.support.patience import PATIENCE_SECONDS
from tests.support.work import eventually

HOOK = (sys.executable, "-m", "nexus_tui", "hook")
QUESTION = {
    "question": "Which colour?",
    "options": [{"label": "Red", "description": "Warm"}, {"label": "Blue"}],
}


class StandIn:
    """As Claude Code, it has a process that can be killed and a status file. The others live as long as the test."""

    def __init__(self, folder, name="claude", session="s1"):
        self.name, self.key = name, f"{name}-{session}"
        self._common = {"session_id": session, "cwd": str(folder)}
        self.store = SessionStore(Home.find().data)
        self.process = subprocess.Popen(["sleep", "600"])
        self._hooks = []

    def event(self, kind, **fields):
        if self.name == "opencode":
            return {**self._common, "type": kind, "properties": fields}
        return {**self._common, "hook_event_name": kind, **fields}

    def tell(self, kind, **fields):
        """An event that opens no request. It is recorded in this process, which is much quicker."""
        os.environ["CLAUDE_PID"] = str(self.process.pid)
        try:
            assert hook.record(self.name, self.event(kind, **fields), self.store) is None
        finally:
            del os.environ["CLAUDE_PID"]

    def ask(self, kind="PermissionRequest", **fields):
        """Starts the hook, and returns it once its request is in the store."""
        before, env = self.requests, {**os.environ, "CLAUDE_PID": str(self.process.pid)}
        started = subprocess.Popen([*HOOK, self.name], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env)
        self._hooks.append(started)
        with started.stdin:
            started.stdin.write(json.dumps(self.event(kind, **fields)).encode())
        eventually(lambda: set(self.requests) - set(before))
        return started

    def ask_to_run(self, command, **fields):
        return self.ask(tool_name="Bash", tool_input={"command": command}, **fields)

    def set_status(self, status):
        path = Path.home() / f".claude/sessions/{self.process.pid}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"status": status, "waitingFor": "permission prompt"}))

    def age(self, seconds):
        """As if its last event had come that long ago."""
        self.store.change(self.key, lambda stored: stored._replace(updated=time.time() - seconds))

    @property
    def session(self):
        return self.store.load(self.key)

    @property
    def requests(self):
        return session.requests if (session := self.session) else ()

    def close(self):
        self.store.end(self.key)
        for each in (self.process, *self._hooks):
            each.kill()
            each.wait()


def printed(started):
    """What a hook printed, once it has ended as it always must."""
    with started.stdout:
        output = started.stdout.read()
    assert started.wait(PATIENCE_SECONDS) == 0
    return json.loads(output) if output else None


def decision(started):
    return printed(started)["hookSpecificOutput"]["decision"]
