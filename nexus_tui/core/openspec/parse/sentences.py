"""Cuts a requirement into its statement and scenarios, and those into sentences and steps.

A merge never joins halves of a sentence, so where the end of one is in doubt, it makes no cut.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from nexus_tui.core.openspec.parse.markdown import Text
from nexus_tui.core.openspec.parse.requirements import Requirement

PartKey = tuple[str, int]
"""A scenario's name, and how many before it have that name."""
STATEMENT: PartKey = ("", -1)

_FULL_STOPS = "。！？｡؟۔।॥։።"
_END = re.compile(rf"[.!?](?=\s++(?P<next>\S))|[{_FULL_STOPS}]++")
_ABBREVIATION = re.compile(
    r"(?:\.\.|[^\W\d]\.[^\W\d]{1,2}|(?<!\d )\b[^\W\d]|\b[A-Z][a-z]{1,3}|\b(?i:etc|vs|cf|approx|incl|excl"
    r"|min|max|no|nr|sec|fig|ver|resp|esp|ex|env|ej|ca|bzw|ggf|usw|vgl|evtl|inkl|напр|см|мин|макс))\Z"
)
_BRACKETS = ("()", "[]", "“”", "«»", "（）", "「」", "『』", "„“", "‘’", "【】", "《》", "{}")
_OPENING_QUOTE, _CLOSING_QUOTE = re.compile(r"(?<!\S)'\w"), re.compile(r"\S'(?!\w)")
_LAST_WORD = re.compile(r"(\w++)([.!?])\Z")
_OWN_SENTENCE = re.compile(
    r"\A\s*+(?:The|An?|It|They|This|That|These|Each|Every|If|When)\b|\b(?i:shall|must|should)\b|\bMAY\b"
)
_ITEM = re.compile(r"\s*+(?:[-*+]|\d++[.)])\s")
_STEP = re.compile(r"\s*+(?:[-*+]\s++)?[*_]*+(?:GIVEN|WHEN|THEN|AND|BUT)\b")


class Part(NamedTuple):
    """A requirement's statement, or one of its scenarios."""

    name: str
    heading: str
    body: str

    @property
    def text(self) -> str:
        return f"{self.heading}\n{self.body}".rstrip()


@lru_cache(maxsize=64)
def parts_of(block: str) -> dict[PartKey, Part]:
    if not block:
        return {}
    source = Text(block)
    scenarios, seen = Requirement(source, "", 0, len(source.lines)).scenarios, Counter[str]()
    keys = [STATEMENT]
    for scenario in scenarios:
        keys.append((scenario.name, seen[scenario.name]))
        seen[scenario.name] += 1
    bounds = pairwise([0, *(scenario.at for scenario in scenarios), len(source.lines)])
    return {
        key: Part(key[0], source.lines[start], "\n".join(source.lines[start + 1 : end]).rstrip())
        for key, (start, end) in zip(keys, bounds, strict=True)
    }


@lru_cache(maxsize=512)
def sentences(body: str) -> tuple[str, ...]:
    """Each with the white space before it.

    A step, a list item, a table and a code block are one each. A list that ends a sentence is part of it.
    """
    found: list[str] = []
    for prose, rest in _blocks(body):
        found += _cut(prose)
        found[-1] += rest
    return tuple(found)


@lru_cache(maxsize=512)
def sure_sentences(body: str) -> tuple[str, ...]:
    """As `sentences`, without the cuts that may lie inside a sentence. No list has every abbreviation."""
    found: list[str] = []
    for each in sentences(body):
        if found and _may_go_on(found[-1], each):
            found[-1] += each
        else:
            found.append(each)
    return tuple(found)


def _may_go_on(first: str, second: str) -> bool:
    start = second.lstrip()
    if _ITEM.match(second) or start.startswith(("|", ">", "#", "```", "~~~")):
        return False
    if first.endswith((",", "，", "、")) or (first[-1].isalnum() and start[0].islower()):
        return True
    last = _LAST_WORD.search(first[-40:])
    if last is None or "\n\n" in second.removesuffix(start) or (_STEP.match(first) and _STEP.match(second)):
        return False
    word, mark = last.groups()
    is_short = word[-1].isdigit() or (word.islower() and len(word) < 5) or (word.istitle() and len(word) < 7)
    # Other languages write their word for SHALL in capitals too.
    has_verb = any(each.isupper() and len(each) > 3 for each in re.findall(r"\w+", start)[1:])
    return (is_short or mark != ".") and not (has_verb or _OWN_SENTENCE.search(second))


def _blocks(body: str) -> Iterator[tuple[str, str]]:
    """Each paragraph or list item: its prose, if it starts with any, and the lines that are never cut."""
    source, has_steps = Text(body), _STEP.match(body) is not None
    prose = rest = gap = previous = ""
    indent = 0
    for at, line in enumerate(source.lines):
        gap += "\n"
        if not (bare := line.lstrip()):
            continue
        is_step = at not in source.fenced and _STEP.match(line) and (has_steps or _ITEM.match(line))
        is_prose = not (is_step or at in source.fenced or _ITEM.match(line) or bare[0] in "|>#")
        ends_sentence = prose.rstrip().endswith((*".!?", *_FULL_STOPS))
        continues = (
            (at in source.fenced and source.fenced.issuperset(range(at - len(gap), at)))
            or (len(line) - len(bare) > indent and not (is_prose and not rest and len(gap) > 1))
            or (len(gap) == 1 and (is_prose or (bare[0] in "|>" and bare[0] == previous[:1])))
            or (not (is_step or is_prose) and ((prose and not ends_sentence) or previous.endswith(":")))
        )
        if not (previous and continues):
            yield from [(prose, rest)] if previous else []
            prose, rest, indent = "", "", len(line) - len(bare)
        if is_prose and not rest:
            prose += gap + line
        else:
            rest += gap + line
        gap, previous = "", bare.rstrip()
    yield from [(prose, rest)] if previous else []


def _cut(prose: str) -> Iterator[str]:
    start = 0
    for end in _END.finditer(prose):
        sentence, following = prose[start : end.end()], end["next"]
        goes_on = following and (
            following.islower() or following.isdigit() or _ABBREVIATION.search(sentence[-12:-1])
        )
        if not goes_on and _is_closed(sentence) and prose[end.end() :].strip():
            yield sentence
            start = end.end()
    yield prose[start:]


def _is_closed(text: str) -> bool:
    """No bracket, quotation or code span is still open at its end."""
    paired = all(text.count(opening) <= text.count(closing) for opening, closing in map(tuple, _BRACKETS))
    is_quoted = len(_OPENING_QUOTE.findall(text)) > len(_CLOSING_QUOTE.findall(text))
    return paired and not is_quoted and all(text.count(mark) % 2 == 0 for mark in ("`", '"', "**"))
