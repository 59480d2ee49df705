"""Mends the findings that have a safe repair. Each is planned first, and backed up before it is applied."""

from collections.abc import Callable
from pathlib import Path

from nexus_tui.core.base import limits
from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.disk import locks, writes
from nexus_tui.core.base.disk.documents import JsonDocument
from nexus_tui.core.base.disk.files import read_bytes
from nexus_tui.core.base.disk.jsonfile import encode_json, read_json
from nexus_tui.core.base.errors import Conflict, InvalidInput
from nexus_tui.core.base.text import count
from nexus_tui.core.base.values import immutable
from nexus_tui.core.nexus.cycles import is_archived
from nexus_tui.core.nexus.dialects import read_cycles
from nexus_tui.core.nexus.models import Cycle
from nexus_tui.core.nexus.repair.duplicates import duplicates
from nexus_tui.core.nexus.repair.rescue import rescued_cycles
from nexus_tui.core.nexus.repair.salvage import salvage, unite
from nexus_tui.core.nexus.store import Store


@immutable
class FileChange:
    path: Path
    old: bytes | None
    new: bytes | None
    """None deletes the file. The same as `old` only requires that it has not changed."""


@immutable
class Repair:
    summary: str
    changes: tuple[FileChange, ...]
    instead: Callable[[], None] | None = None
    """Runs after the backup in place of the changes, for files that are not Nexus's."""


def plan_repair(store: Store, finding: Diagnostic, seen: tuple[Cycle, ...]) -> Repair:
    """`seen` is the history as it was last read whole."""
    if not finding.mendable or finding.file is None:
        raise InvalidInput(f"There is no safe repair for {finding.code}")
    if finding.code == "history_damaged":
        repair = _salvage(finding.file, seen)
    else:
        repair = _PLANNERS[finding.code](store, finding.file)
    if repair is None:
        raise Conflict(f"{finding.file} has changed, and no longer needs this repair")
    return repair


def apply_repair(store: Store, repair: Repair, backup: Path) -> None:
    paths = store.paths
    shared = [
        change.path for change in repair.changes if change.path in (paths.plan, paths.tasks, paths.history)
    ]
    store.check_writable()
    changes = [change for change in repair.changes if change.new != change.old]
    # The backup is made before locking: the server gives up on a lock after 5 s, and a disk may be slow.
    for change in changes:
        copy = backup / (
            change.path.relative_to(paths.root)
            if change.path.is_relative_to(paths.root)
            else change.path.name
        )
        writes.make_folder(copy.parent, 0o700)
        if change.old is not None:
            writes.write_atomic(copy, change.old)
    if repair.instead:
        repair.instead()
        return
    with store.locked(*shared):
        for change in repair.changes:
            if not writes.holds(change.path, change.old):
                raise Conflict(f"{change.path} changed after the repair was planned; nothing was changed")
        for change in changes:
            target = store.prepare(change.path)
            if change.new is not None:
                writes.replace_unchanged(target, change.old, change.new)
            elif change.path in shared:
                writes.remove_unchanged(target, change.old or b"")
            else:
                locks.break_if_stale(change.path)


def _salvage(path: Path, seen: tuple[Cycle, ...]) -> Repair | None:
    old = read_bytes(path, limits.STATE_FILE_BYTES)
    if old is None:
        return None
    saved = salvage(path, old, seen)
    return Repair(saved.summary, (FileChange(path, old, saved.data),))


def _remove_bom(store: Store, path: Path) -> Repair | None:
    file = read_json(path)
    if file is None or not file.bom:
        return None
    return Repair(
        f"Save {path.name} as UTF-8 without its byte order mark",
        (FileChange(path, file.data, file.text.encode()),),
    )


def _delete(store: Store, path: Path) -> Repair | None:
    old = read_bytes(path, limits.STATE_FILE_BYTES)
    if old is None or not locks.is_stale(path):
        return None
    return Repair(f"Delete {path.relative_to(store.paths.root)}", (FileChange(path, old, None),))


def _remove_duplicates(store: Store, path: Path) -> Repair | None:
    file = store.history()
    copies = {cycle.index for cycle in duplicates(read_cycles(file.value))} if file else set()
    if file is None or not copies:
        return None
    numbers = ", ".join(str(index + 1) for index in sorted(copies))
    summary = (
        f"Remove {count(len(copies), 'repeated plan')} from {path.name} ({numbers}); the first copy stays"
    )
    shorter = JsonDocument(path, file.text, file.value).without(("cycles", min(copies)), *copies)
    return Repair(summary, (FileChange(path, file.data, shorter.encode()),))


def _finish_close(store: Store, path: Path) -> Repair | None:
    plan, tasks, history = store.plan(), store.tasks(), store.history()
    if history is None or not history.value["cycles"]:
        return None
    last = history.value["cycles"][-1]
    if plan and isinstance(last, dict) and not last.get("tasks") and tasks and tasks.value["tasks"]:
        tasks = None
    if not is_archived(last, plan.value if plan else None, tasks.value if tasks else None):
        return None
    live = [FileChange(file.path, file.data, None) for file in (plan, tasks) if file]
    summary = f"Delete {' and '.join(change.path.name for change in live)}, which the history already holds"
    return Repair(summary, (FileChange(history.path, history.data, history.data), *live))


def _put_back(store: Store, path: Path) -> Repair | None:
    history, rescued = store.history(), rescued_cycles(path)
    if not rescued:
        return None
    target, held = store.paths.history, history.value if history else {"cycles": []}
    cycles = unite([*(cycle.raw for cycle in rescued), *held["cycles"]])
    summary = f"Put the lost plans back into {target.name}, which then holds {len(cycles)}"
    mended = encode_json({**held, "cycles": cycles})
    return Repair(summary, (FileChange(target, history.data if history else None, mended),))


_PLANNERS: dict[str, Callable[[Store, Path], Repair | None]] = {
    "history_overwritten": _put_back,
    "history_bom": _remove_bom,
    "plan_bom": _remove_bom,
    "tasks_bom": _remove_bom,
    "stale_lock": _delete,
    "temporary_file": _delete,
    "cycle_duplicate": _remove_duplicates,
    "close_interrupted": _finish_close,
}
