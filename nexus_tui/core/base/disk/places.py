"""Where in a file something stands, for an editor to open."""

from pathlib import Path

from nexus_tui.core.base.disk.jsonfile import read_json
from nexus_tui.core.base.disk.jsontext import item_lines
from nexus_tui.core.base.errors import BadFile
from nexus_tui.core.base.values import immutable


@immutable
class Place:
    """A line of a file, or an entry of the JSON list `key` in it."""

    file: Path
    line: int | None = None
    key: str | None = None
    entry: int = 0

    def find_line(self) -> int:
        if self.key is None:
            return self.line or 1
        try:
            file = read_json(self.file)
        except BadFile as error:
            return error.line or 1
        lines = item_lines(file.text, self.key) if file and isinstance(file.value, dict) else []
        return lines[self.entry] if self.entry < len(lines) else 1
