"""Shows a graph run as it goes: a plain line for each change and, in a terminal, a live list below those lines."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from nexus_tui.cli.output import say
from nexus_tui.core.base.text import one_line
from nexus_tui.core.graphs.documents import summary
from nexus_tui.core.work.store.graphs import BUSY, Entry, EntryState, GraphRun

_GLYPHS: dict[EntryState, tuple[str, str, str]] = {
    "landed": ("✓", "+", "green"),
    "failed": ("✗", "x", "red"),
    "review": ("?", "?", "yellow"),
    "waiting": ("?", "?", "yellow"),
    "blocked": ("·", "-", "dim"),
    "stopped": ("·", "-", "dim"),
    "pending": ("↻", "~", "yellow"),
}
_BUSY_GLYPH = ("●", "*", "cyan")


@contextmanager
def progress(stream: TextIO, *, ascii_only: bool) -> Iterator[Callable[[GraphRun], None]]:
    changes = _Changes()
    if stream.isatty():
        with _live(stream, changes, ascii_only or "utf" not in (stream.encoding or "").lower()) as show:
            yield show
        return

    def print_lines(graph: GraphRun) -> None:
        for entry in changes.since_last(graph):
            say(f"{time.strftime('%H:%M:%S')} {entry.state:8} {entry.ref} {_words(entry)}", stream)
        stream.flush()

    yield print_lines


class _Changes:
    def __init__(self) -> None:
        self._said: dict[str, tuple[EntryState, str | None, int]] = {}
        self.began: dict[str, float] = {}

    def since_last(self, graph: GraphRun) -> Iterator[Entry]:
        for entry in graph.entries:
            now, before = (entry.state, entry.reason, entry.attempts), self._said.get(entry.key)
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
    from rich.text import Text

    console = Console(file=stream, highlight=False)

    def row(entry: Entry, lead: str = "") -> Text:
        *glyphs, style = _BUSY_GLYPH if lead else _GLYPHS.get(entry.state, _GLYPHS["pending"])
        state = "retry" if not lead and entry.state in ("pending", "queued") else entry.state
        return Text.assemble(
            (f"{glyphs[ascii_only]} {state:8} {lead}", style),
            (one_line(entry.ref), "bold"),
            f" {_words(entry, brief=bool(lead))}",
            no_wrap=bool(lead),
            overflow="ellipsis" if lead and not ascii_only else "fold",
        )

    def show(graph: GraphRun) -> None:
        for entry in changes.since_last(graph):
            if entry.state not in BUSY or entry.reason:
                console.print(row(entry))
        busy = [
            row(
                entry,
                "{:2.0f}:{:02.0f} ".format(*divmod(int(time.monotonic() - changes.began[entry.key]), 60)),
            )
            for entry in graph.entries
            if entry.state in BUSY
        ]
        total = summary(graph).replace("·", "-") if ascii_only else summary(graph)
        footer = Text.assemble((total, "bold"), ("  Ctrl+C stops", "dim"), no_wrap=True)
        live.update(Group(*busy[: max(1, console.height - 3)], footer), refresh=True)

    console.print()
    with Live(
        console=console, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False
    ) as live:
        yield show


def _words(entry: Entry, *, brief: bool = False) -> str:
    notes = (
        entry.commit and entry.commit[:7],
        f"attempt {entry.attempts}" if entry.attempts > 1 else "",
        entry.usage.price if entry.usage else "",
    )
    noted = ", ".join(filter(None, notes))
    reason = f": {entry.reason}" if entry.reason and not brief else ""
    return one_line(f"{entry.title}{f' ({noted})' if noted else ''}{reason}")
