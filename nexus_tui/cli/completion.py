"""`nexus-tui completion SHELL`: prints a completion script, made from the parsers themselves."""

from argparse import Namespace

import shtab

from nexus_tui.cli import main, openspec


def run(args: Namespace) -> int:
    print(shtab.complete(main.build_parser(openspec.build_parser(), shtab.DIRECTORY), args.shell))
    return 0
