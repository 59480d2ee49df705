"""Takes the steps of a rehearsal, and remembers the settings with which each has passed."""

import os
import threading
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from nexus_tui.core.base import log
from nexus_tui.core.base.config.settings import Config
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.disk.records import load_record, save_record
from nexus_tui.core.base.disk.writes import make_folder, remove
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.home import Home
from nexus_tui.core.base.text import digest
from nexus_tui.core.work.checkouts.commands import Commands
from nexus_tui.core.work.rehearsal.stage import Stage
from nexus_tui.core.work.rehearsal.steps import Step, steps_for
from nexus_tui.core.work.rehearsal.ticks import Part, Tick
from nexus_tui.core.work.store import logs

_KEPT = ("passed", "doubtful")
_MOST_KEPT = 100


class Rehearsal:
    """One thread runs it, while another may read `ticks` and `progress`, or `stop` it."""

    def __init__(
        self,
        home: Home,
        config: Config,
        root: Path,
        agents: Sequence[str],
        branch: str | None = None,
        parts: Collection[Part] | None = None,
        *,
        afresh: bool = True,
    ) -> None:
        """Unless `afresh`, a step that has passed with these settings is not taken again."""
        self._stopped, self._record = threading.Event(), home.folder_for(root) / "rehearsed.json"
        self.log = home.folder_for(root) / "rehearsal.log"
        self._stage = Stage(Commands(home, config, root, self.log, self._stopped.is_set), branch, afresh)
        self.steps = [each for each in steps_for(self._stage, agents) if parts is None or each.part in parts]
        known = {} if afresh else self._passes()
        self.ticks = [known.get(_key(each), Tick("waiting")) for each in self.steps]

    @property
    def is_due(self) -> bool:
        """Some of these settings have never passed."""
        pairs = zip(self.steps, self.ticks, strict=True)
        return any(tick.state == "waiting" and step.settings is not None for step, tick in pairs)

    @property
    def passed(self) -> bool:
        return all(each.state in ("passed", "doubtful", "skipped") for each in self.ticks)

    @property
    def progress(self) -> str:
        """The last line that the running step has printed."""
        last = logs.tail(self.log, 2000).strip().rpartition("\n")[2].rpartition("\r")[2]
        return "…" if last.startswith("# ") else last

    def stop(self) -> None:
        self._stopped.set()

    def run(self) -> Iterator[int]:
        """Yields the number of each step as it begins, and again once it has its tick."""
        make_folder(self.log.parent, 0o700)
        if os.path.exists(self.log):
            remove(self.log)
        for number, step in enumerate(self.steps):
            if self.ticks[number].state == "waiting":
                logs.append(self.log, f"\n# {step.title}\n")
                self.ticks[number] = Tick("running")
                yield number
                try:
                    tick = step.run(self._stage)
                except Error as error:
                    tick = Tick("failed", str(error))
                if self._stopped.is_set():
                    return
                self.ticks[number] = tick
                self._remember([(step, tick)])
            yield number

    def take_as_passed(self) -> None:
        self._remember([(each, Tick("passed", "It is known to work")) for each in self.steps])

    def _passes(self) -> dict[str, Tick]:
        def parse(raw: Raw) -> dict[str, Tick]:
            return {
                key: Tick(state, str(text)) for key, (state, text) in raw["passes"].items() if state in _KEPT
            }

        return load_record(self._record, parse) or {}

    def _remember(self, found: list[tuple[Step, Tick]]) -> None:
        passes = self._passes()
        for step, tick in found:
            passes.pop(_key(step), None)
            if step.settings is not None and tick.state in _KEPT:
                passes[_key(step)] = tick
        latest = {key: (tick.state, tick.summary) for key, tick in [*passes.items()][-_MOST_KEPT:]}
        with log.surviving(Error):
            save_record(self._record, {"passes": latest}, sync=False)


def _key(step: Step) -> str:
    return digest(repr((step.title.split()[0], step.settings)))
