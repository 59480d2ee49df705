"""Writes our skills where each agent looks for them. A file that is not ours, or that was edited, is kept."""

import os
import re
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from typing import Literal, NamedTuple

from nexus_tui.core.base import limits
from nexus_tui.core.base.disk import files, writes
from nexus_tui.core.base.errors import Error, Refusal


class Agent(NamedTuple):
    skills: str
    """The folder in a project where it finds skills."""
    signs: tuple[str, ...]
    """Files and folders which show that a project uses it."""


AGENTS = {
    "claude": Agent(".claude/skills", (".claude", "CLAUDE.md")),
    "codex": Agent(".agents/skills", (".codex", ".agents")),
    "opencode": Agent(".opencode/skills", (".opencode", "opencode.json", "opencode.jsonc")),
    "gemini": Agent(".gemini/skills", (".gemini", "GEMINI.md")),
}
SKILLS = ("spec-propose", "spec-apply", "spec-verify", "spec-archive")
"""Named unlike the `openspec-…` skills of the `openspec` program, so that neither overwrites the other's."""

_TEXTS = Path(__file__).with_name("skills")
_STAMP = re.compile(rb"\n<!-- Written by nexus-tui \(([0-9a-f]{12})\)\. [^\n]*-->\n")
State = Literal["created", "updated", "current", "edited", "foreign", "failed"]


class SkillFile(NamedTuple):
    agent: str
    path: str
    """Relative to the project."""
    state: State
    problem: str | None = None


def parse_agents(text: str) -> list[str]:
    """The agents that `--tools` names: `all`, `none`, or some with commas between."""
    names = text.lower().replace(",", " ").split()
    if names in (["all"], ["none"]):
        return list(AGENTS) if names == ["all"] else []
    if unknown := [name for name in names if name not in AGENTS] or ([] if names else [text]):
        fix = (
            f"Use all, none, or some of: {', '.join(AGENTS)}. Many other agents read the skills of codex too."
        )
        raise Refusal("unknown_tool", f"There are no skills for “{unknown[0]}”", fix=fix)
    return list(dict.fromkeys(names))


def agents_in_use(project: Path) -> list[str]:
    return [name for name, agent in AGENTS.items() if any(os.path.exists(project / s) for s in agent.signs)]


def agents_with_skills(project: Path) -> list[str]:
    return [
        name
        for name, agent in AGENTS.items()
        if any(os.path.exists(project / agent.skills / skill / "SKILL.md") for skill in SKILLS)
    ]


def install(project: Path, agents: Iterable[str], *, force: bool = False) -> list[SkillFile]:
    """With `force`, a skill of ours is replaced even if someone has edited it."""
    done = []
    for agent in agents:
        for skill in SKILLS:
            name = f"{AGENTS[agent].skills}/{skill}/SKILL.md"
            try:
                done.append(SkillFile(agent, name, _put(project, name, _stamped(skill), force)))
            except Error as error:
                done.append(SkillFile(agent, name, "failed", str(error)))
    return done


def _checksum(text: bytes) -> bytes:
    return sha256(text).hexdigest()[:12].encode()


def _stamped(skill: str) -> bytes:
    text = (_TEXTS / f"{skill}.md").read_bytes()
    stamp = b"\n<!-- Written by nexus-tui (%s). Once you edit it, `openspec update` leaves it alone. -->\n"
    return text + stamp % _checksum(text)


def _put(project: Path, name: str, new: bytes, force: bool) -> State:
    path = writes.confine(project, project / name)
    old = files.read_bytes(path, limits.DOCUMENT_BYTES)
    if old is not None:
        # Git may have checked it out with other line endings.
        text = old.replace(b"\r\n", b"\n")
        if text == new:
            return "current"
        if not (stamp := _STAMP.search(text)):
            return "foreign"
        if stamp[1] != _checksum(_STAMP.sub(b"", text)) and not force:
            return "edited"
    writes.make_folder(path.parent)
    writes.replace_unchanged(path, old, new)
    return "created" if old is None else "updated"
