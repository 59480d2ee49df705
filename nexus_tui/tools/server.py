"""Serves the table of tools over MCP on standard input and output."""

import itertools
import json
import sys
from contextlib import AsyncExitStack
from typing import IO, Any, cast

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server

from nexus_tui import __version__
from nexus_tui.core.base.disk.jsonfile import dump_json
from nexus_tui.core.base.text import clean
from nexus_tui.core.workspace import Workspace
from nexus_tui.tools.profiles import Group
from nexus_tui.tools.table import Outcome, ToolTable, call
from nexus_tui.tools.tool import Tool
from nexus_tui.tools.wire import BoundedLines

_LAST_CALLS_SECONDS = 60
_PROGRESS_SECONDS = 2
_INSTRUCTIONS: dict[Group, str] = {
    "nexus": "These tools keep a project's plan, tasks and history in files that other agents and the user's "
    "dashboard share. A cycle goes: start a plan, decide its issues, add tasks, update each as you work, close. "
    "If a failure names a damaged file, tell the user to run `nexus-tui doctor`; do not rewrite or delete the file.",
    "openspec": "The openspec_ tools read, validate and archive the project's OpenSpec specs and changes.",
    "work": "xopc_use keeps durable tasks, runs, projects, notes and automations; read tool_manual before you use it.",
}
# Without this, Claude Code cuts a result off at 25,000 tokens. It allows no more than 500,000 characters.
_LARGE_RESULTS = {"anthropic/maxResultSizeChars": 500_000}


def serve(workspace: Workspace, table: ToolTable) -> None:
    workspace.history.remember()
    anyio.run(_serve, workspace, table)


async def _serve(workspace: Workspace, table: ToolTable) -> None:
    # One call at a time, in the order sent: a client may send a task and its dependent together.
    turn = anyio.Lock()

    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_describe(name, tool) for name, tool in table.tools.items()])

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        tool = table.tools.get(params.name)
        async with AsyncExitStack() as held:
            await held.enter_async_context(turn)
            if tool and tool.slow(params.arguments or {}):
                await held.aclose()
                beside = await held.enter_async_context(anyio.create_task_group())
                held.callback(beside.cancel_scope.cancel)
                beside.start_soon(_send_progress, context.session)
            outcome = await anyio.to_thread.run_sync(
                call, workspace, params.name, params.arguments or {}, table
            )
        return _answer(outcome, plain=tool.plain if tool else table.profile == "nexus-0.21")

    # The high-level server would drop unknown parameters silently, so the table checks them itself.
    server: Server[Any] = Server(
        "nexus-tui",
        version=__version__,
        instructions=" ".join(_INSTRUCTIONS[group] for group in table.groups),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    async with stdio_server(anyio.wrap_file(cast(IO[str], BoundedLines(sys.stdin.buffer)))) as (
        incoming,
        outgoing,
    ):
        await _run_to_the_end(server, incoming, outgoing)


async def _send_progress(session: ServerSession) -> None:
    """A client that has asked for progress may then wait beyond its usual time-out."""
    for seconds in itertools.count(_PROGRESS_SECONDS, _PROGRESS_SECONDS):
        await anyio.sleep(_PROGRESS_SECONDS)
        await session.report_progress(seconds, message=f"Still at work after {seconds} s")


async def _run_to_the_end(server: Server[Any], incoming: Any, outgoing: Any) -> None:
    """Answers every request before stopping. Alone, the SDK drops those still open when its input ends."""
    to_server, from_client = anyio.create_memory_object_stream[Any]()
    to_client, from_server = anyio.create_memory_object_stream[Any]()
    unanswered: set[str] = set()

    async def pass_in() -> None:
        async with to_server:
            async for item in incoming:
                message = getattr(item, "message", None)
                if isinstance(message, types.JSONRPCRequest):
                    unanswered.add(str(message.id))
                elif (
                    isinstance(message, types.JSONRPCNotification)
                    and message.method == "notifications/cancelled"
                ):
                    unanswered.discard(str((message.params or {}).get("requestId")))
                await to_server.send(item)
            with anyio.move_on_after(_LAST_CALLS_SECONDS):
                while unanswered:
                    await anyio.sleep(0.01)

    async def pass_out() -> None:
        async with outgoing:
            async for item in from_server:
                await outgoing.send(item)
                if isinstance(item.message, types.JSONRPCResponse | types.JSONRPCError):
                    unanswered.discard(str(item.message.id))

    async with anyio.create_task_group() as group, to_client:
        group.start_soon(pass_in)
        group.start_soon(pass_out)
        await server.run(from_client, to_client, server.create_initialization_options())


def _describe(name: str, tool: Tool[Any]) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=tool.effect == "reads",
        destructive_hint=tool.effect == "overwrites",
        open_world_hint=False,
    )
    return types.Tool(
        name=name,
        description=tool.description,
        input_schema=tool.schema(),
        annotations=None if tool.plain else hints,
        _meta=_LARGE_RESULTS,
    )


def _answer(outcome: Outcome, *, plain: bool) -> types.CallToolResult:
    text = clean(outcome.result["error"]) if plain and outcome.failed else dump_json(outcome.result)
    return types.CallToolResult(
        content=[types.TextContent(type="text", text=text)],
        structured_content=None if plain else _encodable(outcome.result),
        is_error=outcome.failed,
    )


def _encodable(result: dict[str, Any]) -> Any:
    """A lone surrogate from a file would stop the SDK's writer. The text form keeps it, escaped."""
    text = json.dumps(result, ensure_ascii=False)
    return json.loads(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
