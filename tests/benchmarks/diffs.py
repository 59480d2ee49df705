"""Measures the viewer on diffs of 50,000 lines, beside a small diff and beside a bare Textual app."""

import json
import os
import sys
from contextlib import ExitStack
from statistics import median
from unittest.mock import patch

from nexus_tui.core.work.store.models import Executor
from nexus_tui.core.work.tasks.requests import NewTask, Start
from nexus_tui.core.workspace import Workspace
from tests.benchmarks.dashboard import announce, bare, press, settle, taking_turns
from tests.benchmarks.figures import header, report
from tests.support.repository import Repository
from tests.support.terminal import NEXUS_TUI, Terminal
from tests.support.work import eventually

ROUNDS = int(os.environ.get("NEXUS_TUI_ROUNDS", 15))
# Files, and the lines that are replaced in each. With its context, a replaced line is four lines of the diff.
TWICE = "one file of 100,000"
SHAPES = {"small": (3, 10), "one file": (1, 12_500), "500 files": (500, 25), TWICE: (1, 25_000)}
KEYS = {"a line down": "j", "the next change": "]", "a page down": "\x1b[6~"}
AGENT = """
import pathlib
for path in pathlib.Path().glob("*.py"):
    path.write_text(path.read_text().replace("item.price", "item.netprice"))
"""


def source(number, lines):
    body = "def total_{0}_{1}(items):\n    return sum(item.price * {1} for item in items)  # file {0}\n\n"
    return "".join(body.format(number, line) for line in range(lines))


def reviewed(folder, files, lines):
    """A repository with one result that waits for review."""
    repository = Repository(
        folder, {f"part_{number:03}.py": source(number, lines) for number in range(files)}
    )
    work = Workspace(folder).work
    task = work.create_task(NewTask(objective="Use net prices")).value.task
    work.command(task.id, None, Start(executor=Executor(agent_id="renamer", isolation="worktree")))
    state = eventually(lambda: (found := work.task(task.id).state).receipt and found, 300)
    assert state.result.added + state.result.removed == 2 * files * lines
    return repository.path


def first_screen(terminal):
    delay = press(terminal, "D", "netprice")
    terminal.rest(0.5)
    press(terminal, "q", "NEEDS YOU")
    return delay


def measure(project, folder):
    with ExitStack() as stack:
        home = folder / "diffs-home"
        stack.enter_context(patch.dict(os.environ, NEXUS_TUI_HOME=str(home)))
        home.mkdir()
        (home / "config.toml").write_text(
            f"[agents.renamer]\ncommand = {json.dumps([sys.executable, '-c', AGENT])}\n"
        )
        announce(project, "start")
        roots = [reviewed(folder.resolve() / f"diff {name}", *shape) for name, shape in SHAPES.items()]
        terminals = [stack.enter_context(Terminal(*NEXUS_TUI, "--root", str(root))) for root in roots]
        yardstick = stack.enter_context(Terminal(*bare(project)))
        for terminal in terminals:
            terminal.sees("Review t")
        for terminal in (*terminals, yardstick):
            settle(terminal)
        small, *large = taking_turns(ROUNDS, *(lambda each=each: first_screen(each) for each in terminals))
        header("50,000 lines", "small diff")
        names = list(SHAPES)[1:]
        met = [
            report(f"First screen, {name}", each, small, "ms", None if name == TWICE else 2)
            for name, each in zip(names, large, strict=True)
        ]
        for terminal in terminals[1:]:
            press(terminal, "D", "netprice")
            settle(terminal)
        header("50,000 lines", "bare app")
        for action, key in KEYS.items():
            theirs, *ours = taking_turns(
                2 * ROUNDS,
                lambda: median([press(yardstick, "j"), press(yardstick, "k")]),
                *(lambda each=each, key=key: press(each, key) for each in terminals[1:]),
            )
            met.append(report(f"Key to paint: {action}", max(ours), theirs, "ms", 3))
    return all(met)
