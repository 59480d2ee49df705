"""Works out and makes the changes that set one agent up, or undo that."""

import os
import shlex
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nexus_tui.core.base import limits
from nexus_tui.core.base.disk.files import read_bytes
from nexus_tui.core.base.disk.records import load_record, save_record
from nexus_tui.core.base.disk.writes import make_folder, remove, replace_unchanged, write_atomic
from nexus_tui.core.base.errors import BadFile
from nexus_tui.core.base.home import Home
from nexus_tui.core.sessions.setup import agents
from nexus_tui.core.sessions.setup.agents import AGENTS, PLUGIN_SERVER, SERVER, Files
from nexus_tui.core.sessions.setup.documents import Document, Where, open_document

PROFILE = "nexus-0.21"


@dataclass
class Change:
    path: Path
    old: str | None
    new: str | None
    """None for a file that does not exist."""
    entries: list[str] = field(default_factory=list)
    """What changes, in words."""


@dataclass
class Plan:
    changes: list[Change]
    notes: list[str] = field(default_factory=list)
    hooks_are_off: bool = False
    can_replace_server: bool = False
    """A Nexus plugin's server was found, and ours could stand in for it."""
    replaces_server: bool = False


@dataclass(frozen=True)
class Receipt:
    """What an earlier set-up left, for `--remove` and for Doctor."""

    program: list[str]
    files: Files
    originals: dict[str, str | None]
    """The text that each file had before the first set-up."""


def receipt_file(home: Home, name: str) -> Path:
    return home.setup / f"{name}.json"


def load_receipt(home: Home, name: str) -> Receipt | None:
    return load_record(
        receipt_file(home, name),
        lambda raw: Receipt(list(raw["program"]), Files(*map(Path, raw["files"])), dict(raw["originals"])),
    )


def own_program() -> list[str]:
    """A command that starts this nexus-tui whatever the agent's PATH is."""
    script = Path(sys.executable).with_name("nexus-tui")
    started = Path(sys.argv[0]).absolute()
    if started.name == "nexus-tui" and started.is_file():
        return [str(started)]
    # Without -P, a project's own json.py would be imported.
    return [str(script)] if script.is_file() else [sys.executable, "-P", "-m", "nexus_tui"]


class Installation:
    """Planning only reads. A file that does not parse raises `BadFile`, so nothing is written."""

    def __init__(self, name: str, home: Home, program: Sequence[str], files: Files | None = None) -> None:
        self._name, self._agent, self._home, self._program = name, AGENTS[name], home, list(program)
        self._files, self._receipt = files or self._agent.files(), load_receipt(home, name)
        self._texts: dict[Path, str | None] = {}
        self._documents: dict[Path, Document] = {}
        self._entries: dict[Path, list[str]] = {}

    def plan(self, *, replace_server: bool = False) -> Plan:
        plan = self._begin()
        if self._agent.timeouts:
            self._add_hooks(plan)
        else:
            self._set_plugin(plan, agents.opencode_plugin(self._program))
        self._add_servers(plan, replace_server)
        return self._finish(plan)

    def plan_removal(self) -> Plan:
        plan = self._begin()
        if self._agent.timeouts:
            self._remove_hooks()
        else:
            self._set_plugin(plan, None)
        self._remove_servers()
        for change in self._finish(plan).changes:
            # An emptied list or file cannot tell how it was spaced before, or whether it was there.
            original = self._original(change.path)
            was = "".join((original or "").split())
            same_text = change.new is not None and "".join(change.new.split()) in (was, was + "{}")
            if same_text and self._before(change.path).data == self._open(change.path).data:
                change.new = original
        return plan

    def apply(self, plan: Plan, *, removing: bool = False) -> Path | None:
        """Returns the folder of the backups, if any file had something to back up."""
        backups = self._back_up(plan.changes)
        if not removing:
            originals = {str(path): text for path, text in self._texts.items()}
            content = {
                "program": self._program,
                "files": list(map(str, self._files)),
                "originals": originals | (self._receipt.originals if self._receipt else {}),
            }
            save_record(receipt_file(self._home, self._name), content)
        for change in plan.changes:
            # A file that is linked from a folder of dotfiles stays a link.
            path = Path(os.path.realpath(change.path))
            if change.new is None:
                remove(path)
            else:
                make_folder(path.parent)
                replace_unchanged(
                    path, None if change.old is None else change.old.encode(), change.new.encode()
                )
                if change.old is None:
                    # The agent may later keep keys in it.
                    path.chmod(0o600)
        if removing:
            remove(receipt_file(self._home, self._name))
        return backups

    def _back_up(self, changes: list[Change]) -> Path | None:
        name = f"{self._name}-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
        make_folder(self._home.data, 0o700)
        make_folder(self._home.setup, 0o700)
        folder = self._home.setup / name
        for change in changes:
            if change.old is not None:
                make_folder(folder, 0o700)
                write_atomic(folder / change.path.name, change.old.encode(), mode=0o600)
        return folder if folder.exists() else None

    def _begin(self) -> Plan:
        self._texts, self._documents, self._entries = {}, {}, {}
        return Plan([])

    def _finish(self, plan: Plan) -> Plan:
        for path, document in self._documents.items():
            if document.text != (self._texts[path] or ""):
                plan.changes.append(Change(path, self._texts[path], document.text, self._entries[path]))
        return plan

    def _read(self, path: Path) -> str | None:
        data = read_bytes(path, limits.STATE_FILE_BYTES)
        try:
            self._texts[path] = None if data is None else data.decode()
        except UnicodeDecodeError as error:
            raise BadFile(path, "damaged", "is not UTF-8") from error
        return self._texts[path]

    def _open(self, path: Path) -> Document:
        if path not in self._documents:
            self._documents[path], self._entries[path] = open_document(path, self._read(path) or ""), []
        return self._documents[path]

    def _original(self, path: Path) -> str | None:
        return self._receipt.originals.get(str(path)) if self._receipt else None

    def _before(self, path: Path) -> Document:
        return open_document(path, self._original(path) or "")

    def _set_plugin(self, plan: Plan, new: str | None) -> None:
        old = self._read(path := self._files.hooks)
        if old and not old.startswith(agents.PLUGIN_MARK):
            if new is not None:
                raise BadFile(path, "foreign", "was not written by nexus-tui")
        elif old != new:
            sign = "-" if new is None else "~" if old else "+"
            command = agents.hook_command(self._program, self._name)
            plan.changes.append(Change(path, old, new, [f"{sign} a plugin that runs {command}"]))

    def _add_hooks(self, plan: Plan) -> None:
        document, changed = self._open(self._files.hooks), []
        command = agents.hook_command(self._program, self._name)
        for event, timeout in self._agent.timeouts.items():
            before, handler = document.text, {"type": "command", "command": command, "timeout": timeout}
            # Codex trusts each hook by its position, so ours go last and are later changed where they stand.
            if where := next(_our_hooks(document, event), None):
                document.set((*where, "command"), command)
            else:
                document.get(("hooks", event, 0))
                document.set(
                    ("hooks", event, len(document.get(("hooks", event)) or ())), {"hooks": [handler]}
                )
            changed += [event] * (document.text != before)
        if changed:
            self._entries[document.path] += [f"+ hooks that run {command}", f"  at {', '.join(changed)}"]
        switch = document.data.get("hooksConfig")
        if document.data.get("disableAllHooks") or (
            isinstance(switch, dict) and switch.get("enabled") is False
        ):
            plan.hooks_are_off = True
            plan.notes.append(
                f"{document.path} switches all hooks off. Ours will not run until you change that."
            )

    def _remove_hooks(self) -> None:
        document, changed = self._open(self._files.hooks), []
        hooks = document.get(("hooks",))
        for event in list(hooks) if isinstance(hooks, dict) else ():
            for where in reversed(list(_our_hooks(document, event))):
                document.delete(where if len(document.get(where[:-1])) > 1 else where[:-2])
                self._prune(document, ("hooks", event))
                changed.append(event)
        if changed:
            self._entries[document.path].append(f"- our hooks at {', '.join(dict.fromkeys(changed))}")

    def _add_servers(self, plan: Plan, replace_server: bool) -> None:
        document, key = self._open(self._files.servers), self._agent.servers_key
        theirs, entry = document.get((key, PLUGIN_SERVER)), document.get((key, SERVER))
        has_plugin = theirs is not None or self._has_plugin()
        replaceable = self._name in ("codex", "opencode") and bool(agents.server_command(theirs))
        replaced = agents.is_our_server(theirs) and not self._is_users_own(PLUGIN_SERVER)
        if replaceable and (replace_server or replaced):
            plan.replaces_server = True
            # The plugin forbids tools by this server's name, so the name and its other settings stay.
            self._set_command(document, PLUGIN_SERVER, [*self._program, "mcp", "--profile", PROFILE])
        elif has_plugin and not agents.is_our_server(theirs):
            plan.can_replace_server = replaceable
            plan.notes.append("A Nexus plugin has a server of its own, so ours leaves the Nexus tools out.")
        command = [*self._program, "mcp", *(("--tools", "openspec,work") if has_plugin else ())]
        if entry is None:
            document.set((key, SERVER), self._agent.server(command))
            self._entries[document.path].append(f"+ the MCP server {SERVER}: {shlex.join(command)}")
            if self._name == "codex":
                self._entries[document.path].append("  whose tools run without asking")
        elif not agents.is_our_server(entry):
            plan.notes.append(f"{document.path} has another server named {SERVER}, so ours is not added.")
        elif not self._is_users_own(SERVER):
            # Options that the user has added since are theirs.
            words = agents.server_command(entry)
            options = words[words.index("mcp") :] if "mcp" in words[:-1] else command[len(self._program) :]
            self._set_command(document, SERVER, [*self._program, *options])

    def _is_users_own(self, server: str) -> bool:
        """The user registered nexus-tui under that name before any set-up, and it can be started."""
        path = self._files.servers
        entry = (self._before(path) if self._receipt else self._open(path)).get(
            (self._agent.servers_key, server)
        )
        return agents.is_our_server(entry) and shutil.which(agents.server_command(entry)[0]) is not None

    def _has_plugin(self) -> bool:
        settings = self._open(self._files.hooks if self._name == "claude" else self._files.servers).data
        for key in ("enabledPlugins", "plugins", "plugin"):
            found = settings.get(key)
            if isinstance(found, dict):
                found = [name for name, on in found.items() if on and on != {"enabled": False}]
            if isinstance(found, list) and any(f"{self._name}-nexus" in str(each) for each in found):
                return True
        return False

    def _set_command(self, document: Document, server: str, command: list[str]) -> None:
        where = (self._agent.servers_key, server)
        if agents.server_command(document.get(where)) != command:
            wanted = self._agent.server(command)
            for key in [key for key in ("command", "args") if key in wanted]:
                document.set((*where, key), wanted[key])
            self._entries[document.path].append(f"~ the MCP server {server} becomes {shlex.join(command)}")

    def _remove_servers(self) -> None:
        document = self._open(self._files.servers)
        for server in (SERVER, PLUGIN_SERVER):
            where = (self._agent.servers_key, server)
            entry, original = document.get(where), self._before(document.path).get(where)
            words = agents.server_command(entry)
            if not agents.is_our_server(entry) or words == agents.server_command(original):
                continue
            if isinstance(original, dict):
                for key in ("command", "args"):
                    if key in original:
                        document.set((*where, key), original[key])
                    else:
                        document.delete((*where, key))
                restored = shlex.join(agents.server_command(original))
                self._entries[document.path].append(f"~ the MCP server {server} is {restored} again")
            # A set-up always writes a whole path, so with no receipt a bare name is the user's own entry.
            elif server == SERVER and os.path.isabs(words[0]):
                document.delete(where)
                self._prune(document, where[:1])
                self._entries[document.path].append(f"- the MCP server {server}")

    def _prune(self, document: Document, where: Where) -> None:
        """Takes out the lists and tables on the way there that we made and that are empty again."""
        with suppress(BadFile):
            while (
                where and document.get(where) in ([], {}) and self._before(document.path).get(where) is None
            ):
                document.delete(where)
                where = where[:-1]


def _our_hooks(document: Document, event: str) -> Iterator[Where]:
    groups: Any = document.get(("hooks", event))
    for number, group in enumerate(groups if isinstance(groups, list) else ()):
        handlers = group.get("hooks") if isinstance(group, dict) else None
        for position, handler in enumerate(handlers if isinstance(handlers, list) else ()):
            if agents.is_our_hook(handler):
                yield ("hooks", event, number, "hooks", position)
