"""Our own MCP server, and tool calls without one."""

from nexus_tui.tools.table import call
from tests.support.terminal import NEXUS_TUI
from tests.support.upstream import McpServer


def our_server(root, *options, name_root=True):
    return McpServer([*NEXUS_TUI, "mcp", *options], root, name_root)


def tool(project, name, /, **arguments):
    return call(project.workspace, name, arguments).result
