"""Claude Code's adapter saves an "always" in the folder's settings, where it would outlive its conversation."""

from pathlib import Path

from nexus_tui.core.base import log
from nexus_tui.core.base.disk.files import read_document
from nexus_tui.core.base.disk.jsonfile import Raw, encode_json, parse_json
from nexus_tui.core.base.disk.writes import confine, remove, write_atomic
from nexus_tui.core.base.errors import Error
from nexus_tui.core.sessions.requests import object_of

_GRANTS = ("allow", "additionalDirectories")


class LastingRules:
    """Make one before the first "always" is sent."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._file = folder, folder / ".claude/settings.local.json"
        self._before: tuple[str | None, Raw] | None = None
        with log.surviving(Error):
            self._before = self._read()

    def take_back(self) -> None:
        """Whatever else has changed in the file meanwhile stays."""
        with log.surviving(Error):
            if self._before and (now := self._read())[0] not in (None, self._before[0]):
                (text, old), path = self._before, confine(self._folder, self._file)
                kept = _with_grants_of(old, now[1])
                if kept != _with_grants_of(old, old):
                    write_atomic(path, encode_json(kept))
                elif text is None:
                    remove(path)
                else:
                    write_atomic(path, text.encode())

    def _read(self) -> tuple[str | None, Raw]:
        text = read_document(self._file)
        return text, object_of(parse_json(self._file, text)) if text and text.strip() else {}


def _with_grants_of(old: Raw, new: Raw) -> Raw:
    before, rules = object_of(old.get("permissions")), {}
    for name, value in object_of(new.get("permissions")).items():
        if name in _GRANTS and isinstance(value, list) and isinstance(had := before.get(name, []), list):
            value = [each for each in value if each in had]
        if value:
            rules[name] = value
    rest = {name: value for name, value in new.items() if name != "permissions"}
    return rest | {"permissions": rules} if rules else rest
