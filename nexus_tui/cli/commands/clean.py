"""`nexus-tui clean`: shows what logs, backups, worktrees and snapshots take, and removes the old ones."""

import sys
from argparse import Namespace
from dataclasses import asdict

from nexus_tui.cli.output import say, say_json
from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.base.text import byte_size, count
from nexus_tui.core.workspace import Workspace


def run(args: Namespace) -> int:
    if not args.days >= 0:
        raise InvalidInput("--days takes a number that is not negative")
    work = Workspace.open(args.root, readonly=args.readonly or args.dry_run).work
    shares = work.clean(days=args.days, discarded=args.discarded, dry_run=args.dry_run)
    problems = [problem for share in shares.values() for problem in share.problems]
    if args.json:
        say_json({"dryRun": args.dry_run, **{kind: asdict(share) for kind, share in shares.items()}})
        return int(bool(problems))
    say(f"{'':9} {'found':>16} {'would remove' if args.dry_run else 'removed':>16}")
    for kind, share in shares.items():
        say(
            f"{kind:9} {share.count:6} {byte_size(share.size):>9} {share.removed:6} {byte_size(share.freed):>9}"
        )
    days = count(args.days, "day")
    say(f"\nWork that has not landed always stays, as do logs,\nbackups and snapshots of the last {days}.")
    if shares["snapshots"].removed:
        say("The space of snapshots comes back at git's next gc.")
    for problem in problems:
        say(f"nexus-tui: {problem}", sys.stderr)
    return int(bool(problems))
