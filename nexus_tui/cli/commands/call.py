"""`nexus-tui call`: one tool call, with its result as one JSON document."""

import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from nexus_tui.cli.output import say_json
from nexus_tui.core.base import limits
from nexus_tui.core.base.disk.jsonfile import parse_json_bytes
from nexus_tui.core.base.errors import BadFile, Error, InvalidInput
from nexus_tui.core.workspace import Workspace
from nexus_tui.tools.table import TOO_LARGE, Outcome, ToolTable, call


def run(args: Namespace) -> int:
    table = ToolTable.of(args.profile, args.tools)
    if args.tool is None:
        listed = [
            {"name": tool.name, "description": tool.description, "inputSchema": tool.schema()}
            for tool in table.tools.values()
        ]
        say_json({"tools": listed})
        return 0
    try:
        outcome = call(
            Workspace.open(args.root, readonly=args.readonly), args.tool, _arguments(args.arguments), table
        )
    except Error as error:
        outcome = Outcome.failure(str(error))
    say_json(outcome.result)
    return int(outcome.failed or outcome.result.get("ok") is False)


def _arguments(given: str) -> Any:
    data = sys.stdin.buffer.read(limits.CALL_BYTES + 1) if given == "-" else os.fsencode(given)
    if len(data) > limits.CALL_BYTES:
        raise InvalidInput(TOO_LARGE)
    try:
        return parse_json_bytes(Path(), data) if data.strip() else {}
    except BadFile as error:
        raise InvalidInput(f"The parameter text {error.cause}") from error
