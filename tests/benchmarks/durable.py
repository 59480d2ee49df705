"""Measures durable work at 10,000 tasks and 50,000 runs beside a tenth of that, and a flood of output."""

import time
from statistics import median

import psutil

from nexus_tui.core.base.home import Home
from nexus_tui.core.work.store.models import Executor
from nexus_tui.core.work.tasks import editing, runs
from nexus_tui.core.work.tasks.requests import NewTask
from tests.benchmarks.figures import header, report
from tests.support.project import Project
from tests.support.terminal import NEXUS_TUI, Terminal
from tests.support.work import WorkDriver

ROUNDS, ATTEMPTS = 101, 5
FLOOD = """
while not os.path.exists("go"): time.sleep(0.01)
for n in range(1000):
    sys.stdout.write(f"line {n} of a very talkative agent\\n" * 3200)
    time.sleep(0.005)
print("FLOODED")
time.sleep(600)
"""


def filled(folder, size):
    project = Project(folder)
    work = WorkDriver(project.open(home=Home.at(folder / "home")))
    with work.workspace.work.ledger.writing("agent") as tx:
        for number in range(size):
            new = NewTask(objective=f"Task {number}", acceptance_criteria=("It works", "It is tested"))
            task = editing.create(tx, new).task
            for _ in range(ATTEMPTS):
                runs.cancel(tx, runs.open_run(tx, task, Executor(kind="external")).id, None)
    return work


def milliseconds(action, *args, **more):
    started = time.perf_counter()
    action(*args, **more)
    return (time.perf_counter() - started) * 1000


def measure(folder):
    large, small = filled(folder / "large", 10_000), filled(folder / "small", 1000)
    calls = {
        "task list": lambda work, n: work.ok("task", "list"),
        "task_run list": lambda work, n: work.ok("task_run", "list", taskId=f"t{n + 1}"),
        "task command": lambda work, n: work.ok(
            "task", "command", taskId=f"t{n + 1}", expectedVersion=1, type="mark_ready"
        ),
    }
    header("10,000 tasks", "1,000 tasks")
    met = []
    for name, call in calls.items():
        pairs = [(milliseconds(call, large, n), milliseconds(call, small, n)) for n in range(ROUNDS)]
        met.append(report(name, *map(median, zip(*pairs, strict=True)), "ms", 2))
    return flood(folder / "flood") and all(met)


def flood(folder):
    work = WorkDriver(Project(folder).open(home=Home.at(folder / "home")))
    work.agent(FLOOD)
    work.start(work.new())

    def key_delay():
        delays = []
        for _ in range(10):
            for key, shows in (("7", "No findings"), ("4", "WORKING")):
                mark, pressed = len(terminal.output), time.perf_counter()
                terminal.type(key)
                delays.append((terminal.emits(shows, mark) - pressed) * 1000)
                terminal.rest(0.2)
        return median(delays)

    command = (*NEXUS_TUI, "--root", str(folder), "--view", "runs")
    try:
        with Terminal(*command, env={"NEXUS_TUI_HOME": str(folder / "home")}) as terminal:
            terminal.emits("Nothing yet")
            process = psutil.Process(terminal.process.pid)
            calm, before = key_delay(), process.memory_info().rss
            (folder / "go").touch()
            busy = key_delay()
            terminal.emits("FLOODED")
            after = process.memory_info().rss
    finally:
        work.stop()
    header("100 MB out", "silent")
    return all(
        [
            report("Key to paint", busy, calm, "ms", 3),
            report("Memory", after / 2**20, before / 2**20, "MiB", 1.1),
        ]
    )
