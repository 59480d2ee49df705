"""All that one frame is drawn from."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from nexus_tui.core.base import clock
from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.live.snapshot import Snapshot
from nexus_tui.core.needs import attention, doctor, inbox
from nexus_tui.core.needs.kinds import Need
from nexus_tui.core.user.drafts import Draft
from nexus_tui.tui.present.keys import NO_KEYS, Keys


@dataclass(frozen=True, eq=False)
class Scene:
    snapshot: Snapshot
    now: float
    width: int
    """The width of the list, in cells."""
    drafts: Mapping[str, Draft]
    readonly: bool = False
    name: str = ""
    others: tuple["Scene", ...] = ()
    """The other workspaces that Now gathers from."""
    keys: Keys = NO_KEYS
    room: int = 0
    """How many rows the list has, when the preview is beside it. When the preview is below, 0."""

    @cached_property
    def needs(self) -> list[Need]:
        """The needs of this workspace alone. `inbox` adds those of the others."""
        return attention.needs(self.snapshot, self.now)

    @cached_property
    def inbox(self) -> list[Need]:
        return inbox.gather([each.snapshot for each in (self, *self.others)], self.now)

    @cached_property
    def tally(self) -> int:
        return attention.tally(self.inbox)

    @cached_property
    def findings(self) -> list[Diagnostic]:
        found = doctor.diagnose(self.snapshot)
        return doctor.worst_first([*found, *self.keys.findings]) if self.keys.findings else found

    @cached_property
    def problems(self) -> int:
        return sum(finding.severity != "info" for finding in self.findings)

    def at(self, root: Path | None) -> "Scene | None":
        return next((each for each in (self, *self.others) if each.snapshot.paths.root == root), None)

    def offer(self, sentence: str, command: str) -> str:
        """The sentence with the command's key in place of `{}`. It is empty in a read-only dashboard."""
        return "" if self.readonly else sentence.format(self.keys.name(command))

    def age(self, since: float | None) -> str:
        return clock.age(since, self.now)

    def time(self, moment: float | None) -> str:
        return clock.local_time(moment, self.now)

    def when(self, moment: float) -> str:
        return clock.in_words(moment, self.now)
