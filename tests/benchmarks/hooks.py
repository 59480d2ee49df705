"""Measures what a hook costs its agent, and how soon a request is on screen."""

import json
import subprocess
import sys
import time

from nexus_tui.core.sessions.setup.installation import own_program
from tests.benchmarks.dashboard import announce, change, ours, settle, taking_turns
from tests.benchmarks.figures import header, report
from tests.support.terminal import Terminal

# The watcher looks every 30 ms, so each delay is off by chance by up to that much.
RUNS, REQUESTS = 31, 61


def event(project, kind, command):
    fields = {"session_id": "bench", "cwd": str(project.root), "hook_event_name": kind, "tool_name": "Bash"}
    return json.dumps({**fields, "tool_input": {"command": command}}).encode()


def run(command, given=b""):
    started = time.perf_counter()
    subprocess.run(command, input=given, check=True)
    return (time.perf_counter() - started) * 1000


def request(project, terminal, hook):
    """From the moment that the agent starts the hook."""
    word, mark, started = f"ask{time.time_ns() % 10**6}x", len(terminal.output), time.perf_counter()
    with subprocess.Popen(hook, stdin=subprocess.PIPE) as waiting:
        with waiting.stdin:
            waiting.stdin.write(event(project, "PermissionRequest", word))
        delay = (terminal.emits(word, mark) - started) * 1000
        waiting.terminate()
    terminal.rest(0.2 + time.time() % 0.05)
    return delay


def measure(project):
    hook = [*own_program(), "hook", "claude"]
    bare, *hooks = taking_turns(
        RUNS,
        lambda: run([sys.executable, "-c", "pass"]),
        lambda: run(hook, event(project, "UserPromptSubmit", "")),
        lambda: run(hook, event(project, "PreToolUse", "make")),
    )
    header("hook", "python")
    met = [report("The slower of two hooks that do not wait", max(hooks), bare, "ms", 3)]
    announce(project, "start")
    with Terminal(*ours(project)) as terminal:
        settle(terminal)
        delays = taking_turns(
            REQUESTS, lambda: request(project, terminal, hook), lambda: change(project, terminal, "I")
        )
    run(hook, event(project, "SessionEnd", ""))
    header("request", "file change")
    return all([*met, report("Until it is on screen", *delays, "ms", 2)])
