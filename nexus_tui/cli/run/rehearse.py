"""`nexus-tui run --rehearse`: a line for each step, and the cause and the fix of each that fails."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from nexus_tui.cli.output import YES, answer_to, lacks_unicode, printable, say, say_json, say_wrapped
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.text import count, one_line
from nexus_tui.core.work.rehearsal.rehearsal import Rehearsal
from nexus_tui.core.work.rehearsal.steps import Step
from nexus_tui.core.work.rehearsal.ticks import GLYPHS, Tick

_ASCII = str.maketrans("✓✗", "+x")


def rehearse(make: Callable[..., Rehearsal], args: Namespace) -> int:
    """In a terminal it offers each fix, and then goes on with the steps that have not passed."""
    stream, rehearsal = sys.stderr if args.json else sys.stdout, make()
    while True:
        _show(rehearsal, stream, args.ascii or lacks_unicode(stream))
        if args.json or not (sys.stdin.isatty() and stream.isatty() and _offer_fixes(rehearsal)):
            break
        rehearsal = make(afresh=False)
    if args.json:
        steps = list(map(_document, rehearsal.steps, rehearsal.ticks))
        say_json({"passed": rehearsal.passed, "steps": steps, "log": str(rehearsal.log)})
    elif failed := sum(each.state == "failed" for each in rehearsal.ticks):
        say(f"\n{count(failed, 'step')} failed. The whole output is in {rehearsal.log}")
    else:
        say("\nThe rehearsal has passed. No task was started.")
    return 0 if rehearsal.passed else 1


def _show(rehearsal: Rehearsal, stream: TextIO, ascii_only: bool) -> None:
    width, numbers = max(len(each.title) for each in rehearsal.steps), rehearsal.run()
    for number in numbers:
        title = rehearsal.steps[number].title.ljust(width)
        if rehearsal.ticks[number].state == "running":
            with _progress(rehearsal, title, stream):
                next(numbers)
        tick = rehearsal.ticks[number]
        glyph = GLYPHS[tick.state].translate(_ASCII if ascii_only else {})
        say_wrapped(f"{glyph} {title}  {one_line(tick.summary)}", stream)
        if tick.fix:
            say_wrapped(f"  {'fix:'.rjust(width)}  {one_line(tick.fix.says)}", stream)
        stream.flush()


@contextmanager
def _progress(rehearsal: Rehearsal, title: str, stream: TextIO) -> Iterator[None]:
    if not stream.isatty():
        yield
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    def latest() -> Text:
        said = printable(one_line(rehearsal.progress), stream)
        return Text.assemble(f"  {title}  ", (said, "dim"), no_wrap=True, overflow="crop")

    with Live(console=Console(file=stream), get_renderable=latest, transient=True):
        yield


def _offer_fixes(rehearsal: Rehearsal) -> bool:
    """Whether the user has taken any."""
    taken = False
    for fix in (tick.fix for tick in rehearsal.ticks if tick.fix):
        if fix.apply and answer_to(f"\n{one_line(fix.says)}?") in YES:
            fix.apply()
            taken = True
    return taken


def _document(step: Step, tick: Tick) -> Raw:
    fix = {"fix": tick.fix.says} if tick.fix else {}
    return {"step": step.title, "state": tick.state, "summary": tick.summary, **fix}
