"""Measures what the sandbox adds to a command, with the time that working out its options takes."""

import sys
import time

from nexus_tui.core.base.config.settings import Config, RunsConfig
from nexus_tui.core.base.home import Home
from nexus_tui.core.work.agents.processes import run_program
from nexus_tui.core.work.sandbox.bubblewrap import NoSandbox, working_bubblewrap, wrapper
from tests.benchmarks.dashboard import taking_turns
from tests.benchmarks.figures import header, report
from tests.benchmarks.hooks import run

RUNS = 31


def measure(project, folder):
    try:
        working_bubblewrap()
    except NoSandbox as error:
        print(f"\nThe sandbox is not measured. {error}")
        return True

    def command(sandbox):
        config, started = Config(runs=RunsConfig(sandbox=sandbox)), time.perf_counter()
        words = wrapper(config, Home.find(), project.root, folder, ["true"])
        ending = run_program(
            ["true"], folder, "", (print, print), seconds=60, stop=lambda: False, wrapper=words
        )
        assert not ending.problem, ending
        return (time.perf_counter() - started) * 1000

    bare, free, confined = taking_turns(
        RUNS, lambda: run([sys.executable, "-c", "pass"]), lambda: command(False), lambda: command(True)
    )
    header("sandbox", "python")
    return report("What the sandbox adds to a command", confined - free, bare, "ms", 2)
