"""Carries out a `Move` whole or not at all, even if the process is killed, under OpenSpec's archive lock."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from nexus_tui.core.base import limits
from nexus_tui.core.base.diagnostics import RUN_FIX, Diagnostic
from nexus_tui.core.base.disk import files, locks, writes
from nexus_tui.core.base.disk.folder_lock import folder_lock, try_lock
from nexus_tui.core.base.disk.jsonfile import read_json
from nexus_tui.core.base.errors import BadFile, Conflict, Refusal, WriteFailed
from nexus_tui.core.openspec.records import BASE_FILE, Move
from nexus_tui.core.openspec.roots import Root

LOCK, JOURNAL = ".openspec-archive.lock", ".nexus-tui-archive.json"
_OURS = "nexus-tui-"


@contextmanager
def archive_lock(root: Root) -> Iterator[None]:
    """Also finishes or takes back an archive that was killed."""
    path = writes.confine(root.path, root.archive) / LOCK
    writes.make_folder(path.parent)
    deadline = time.monotonic() + locks.WAIT_SECONDS
    while (descriptor := _claim(path)) is None:
        if time.monotonic() > deadline:
            message = f"Another archive is running, or was killed under {locks.STALE_SECONDS:g} s ago: {path} exists"
            raise Refusal("archive_target_exists", message, fix="Try again in a moment.")
        time.sleep(0.02)
    try:
        for entry in files.entries(root.archive):
            if entry.name.startswith(JOURNAL) and writes.TEMPORARY.fullmatch(entry.name):
                writes.remove(Path(entry.path))
        _recover(root)
        yield
    finally:
        with suppress(OSError):
            path.unlink()
        os.close(descriptor)


def _claim(path: Path) -> int | None:
    try:
        with folder_lock(path.parent, locks.STALE_SECONDS, optional=True):
            if is_abandoned(path):
                path.unlink(missing_ok=True)
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            try:
                # The kernel drops this when we die, which tells the next of us that the lock is abandoned.
                # Doctor may have it for an instant, if it has just read the nonce of the lock before ours.
                while not try_lock(descriptor):
                    time.sleep(0.001)
                os.write(
                    descriptor,
                    json.dumps({"pid": os.getpid(), "nonce": _OURS + os.urandom(8).hex()}).encode(),
                )
            except OSError:
                os.close(descriptor)
                path.unlink()
                raise
            return descriptor
    except FileExistsError:
        return None
    except OSError as error:
        raise WriteFailed.because(path, error) from error


def is_abandoned(lock: Path) -> bool:
    try:
        owner = json.loads(files.read_bytes(lock, limits.MIB) or b"")
        pid, nonce = int(owner["pid"]), str(owner.get("nonce"))
    except (BadFile, ValueError, KeyError, TypeError, OverflowError):
        return locks.is_stale(lock)
    try:
        if nonce.startswith(_OURS):
            with open(lock, "rb") as file:
                return try_lock(file.fileno(), shared=True)
        os.kill(pid if pid > 0 else 2**31 - 1, 0)
    except (ProcessLookupError, OverflowError):
        return locks.is_stale(lock)
    except OSError:
        return False
    return False


def interruptions(root: Root) -> list[Diagnostic]:
    """What a killed archive left behind. Taking the lock clears it."""
    journal, lock, fix = root.archive / JOURNAL, root.archive / LOCK, f"Recover: {RUN_FIX}."
    locked = os.path.lexists(lock)
    if locked and not is_abandoned(lock):
        return []
    if os.path.lexists(journal):
        message = "An archive was interrupted, so some specs may be half merged"
        return [
            Diagnostic(
                "error",
                "archive_interrupted",
                message,
                "openspec.root",
                fix,
                journal,
                urgent=True,
                mendable=True,
            )
        ]
    if not locked:
        return []
    message = "An archive that has stopped left its lock, which blocks `openspec archive`"
    return [Diagnostic("warning", "archive_interrupted", message, "openspec.root", fix, lock, mendable=True)]


def recover(root: Root) -> None:
    if interruptions(root):
        with archive_lock(root):
            pass


def carry_out(root: Root, move: Move) -> None:
    """The caller holds the lock. Renaming the folder comes last, and is the moment at which it all counts."""
    source, target = (_inside(root, each, "changes") for each in (move.source, move.target))
    changed = list(_files(root, move))
    for path, old, _ in changed:
        if not writes.holds(path, old):
            raise Conflict(f"{path} has changed meanwhile; nothing was written")
    if not os.path.isdir(source) or os.path.lexists(target):
        raise Conflict(
            f"{target} exists already" if os.path.isdir(source) else f"{source} is no longer there"
        )
    writes.write_atomic(root.archive / JOURNAL, json.dumps({"version": 1, **asdict(move)}).encode())
    try:
        for path, old, new in changed:
            writes.change_unchanged(path, old, new)
        os.rename(source, target)
        writes.sync_folder(target.parent)
    except OSError as error:
        raise WriteFailed.because(target, error) from error
    finally:
        _recover(root)


def _recover(root: Root) -> None:
    journal = read_json(root.archive / JOURNAL)
    if journal is None:
        return
    try:
        move = Move(**{key: value for key, value in journal.value.items() if (key, value) != ("version", 1)})
        changed, moved = list(_files(root, move)), not os.path.lexists(_inside(root, move.source, "changes"))
        moved = moved and os.path.isdir(_inside(root, move.target, "changes"))
    except (AttributeError, TypeError, ValueError) as error:
        raise BadFile(journal.path, "foreign", "is not a journal that this release can follow") from error
    for path, old, new in changed:
        for entry in files.entries(path.parent):
            if writes.TEMPORARY.fullmatch(entry.name):
                writes.remove(Path(entry.path))
        # A file that someone has edited since is theirs now, and is left alone.
        if not moved and writes.holds(path, new):
            writes.change_unchanged(path, new, old)
        _remove_empty_folders(root, path)
    writes.remove(journal.path)


def _files(root: Root, move: Move) -> Iterator[tuple[Path, bytes | None, bytes | None]]:
    for name, *texts in move.files:
        old, new = (None if text is None else text.encode() for text in texts)
        yield (
            _inside(root, str(name), "changes" if name == f"{move.source}/{BASE_FILE}" else "specs"),
            old,
            new,
        )


def _inside(root: Root, name: str, part: str) -> Path:
    """A journal may come with a cloned project, so no path in one is trusted."""
    return writes.confine(writes.confine(root.path, root.folder / part), root.folder / name)


def _remove_empty_folders(root: Root, path: Path) -> None:
    specs = Path(os.path.realpath(root.specs))
    for folder in path.parents:
        if specs in folder.parents:
            with suppress(OSError):
                folder.rmdir()
