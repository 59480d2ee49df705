"""Which keys each command has, and how a key is spelled on screen."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from nexus_tui.core.base.diagnostics import Diagnostic

_SHOWN_AS = {
    "escape": "esc",
    "pageup": "PgUp",
    "pagedown": "PgDn",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
}


def key_name(key: str) -> str:
    return _SHOWN_AS.get(key, key)


@dataclass(frozen=True, eq=False)
class Keys:
    of: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By the command's id."""
    findings: tuple[Diagnostic, ...] = ()
    """The mistakes under `[keys]`."""

    def name(self, command_id: str) -> str:
        """The command's first key, for a hint. A command that has none is run from the palette."""
        keys = self.of.get(command_id) or self.of.get("palette", ())
        return key_name(keys[0]) if keys else ""


NO_KEYS = Keys()
