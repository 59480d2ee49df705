"""Reads the little that tools take from a proposal: its title, and the changes that it lists."""

import re
from typing import NamedTuple

from nexus_tui.core.openspec.parse.deltas import Operation
from nexus_tui.core.openspec.parse.markdown import Text, trim

_BULLET = re.compile(r"\s*+-\s*+\*\*([^*:]++)(?:\*\*:|:\*\*)\s*+(.+)")
_VERBS: tuple[tuple[Operation, re.Pattern[str]], ...] = (
    ("RENAMED", re.compile(r"\brenam(es?|ed|ing)\b")),
    ("ADDED", re.compile(r"\b(add(s|ed|ing)?|creat(es?|ed|ing)|new)\b")),
    ("REMOVED", re.compile(r"\b(remov|delet)(es?|ed|ing)\b")),
)


class Announced(NamedTuple):
    spec: str
    operation: Operation
    description: str


def title_of(proposal: Text) -> str | None:
    title = next((heading.title for heading in proposal.headings if heading.level == 1), "")
    title = trim(title[7:]) if title[:7].lower() == "change:" else title
    return None if title.lower() in ("", "proposal") else title


def announced_changes(proposal: Text) -> list[Announced]:
    """Bullets like `- **auth**: add sign-in`. They stand in for the deltas of a change that has none."""
    heading = proposal.find("What Changes")
    bullets = filter(None, map(_BULLET.match, proposal.body(heading).split("\n"))) if heading else ()
    return [
        Announced(
            trim(found[1]),
            next((op for op, verb in _VERBS if verb.search(found[2].lower())), "MODIFIED"),
            trim(found[2]),
        )
        for found in bullets
    ]
