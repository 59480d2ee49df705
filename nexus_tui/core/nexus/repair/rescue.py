"""Keeps the cycles that were read before a history was damaged, if what replaces it lacks them."""

from pathlib import Path
from typing import Any

from nexus_tui.core.base import log
from nexus_tui.core.base.diagnostics import RUN_FIX, Diagnostic
from nexus_tui.core.base.disk import writes
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.disk.records import load_record, save_record
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.text import count
from nexus_tui.core.nexus.dialects import read_cycles
from nexus_tui.core.nexus.models import Cycle


def was_wiped(before: tuple[Cycle, ...], after: tuple[Cycle, ...]) -> bool:
    """Its mark is a history of one cycle that is newer than all of those which it replaced."""
    return (
        len(after) == 1
        and bool(before)
        and (after[0].closed or 0) > max(cycle.closed or 0 for cycle in before)
    )


def was_cut(before: tuple[Cycle, ...], after: tuple[Cycle, ...]) -> bool:
    return bool(cut_off(_as_filed(after), before))


def cut_off(whole: list[Any], seen: tuple[Cycle, ...]) -> list[Raw]:
    """The cycles that followed `whole`, if it is how the history that was `seen` began."""
    held = _as_filed(seen)
    return held[len(whole) :] if held[: len(whole)] == whole else []


def _as_filed(cycles: tuple[Cycle, ...]) -> list[Raw]:
    return [cycle.raw for cycle in sorted(cycles, key=lambda cycle: cycle.index)]


def rescued_cycles(path: Path) -> tuple[Cycle, ...]:
    return load_record(path, read_cycles) or ()


def rescue(path: Path, cycles: tuple[Cycle, ...]) -> None:
    with log.surviving(Error):
        save_record(path, {"cycles": [cycle.raw for cycle in (*rescued_cycles(path), *cycles)]})


def check_rescued(path: Path, history: tuple[Cycle, ...], *, tidy: bool) -> tuple[Diagnostic, ...]:
    """A finding while rescued cycles are missing from the history. With `tidy`, the copy goes once they are back."""
    rescued, present = rescued_cycles(path), {cycle.completed_at for cycle in history}
    if missing := [cycle for cycle in rescued if cycle.completed_at not in present]:
        message = (
            f"history.json was overwritten and lost {count(len(missing), 'plan')}. The dashboard kept a copy"
        )
        fix = f"Put them back: {RUN_FIX}. If you do not want them, delete the copy."
        return (
            Diagnostic(
                "error",
                "history_overwritten",
                message,
                "nexus.history",
                fix,
                path,
                urgent=True,
                mendable=True,
            ),
        )
    if rescued and tidy:
        with log.surviving(Error):
            writes.remove(path)
    return ()
