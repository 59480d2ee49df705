"""Edits one value in an agent's TOML settings."""

import re
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from nexus_tui.core.base.config.user_config import parse_toml
from nexus_tui.core.base.disk.documents import Document, Where
from nexus_tui.core.base.errors import BadFile


class TomlDocument(Document):
    """tomlkit counts the comments above a table as part of the table before, so whole tables need care."""

    def _parse(self, text: str) -> dict[str, Any]:
        return parse_toml(self.path, text.removeprefix("\ufeff"))

    def with_value(self, where: Where, value: Any) -> str:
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

    def without(self, where: Where) -> str:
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
        text = self.text.removeprefix("\ufeff")
        parent: Any = tomlkit.parse(text)
        document = parent
        for step in where[:-1]:
            parent = parent[step]
        return self.text[: len(self.text) - len(text)], document, parent


def _empty(table: Any) -> None:
    """Takes the values out of a table and of those below it. Their headers and comments stay."""
    for name, value in list(table.items()):
        if isinstance(value, dict) and not isinstance(value, InlineTable):
            _empty(value)
        else:
            del table[name]
