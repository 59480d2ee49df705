"""Edits one value in a JSON or TOML file, and leaves every other byte and comment as it was."""

import json
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from nexus_tui.core.base.disk import jsontext
from nexus_tui.core.base.disk.jsonfile import DECODER, dump_json
from nexus_tui.core.base.errors import BadFile

Where = tuple[str | int, ...]

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?\*/|\A\ufeff", re.DOTALL)
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*[}}\]])")


class Document:
    """Raises `BadFile` if the text does not parse, or if an edit runs into a value of another shape."""

    def __init__(self, path: Path, text: str) -> None:
        self.path, self.newline = path, "\r\n" if "\r\n" in text else "\n"
        self._become(text)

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
            self._become(self._with(where, value))

    def delete(self, where: Where) -> None:
        if self.get(where) is not None:
            self._become(self._without(where))

    def _become(self, text: str) -> None:
        self.text, self.data = text, self._parse(text)

    def _parse(self, text: str) -> dict[str, Any]:
        raise NotImplementedError

    def _with(self, where: Where, value: Any) -> str:
        raise NotImplementedError

    def _without(self, where: Where) -> str:
        raise NotImplementedError


def open_document(path: Path, text: str) -> Document:
    return TomlDocument(path, text) if path.suffix == ".toml" else JsonDocument(path, text)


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

    def _follow(self, where: Where) -> tuple[int, list[jsontext.Member], jsontext.Member | None, Where]:
        """The deepest container on the way: its start, its members, the one wanted, and the steps left."""
        opening = self._strict.index("{")
        while True:
            members = list(jsontext.members(self._strict, opening))
            found = next((each for each in reversed(members) if each.key == where[0]), None)
            if found is None or len(where) == 1:
                return opening, members, found, where
            opening, where = found.value, where[1:]

    def _with(self, where: Where, value: Any) -> str:
        if not self._bare.strip():
            gap = self.newline if self.text.strip("\ufeff") and not self.text.endswith("\n") else ""
            self._become(f"{self.text}{gap}{{}}{self.newline}")
        opening, members, found, (key, *missing) = self._follow(where)
        text = self.text
        if found:
            return text[: found.value] + self._dump(value, self._margin(found.start)) + text[found.end :]
        for step in reversed(missing):
            value = [value] if isinstance(step, int) else {step: value}
        closing = jsontext.skip(self._strict, members[-1].end if members else opening + 1)
        after_comments = len(text[:closing].rstrip())
        outer = self._margin(opening)
        margin = outer + self._indent
        if members and "\n" in text[opening : members[-1].start]:
            margin = self._margin(members[-1].start)
        name = f"{json.dumps(key)}: " if isinstance(key, str) else ""
        added = f"{self.newline}{margin}{name}{self._dump(value, margin)}"
        if not members:
            rest = (
                text[after_comments:] if after_comments < closing else self.newline + outer + text[closing:]
            )
            return text[:after_comments] + added + rest
        end = members[-1].end
        if "," in self._bare[end:closing]:
            return f"{text[:after_comments]}{added},{text[after_comments:]}"
        return f"{text[:end]},{text[end:after_comments]}{added}{text[after_comments:]}"

    def _without(self, where: Where) -> str:
        opening, members, found, _ = self._follow(where)
        assert found
        text, following = self.text, jsontext.skip(self._strict, found.end)
        start = len(text[: found.start].rstrip())
        # A line comment before it must keep the line break that ends it.
        after_comment = any(
            each[0].startswith("//") and each.start() < start <= each.end()
            for each in _COMMENT.finditer(text)
        )
        if after_comment and not text[found.end :].lstrip(", \t").startswith(("\n", "\r\n")):
            start = found.start
        comma = self._bare.find(",", found.end, following)
        if comma >= 0:
            text = text[:start] + text[found.end : comma] + text[comma + 1 :]
        elif len(members) > 1:
            comma = self._bare.rindex(",", 0, found.start)
            text = text[:comma] + text[comma + 1 : start] + text[found.end :]
        else:
            text = text[:start] + text[found.end :]
        inside = text[opening + 1 :].lstrip()
        return text[: opening + 1] + inside if inside[0] in "}]" else text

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


class TomlDocument(Document):
    """tomlkit counts the comments above a table as part of the table before, so whole tables need care."""

    def _parse(self, text: str) -> dict[str, Any]:
        try:
            return tomllib.loads(text.removeprefix("\ufeff"))
        except (ValueError, RecursionError) as error:
            raise BadFile(self.path, "damaged", f"is not valid TOML: {error}") from error

    def _with(self, where: Where, value: Any) -> str:
        import tomlkit

        if isinstance(value, dict) and self.get(where) is None:
            table = f"[{'.'.join(map(str, where))}]\n{tomlkit.dumps(value)}".replace("\n", self.newline)
            appended = self.text + (self.newline if self.text else "") + table
            try:
                self._parse(appended)
            except BadFile:
                # Its parent is an inline table, which nothing later in the file may add to.
                inline = tomlkit.inline_table()
                inline.update(value)
                value = inline
            else:
                return appended
        mark, document, parent = self._load(where)
        parent[where[-1]] = value
        return mark + tomlkit.dumps(document)

    def _without(self, where: Where) -> str:
        import tomlkit

        mark, document, parent = self._load(where)
        header = re.compile(
            rf"(?:^\r?\n)?^\[{re.escape('.'.join(map(str, where)))}(?:\.[^\n]*)?\]\r?\n", re.M
        )
        if not header.search(self.text):
            del parent[where[-1]]
            return mark + tomlkit.dumps(document)
        _empty(parent[where[-1]])
        return mark + header.sub("", tomlkit.dumps(document))

    def _load(self, where: Where) -> tuple[str, Any, Any]:
        """The byte order mark if there is one, the document, and the table that holds `where`."""
        import tomlkit

        text = self.text.removeprefix("\ufeff")
        parent: Any = tomlkit.parse(text)
        document = parent
        for step in where[:-1]:
            parent = parent[step]
        return self.text[: len(self.text) - len(text)], document, parent


def _empty(table: Any) -> None:
    """Takes the values out of a table and of those below it. Their headers and comments stay."""
    from tomlkit.items import InlineTable

    for name, value in list(table.items()):
        if isinstance(value, dict) and not isinstance(value, InlineTable):
            _empty(value)
        else:
            del table[name]
