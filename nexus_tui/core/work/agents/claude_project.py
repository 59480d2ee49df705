"""Claude Code keeps a project's local MCP servers under the project's path, which a run's folder does not have."""

import os
from pathlib import Path

from nexus_tui.core.base import git, log
from nexus_tui.core.base.config.settings import AgentConfig
from nexus_tui.core.base.disk import writes
from nexus_tui.core.base.disk.jsonfile import Raw, encode_json, read_json
from nexus_tui.core.base.errors import BadFile


def local_server_options(agent: AgentConfig, workspace: Path, folder: Path) -> tuple[str, ...]:
    """The servers' settings may hold keys, so the option names a file, which goes with the checkout's git."""
    is_claude = agent.preset == "claude" and "--strict-mcp-config" not in agent.args
    own = git.git_folder(folder) if is_claude and git.pooled(folder) else None
    if not own or not (servers := _local_servers(agent, workspace)):
        return ()
    writes.remove(file := own / "nexus-tui-mcp.json")
    writes.write_atomic(file, encode_json({"mcpServers": servers}))
    return (f"--mcp-config={file}",)


def _local_servers(agent: AgentConfig, workspace: Path) -> Raw:
    settings = Path(agent.variable("CLAUDE_CONFIG_DIR") or os.path.expanduser("~"), ".claude.json")
    top = git.top_level(workspace) or workspace
    servers: Raw = {}
    with log.surviving(BadFile, AttributeError, TypeError):
        projects = file.value.get("projects", {}) if (file := read_json(settings)) else {}
        for root in (*git.worktrees(top)[:1], top, workspace):
            servers |= projects.get(str(root), {}).get("mcpServers", {})
    return servers
