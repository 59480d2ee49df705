"""How each agent is started so that it has no tool that writes, and as little else of its user's as it allows."""

import json
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, assert_never

from nexus_tui.core.base.config.settings import AgentConfig
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.work.agents import gemini
from nexus_tui.core.work.agents.permissions import opencode_settings

_MODEL_OPTIONS = (
    "--model",
    "-m",
    "--fallback-model",
    "--effort",
    "--variant",
    "--profile",
    "--local-provider",
)
_CODEX_FEATURES = (
    *("apps", "plugins", "hooks", "memories", "multi_agent", "goals"),
    *("browser_use", "computer_use", "image_generation"),
)
_READER = "nexus-tui-reader"


class Restricted(NamedTuple):
    agent: AgentConfig
    folder: Path
    """Where it is started."""
    note: str = ""
    """To follow its first prompt."""


class _Job(NamedTuple):
    agent: AgentConfig
    folder: Path | None
    empty: Path
    schema: Raw | None

    def started_with(self, args: list[str], env: dict[str, str]) -> Restricted:
        own = self.agent
        agent = replace(
            own,
            live=False,
            may_edit=False,
            may_run=(),
            args=(*_model_args(own.args), *args),
            env={**(own.env or {}), **env},
        )
        return Restricted(agent, self.folder or self.empty)


def restrict(agent: AgentConfig, folder: Path | None, scratch: Path, schema: Raw | None) -> Restricted:
    """`scratch` is an empty folder for the files that this takes."""
    (empty := scratch / "empty").mkdir()
    job = _Job(agent, folder, empty, schema)
    match agent.preset:
        case "claude":
            return _claude(job)
        case "codex":
            return _codex(job)
        case "gemini":
            return _gemini(job)
        case "opencode":
            return _opencode(job)
        case "acp" | None:
            return Restricted(agent, folder or empty)
        case _:
            assert_never(agent.preset)


def _model_args(args: tuple[str, ...]) -> Iterator[str]:
    """Those that choose the model. The others are there to let a worker act."""
    for word, following in zip(args, (*args[1:], ""), strict=False):
        name, joined, value = word.partition("=")
        value = value if joined else following
        if name in _MODEL_OPTIONS or (name in ("-c", "--config") and value.startswith("model")):
            yield from (name, value)
        elif word == "--oss":
            yield word


def _claude(job: _Job) -> Restricted:
    args = ["--tools", "Read,Grep,Glob", "--strict-mcp-config", "--permission-mode", "dontAsk"]
    if job.schema:
        args += ["--json-schema", json.dumps(job.schema)]
    return job.started_with(args, {"CLAUDE_CODE_SAFE_MODE": "1", "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1"})


def _codex(job: _Job) -> Restricted:
    # It has no tool for reading but its shell, which its own sandbox then keeps from writing.
    features = _CODEX_FEATURES if job.folder else (*_CODEX_FEATURES, "shell_tool")
    settings = [
        *(f"features.{name}=false" for name in features),
        *(f"mcp_servers.{name}.enabled=false" for name in _codex_servers(job.agent)),
        *('approval_policy="never"', 'web_search="disabled"', "project_doc_max_bytes=0", "notify=[]"),
    ]
    args = ["--sandbox", "read-only", "--skip-git-repo-check", "--ignore-rules"]
    args += [word for each in settings for word in ("-c", each)]
    if job.schema:
        (file := job.empty.with_name("schema.json")).write_text(json.dumps(job.schema))
        args += ["--output-schema", str(file)]
    return job.started_with(args, {})


def _codex_servers(agent: AgentConfig) -> list[str]:
    """They run outside its sandbox, and can only be switched off by name."""
    home, args = Path(agent.variable("CODEX_HOME") or Path.home() / ".codex"), [*_model_args(agent.args)]
    profiles = [f"{args[at + 1]}.config.toml" for at, word in enumerate(args[:-1]) if word == "--profile"]
    names: list[str] = []
    for file in ("config.toml", *profiles):
        # Codex does not start if it cannot read the file either.
        with suppress(OSError, ValueError, TypeError):
            names += tomllib.loads((home / file).read_text(encoding="utf-8-sig")).get("mcp_servers", ())
    return names


def _gemini(job: _Job) -> Restricted:
    # Only a folder's own settings can switch off hooks, and trusting the project would run its commands. So it
    # starts in ours.
    (job.empty / ".gemini").mkdir()
    (job.empty / ".gemini/settings.json").write_text(json.dumps({"hooksConfig": {"enabled": False}}))
    args = [f"--policy={gemini.POLICIES / 'read-only.toml'}", "--extensions=none"]
    args += [f"--allowed-mcp-server-names={_READER}"]
    if job.folder:
        args.append(f"--include-directories={job.folder}")
    note = f"\nThe project's files are in {job.folder}.\n" if job.folder else ""
    return job.started_with(args, {gemini.TRUST: "true"})._replace(folder=job.empty, note=note)


def _opencode(job: _Job) -> Restricted:
    # An agent's own rules come after all of the user's, and so overrule them.
    permission = {"*": "deny", "read": "allow", "grep": "allow", "glob": "allow"}
    settings = opencode_settings(job.agent)
    settings["agent"] = {_READER: {"mode": "primary", "permission": permission}}
    env = {"OPENCODE_CONFIG_CONTENT": json.dumps(settings), "OPENCODE_DISABLE_CLAUDE_CODE": "1"}
    if not job.agent.variable("OPENCODE_CONFIG_DIR"):
        # It then looks for the user's AGENTS.md there. It would install packages in a folder that it can write.
        (other := job.empty.with_name("config")).mkdir()
        (other / ".gitignore").touch()
        other.chmod(0o500)
        env["OPENCODE_CONFIG_DIR"] = str(other)
    # If it does not find that agent, it goes on with its usual one.
    return job.started_with(["--agent", _READER], env | {"OPENCODE_PERMISSION": json.dumps(permission)})
