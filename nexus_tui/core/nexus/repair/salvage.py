"""Recovers the cycles of a history that holds a git merge conflict or was cut short."""

import json
from pathlib import Path
from typing import Any

from nexus_tui.core.base import limits
from nexus_tui.core.base.disk.files import decode, read_bytes
from nexus_tui.core.base.disk.jsonfile import (
    DECODER,
    MERGE_MARKER,
    Raw,
    encode_json,
    is_cut_short,
    newline_of,
    without_torn_end,
)
from nexus_tui.core.base.disk.jsontext import whole_items
from nexus_tui.core.base.errors import BadFile, Error
from nexus_tui.core.base.text import count
from nexus_tui.core.base.values import immutable
from nexus_tui.core.nexus.dialects import read_cycles
from nexus_tui.core.nexus.models import Cycle
from nexus_tui.core.nexus.repair.rescue import cut_off


class Unsalvageable(Error):
    def __init__(self, path: Path, why: str) -> None:
        super().__init__(
            f"{path} cannot be fixed safely: {why}. Correct it in an editor, or restore it from git"
        )


@immutable
class Salvaged:
    data: bytes
    summary: str


def can_salvage(path: Path) -> bool:
    try:
        salvage(path, read_bytes(path, limits.STATE_FILE_BYTES) or b"")
    except (BadFile, Unsalvageable):
        return False
    return True


def salvage(path: Path, data: bytes, seen: tuple[Cycle, ...] = ()) -> Salvaged:
    """`seen` is what was last read from the file while it was whole."""
    text = decode(path, without_torn_end(data))
    empty, conflicted = not text.strip("\0 \t\r\n"), MERGE_MARKER.search(text) is not None
    texts = ['{"cycles": []}'] if empty else _sides(text) if conflicted else [text]
    sides = [_read_side(path, side) for side in texts]
    merged: Raw = {}
    for raw, _ in sides:
        merged |= {key: value for key, value in raw.items() if key not in merged}
    if conflicted:
        merged["cycles"] = unite([cycle for raw, _ in sides for cycle in raw["cycles"]])
    kept = count(len(merged["cycles"]), "whole plan")
    lost = [] if conflicted else cut_off(merged["cycles"], seen)
    if lost:
        merged["cycles"] += lost
        summary = f"Keep the {kept} of {path.name}, and put back {len(lost)} that the dashboard read earlier"
    elif empty:
        summary = f"Start the empty {path.name} afresh. Git may still have the old plans"
    elif not conflicted:
        summary = f"Keep the {kept} of {path.name}"
    elif len(sides) > 1:
        summary = f"Unite both sides of the conflict in {path.name}: {kept}, once each, in time order"
    else:
        summary = f"Remove the stray merge markers from {path.name} and keep its {kept}"
    if any(cut for _, cut in sides) and not lost:
        summary += ". What was cut off is not in this file; git may still have it"
    return Salvaged(encode_json(merged, newline_of(text)), summary)


def _sides(text: str) -> list[str]:
    """Each text that the conflicts stand for, nested ones included, without the common ancestor's."""
    lines = text.split("\n")
    markers = {at: line[0] for at, line in enumerate(lines) if MERGE_MARKER.match(line)}
    opened, stray, deepest = [], set(), 0
    for at, marker in markers.items():
        if marker == "<":
            opened.append([at])
            deepest = max(deepest, len(opened))
        elif not opened:
            stray.add(at)
        elif marker != ">":
            opened[-1].append(at)
        else:
            hunk = opened.pop()
            if all(markers[line] != "=" for line in hunk):
                stray.update(hunk, [at])
    # A conflict that is open at the end was cut off there if it has a second side, and is stray if not.
    stray.update(line for hunk in opened if all(markers[line] != "=" for line in hunk) for line in hunk)
    depth = min(deepest, 4) if markers.keys() - stray else 0
    return [_choose(lines, markers, stray, choice) for choice in range(2**depth)]


def _choose(lines: list[str], markers: dict[int, str], stray: set[int], choice: int) -> str:
    """The text with, at each level of nesting, the side that the bit of `choice` names."""
    kept: list[str] = []
    within: list[str] = []
    for at, line in enumerate(lines):
        marker = markers.get(at)
        if marker is None:
            if all(part == "<="[choice >> level & 1] for level, part in enumerate(within)):
                kept.append(line)
        elif at not in stray:
            within = [*within, "<"] if marker == "<" else within[:-1] + ([] if marker == ">" else [marker])
    return "\n".join(kept)


def _read_side(path: Path, text: str) -> tuple[Raw, bool]:
    """The history in `text`, and whether its end was missing."""

    def no_repeats(pairs: list[tuple[str, Any]]) -> None:
        # Two cycles that were run together would parse, and the first would vanish.
        if len(dict(pairs)) < len(pairs):
            raise Unsalvageable(path, "two plans are mixed into one")

    cut = False
    try:
        try:
            DECODER.decode(text)
        except json.JSONDecodeError as error:
            remains, cut = whole_items(text, "cycles"), is_cut_short(text, error)
            if remains is None or (remains.tail is None and not cut):
                raise
            text = remains.head + ",".join(remains.items) + ("]}" if cut else remains.tail or "")
        json.loads(text, object_pairs_hook=no_repeats)
        raw = DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        raise Unsalvageable(path, "it is damaged in some other way too") from error
    if not isinstance(raw, dict) or not isinstance(raw.get("cycles"), list):
        raise Unsalvageable(path, 'it has no "cycles" list')
    return raw, cut


def unite(cycles: list[Any]) -> list[Any]:
    """Each distinct cycle once, oldest first. Two that differ in anything are both kept."""
    distinct = {json.dumps(cycle, sort_keys=True): cycle for cycle in cycles}
    strays = [cycle for cycle in distinct.values() if not isinstance(cycle, dict)]
    return [*strays, *(cycle.raw for cycle in read_cycles({"cycles": list(distinct.values())}))]
