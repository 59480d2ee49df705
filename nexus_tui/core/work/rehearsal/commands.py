"""Saves a workspace's check and setup, and lets the agents that work without asking run them."""

from collections.abc import Mapping
from pathlib import Path

from nexus_tui.core.base.config.saving import save_settings
from nexus_tui.core.base.config.user_config import read_config
from nexus_tui.core.work.agents.permissions import widened


def save_commands(config_file: Path, root: Path, values: Mapping[str, object]) -> None:
    save_settings(config_file, ("workspaces", read_config(config_file).table_of(root)), values)
    config = read_config(config_file)
    for name, agent in config.agents.items():
        if agent.may_edit:
            save_settings(config_file, ("agents", name), widened(agent, config.for_workspace(root)))
