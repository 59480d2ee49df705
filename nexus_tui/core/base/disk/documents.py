"""Edits one value in a file, and leaves every other byte and comment as it was."""

import json
import re
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from nexus_tui.core.base.disk.jsonfile import DECODER, dump_json, newline_of
from nexus_tui.core.base.disk.jsontext import Member, members, skip
from nexus_tui.core.base.errors import BadFile

Where = tuple[str | int, ...]

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?\*/|\A\ufeff", re.DOTALL)
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*[}}\]])")
_ENDS_WITH_LIST = re.compile(r"\]\s*\}\s*\Z")


class Document:
    """Raises `BadFile` if the text does not parse, or if an edit runs into a value of another shape."""

    def __init__(self, path: Path, text: str, data: dict[str, Any] | None = None) -> None:
        """Whoever has parsed the text already gives its `data`, and it is not parsed again."""
        self.path, self.newline = path, newline_of(text)
        self.text = self._bare = self._strict = text
        self.data = self._parse(text) if data is None else data

    def get(self, where: Where) -> Any:
        value: Any = self.data
        for depth, step in enumerate(where):
            if not isinstance(value, list if isinstance(step, int) else dict):
                name = ".".join(map(str, where[:depth]))
                raise BadFile(self.path, "foreign", f"has a value of an unexpected kind at {name}")
            if step not in (range(len(value)) if isinstance(step, int) else value):
                return None
            value = value[step]  # type: ignore[index]
        return value

    def set(self, where: Where, value: Any) -> None:
        """Makes whatever is missing on the way there. A list's length as an index adds to its end."""
        if self.get(where) != value:
            self._become(self.with_value(where, value))

    def delete(self, where: Where) -> None:
        if self.get(where) is not None:
            self._become(self.without(where))

    def _become(self, text: str) -> None:
        self.text, self.data = text, self._parse(text)

    def _parse(self, text: str) -> dict[str, Any]:
        raise NotImplementedError

    def with_value(self, where: Where, value: Any) -> str:
        """The text as `set` would leave it."""
        raise NotImplementedError

    def without(self, where: Where) -> str:
        raise NotImplementedError


class JsonDocument(Document):
    """Comments and last commas are allowed. They are blanked out in a copy, which `json` then finds places in."""

    def _parse(self, text: str) -> dict[str, Any]:
        self._bare = self._strict = text
        # Most files have no comments, and Claude Code's can be megabytes long.
        with suppress(ValueError, RecursionError):
            if isinstance(data := DECODER.decode(text), dict):
                return data
        self._bare = _blank(_COMMENT, text)
        if not self._bare.strip():
            return {}
        self._strict = _blank(_LAST_COMMA, self._bare)
        try:
            data = DECODER.decode(self._strict)
        except json.JSONDecodeError as error:
            cause = f"is not valid JSON at line {error.lineno}: {error.msg}"
            raise BadFile(self.path, "damaged", cause, error.lineno) from error
        except (ValueError, RecursionError) as error:
            raise BadFile(self.path, "damaged", "is not valid JSON") from error
        if not isinstance(data, dict):
            raise BadFile(self.path, "foreign", "does not hold a JSON object")
        return data

    def _find(self, where: Where) -> Member:
        """The value must exist. Of repeated keys the last counts."""
        opening = self._strict.index("{")
        found = Member("", opening, opening, self._strict.rindex("}") + 1)
        for step in where:
            found = [each for each in members(self._strict, found.value) if each.key == step][-1]
        return found

    def _closing_of(self, where: Where) -> int:
        # If the text ends with a list and has no other, a long history need not be parsed again under its lock.
        lists = [(key,) for key, value in self.data.items() if isinstance(value, list)]
        ending = _ENDS_WITH_LIST.search(self._strict, max(0, len(self._strict) - 100))
        return ending.start() if ending and lists == [where] else self._find(where).end - 1

    def with_value(self, where: Where, value: Any) -> str:
        if not self._bare or self._bare.isspace():
            gap = self.newline if self.text.strip("\ufeff") and not self.text.endswith("\n") else ""
            self._become(f"{self.text}{gap}{{}}{self.newline}")
        while (parent := self.get(where[:-1])) is None:
            where, value = where[:-1], [value] if isinstance(where[-1], int) else {where[-1]: value}
        if where[-1] not in (range(len(parent)) if isinstance(parent, list) else parent):
            return self._added(self._closing_of(where[:-1]), where[-1], value)
        found, text = self._find(where), self.text
        return text[: found.value] + self._dump(value, self._margin(found.start)) + text[found.end :]

    def _added(self, closing: int, key: str | int, value: Any) -> str:
        text = self.text
        end, after_comments = _end_before(self._strict, closing), _end_before(text, closing)
        is_empty, outer = self._strict[end - 1] in "[{", self._margin(end)
        margin = outer if "\n" in text[end:closing] and not is_empty else outer + self._indent
        name = f"{json.dumps(key)}: " if isinstance(key, str) else ""
        added = f"{self.newline}{margin}{name}{self._dump(value, margin)}"
        if is_empty:
            gap = "" if after_comments < closing else self.newline + outer
            return f"{text[:after_comments]}{added}{gap}{text[after_comments:]}"
        if "," in self._bare[end:closing]:
            return f"{text[:after_comments]}{added},{text[after_comments:]}"
        return f"{text[:end]},{text[end:after_comments]}{added}{text[after_comments:]}"

    def without(self, where: Where, *siblings: str | int) -> str:
        """`siblings` are further keys or indexes that go from the same place."""
        opening, keys = self._find(where[:-1]).value, {where[-1], *siblings}
        listed = list(members(self._strict, opening))
        cuts = [cut for each in listed if each.key in keys for cut in self._cuts(each, alone=not siblings)]
        if (kept := [each for each in listed if each.key not in keys]) and not self._comma_after(listed[-1]):
            cuts += self._comma_after(kept[-1])
        bounds = [0, *chain.from_iterable(sorted(cuts)), len(self.text)]
        text = "".join(self.text[start:end] for start, end in zip(bounds[::2], bounds[1::2], strict=True))
        inside = text[opening + 1 :].lstrip()
        return text[: opening + 1] + inside if inside[0] in "}]" else text

    def _cuts(self, member: Member, *, alone: bool) -> list[tuple[int, int]]:
        text, start = self.text, _end_before(self.text, member.start)
        # A line comment before it must keep the line break that ends it.
        after_comment = text[start - 1] != self._bare[start - 1] and any(
            each[0].startswith("//") and each.start() < start <= each.end()
            for each in _COMMENT.finditer(text)
        )
        if after_comment and not (alone and text[member.end :].lstrip(", \t").startswith(("\n", "\r\n"))):
            start = member.start
        return [(start, member.end), *self._comma_after(member)]

    def _comma_after(self, member: Member) -> list[tuple[int, int]]:
        at = self._bare.find(",", member.end, skip(self._strict, member.end))
        return [(at, at + 1)] if at >= 0 else []

    @property
    def _indent(self) -> str:
        found = re.search(r'\n([ \t]+)"', self.text)
        return found[1] if found else "  "

    def _margin(self, at: int) -> str:
        line = self.text[self.text.rfind("\n", 0, at) + 1 : at]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _dump(self, value: Any, margin: str) -> str:
        return dump_json(value, self.newline + margin, self._indent)


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)


def _end_before(text: str, at: int) -> int:
    while text[at - 1].isspace():
        at -= 1
    return at
