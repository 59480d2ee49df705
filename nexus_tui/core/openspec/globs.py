"""Matches a change's file names against a schema's patterns."""

from fnmatch import fnmatchcase


def matches(pattern: str, name: str) -> bool:
    """`*` stays within one folder, `**` spans any number, and neither matches a hidden name."""
    parts = name.split("/")
    reached = {0}
    for step in pattern.removeprefix("./").split("/"):
        if step == "**":
            for at in range(len(parts)):
                if at in reached and not parts[at].startswith("."):
                    reached.add(at + 1)
        else:
            reached = {at + 1 for at in reached if at < len(parts) and _matches_part(step, parts[at])}
    return len(parts) in reached


def _matches_part(step: str, part: str) -> bool:
    return fnmatchcase(part, step) and (step.startswith(".") or not part.startswith("."))
