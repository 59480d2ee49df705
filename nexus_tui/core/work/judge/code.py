"""Puts a run's changes into words for the judge: every changed file, and as much of the diff as fits."""

import re
from typing import NamedTuple

from nexus_tui.core.base.text import count, one_line, some_of
from nexus_tui.core.work.store.results import ChangedFile

_FILE_START = re.compile(r"^(?=diff --git )", re.MULTILINE)
_LEAST_SHOWN = 400
"""Fewer characters of a file's diff would hold little more than its header."""
_MOST_LISTED = 2000
_MOST_LEFT_OUT = 50
_GENERATED = re.compile(
    r"([.-]lock(\.json|\.yaml|\.hcl|file)?|shrinkwrap\.json|go\.sum|\.resolved|\.min\.(js|css)|\.(js|css)\.map)$"
)


class Code(NamedTuple):
    files: tuple[ChangedFile, ...]
    patch: str
    """Git's unified diff, in the order of `files`."""
    isolated: bool = True
    left_out: tuple[str, ...] = ()
    """Files that the agent wrote and that will not land."""
    test_doubt: str | None = None


def describe(code: Code, room: int) -> tuple[str, str]:
    """The list of files, in which each says how much of it is left out, and at most `room` characters of diff."""
    lost = (
        [f"Written too, but will not land: {some_of(code.left_out, _MOST_LEFT_OUT)}"] if code.left_out else []
    )
    if not code.files:
        return "\n".join(["No file was changed.", *lost]), ""
    parts = _by_file(code)
    generated = [bool(_GENERATED.search(file.path)) for file in code.files]
    # Lock files and the like get only the room that the code leaves.
    written = _fitted(["" if skip else part for part, skip in zip(parts, generated, strict=True)], room)
    rest = [part if skipped else "" for part, skipped in zip(parts, generated, strict=True)]
    fitted = _fitted(rest, room - sum(map(len, written)))
    shown = [one or other for one, other in zip(written, fitted, strict=True)]
    lines = [
        _line(file) + _omission(file, part, seen)
        for file, part, seen in zip(code.files, parts, shown, strict=True)
    ]
    if len(lines) > _MOST_LISTED:
        # Deletions are what a reader of the diff is least likely to suspect.
        lines.sort(key=lambda line: not line.startswith("deleted"))
        lines[_MOST_LISTED:] = [
            f"… and {count(len(lines) - _MOST_LISTED, 'more file')}, left out of this list"
        ]
    if not code.isolated:
        lines.append(
            "The agent worked in the user's own folder, so some of these edits may be other people's."
        )
    return "\n".join([*lines, *lost]), "".join(shown)


def _by_file(code: Code) -> list[str]:
    """Each file's part of the patch. It is empty for those that the patch does not reach."""
    parts: list[str] = []
    for part in filter(None, _FILE_START.split(code.patch)):
        # Git writes a file that became a link, or the reverse, as two parts with the same first line.
        if parts and part.partition("\n")[0] == parts[-1].partition("\n")[0]:
            parts[-1] += part
        else:
            parts.append(part)
    return [*parts, *[""] * len(code.files)][: len(code.files)]


def _fitted(parts: list[str], room: int) -> list[str]:
    """The smallest are shown whole, and the others share what is left, so that no large file crowds out the rest."""
    shown = [""] * len(parts)
    for done, at in enumerate(sorted(range(len(parts)), key=lambda at: len(parts[at]))):
        share = min(room, max(_LEAST_SHOWN, room // (len(parts) - done)))
        if len(parts[at]) <= share:
            shown[at] = parts[at]
        elif share >= _LEAST_SHOWN:
            shown[at] = parts[at][: parts[at].rfind("\n", 0, share) + 1]
        room -= len(shown[at])
    return shown


def _line(file: ChangedFile) -> str:
    name = f"{file.old_path} -> {file.path}" if file.old_path else file.path
    return one_line(
        f"{file.status} {name} " + ("(binary)" if file.binary else f"(+{file.added} -{file.removed})")
    )


def _omission(file: ChangedFile, part: str, seen: str) -> str:
    hunks = seen.partition("\n@@")[2].split("\n")
    changed, all_changed = sum(line.startswith(("+", "-")) for line in hunks), file.added + file.removed
    if file.binary or (seen == part and changed >= all_changed):
        return ""
    return (
        f": only {changed} of its {all_changed} changed lines are shown"
        if changed
        else ": its diff is left out"
    )
