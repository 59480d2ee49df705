"""`nexus-tui completion SHELL`: prints a completion script, made from the parsers themselves."""

from argparse import Namespace

import shtab

from nexus_tui.cli.openspec import command as openspec
from nexus_tui.cli.parser import build_parser
from nexus_tui.tools.profiles import PROFILES
from nexus_tui.tools.table import ToolTable


def run(args: Namespace) -> int:
    tools = [name for profile in PROFILES for name in ToolTable.of(profile).tools]
    parser = build_parser(openspec.build_parser(), shtab.DIRECTORY, tools)
    print(shtab.complete(parser, args.shell))
    return 0
