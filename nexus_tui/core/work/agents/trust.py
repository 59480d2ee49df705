"""Gemini CLI works only in folders that its user has trusted. A run's worktree gets the trust of its workspace."""

import os
from pathlib import Path

from nexus_tui.core.base.config.settings import AgentConfig
from nexus_tui.core.base.disk.files import read_document
from nexus_tui.core.base.errors import BadFile

_VARIABLE = "GEMINI_CLI_TRUST_WORKSPACE"


def inherited_trust(agent: AgentConfig, workspace: Path, folder: Path) -> dict[str, str]:
    """The variables that pass it on. There are none if the user has set that variable, or has not given trust."""
    decided = _VARIABLE in (*os.environ, *(agent.env or ()), *agent.unset_env)
    if agent.preset != "gemini" or folder == workspace or decided:
        return {}
    rules = _rules({**os.environ, **(agent.env or {})})
    trusted = _level(rules, workspace) in ("TRUST_FOLDER", "TRUST_PARENT")
    return {_VARIABLE: "true"} if trusted and _level(rules, folder) != "DO_NOT_TRUST" else {}


def _rules(variables: dict[str, str]) -> dict[str, object]:
    from nexus_tui.core.sessions.setup.documents import JsonDocument

    usual = Path(variables.get("GEMINI_CLI_HOME") or Path.home(), ".gemini/trustedFolders.json")
    path = Path(variables.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or usual)
    try:
        return JsonDocument(path, read_document(path) or "").data
    except BadFile:
        return {}


def _level(rules: dict[str, object], folder: Path) -> object:
    """As in Gemini CLI, the longest rule that covers the folder decides."""

    def covers(rule: str) -> bool:
        named = os.path.dirname(rule) if rules[rule] == "TRUST_PARENT" else rule
        return os.path.isabs(named) and "\0" not in named and folder.is_relative_to(os.path.realpath(named))

    covering = [*filter(covers, rules)]
    return rules[max(covering, key=len)] if covering else None
