"""The commands and their options. Every command imports this, so it imports nothing heavy."""

import argparse
from collections.abc import Callable, Sequence
from contextlib import suppress

from nexus_tui import __version__
from nexus_tui.cli.plan.options import add_plan_command
from nexus_tui.cli.run.options import add_graph_commands
from nexus_tui.core.base.tabs import TAB_NAMES
from nexus_tui.tools.profiles import GROUPS, PROFILES

AGENTS = ("claude", "codex", "gemini", "opencode")


def _root_option(dest: str, completer: object) -> argparse.ArgumentParser:
    rooted = argparse.ArgumentParser(add_help=False)
    summary = "the project's folder; the dashboard and status take several"
    option = rooted.add_argument(
        "--root", metavar="DIR", dest=dest, action="append", default=[], help=summary
    )
    vars(option).update({"complete": completer} if completer else {})
    return rooted


def _groups(given: str) -> list[str]:
    names = [name.strip() for name in given.split(",")]
    for name in names:
        if name not in GROUPS:
            raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(GROUPS)}")
    return names


def parser_for(words: Sequence[str]) -> argparse.ArgumentParser:
    """The commands take long enough to build that a launch would show it, so it gets a parser without them."""
    # Help is then one of the words that are left over, as it must be, since it lists the commands.
    parser = _dashboard_parser(add_help=False)
    parser.exit_on_error = False
    with suppress(argparse.ArgumentError):
        if not ("--version" in words or parser.parse_known_args(words)[1]):
            return parser
    return build_parser()


def _dashboard_parser(folders: object = None, *, add_help: bool = True) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "nexus-tui",
        parents=[_root_option("roots", folders)],
        add_help=add_help,
        allow_abbrev=False,
        description="A live dashboard for Nexus and OpenSpec projects. With no command, opens it.",
    )
    parser.add_argument("--version", action="version", version=f"nexus-tui {__version__}")
    parser.add_argument(
        "--view", choices=TAB_NAMES, default="now", metavar="NAME", help=f"start on {', '.join(TAB_NAMES)}"
    )
    parser.add_argument("--readonly", action="store_true", help="hide and refuse every write")
    parser.add_argument(
        "--demo", action="store_true", help="try it on a temporary project with a stand-in agent"
    )
    parser.add_argument("--ascii", action="store_true", help="draw with ASCII characters only")
    parser.add_argument("--theme", choices=("dark", "light"), help="override the configured theme")
    parser.set_defaults(handler="dashboard")
    return parser


def build_parser(
    openspec: argparse.ArgumentParser | None = None,
    folders: object = None,
    tools: Sequence[str] | None = None,
) -> argparse.ArgumentParser:
    """The arguments are for shell completion: OpenSpec's own parser, what completes a folder, and the tools."""
    # With one name for both, a `--root` after the command would replace those before it.
    rooted = _root_option("later_roots", folders)

    parser = _dashboard_parser(folders)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(
            name, parents=[rooted], help=summary, description=summary, allow_abbrev=False
        )
        added.set_defaults(handler=name)
        return added

    status = command("status", "say in one line what needs you")
    status.add_argument("--json", action="store_true", help="print every item as one JSON document")
    status.add_argument("--watch", action="store_true", help="keep running, and print a line at each change")
    status.add_argument("--here", action="store_true", help="leave out other worktrees and projects")
    doctor = command("doctor", "list what is damaged, foreign or left over, with a fix for each")
    doctor.add_argument("--json", action="store_true", help="print one JSON document")
    doctor.add_argument("--strict", action="store_true", help="exit with 1 if any finding is an error")
    doctor.add_argument("--fix", action="store_true", help="mend what can be mended safely, after a backup")
    doctor.add_argument("--dry-run", action="store_true", help="with --fix: only say what would be done")
    call = command("call", "call one tool and print its result as JSON; with no tool, list them")
    call.add_argument("tool", nargs="?", choices=tools, metavar="TOOL")
    call.add_argument(
        "arguments", nargs="?", default="{}", metavar="JSON", help="an object, or - to read stdin"
    )
    mcp = command("mcp", "serve the tools to an agent over stdio")
    mcp.add_argument("--prefix", default="", help="put this before every tool's name, such as nx_")
    for serving in (call, mcp):
        serving.add_argument(
            "--profile",
            choices=PROFILES,
            default="default",
            help="nexus-0.21 gives the tools of today's Nexus server",
        )
        serving.add_argument(
            "--tools",
            type=_groups,
            default=(),
            metavar="GROUPS",
            help=f"any of {','.join(GROUPS)}, with commas",
        )
    setup = command("setup", "let an agent in another pane show here and use the tools")
    setup.add_argument("agent", choices=AGENTS)
    setup.add_argument("--yes", action="store_true", help="change its settings without asking")
    setup.add_argument("--dry-run", action="store_true", help="only show what would change")
    setup.add_argument("--remove", action="store_true", help="take our entries out again")
    setup.add_argument("--profile", choices=PROFILES[1:], help="stand in for a Nexus plugin's server")
    command("hook", "take one event from an agent; `setup` arranges that").add_argument(
        "agent", choices=AGENTS
    )
    opened = command("open", "open the dashboard on one object")
    opened.add_argument(
        "ref", metavar="REF", help="such as issue:3, change:add-login, task:t7 or settings:judge"
    )
    add_plan_command(command)
    add_graph_commands(command)
    _add_landing_commands(command)
    worker = command("worker", "serve queued runs, due waits and automations while no dashboard is open")
    worker.add_argument("--once", action="store_true", help="do what is due now, and stop")
    completion = command("completion", "print a completion script for a shell")
    completion.add_argument("shell", choices=("bash", "zsh", "fish"))
    summary = "run an OpenSpec command; see `nexus-tui openspec --help`"
    # It parses the rest itself, because even a mistake in its arguments must print one JSON document.
    parents = [rooted, openspec] if openspec else [rooted]
    commands.add_parser(
        "openspec", parents=parents, help=summary, add_help=False, allow_abbrev=False
    ).set_defaults(handler="openspec")
    return parser


def _add_landing_commands(command: Callable[[str, str], argparse.ArgumentParser]) -> None:
    def on_task(name: str, summary: str) -> argparse.ArgumentParser:
        added = command(name, summary)
        summary = "such as nexus:7, change:add-login, task:t3 or run:r5"
        added.add_argument("ref", nargs="?" if name == "diff" else None, metavar="REF", help=summary)
        added.set_defaults(handler="landing", verb=name)
        return added

    diff = on_task("diff", "show the code that an agent has written for a task")
    diff.add_argument("--all", action="store_true", help="all that the last graph run landed")
    diff.add_argument("--commits", action="store_true", help="with --all: commit by commit")
    diff.add_argument("--stat", action="store_true", help="list only the files")
    diff.add_argument("--json", action="store_true", help="print the list of files as one JSON document")
    accept = on_task("accept", "merge a task's code, check it and land it on its branch")
    accept.add_argument("--force", action="store_true", help="land it although its check has failed")
    other = accept.add_mutually_exclusive_group()
    other.add_argument("--onto", metavar="BRANCH", help="land it on another branch than it started from")
    other.add_argument("--undo", action="store_true", help="take it out of the queue, or off the branch")
    other.add_argument("--revert", action="store_true", help="add a commit that reverts its landing")
    accept.add_argument(
        "--with-dependents", action="store_true", help="with --revert: those that build on it too"
    )
    accept.add_argument("--message", metavar="TEXT", help="its commit message")
    pr = command("pr", "push landed work, and open or update its pull request")
    pr.add_argument(
        "branch", nargs="?", metavar="BRANCH", help="where the last graph run landed, unless given"
    )
    pr.add_argument("--base", metavar="BRANCH", help="the branch that it is to be merged into")
    pr.add_argument("--draft", action="store_true", help="open it as a draft")
    pr.add_argument("--dry-run", action="store_true", help="only show what would be sent")
    pr.add_argument("--yes", action="store_true", help="send it without asking")
    pr.add_argument("--json", action="store_true", help="print one JSON document")
    send_back = on_task("send-back", "have a task's agent go on, with a note")
    send_back.add_argument("--note", required=True, metavar="TEXT", help="what to change, or - to read stdin")
    discard = on_task("discard", "close a task without landing its code")
    discard.add_argument("--undo", action="store_true", help="bring the discarded code back for review")
    clean = command("clean", "remove old logs, backups, worktrees and snapshots; never unlanded work")
    clean.add_argument("--dry-run", action="store_true", help="only show what they take and what would go")
    clean.add_argument("--days", type=int, default=30, metavar="N", help="keep the last N days (30)")
    clean.add_argument("--discarded", action="store_true", help="also remove old work that you discarded")
    clean.add_argument("--json", action="store_true", help="print one JSON document")
