"""The shortest edit between two sequences, by Myers's method, which is also what git and OpenSpec show."""

from collections.abc import Sequence
from typing import Literal

Step = tuple[Literal[" ", "-", "+"], str]

_MOST_EDITS = 1500


def diff(old: Sequence[str], new: Sequence[str]) -> list[Step]:
    """Past a bound on the work, all of `old` is removed and all of `new` added."""
    reach = {1: 0}
    rounds: list[dict[int, int]] = []
    for edits in range(min(len(old) + len(new), _MOST_EDITS) + 1):
        rounds.append(reach)
        reach = {}
        for diagonal in range(-edits, edits + 1, 2):
            _, x = _step_onto(rounds[-1], diagonal)
            while x < len(old) and 0 <= x - diagonal < len(new) and old[x] == new[x - diagonal]:
                x += 1
            reach[diagonal] = x
            if x >= len(old) and x - diagonal >= len(new):
                return _trace_back(old, new, rounds)
    steps: list[Step] = [("-", item) for item in old]
    return steps + [("+", item) for item in new]


def _step_onto(reach: dict[int, int], diagonal: int) -> tuple[int, int]:
    """The diagonal that the best edit comes from, and how many old items are used up after that edit."""
    by_adding, before_removing = reach.get(diagonal + 1, -1), reach.get(diagonal - 1, -1)
    return (diagonal + 1, by_adding) if before_removing < by_adding else (diagonal - 1, before_removing + 1)


def _trace_back(old: Sequence[str], new: Sequence[str], rounds: list[dict[int, int]]) -> list[Step]:
    steps: list[Step] = []
    x, y = len(old), len(new)
    for edits, reach in reversed(list(enumerate(rounds))):
        came, after_edit = _step_onto(reach, x - y)
        removed = came < x - y
        while x > after_edit:
            x, y = x - 1, y - 1
            steps.append((" ", old[x]))
        if edits:
            x, y = (x - 1, y) if removed else (x, y - 1)
            steps.append(("-", old[x]) if removed else ("+", new[y]))
    return steps[::-1]


def unified(old: str, new: str, context: int = 4) -> str:
    """The hunks of a unified diff of two texts; empty if they are equal."""
    steps = diff(old.split("\n"), new.split("\n"))
    spans: list[list[int]] = []
    for at in (at for at, (sign, _) in enumerate(steps) if sign != " "):
        if spans and at - spans[-1][1] <= 2 * context + 1:
            spans[-1][1] = at
        else:
            spans.append([at, at])
    lines = []
    for first, last in spans:
        start = max(0, first - context)
        before, hunk = steps[:start], steps[start : last + context + 1]
        old_range, new_range = (
            f"{sum(sign != other for sign, _ in before) + 1},{sum(sign != other for sign, _ in hunk)}"
            for other in "+-"
        )
        lines += [f"@@ -{old_range} +{new_range} @@", *(sign + text for sign, text in hunk)]
    return "\n".join(lines)
