"""`nexus-tui setup AGENT`: shows what would change in the agent's settings, asks, and changes it."""

import sys
from argparse import Namespace

from nexus_tui.cli.output import YES, answer_to, say
from nexus_tui.core.base.errors import Conflict, InvalidInput, ReadOnly
from nexus_tui.core.base.home import Home
from nexus_tui.core.sessions.models import AGENT_TITLES
from nexus_tui.core.sessions.setup.agents import AGENTS
from nexus_tui.core.sessions.setup.installation import Installation, Plan, own_program
from nexus_tui.core.sessions.setup.servers import PROFILE


def run(args: Namespace) -> int:
    if args.readonly and not args.dry_run:
        raise ReadOnly
    title, installation = AGENT_TITLES[args.agent], Installation(args.agent, Home.find(), own_program())
    asks = not (args.yes or args.dry_run)
    replace_server = args.profile is not None

    def make_plan() -> Plan:
        return (
            installation.plan_removal() if args.remove else installation.plan(replace_server=replace_server)
        )

    plan = make_plan()
    if replace_server and not (args.remove or plan.plugin == "replaced"):
        raise InvalidInput(f"{title}'s settings have no Nexus plugin whose server can be replaced")
    if plan.plugin == "replaceable":
        say(f"{title} has a Nexus plugin, and nexus-tui can stand in for its server.")
        say("The tools and their names stay the same, and a damaged file is never overwritten.")
        if asks and sys.stdin.isatty():
            replace_server = answer_to("Use it in that server's place?") in YES
            plan = make_plan()
        else:
            say(f"For that, run `nexus-tui setup {args.agent} --profile {PROFILE}`.")
        say("")
    _show(plan)
    if not plan.changes:
        if not (args.dry_run or args.readonly):
            installation.apply(plan)
        say(f"{title} {'has no entries of ours' if args.remove else 'is set up already'}.")
        return 0
    if args.dry_run:
        say("Nothing was changed, because of --dry-run.")
        return 0
    if asks and not sys.stdin.isatty():
        raise InvalidInput("Nothing was changed. There is no terminal to ask in, so add --yes to agree")
    if asks and answer_to("Make these changes?") not in YES:
        say("Nothing was changed.")
        return 1
    # A running agent rewrites its files often, and may have done so while the user was reading.
    fresh = make_plan()
    if [each.entries for each in fresh.changes] != [each.entries for each in plan.changes]:
        raise Conflict(f"{title}'s settings changed in the meantime. Nothing was written; try again")
    if backups := installation.apply(fresh):
        say(f"The files as they were are in {backups}")
    say("Removed." if args.remove else f"{title} is set up. {AGENTS[args.agent].afterwards}")
    return 0


def _show(plan: Plan) -> None:
    for change in plan.changes:
        remark = " (new)" if change.old is None else " (deleted)" if change.new is None else ""
        say(f"{change.path}{remark}")
        for entry in change.entries:
            say(f"  {entry}")
    for note in plan.notes:
        say(note)
