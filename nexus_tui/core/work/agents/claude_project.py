"""Claude Code keeps a project's local MCP servers under the project's path, which a run's folder does not have."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import NamedTemporaryFile

from nexus_tui.core.base import git, log
from nexus_tui.core.base.config.settings import AgentConfig
from nexus_tui.core.base.disk.jsonfile import Raw, encode_json, read_json
from nexus_tui.core.base.errors import BadFile


@contextmanager
def with_local_servers(agent: AgentConfig, workspace: Path, folder: Path) -> Iterator[AgentConfig]:
    """The agent, with an option that names them. They may hold keys, so they are in a file and not in the option."""
    is_claude = agent.preset == "claude" and "--strict-mcp-config" not in agent.args
    own = git.git_folder(folder) if is_claude and git.pooled(folder) else None
    if not own or not (servers := _local_servers(agent, workspace)):
        yield agent
        return
    # The agent may remove its git, and the file with it.
    with suppress(FileNotFoundError), NamedTemporaryFile(dir=own, prefix="mcp-", suffix=".json") as file:
        file.write(encode_json({"mcpServers": servers}))
        file.flush()
        yield replace(agent, args=(*agent.args, f"--mcp-config={file.name}"))


def _local_servers(agent: AgentConfig, workspace: Path) -> Raw:
    settings = Path(agent.variable("CLAUDE_CONFIG_DIR") or os.path.expanduser("~"), ".claude.json")
    top = git.top_level(workspace) or workspace
    servers: Raw = {}
    with log.surviving(BadFile, AttributeError, TypeError):
        projects = file.value.get("projects", {}) if (file := read_json(settings)) else {}
        for root in (*git.worktrees(top)[:1], top, workspace):
            servers |= projects.get(str(root), {}).get("mcpServers", {})
    return servers
