"""`nexus-tui completion SHELL`: prints a completion script, made from the parsers themselves."""

from argparse import Namespace

import shtab

from nexus_tui.cli import main, openspec
from nexus_tui.tools.table import TOOLS


def run(args: Namespace) -> int:
    parser = main.build_parser(openspec.build_parser(), shtab.DIRECTORY, list(TOOLS))
    print(shtab.complete(parser, args.shell))
    return 0
