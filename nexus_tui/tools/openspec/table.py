"""The OpenSpec commands as tools. Each returns what `nexus-tui openspec … --json` prints."""

from typing import Any

from pydantic import Field, create_model

from nexus_tui.core.workspace import Workspace
from nexus_tui.tools.openspec.answer import Invocation
from nexus_tui.tools.openspec.command import STORE, Command, Parameter
from nexus_tui.tools.openspec.commands import commands
from nexus_tui.tools.tool import Failed, Integer, Params, Result, Tool

_PAGING = {
    "limit": (Integer | None, Field(None, ge=1, description="Return at most this many entries")),
    "offset": (Integer | None, Field(None, ge=0, description="Skip this many; page.nextOffset has the next")),
}


def _page(result: Result, keys: tuple[str, ...], given: Params) -> Result:
    limit, offset = getattr(given, "limit", None), getattr(given, "offset", None)
    key = next((each for each in keys if each in result), None)
    if key is None or (limit is None and offset is None):
        return result
    start, total = offset or 0, len(result[key])
    end = start + limit if limit else total
    page = {"total": total, "offset": start, "nextOffset": end if end < total else None}
    return {**result, key: result[key][start:end], "page": page}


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
    if command.pages:
        fields |= _PAGING

    def handler(workspace: Workspace, given: Params) -> Result:
        options = {each.keyword: getattr(given, f"{each.keyword}_") for each in parameters}
        request = Invocation(workspace.start, options.pop("store", None))
        request.readonly, request.home, request.clock = workspace.readonly, workspace.home, workspace.clock
        document, failed = request.answer(lambda: command.handler(request, **options))
        # Structured content must be an object. A report of invalid items is an answer, not a failure of the tool.
        result = document if isinstance(document, dict) else {name: document}
        if failed and "status" in result:
            raise Failed(result)
        return _page(result, command.pages, given)

    params = create_model(name, __base__=Params, **fields)
    return Tool(f"openspec_{name}", command.effect, params, handler, command.tool)


TOOLS: tuple[Tool[Any], ...] = tuple(_tool(each) for each in commands() if each.tool)
