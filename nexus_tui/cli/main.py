"""Runs the handler that the command line chooses, which is imported only then."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from nexus_tui.cli.output import fail
from nexus_tui.cli.parser import parser_for
from nexus_tui.core.base import garbage
from nexus_tui.core.base.crashes import log_crash
from nexus_tui.core.base.data_folder import is_in_the_sandbox
from nexus_tui.core.base.errors import Error

_IN_THE_SANDBOX = ("call", "mcp", "openspec")
# The handlers that are not in `commands/`.
_HANDLERS = {
    "completion": "completion",
    "dashboard": "dashboard",
    "hook": "hook",
    "openspec": "openspec.command",
    "plan": "plan.command",
    "report": "run.report",
    "run": "run.command",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = parser_for(words)
    args, rest = parser.parse_known_args(words, argparse.Namespace(words=words, later_roots=[], json=False))
    args.roots = [*args.roots, *args.later_roots]
    args.root = args.roots[0] if args.roots else None
    if len(set(args.roots)) > 1 and args.handler not in ("dashboard", "open", "status"):
        parser.error(f"{args.handler} works on one project, so it takes one --root")
    if args.demo and args.handler != "dashboard":
        parser.error(f"--demo makes its own temporary project, so it cannot be used with {args.handler}")
    if args.handler == "openspec":
        args.rest, args.json = rest, "--json" in rest
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    module = _HANDLERS.get(args.handler, f"commands.{args.handler}")
    try:
        if args.handler not in _IN_THE_SANDBOX and is_in_the_sandbox():
            raise Error(f"Inside the sandbox, nexus-tui has only the commands {', '.join(_IN_THE_SANDBOX)}")
        status: int = import_module(f"nexus_tui.cli.{module}").run(args)
        sys.stdout.flush()
    except Error as error:
        return fail(str(error), as_json=args.json)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # Python flushes again on the way out, and would complain of the same closed pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        return fail(log_crash(error), as_json=args.json)
    return status


def script() -> int:
    """`main` for a process of its own."""
    garbage.collect_seldom()
    # While a thread parses a large file, a key would otherwise wait 5 ms at every step of its way.
    sys.setswitchinterval(0.0005)
    # Through a link of that name we stand in for the `openspec` program, which skills and scripts call.
    status = main(["openspec", *sys.argv[1:]] if os.path.basename(sys.argv[0]) == "openspec" else None)
    garbage.skip_at_exit()
    return status
