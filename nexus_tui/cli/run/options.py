"""The arguments of `run` and `report`. Every command imports this, so it imports nothing heavy."""

import math
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable

from nexus_tui.core.base.clock import read_duration

_LONGEST_SECONDS = 3650 * 86400


def add_graph_commands(command: Callable[[str, str], ArgumentParser]) -> None:
    run = command("run", "have agents work through tasks in the order of their dependencies")
    run.add_argument("refs", nargs="*", metavar="REF", help="such as nexus:7, change:add-login or task:t3")
    run.add_argument("--all", action="store_true", help="run every open task")
    run.add_argument("--jobs", "-j", type=_positive, metavar="N", help="how many agents work at once")
    run.add_argument("--agent", metavar="NAME", help="the agent for every task")
    run.add_argument("--accept", choices=("review", "judge", "check"), help="who decides that a result lands")
    run.add_argument("--attempts", type=_positive, metavar="N", help="how often each task is tried (3)")
    run.add_argument("--budget", type=_money, metavar="USD", help="stop when this much has been spent")
    run.add_argument(
        "--for", dest="seconds", type=_duration, metavar="TIME", help="stop after this long, such as 8h"
    )
    run.add_argument("--onto", metavar="BRANCH", help="land on this branch, which is made if it is missing")
    run.add_argument("--from", dest="start", metavar="REF", help="what a new branch starts from (HEAD)")
    run.add_argument(
        "--pr",
        nargs="?",
        const="one",
        metavar="one|each",
        help="push, open a pull request, and mend what comes back",
    )
    run.add_argument("--detach", action="store_true", help="return at once, and go on in the background")
    run.add_argument("--dry-run", action="store_true", help="only show what would run")
    run.add_argument("--rehearse", action="store_true", help="try the settings in small, and start no task")
    run.add_argument("--json", action="store_true", help="print the outcome as one JSON document")
    control = run.add_mutually_exclusive_group()
    control.add_argument("--pause", action="store_true", help="start nothing new")
    control.add_argument("--resume", action="store_true", help="carry on after a pause, a stop or a reboot")
    control.add_argument("--stop", action="store_true", help="end the agents, and keep their work")
    report = command("report", "say what landed, what failed, what waits for you and what it cost")
    report.add_argument("--since", dest="seconds", type=_duration, metavar="TIME", help="such as 12h")
    report.add_argument("--json", action="store_true", help="print one JSON document")


def _positive(given: str) -> int:
    if not (given.isdecimal() and 0 < int(given) <= 1000):
        raise ArgumentTypeError(f"{given!r} is not a number from 1 to 1000")
    return int(given)


def _money(given: str) -> float:
    try:
        amount = float(given.removeprefix("$"))
    except ValueError:
        amount = math.nan
    if not 0 < amount < math.inf:
        raise ArgumentTypeError(f"{given!r} is not an amount of dollars, such as 20")
    return amount


def _duration(given: str) -> float:
    if not (seconds := read_duration(given)):
        raise ArgumentTypeError(f"{given!r} is not a length of time, such as 90m, 1h30m or 2d")
    return min(seconds, _LONGEST_SECONDS)
