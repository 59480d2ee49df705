"""Shows a graph run as it goes: a plain line for each change and, in a terminal, a live list below those lines."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from nexus_tui.cli.output import lacks_unicode, say
from nexus_tui.core.base.text import one_line
from nexus_tui.core.work.store.graphs import BUSY, EntryState, GraphEntry, GraphRun
from nexus_tui.core.work.tasks.graph_status import base_warning, entry_status, summary
from nexus_tui.core.work.tasks.status import Status, Tone

_COLOURS: dict[Tone, str] = {
    "good": "green",
    "bad": "red",
    "warn": "yellow",
    "accent": "cyan",
    "dim": "dim",
    "strong": "bold",
}
_ASCII = str.maketrans("✓✗●◇■", "+x*~-")


@contextmanager
def progress(stream: TextIO, *, ascii_only: bool) -> Iterator[Callable[[GraphRun], None]]:
    changes = _Changes()
    if stream.isatty():
        with _live(stream, changes, ascii_only or lacks_unicode(stream)) as show:
            yield show
        return

    def print_lines(graph: GraphRun) -> None:
        if warning := changes.new_warning(graph):
            say(f"{time.strftime('%H:%M:%S')} {warning}", stream)
        for entry in changes.since_last(graph):
            reason = f": {one_line(entry.reason)}" if entry.reason else ""
            say(f"{time.strftime('%H:%M:%S')} {entry.state:8} {entry.ref} {_title(entry)}{reason}", stream)
        stream.flush()

    yield print_lines


class _Changes:
    def __init__(self) -> None:
        self._said: dict[str, tuple[EntryState, str | bool | None, int]] = {}
        self.began: dict[str, float] = {}
        self._warned = False

    def new_warning(self, graph: GraphRun) -> str | None:
        warning = None if self._warned else base_warning(graph)
        self._warned = graph.base_failure is not None
        return warning

    def since_last(self, graph: GraphRun) -> Iterator[GraphEntry]:
        for entry in graph.entries:
            # One line says that a task waits in the queue, and one that it has landed.
            reason = None if entry.state == "landed" else entry.reason
            now = (entry.state, bool(reason) if entry.state == "landing" else reason, entry.attempts)
            before = self._said.get(entry.key)
            self._said[entry.key] = now
            if entry.state in BUSY:
                self.began.setdefault(entry.key, time.monotonic())
            else:
                self.began.pop(entry.key, None)
            if now != before and (entry.reason or entry.state not in ("pending", "queued")):
                yield entry


@contextmanager
def _live(stream: TextIO, changes: _Changes, ascii_only: bool) -> Iterator[Callable[[GraphRun], None]]:
    from rich.console import Console, Group
    from rich.live import Live
    from rich.table import Column, Table
    from rich.text import Text

    console = Console(file=stream, highlight=False)

    def mark(entry: GraphEntry, *, busy: bool) -> Text:
        retried = not busy and entry.state in ("pending", "queued")
        glyph, word, tone = (Status.TO_RETRY if retried else entry_status(entry)).look
        return Text(f"{glyph.translate(_ASCII) if ascii_only else glyph} {word:9}", _COLOURS[tone])

    def named(entry: GraphEntry) -> Text:
        return Text.assemble((one_line(entry.ref), "bold"), f" {_title(entry)}")

    def busy_row(entry: GraphEntry) -> Text:
        minutes, seconds = divmod(int(time.monotonic() - changes.began[entry.key]), 60)
        parts = (mark(entry, busy=True), (f"{minutes}:{seconds:02} ", "dim"), named(entry))
        return Text.assemble(*parts, no_wrap=True, overflow="crop" if ascii_only else "ellipsis")

    def show(graph: GraphRun) -> None:
        if warning := changes.new_warning(graph):
            console.print(Text(warning, _COLOURS["warn"]))
        for entry in changes.since_last(graph):
            if entry.state not in BUSY or entry.reason:
                news = Table.grid(Column(width=11), Column(overflow="fold"))
                news.add_row(mark(entry, busy=False), named(entry))
                if entry.reason:
                    news.add_row("", Text(one_line(entry.reason), "dim"))
                console.print(news)
        busy = [busy_row(entry) for entry in graph.entries if entry.state in BUSY]
        total = summary(graph).replace("·", "-") if ascii_only else summary(graph)
        footer = Text.assemble((total, "bold"), ("  Ctrl+C stops", "dim"), no_wrap=True)
        live.update(Group(*busy[: max(1, console.height - 3)], footer), refresh=True)

    console.print()
    with Live(
        console=console, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False
    ) as live:
        yield show


def _title(entry: GraphEntry) -> str:
    notes = (
        entry.commit and entry.commit[:7],
        f"attempt {entry.attempts}" if entry.attempts > 1 else "",
        entry.usage.price if entry.usage else "",
    )
    noted = ", ".join(filter(None, notes))
    return one_line(entry.title) + (f" ({noted})" if noted else "")
