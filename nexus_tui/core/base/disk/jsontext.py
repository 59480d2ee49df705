"""Finds and splices the items of a list inside JSON text, leaving every other byte alone."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from nexus_tui.core.base.disk.jsonfile import DECODER, JsonFile, dump_json, newline_of

_FILLER = re.compile(r"[ \t\r\n,:]*")
_MARGIN = re.compile(r"[ \t]+")
_ENDS_WITH_LIST = re.compile(r"(\S)\s*\]\s*\}\s*\Z")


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
        text = text[: found.start] + dump_json([value], newline + "  ") + text[found.end :]
    return JsonFile(file.path, text.encode(), text, file.value | {key: [*items, value]})


def _end_of_last_item(file: JsonFile, key: str) -> int:
    # If the object ends with a list and has no other, there is no need to parse a long file again.
    is_only_list = sum(isinstance(each, list) for each in file.value.values()) == 1
    ending = _ENDS_WITH_LIST.search(file.text, max(0, len(file.text) - 100))
    return ending.end(1) if is_only_list and ending else _require(file.text, key).items[-1].end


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
