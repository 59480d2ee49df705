"""Matches a change's file names against a schema's patterns."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

_CHOICE = re.compile(r"\{([^{},]*+,[^{}]*+)\}")
_MOST_CHOICES = 256


def select(pattern: str, names: Iterable[str]) -> list[str]:
    """`*` stays within one folder, `**` spans any number, neither matches a hidden name, and `{a,b}` is either."""
    pattern = pattern.replace("\\", "/").removeprefix("./")
    if not any(sign in pattern for sign in "*?[{"):
        return [pattern] if pattern in names else []
    patterns = [pattern]
    while len(patterns) < _MOST_CHOICES and (choice := _CHOICE.search(patterns[0])):
        first = patterns.pop(0)
        patterns += (first[: choice.start()] + each + first[choice.end() :] for each in choice[1].split(","))
    return sorted(name for name in names if any(_matches(each, name) for each in patterns))


def _matches(pattern: str, name: str) -> bool:
    parts = name.split("/")
    reached = {0}
    for step in pattern.split("/"):
        if step == "**":
            for at in range(len(parts)):
                if at in reached and not parts[at].startswith("."):
                    reached.add(at + 1)
        else:
            reached = {at + 1 for at in reached if at < len(parts) and _matches_part(step, parts[at])}
    return len(parts) in reached


def _matches_part(step: str, part: str) -> bool:
    return fnmatchcase(part, step) and (step.startswith(".") or not part.startswith("."))
