"""The OpenSpec commands as tools. Each returns what `nexus-tui openspec … --json` prints."""

from typing import Any

from pydantic import Field, create_model

from nexus_tui.core.workspace import Workspace
from nexus_tui.tools.openspec.answer import Request
from nexus_tui.tools.openspec.command import STORE, Command, Parameter
from nexus_tui.tools.openspec.commands import commands
from nexus_tui.tools.tool import Failed, Integer, Params, Result, Tool


def _field(parameter: Parameter) -> tuple[Any, Any]:
    option = parameter.option
    kind = option.tool_type or parameter.type
    kind = Integer if kind is int else kind
    if parameter.required or option.tool_requires:
        return kind, Field(alias=parameter.name, description=option.help)
    field = Field(parameter.default, alias=parameter.name, description=option.help)
    return kind | None if parameter.default is None else kind, field


def _tool(command: Command) -> Tool[Any]:
    name = command.words.replace(" ", "_")
    parameters = [*([STORE] if command.rooted else []), *command.parameters("tool")]
    # The underscore keeps a name such as `schema` from hiding one of pydantic's own.
    fields: dict[str, Any] = {f"{each.keyword}_": _field(each) for each in parameters}

    def handler(workspace: Workspace, given: Params) -> Result:
        options = {each.keyword: getattr(given, f"{each.keyword}_") for each in parameters}
        request = Request(workspace.start, options.pop("store", None))
        request.readonly, request.home, request.clock = workspace.readonly, workspace.home, workspace.clock
        document, failed = command.handler(request, **options)
        # Structured content must be an object. A report of invalid items is an answer, not a failure of the tool.
        result = document if isinstance(document, dict) else {name: document}
        if failed and "status" in result:
            raise Failed(result)
        return result

    params = create_model(name, __base__=Params, **fields)
    return Tool(f"openspec_{name}", command.effect, params, handler, command.tool)


TOOLS: tuple[Tool[Any], ...] = tuple(_tool(each) for each in commands() if each.tool)
