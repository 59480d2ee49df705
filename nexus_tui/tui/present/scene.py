"""All that one frame is drawn from."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from nexus_tui.core import attention, doctor
from nexus_tui.core.base import clock
from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.drafts import Draft
from nexus_tui.core.snapshot import Snapshot


@dataclass(frozen=True)
class Scene:
    snapshot: Snapshot
    now: float
    width: int
    """Of the list, in cells."""
    drafts: Mapping[str, Draft]
    readonly: bool = False

    @cached_property
    def needs(self) -> list[attention.Need]:
        return attention.needs(self.snapshot, self.now)

    @cached_property
    def findings(self) -> list[Diagnostic]:
        return doctor.diagnose(self.snapshot)

    def age(self, since: float | None) -> str:
        return clock.age(since, self.now)

    def time(self, moment: float | None) -> str:
        return clock.local_time(moment, self.now)

    def when(self, moment: float) -> str:
        return clock.in_words(moment, self.now)
