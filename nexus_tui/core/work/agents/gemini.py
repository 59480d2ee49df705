"""What Gemini CLI needs to be told: which folders its user trusts, and which policies apply."""

import os
from pathlib import Path

from nexus_tui.core.base import limits
from nexus_tui.core.base.config.settings import AgentConfig
from nexus_tui.core.base.disk.documents import JsonDocument
from nexus_tui.core.base.disk.files import decode, read_bytes, read_document
from nexus_tui.core.base.disk.writes import make_folder, replace_unchanged
from nexus_tui.core.base.errors import BadFile

POLICIES = Path(__file__).with_name("policies")
TRUST = "GEMINI_CLI_TRUST_WORKSPACE"


def inherited_trust(agent: AgentConfig, workspace: Path, folder: Path) -> dict[str, str]:
    """The variables that give a run's folder the trust of its workspace, unless the user has set them."""
    decided = TRUST in (*os.environ, *(agent.env or ()), *agent.unset_env)
    if agent.preset != "gemini" or folder == workspace or decided:
        return {}
    rules = _read(_trusted_folders(agent))
    trusted = _level(rules, workspace) in ("TRUST_FOLDER", "TRUST_PARENT")
    return {TRUST: "true"} if trusted and _level(rules, folder) != "DO_NOT_TRUST" else {}


def trust(agent: AgentConfig, folder: Path) -> None:
    """As answering its own question would. Nothing else in its file changes."""
    path = Path(os.path.realpath(_trusted_folders(agent)))
    old = read_bytes(path, limits.DOCUMENT_BYTES)
    document = JsonDocument(path, decode(path, old or b""))
    document.set((str(folder),), "TRUST_FOLDER")
    make_folder(path.parent, 0o700)
    replace_unchanged(path, old, document.text.encode())


def _trusted_folders(agent: AgentConfig) -> Path:
    return Path(agent.variable("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or _home(agent) / "trustedFolders.json")


def policy_options(agent: AgentConfig) -> list[str]:
    """Our policy, and the user's own, which the option would otherwise replace."""
    paths = [str(POLICIES / "no-plan-mode.toml")]
    if not any(each.partition("=")[0] == "--policy" for each in agent.args):
        home = _home(agent)
        named = _read(home / "settings.json").get("policyPaths")
        paths += map(str, named) if named and isinstance(named, list) else [str(home / "policies")]
    return [f"--policy={path}" for path in paths]


def _home(agent: AgentConfig) -> Path:
    return Path(agent.variable("GEMINI_CLI_HOME") or Path.home(), ".gemini")


def _read(path: Path) -> dict[str, object]:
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
