"""Turns the `--root` options into workspaces."""

from argparse import Namespace

from nexus_tui.core.base.home import starting_folder
from nexus_tui.core.watch.fleet import Fleet
from nexus_tui.core.workspace import Workspace


def open_fleet(args: Namespace, *, readonly: bool, first: Workspace | None = None) -> Fleet:
    """`first`, if given, goes before the roots that were named."""
    return Fleet(first or Workspace.open(args.root, readonly=readonly), map(starting_folder, args.roots))
