"""`nexus-tui mcp`: the tools as an MCP server."""

import re
from argparse import Namespace

from nexus_tui.core.base import garbage
from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.workspace import Workspace
from nexus_tui.tools.table import ToolTable


def run(args: Namespace) -> int:
    if not re.fullmatch(r"[A-Za-z0-9_.-]{0,40}", args.prefix):
        raise InvalidInput("--prefix takes up to 40 letters, digits, `_`, `-` and `.`")
    with garbage.kept_for_good():
        from nexus_tui.tools.server import serve

    serve(
        Workspace.open(args.root, readonly=args.readonly), ToolTable.of(args.profile, args.tools, args.prefix)
    )
    return 0
