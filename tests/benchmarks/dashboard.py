"""Measures the dashboard beside a bare Textual app and beside itself at ten times the data.

Each is a whole process in a pseudo-terminal, and a time ends when the text reaches that terminal.
"""

import os
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import psutil

from tests.benchmarks.figures import header, report
from tests.interop.oracle import QUIET
from tests.support.project import PLAN, issue
from tests.support.terminal import NEXUS_TUI, Terminal
from tests.support.upstream import MODULES

LAUNCHES, CHANGES, KEYS, IDLE_SECONDS = 21, 25, 21, 60
# The worst of eight views counts, and one key's time varies by a third, so each median needs many samples.
SEARCHES = 31
VIEWS = ("Now", "Plan", "Tasks", "Runs", "Specs", "History", "Doctor", "Projects")
RIVAL = MODULES.parent / "rival/bin/openspec-ui"


def announce(project, word):
    """Puts `word` where each program shows it: the topic, and an issue that needs a decision."""
    plan = project.json(PLAN)
    project.write(PLAN, {**plan, "topic": f"T{word}", "issues": [issue(1, f"I{word}"), *plan["issues"][1:]]})


def ours(project, *more):
    return (*NEXUS_TUI, "--root", str(project.root), *more)


def bare(project):
    return (sys.executable, str(Path(__file__).with_name("bare.py")), str(project.root / PLAN))


def launch(command, shows, **options):
    with Terminal(*command, **options) as terminal:
        return (terminal.emits(shows) - terminal.started) * 1000


def taking_turns(rounds, *measures):
    """The first round warms the caches; the rest take turns, so that drift hits all alike."""
    return [
        median(each)
        for each in zip(*[[run() for run in measures] for _ in range(rounds + 1)][1:], strict=True)
    ]


def settle(terminal):
    process = psutil.Process(terminal.process.pid)
    while True:
        before = sum(process.cpu_times()[:2])
        terminal.rest(1)
        if sum(process.cpu_times()[:2]) - before < 0.05:
            return process


def press(terminal, key, shows=None, rest=0.06):
    """Until the text is there; with none, until the first byte of the frame, which is written whole."""
    mark, pressed = len(terminal.output), time.perf_counter()
    terminal.type(key)
    terminal.until(lambda: terminal.output.find((shows or "\x1b").encode(), mark) >= 0)
    delay = (time.perf_counter() - pressed) * 1000
    terminal.rest(rest)
    return delay


def change(project, terminal, prefix):
    word, mark = f"change{time.time_ns() % 10**6}x", len(terminal.output)
    announce(project, word)
    written = time.perf_counter()
    delay = (terminal.emits(prefix + word, mark) - written) * 1000
    terminal.rest(0.2 + time.time() % 0.05)
    return delay


def keys(yardstick, usual, large):
    """The slowest view's times, for a move within it and for the switch to it."""
    rows = []
    for number, view in enumerate(VIEWS, 1):

        def switch(terminal, number=number, view=view):
            terminal.type("2" if number == 1 else "1")
            terminal.rest(0.08)
            return press(terminal, str(number), f"[{number} {view[:3]}")

        def move(terminal):
            return median([press(terminal, "j"), press(terminal, "k")])

        for name, action in ((f"switch to {view}", switch), (f"move in {view}", move)):
            measures = (lambda: move(yardstick), lambda f=action: f(usual), lambda f=action: f(large))
            rows.append((name, *taking_turns(KEYS, *measures)))
            if os.environ.get("NEXUS_TUI_VERBOSE"):
                print("  {:<24}{:7.1f}{:7.1f}{:7.1f}".format(*rows[-1]), flush=True)
    return max(rows, key=lambda row: row[2] / row[1]), max(rows, key=lambda row: row[3] / row[2])


def searches(usual, large):
    """The slowest view's times for the first letter of a filter, and the palette's for opening.

    Each comes as the time to its first frame, and as the time until the whole list has been searched.
    """

    def timed(terminal, before, key, shows, rest):
        terminal.type(before)
        terminal.rest(rest)
        started, first = time.perf_counter(), press(terminal, key, shows, rest=0)
        terminal.read(0)
        terminal.until(lambda: "Searching" not in terminal.screen)
        whole = (time.perf_counter() - started) * 1000
        terminal.type("\x1b[27u")
        terminal.rest(0.15)
        terminal.forget()
        return first, whole

    def medians(*keys, rest=0.15):
        rounds = [[timed(each, *keys, rest) for each in (usual, large)] for _ in range(SEARCHES + 1)][1:]
        return [[median(each[size][which] for each in rounds) for size in (1, 0)] for which in (0, 1)]

    filters = {view: medians(f"{number}/", "e", "e") for number, view in enumerate(VIEWS, 1)}
    if os.environ.get("NEXUS_TUI_VERBOSE"):
        print(*(f"  filter in {view}: {times}" for view, times in filters.items()), sep="\n", flush=True)
    worst = max(filters, key=lambda view: filters[view][0][0] / filters[view][0][1])
    longest = max(filters, key=lambda view: filters[view][1][0])
    palette, found = medians("1", ":", "ACTIONS"), medians("1:", "e", "e", rest=0.5)
    return [
        (f"First filter letter, worst: {worst}", *filters[worst][0], "ms", 1.3),
        (f"  until all is searched, longest: {longest}", *filters[longest][1], "ms"),
        ("Palette", *palette[0], "ms", 1.3),
        ("First letter in the palette", *found[0], "ms", 1.3),
        ("  until all is searched", *found[1], "ms"),
    ]


def measure(project, tenfold):
    for each in (project, tenfold):
        announce(each, "start")
    launched, bare_launched, large_launched, tasks, large_tasks = taking_turns(
        LAUNCHES,
        lambda: launch(ours(project), "Istart"),
        lambda: launch(bare(project), "Tstart"),
        lambda: launch(ours(tenfold), "Istart"),
        lambda: launch(ours(project), "READY"),
        lambda: launch(ours(tenfold), "READY"),
    )
    with ExitStack() as stack:
        usual, yardstick, large = (
            stack.enter_context(Terminal(*c)) for c in (ours(project), bare(project), ours(tenfold))
        )
        processes = [settle(each) for each in (usual, yardstick, large)][:2]
        delays = taking_turns(
            CHANGES, lambda: change(project, usual, "I"), lambda: change(project, yardstick, "T")
        )
        memory = [process.memory_info().rss / 2**20 for process in processes]
        settle(usual)
        before = sum(processes[0].cpu_times()[:2])
        usual.rest(IDLE_SECONDS)
        idle = (sum(processes[0].cpu_times()[:2]) - before) / IDLE_SECONDS
        slowest, scales_worst = keys(yardstick, usual, large)
        searched = searches(usual, large)
    header("nexus-tui", "bare app")
    met = [
        report("Launch to first useful screen", launched, bare_launched, "ms", 1.25),
        report("File change to screen", *delays, "ms", 1.25),
        report(f"Key to paint, worst: {slowest[0]}", slowest[2], slowest[1], "ms", 3),
        report("Memory once settled", *memory, "MiB", 2.5),
        report("Idle CPU, against 1% of a core", idle * 100, 1, "%", 1),
    ]
    header("ten times", "usual size")
    met += [
        report("Launch to first useful screen", large_launched, launched, "ms", 1.3),
        report("Launch until the tasks show too", large_tasks, tasks, "ms", 1.3),
        report(f"Key to paint, worst: {scales_worst[0]}", scales_worst[3], scales_worst[2], "ms", 1.3),
        *(report(*each) for each in searched),
    ]
    return all([*met, against_rival(project)])


def against_rival(project):
    if not RIVAL.exists():
        print("\nopenspec-ui is not compared: run `make rival`")
        return True
    env = {**QUIET, "PATH": f"{MODULES / '.bin'}{os.pathsep}{os.environ['PATH']}"}
    marker = project.write("openspec/changes/aaa-listed/tasks.md", "- [x] 1.1 One\n- [ ] 1.2 Two\n")
    options = {"size": (120, 36), "env": env, "cwd": project.root}
    times = taking_turns(
        5,
        lambda: launch(ours(project, "--view", "specs"), "aaa-listed", **options),
        lambda: launch([RIVAL], "aaa-listed", **options),
    )
    marker.unlink()
    marker.parent.rmdir()
    header("nexus-tui", "openspec-ui")
    return report("Launch until the changes are listed", *times, "ms", 0.25)
