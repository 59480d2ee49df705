"""Finds the places of values in JSON text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from nexus_tui.core.base.disk.jsonfile import DECODER

_FILLER = re.compile(r"[ \t\r\n,:]*")


class Member(NamedTuple):
    key: str | int
    start: int
    """Of its key, if it has one."""
    value: int
    end: int


def skip(text: str, at: int) -> int:
    """The next place that is neither white space, a comma nor a colon."""
    filler = _FILLER.match(text, at)
    return filler.end() if filler else at


def members(text: str, opening: int, until: str | None = None) -> Iterator[Member]:
    """Those of the object or list that opens there. The list under the key `until` is not read, and is the last."""
    at, index = opening + 1, 0
    while text[start := skip(text, at)] not in "}]":
        key: str | int = index
        value = start
        if text[opening] == "{":
            key, at = DECODER.raw_decode(text, start)
            value = skip(text, at)
        if key == until and text[value] == "[":
            yield Member(key, start, value, value)
            return
        at, index = DECODER.raw_decode(text, value)[1], index + 1
        yield Member(key, start, value, at)


class Remains(NamedTuple):
    head: str
    items: list[str]
    tail: str | None
    """From the list's closing bracket on; None if that was never reached."""


def whole_items(text: str, key: str) -> Remains | None:
    """What can be read of the list under `key` in an object that does not parse. Commas are not checked."""
    items: list[str] = []
    head = tail = None
    with suppress(ValueError, IndexError):
        *_, found = members(text, text.index("{"), until=key)
        if found.key == key and text[found.value] == "[":
            head, at = text[: found.value + 1], found.value + 1
            for item in members(text, found.value):
                items.append(text[item.start : item.end])
                at = item.end
            tail = text[skip(text, at) :]
    return None if head is None else Remains(head, items, tail)


def item_lines(text: str, key: str) -> list[int]:
    """The line on which each item of the list starts. Of repeated keys the last counts."""
    lists = [each for each in members(text, text.index("{")) if each.key == key and text[each.value] == "["]
    lines, line, at = [], 1, 0
    for item in members(text, lists[-1].value) if lists else ():
        line += text.count("\n", at, item.start)
        at = item.start
        lines.append(line)
    return lines
