"""The arguments of `plan`. Every command imports this, so it imports nothing heavy."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable


def add_plan_command(command: Callable[[str, str], ArgumentParser]) -> None:
    plan = command("plan", "turn an idea, a list or GitHub issues into tasks; with none, show the last draft")
    given = plan.add_mutually_exclusive_group()
    given.add_argument("text", nargs="?", metavar="TEXT", help="what you want, or - to read stdin")
    given.add_argument("--file", metavar="PATH", help="read it from a file")
    given.add_argument(
        "--issue",
        nargs="+",
        action="extend",
        type=_issue,
        metavar="N",
        help="make a task of each GitHub issue",
    )
    given.add_argument("--label", metavar="NAME", help="the same for every open issue with this label")
    who = plan.add_mutually_exclusive_group()
    who.add_argument("--agent", metavar="NAME", help="the agent that drafts the plan")
    who.add_argument("--no-agent", action="store_true", help="make a task of each open item of a list")
    plan.add_argument("--yes", action="store_true", help="accept the draft without asking")
    plan.add_argument("--json", action="store_true", help="print one JSON document")


def _issue(given: str) -> int:
    number = given.strip("#,")
    if not (number.isdecimal() and len(number) < 10):
        raise ArgumentTypeError(f"{given!r} is not the number of a GitHub issue")
    return int(number)
