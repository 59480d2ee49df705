"""Finds the places of values in JSON text, and splices a list there, leaving every other byte alone."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from nexus_tui.core.base.disk.jsonfile import DECODER, JsonFile, dump_json, newline_of

_FILLER = re.compile(r"[ \t\r\n,:]*")
_MARGIN = re.compile(r"[ \t]+")
_ENDS_WITH_LIST = re.compile(r"(\S)\s*\]\s*\}\s*\Z")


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


def _find_list(text: str, key: str) -> Member | None:
    """In the valid JSON object `text`. Of repeated keys the last counts."""
    found = [each for each in members(text, text.index("{")) if each.key == key and text[each.value] == "["]
    return found[-1] if found else None


def item_lines(text: str, key: str) -> list[int]:
    """The line on which each item of the list starts."""
    lines, line, at = [], 1, 0
    for item in members(text, found.value) if (found := _find_list(text, key)) else ():
        line += text.count("\n", at, item.start)
        at = item.start
        lines.append(line)
    return lines


def _require(text: str, key: str) -> Member:
    if found := _find_list(text, key):
        return found
    raise KeyError(key)


def append_item(file: JsonFile, key: str, value: Any) -> JsonFile:
    """`file` with `value` at the end of the list, indented like the item before it."""
    text, newline, items = file.text, newline_of(file.text), file.value[key]
    if items:
        end = _end_of_last_item(file, key)
        margin = _MARGIN.match(text, text.rfind("\n", 0, end) + 1)
        indent = margin[0] if margin else "    "
        added = dump_json(value, newline + indent, indent[: len(indent) // 2] or indent)
        text = f"{text[:end]},{newline}{indent}{added}{text[end:]}"
    else:
        found = _require(text, key)
        text = text[: found.value] + dump_json([value], newline + "  ") + text[found.end :]
    return JsonFile(file.path, text.encode(), text, file.value | {key: [*items, value]})


def _end_of_last_item(file: JsonFile, key: str) -> int:
    # If the object ends with a list and has no other, there is no need to parse a long file again.
    is_only_list = sum(isinstance(each, list) for each in file.value.values()) == 1
    ending = _ENDS_WITH_LIST.search(file.text, max(0, len(file.text) - 100))
    if is_only_list and ending:
        return ending.end(1)
    return len(file.text[: _require(file.text, key).end - 1].rstrip())


def remove_items(text: str, key: str, indexes: set[int]) -> str:
    """`text` without those items of the list."""
    found = _require(text, key)
    items = list(members(text, found.value))
    kept = [index for index in range(len(items)) if index not in indexes]
    if not kept:
        return text[: found.value] + "[]" + text[found.end :]
    first = text[items[kept[0]].start : items[kept[0]].end]
    rest = (text[items[index - 1].end : items[index].end] for index in kept[1:])
    return text[: items[0].start] + first + "".join(rest) + text[items[-1].end :]
