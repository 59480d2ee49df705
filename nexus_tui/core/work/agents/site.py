"""Where a program runs: an agent, `setup`, a hook or the check."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import field
from pathlib import Path

from nexus_tui.core.base.config.settings import AgentConfig
from nexus_tui.core.base.values import immutable


@immutable
class Site:
    folder: Path
    environment: Mapping[str, str] = field(default_factory=dict)
    """It is laid over ours."""
    wrapper: tuple[str, ...] = ()
    """The sandbox, if there is one."""

    def program(self, word: str) -> str:
        """What the first word of a command stands for here, where the checkout's own programs may come first."""
        folders = [each for each in self.environment.get("PATH", "").split(os.pathsep) if os.path.isabs(each)]
        return word if "/" in word else shutil.which(word, path=os.pathsep.join(folders)) or word

    def for_agent(self, agent: AgentConfig) -> dict[str, str]:
        """The environment, less what the agent's own settings decide."""
        decided = {*(agent.env or ()), *agent.unset_env}
        return {name: value for name, value in self.environment.items() if name not in decided}
