"""Reads a judge's answer. Whatever is doubtful counts against the work."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import Error
from nexus_tui.core.work.agents.schemas import TEXT, strict_object
from nexus_tui.core.work.judge.quotations import without_quotations
from nexus_tui.core.work.store.models import Alternative, Judgment

_MOST = 5
_LONGEST = 2000
_THINKING = re.compile(r"\A\s*<(think|thinking)>.*?(</\1>|\Z)", re.DOTALL)
_OBJECT = re.compile(r'\{\s*"')

# The reasons come first, so that a model has looked at the evidence before it decides.
SCHEMA = strict_object(
    reasons={"type": "array", "items": TEXT},
    completedCriteria={"type": "array", "items": {"type": "integer"}},
    needsUser={"type": "boolean"},
    nextAction=TEXT,
    recommendation=TEXT,
    rejectedAlternatives={"type": "array", "items": strict_object(option=TEXT, reason=TEXT)},
    uncertainty=TEXT,
    confidence={"type": "number"},
)


class NoVerdict(Error):
    """The message says why."""


class Verdict(NamedTuple):
    completed: frozenset[int]
    needs_user: bool
    next_action: str | None
    judgment: Judgment


def read_verdict(answer: str, criteria: int, shown: str = "") -> Verdict:
    """`shown` is the material that the judge was given. A verdict that it only quotes from there is none."""
    found = [
        each for each in _objects(_THINKING.sub("", answer)) if each.keys() & SCHEMA["properties"].keys()
    ]
    if not found:
        raise NoVerdict(f"The judge's answer {'holds no verdict' if answer.strip() else 'was empty'}")
    try:
        found = without_quotations(found, shown)
        differ = any(each != found[0] for each in found[1:])
    except RecursionError as error:
        raise NoVerdict("The judge's answer is nested too deeply") from error
    if not found:
        raise NoVerdict("The judge gave no verdict of its own: it only quoted one from the agent's work")
    if differ:
        raise NoVerdict("The judge's answer holds several verdicts that differ")
    raw = found[0]
    pairs = (
        (_trimmed(each.get("option")), _trimmed(each.get("reason")))
        for each in _items(raw, "rejectedAlternatives")
        if isinstance(each, dict)
    )
    next_action = _trimmed(raw.get("nextAction"))
    judgment = Judgment(
        recommendation=_trimmed(raw.get("recommendation")) or next_action or "It gave no advice.",
        reasons=tuple(filter(None, map(_trimmed, _items(raw, "reasons"))))[:_MOST] or ("It gave no reason.",),
        rejected_alternatives=tuple(Alternative(option=a, reason=b) for a, b in pairs if a and b)[:_MOST],
        uncertainty=_trimmed(raw.get("uncertainty")),
        confidence=_confidence(raw.get("confidence")),
    )
    completed = (
        each for each in _items(raw, "completedCriteria") if type(each) is int and 0 <= each < criteria
    )
    return Verdict(frozenset(completed), raw.get("needsUser") is True, next_action, judgment)


def _objects(text: str) -> Iterator[Raw]:
    """The outermost objects. One that breaks off spoils the answer: what lies inside it is no verdict."""
    at = 0
    while start := _OBJECT.search(text, at):
        try:
            value, at = json.JSONDecoder().raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            raise NoVerdict("The judge's answer is cut short or is not valid JSON") from error
        yield value


def _items(raw: Raw, key: str) -> list[Any]:
    return value if isinstance(value := raw.get(key), list) else []


def _trimmed(value: Any) -> str | None:
    return value.strip()[:_LONGEST] or None if isinstance(value, str) else None


def _confidence(value: Any) -> float:
    usable = type(value) is int or (type(value) is float and math.isfinite(value))
    return float(min(1, max(0, value))) if usable else 0.5
