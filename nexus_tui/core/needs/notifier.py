"""Gives each new need, and each ending of a graph run, to the user's `[notify] command`, once."""

import json
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from nexus_tui.core.base import log
from nexus_tui.core.base.clock import to_iso
from nexus_tui.core.base.disk import files
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.disk.writes import make_folder
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.text import digest
from nexus_tui.core.live.snapshot import Snapshot
from nexus_tui.core.needs import attention
from nexus_tui.core.work.agents.processes import run_program
from nexus_tui.core.work.tasks.graph_status import graph_document, summary

_TIMEOUT_SECONDS = 30
_LOOK_SECONDS = 5.0
_RETRY_SECONDS = 60.0
_FORGET_SECONDS = 7 * 24 * 3600
_FAILURE = "failure.txt"


class Notifier:
    """Several processes may notify at once. A message belongs to the one that creates its mark, an empty file."""

    def __init__(self, marks: Path, look: Callable[[], Snapshot], clock: Callable[[], float]) -> None:
        self._marks, self._look, self._clock = marks, look, clock
        self._turn = threading.Lock()
        self._not_before = 0.0

    @property
    def failure(self) -> str | None:
        """Why the command failed, if it did the last time."""
        with suppress(OSError):
            return (self._marks / _FAILURE).read_text("utf-8", "replace")
        return None

    def soon(self) -> None:
        """For a loop that must not wait. It looks every few seconds at most."""
        if time.monotonic() >= self._not_before and not self._turn.locked():
            self._not_before = time.monotonic() + _LOOK_SECONDS
            threading.Thread(target=self.now, name="notifier").start()

    def now(self) -> None:
        with self._turn, log.surviving(Error, OSError):
            snapshot = self._look()
            make_folder(self._marks, 0o700)
            messages = {
                digest(repr(identity)): message for identity, message in _messages(snapshot, self._clock())
            }
            for name, message in messages.items():
                if not self._send_once(snapshot, self._marks / name, message):
                    self._not_before = time.monotonic() + _RETRY_SECONDS
                    break
            for mark in files.entries(self._marks):
                if mark.name not in messages and time.time() - mark.stat().st_mtime > _FORGET_SECONDS:
                    os.unlink(mark.path)

    def _send_once(self, snapshot: Snapshot, mark: Path, message: Raw) -> bool:
        """False if the command failed. The message is then tried again later."""
        try:
            mark.touch(exist_ok=False)
        except FileExistsError:
            return True
        ending = run_program(
            snapshot.config.notifier.command,
            Path.home() if Path.home().is_dir() else self._marks,
            json.dumps(message) + "\n",
            (lambda _: None, lambda _: None),
            seconds=_TIMEOUT_SECONDS,
            stop=lambda: False,
        )
        if ending.problem:
            mark.unlink()
            (self._marks / _FAILURE).write_text(ending.problem, "utf-8", "replace")
        else:
            (self._marks / _FAILURE).unlink(missing_ok=True)
        return not ending.problem


def _messages(snapshot: Snapshot, now: float) -> Iterator[tuple[object, Raw]]:
    root = snapshot.paths.root
    for need in attention.needs(snapshot, now):
        if need.kind.spec.name != "report":
            yield (
                (need.kind.spec.name, need.identity or need.title),
                {
                    "event": "need",
                    "text": f"{root.name}: {need.kind.spec.label[2:]}: {need.title}",
                    "kind": need.kind.spec.name,
                    "title": need.title,
                    "ref": need.ref,
                    "since": to_iso(need.since) if need.since else None,
                    "root": str(root),
                },
            )
    graph = snapshot.work.graph if snapshot.work else None
    if graph and graph.ended_at and not graph.seen:
        told = {"event": "graph_ended", "text": f"{root.name}: {summary(graph)}", "root": str(root)}
        yield (graph.id, graph.created_at, graph.ended_at), told | graph_document(graph)
