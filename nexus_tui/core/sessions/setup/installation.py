"""Works out and makes the changes that set one agent up, or undo that."""

import os
import shlex
import sys
import time
from collections.abc import Sequence
from dataclasses import field
from pathlib import Path

from nexus_tui.core.base.disk.records import load_record, save_record
from nexus_tui.core.base.disk.writes import make_folder, remove, replace_unchanged, write_atomic
from nexus_tui.core.base.errors import WriteFailed
from nexus_tui.core.base.home import Home
from nexus_tui.core.base.values import immutable
from nexus_tui.core.sessions.models import AgentName
from nexus_tui.core.sessions.setup import hooks
from nexus_tui.core.sessions.setup.agents import AGENTS, Files
from nexus_tui.core.sessions.setup.servers import Plugin, Servers
from nexus_tui.core.sessions.setup.settings import Change, Settings


@immutable
class Plan:
    files: list[Change]
    """Every file that was read, changed or not."""
    removes: bool = False
    notes: list[str] = field(default_factory=list)
    hooks_are_off: bool = False
    plugin: Plugin = "none"

    @property
    def changes(self) -> list[Change]:
        return [each for each in self.files if each.new != each.old]


@immutable
class Receipt:
    """What an earlier set-up left, for `--remove` and for Doctor."""

    program: list[str]
    files: Files
    originals: dict[str, str | None]
    """The text that each file had before the first set-up."""


def receipt_file(home: Home, name: AgentName) -> Path:
    return home.setup / f"{name}.json"


def load_receipt(home: Home, name: AgentName) -> Receipt | None:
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

    def __init__(
        self, name: AgentName, home: Home, program: Sequence[str], files: Files | None = None
    ) -> None:
        self._name, self._home, self._program = name, home, list(program)
        self._timeouts, self._files = AGENTS[name].timeouts, files or AGENTS[name].files()
        receipt = load_receipt(home, name)
        self._originals = receipt.originals if receipt else None

    def plan(self, *, replace_server: bool = False) -> Plan:
        settings, path, are_off = Settings(self._originals), self._files.hooks, False
        if self._timeouts:
            hooks.add_hooks(settings, path, shlex.join([*self._program, "hook", self._name]), self._timeouts)
            are_off = hooks.are_switched_off(settings.document(path))
        else:
            hooks.add_plugin(settings, path, self._program)
        servers = Servers(settings, self._name, self._files)
        plugin = servers.add(self._program, replace=replace_server)
        warning = (
            [f"{path} switches all hooks off. Ours will not run until you change that."] if are_off else []
        )
        return Plan(list(settings.files.values()), False, warning + servers.notes, are_off, plugin)

    def plan_removal(self) -> Plan:
        settings = Settings(self._originals)
        (hooks.remove_hooks if self._timeouts else hooks.remove_plugin)(settings, self._files.hooks)
        Servers(settings, self._name, self._files).remove()
        settings.restore_spacing()
        return Plan(list(settings.files.values()), removes=True)

    def apply(self, plan: Plan) -> Path | None:
        """Returns the folder of the backups, if any file had something to back up."""
        for change in plan.changes:
            _must_be_writable(change.path)
        make_folder(self._home.data, 0o700)
        make_folder(self._home.setup, 0o700)
        backups, receipt = self._back_up(plan.changes), receipt_file(self._home, self._name)
        if not plan.removes:
            originals = {str(each.path): each.old for each in plan.files} | (self._originals or {})
            files = list(map(str, self._files))
            save_record(receipt, {"program": self._program, "files": files, "originals": originals})
        for change in plan.changes:
            _write(change)
        if plan.removes:
            remove(receipt)
        return backups

    def _back_up(self, changes: list[Change]) -> Path | None:
        folder = self._home.setup / f"{self._name}-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
        for change in changes:
            if change.old is not None:
                make_folder(folder, 0o700)
                write_atomic(folder / change.path.name, change.old.encode(), mode=0o600)
        return folder if folder.exists() else None


def _must_be_writable(path: Path) -> None:
    """Replacing a file would get round its mode, and a failure half-way would leave half a set-up."""
    real = Path(os.path.realpath(path))
    folder = next(each for each in real.parents if os.path.exists(each))
    for each in (real, folder):
        if os.path.exists(each) and not (os.access(each, os.W_OK) and each.stat().st_mode & 0o222):
            raise WriteFailed(f"{each} is read-only. Nothing was changed")


def _write(change: Change) -> None:
    # A file that is linked from a folder of dotfiles stays a link.
    path = Path(os.path.realpath(change.path))
    if change.new is None:
        remove(path)
        return
    make_folder(path.parent)
    replace_unchanged(path, None if change.old is None else change.old.encode(), change.new.encode())
    if change.old is None:
        # The agent may later keep keys in it.
        path.chmod(0o600)
