"""Finds and splices the items of a list inside JSON text, leaving every other byte alone."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from nexus_tui.core.base.disk.jsonfile import DECODER, dump_json, newline_of

_FILLER = re.compile(r"[ \t\r\n,:]*")


class Item(NamedTuple):
    start: int
    end: int


class ListText(NamedTuple):
    start: int
    end: int
    items: list[Item]


def _skip(text: str, at: int) -> int:
    filler = _FILLER.match(text, at)
    return filler.end() if filler else at


def _items(text: str, at: int) -> Iterator[Item]:
    while text[at := _skip(text, at)] != "]":
        end = DECODER.raw_decode(text, at)[1]
        yield Item(at, end)
        at = end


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
        at = text.index("{") + 1
        while head is None:
            name, at = DECODER.raw_decode(text, _skip(text, at))
            at = _skip(text, at)
            if name == key and text[at] == "[":
                head = text[: at + 1]
            else:
                at = DECODER.raw_decode(text, at)[1]
        at = len(head)
        for item in _items(text, at):
            items.append(text[item.start : item.end])
            at = item.end
        tail = text[_skip(text, at) :]
    return None if head is None else Remains(head, items, tail)


def find_list(text: str, key: str) -> ListText | None:
    """The list under `key` in the valid JSON object `text`. Of repeated keys the last counts."""
    found = None
    at = text.index("{") + 1
    while text[at := _skip(text, at)] != "}":
        name, at = DECODER.raw_decode(text, at)
        at = _skip(text, at)
        if name == key and text[at] == "[":
            items = list(_items(text, at + 1))
            found = ListText(at, _skip(text, items[-1].end if items else at + 1) + 1, items)
            at = found.end
        else:
            at = DECODER.raw_decode(text, at)[1]
    return found


def item_lines(text: str, key: str) -> list[int]:
    """The line on which each item of the list starts."""
    lines, line, at = [], 1, 0
    for item in found.items if (found := find_list(text, key)) else ():
        line += text.count("\n", at, item.start)
        at = item.start
        lines.append(line)
    return lines


def _require(text: str, key: str) -> ListText:
    found = find_list(text, key)
    if found is None:
        raise KeyError(key)
    return found


def append_item(text: str, key: str, value: Any) -> str:
    """`text` with `value` at the end of the list, indented like the item before it."""
    found, newline = _require(text, key), newline_of(text)
    if not found.items:
        return text[: found.start] + dump_json([value], newline + "  ") + text[found.end :]
    last = found.items[-1]
    margin = text[text.rfind("\n", 0, last.start) + 1 : last.start]
    if not margin.isspace():
        margin = "    "
    added = dump_json(value, newline + margin, margin[: len(margin) // 2] or margin)
    return f"{text[: last.end]},{newline}{margin}{added}{text[last.end :]}"


def remove_items(text: str, key: str, indexes: set[int]) -> str:
    """`text` without those items of the list."""
    found = _require(text, key)
    items = found.items
    kept = [index for index in range(len(items)) if index not in indexes]
    if not kept:
        return text[: found.start] + "[]" + text[found.end :]
    first = text[items[kept[0]].start : items[kept[0]].end]
    rest = (text[items[index - 1].end : items[index].end] for index in kept[1:])
    return text[: items[0].start] + first + "".join(rest) + text[items[-1].end :]
