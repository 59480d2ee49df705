"""The tools that one server offers, and the one way to call them."""

import json
from collections.abc import Collection, Iterable
from importlib import import_module
from typing import Any, NamedTuple

from nexus_tui.core.base import limits
from nexus_tui.core.base.crashes import log_crash
from nexus_tui.core.base.data_folder import is_in_the_sandbox
from nexus_tui.core.base.errors import Error, InvalidInput, ReadOnly
from nexus_tui.core.base.spelling import with_suggestion
from nexus_tui.core.base.system import relay
from nexus_tui.core.base.values import immutable
from nexus_tui.core.workspace import Workspace
from nexus_tui.tools.profiles import GROUPS, Group, Profile
from nexus_tui.tools.tool import Failed, Result, Tool
from nexus_tui.tools.wire import OVERSIZE

TOO_LARGE = f"The call is larger than the limit of {limits.CALL_BYTES // limits.MIB} MiB"


class Outcome(NamedTuple):
    result: Result
    failed: bool = False

    @classmethod
    def failure(cls, message: str) -> "Outcome":
        return cls({"error": message}, failed=True)


@immutable
class ToolTable:
    tools: dict[str, Tool[Any]]
    """By the name under which each is called."""
    groups: tuple[Group, ...]
    profile: Profile

    @classmethod
    def of(
        cls, profile: Profile = "default", groups: Collection[Group] = (), prefix: str = ""
    ) -> "ToolTable":
        """With no groups, the default profile has them all, and nexus-0.21 has only its own."""
        if prefix and profile != "default":
            raise InvalidInput(f"The tools of {profile} already have their names, so leave out --prefix")
        wanted = groups or (GROUPS if profile == "default" else ("nexus",))
        chosen = tuple(group for group in GROUPS if group in wanted)
        return cls(
            {prefix + tool.name: tool for group in chosen for tool in _tools(group, profile)}, chosen, profile
        )


def call(workspace: Workspace, name: str, arguments: Any, table: ToolTable | None = None) -> Outcome:
    """Never raises: every failure is a result."""
    table = table or ToolTable.of()
    tools = table.tools
    tool = tools.get(name)
    if tool is None:
        return Outcome.failure(TOO_LARGE if name == OVERSIZE else _unknown(name, tools))
    try:
        if not isinstance(arguments, dict):
            raise InvalidInput("The parameters must be a JSON object")
        if len(json.dumps(arguments, ensure_ascii=False).encode(errors="replace")) > limits.CALL_BYTES:
            raise InvalidInput(TOO_LARGE)
        if is_in_the_sandbox() and not tool.name.startswith("openspec_"):
            if workspace.readonly and tool.effect != "reads":
                raise ReadOnly
            return Outcome(*relay.send({"profile": table.profile, "tool": tool.name, "arguments": arguments}))
        return Outcome(tool.run(workspace, arguments))
    except Failed as failed:
        return Outcome(failed.result, failed=True)
    except Error as error:
        return Outcome(tool.failure(error), failed=True)
    except Exception as error:
        return Outcome(tool.failure(Error(log_crash(error))), failed=True)


def _tools(group: Group, profile: Profile) -> Iterable[Tool[Any]]:
    """A group that is not chosen is not imported."""
    package = "nexus_021" if group == "nexus" and profile == "nexus-0.21" else group
    tools: Iterable[Tool[Any]] = import_module(f"nexus_tui.tools.{package}.table").TOOLS
    return tools


def _unknown(name: str, known: Iterable[str]) -> str:
    return with_suggestion(f"Unknown tool {name[:100]}", name, known)
