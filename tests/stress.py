"""`make stress`: 50 writes a second, branch switches and resizes, while keys are pressed in a real terminal."""

import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from nexus_tui.core.base.errors import Error
from tests.support.project import PLAN, TASKS, Project, plan, task
from tests.support.terminal import NEXUS_TUI, Terminal
from tests.support.work import WorkDriver

JOBS, PER_SECOND = 40, 50
SIZES = ((60, 24), (120, 36), (80, 30), (45, 14))
BOXES = "openspec/changes/add-x/tasks.md"


class Figures(NamedTuple):
    writes: int
    switches: int
    keys: int
    early_mib: float
    last_mib: float


class Writer(threading.Thread):
    def __init__(self, project):
        super().__init__()
        self.project, self.done = project, threading.Event()
        self.writes = self.switches = 0

    def run(self):
        project, rng, started = self.project, random.Random(2), time.monotonic()
        work = WorkDriver(project.workspace)
        note = work.ok("note", "create", title="Log")["note"]["id"]
        kinds = (
            lambda: project.workspace.tasks.set_status(
                rng.randint(1, JOBS), rng.choice(["pending", "in_progress", "completed"])
            ),
            lambda: project.write(PLAN, plan(topic=f"Topic {self.writes}")),
            lambda: project.write(BOXES, "".join(f"- [{rng.choice(' x')}] 1.{n} Box\n" for n in range(9))),
            lambda: work.ok("note", "update", noteId=note, pinned=rng.random() < 0.5),
        )
        while not self.done.wait(max(0, started + self.writes / PER_SECOND - time.monotonic())):
            self.writes += 1
            with suppress(Error, subprocess.CalledProcessError):
                if self.writes % 150:
                    kinds[self.writes % len(kinds)]()
                else:
                    project.git("checkout", "-qf", ("one", "two")[self.switches % 2])
                    self.switches += 1


def build(folder):
    project = Project(folder)
    project.git("init", "-q")
    for branch in ("one", "two"):
        project.git("checkout", "-qb", branch)
        project.fill(
            plan=plan(topic=branch),
            tasks=[task(n, [n - 3] * (n > 3), context=branch) for n in range(1, JOBS + 1)],
        )
        project.write(BOXES, f"- [ ] 1.1 {branch}\n")
        project.write(f"openspec/changes/only-{branch}/proposal.md", branch)
        project.commit()
    return project


def cursor_at(terminal):
    """Waits for a frame of the list that has arrived whole."""
    rows = []

    def whole():
        screen = terminal.screen
        rows[:] = re.findall(r"^>.*?Job (\d+)", screen, re.MULTILINE)
        return len(rows) == 1 and "? help" in screen and "New task" not in screen

    terminal.until(whole)
    return int(rows[0])


def stress(folder, seconds):
    """Fails if the dashboard dies, loses a key, moves its cursor by itself or ends on an old state."""
    project, rng = build(folder), random.Random(1)
    writer, typed, keys, memory, expected = Writer(project), "", 0, [], 1
    with Terminal(*NEXUS_TUI, "--root", str(folder), "--view", "tasks") as terminal:
        terminal.until(lambda: cursor_at(terminal) == 1)
        process, end = psutil.Process(terminal.process.pid), time.monotonic() + seconds
        writer.start()
        try:
            while time.monotonic() < end or (writer.is_alive() and not writer.switches):
                moves, words = rng.choices("jk", k=rng.randint(1, 12)), f"w{keys}."
                for move in moves:
                    expected = max(1, min(JOBS, expected + (1 if move == "j" else -1)))
                    terminal.type(move)
                    terminal.rest(rng.random() * 0.03)
                # Through other views and a text box, whose draft must hold every letter in the end.
                terminal.type(f"{rng.choice('1245678')}3t{words}")
                terminal.sees("New task")
                terminal.type("\x03")
                typed, keys = typed + words, keys + len(moves) + len(words) + 4
                if rng.random() < 0.3:
                    terminal.resize(rng.choice(SIZES))
                terminal.until(lambda wanted=expected: cursor_at(terminal) == wanted)
                terminal.rest(0.3)
                assert cursor_at(terminal) == expected, terminal.screen
                memory.append(process.memory_info().rss / 2**20)
                terminal.forget()
        finally:
            writer.done.set()
            writer.join()
        terminal.resize(SIZES[1])
        project.write(PLAN, plan(topic="The last topic"))
        terminal.sees("The last topic")
        terminal.sees(
            f"{sum(each['status'] == 'completed' for each in project.json(TASKS)['tasks'])}/{JOBS} done"
        )
        terminal.type("t\r")
        terminal.sees("you made a new task")
        terminal.type("q")
        assert terminal.exit_status() == 0
    assert WorkDriver(project.workspace).get("t1")["task"]["contract"]["objective"] == typed
    assert not (project.workspace.home.data / "crash.log").exists()
    return Figures(writer.writes, writer.switches, keys, memory[len(memory) // 5], memory[-1])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["NEXUS_TUI_HOME"] = f"{temporary}/home"
        figures = stress(Path(temporary, "shop"), int(sys.argv[1]) if sys.argv[1:] else 600)
    print(figures)
    sys.exit("Memory grew by more than a tenth" if figures.last_mib > 1.1 * figures.early_mib else 0)
