"""The one table of tools, and the one way to call them."""

import json
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, NamedTuple

from nexus_tui.core.base import limits
from nexus_tui.core.base.crashes import log_crash
from nexus_tui.core.base.errors import Error, InvalidInput
from nexus_tui.core.workspace import Workspace
from nexus_tui.tools.nexus import plans, records, tasks
from nexus_tui.tools.openspec import table as openspec
from nexus_tui.tools.tool import Failed, Result, Tool
from nexus_tui.tools.wire import OVERSIZE
from nexus_tui.tools.work import table as work

TOOLS: dict[str, Tool[Any]] = {
    tool.name: tool for tool in (*plans.TOOLS, *tasks.TOOLS, *records.TOOLS, *openspec.TOOLS, *work.TOOLS)
}
TOO_LARGE = f"The call is larger than the limit of {limits.CALL_BYTES // limits.MIB} MiB"


class Outcome(NamedTuple):
    result: Result
    failed: bool = False

    @classmethod
    def failure(cls, message: str) -> "Outcome":
        return cls({"error": message}, failed=True)


def find_tool(name: str, prefix: str = "") -> Tool[Any] | None:
    return TOOLS.get(name.removeprefix(prefix)) if name.startswith(prefix) else None


def call(workspace: Workspace, name: str, arguments: Any, prefix: str = "") -> Outcome:
    """Never raises: every failure is a result."""
    tool = find_tool(name, prefix)
    if tool is None:
        return Outcome.failure(
            TOO_LARGE if name == OVERSIZE else _unknown(name, (prefix + known for known in TOOLS))
        )
    try:
        if not isinstance(arguments, dict):
            raise InvalidInput("The parameters must be a JSON object")
        if len(json.dumps(arguments, ensure_ascii=False).encode(errors="replace")) > limits.CALL_BYTES:
            raise InvalidInput(TOO_LARGE)
        return Outcome(tool.run(workspace, arguments))
    except Failed as failed:
        return Outcome(failed.result, failed=True)
    except Error as error:
        return Outcome(tool.failure(error), failed=True)
    except Exception as error:
        return Outcome(tool.failure(Error(log_crash(error))), failed=True)


def _unknown(name: str, known: Iterable[str]) -> str:
    close = get_close_matches(name[:100], list(known), 1)
    return f"Unknown tool {name[:100]}" + (f". Did you mean {close[0]}?" if close else "")
