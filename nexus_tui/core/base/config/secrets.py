"""The secrets that the settings lead to: the judge's key, and those in our environment and the agents'."""

import os

from nexus_tui.core.base.config.settings import Config
from nexus_tui.core.base.secrets import Secrets, secrets_in


def secrets_of(config: Config) -> Secrets:
    environments = (os.environ, *(agent.env or {} for agent in config.agents.values()))
    return secrets_in(environments, config.judge.key if config.judge else "")
