"""Our hooks in an agent's settings, or our plugin for OpenCode."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from nexus_tui.core.base.disk.documents import Document, Where
from nexus_tui.core.base.errors import BadFile
from nexus_tui.core.sessions.setup.settings import Settings

_OUR_COMMAND = re.compile(r"\bnexus[-_]tui['\"]? hook \w+$")
_PLUGIN_MARK = "// Written by `nexus-tui setup opencode`"


def add_hooks(settings: Settings, path: Path, command: str, timeouts: Mapping[str, int]) -> None:
    document, changed = settings.document(path), []
    for event, timeout in timeouts.items():
        before = document.text
        # Codex trusts each hook by its position, so ours go last and are later changed where they stand.
        if where := next(_ours(document, event), None):
            document.set((*where, "command"), command)
        else:
            groups = document.get(("hooks", event))
            group = {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
            document.set(("hooks", event, len(groups) if isinstance(groups, list) else 0), group)
        if document.text != before:
            changed.append(event)
    if changed:
        settings.edited(document, f"+ hooks that run {command}", f"  at {', '.join(changed)}")


def remove_hooks(settings: Settings, path: Path) -> None:
    document, changed = settings.document(path), []
    events = document.get(("hooks",))
    for event in list(events) if isinstance(events, dict) else ():
        for where in reversed(list(_ours(document, event))):
            shares_its_group = len(document.get(where[:-1])) > 1
            document.delete(where if shares_its_group else where[:-2])
            settings.prune(document, ("hooks", event))
            changed.append(event)
    if changed:
        settings.edited(document, f"- our hooks at {', '.join(dict.fromkeys(changed))}")


def are_switched_off(document: Document) -> bool:
    switch = document.data.get("hooksConfig")
    return bool(document.data.get("disableAllHooks")) or (
        isinstance(switch, dict) and switch.get("enabled") is False
    )


def _ours(document: Document, event: str) -> Iterator[Where]:
    groups: Any = document.get(("hooks", event))
    for number, group in enumerate(groups if isinstance(groups, list) else ()):
        handlers = group.get("hooks") if isinstance(group, dict) else None
        for position, handler in enumerate(handlers if isinstance(handlers, list) else ()):
            if isinstance(handler, dict) and _OUR_COMMAND.search(str(handler.get("command"))):
                yield ("hooks", event, number, "hooks", position)


def add_plugin(settings: Settings, path: Path, program: Sequence[str]) -> None:
    file = settings.file(path)
    if file.old and not file.old.startswith(_PLUGIN_MARK):
        raise BadFile(path, "foreign", "was not written by nexus-tui")
    source = Path(__file__).with_name("opencode-plugin.js").read_text(encoding="utf-8")
    file.new = source.replace('["nexus-tui"]', json.dumps(list(program)), 1)
    file.entries.append(f"+ a plugin that runs {shlex.join(program)} hook opencode")


def remove_plugin(settings: Settings, path: Path) -> None:
    file = settings.file(path)
    if (file.old or "").startswith(_PLUGIN_MARK):
        file.new = None
        file.entries.append("- our plugin")
