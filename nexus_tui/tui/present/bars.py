"""The lines above and below the list: title, tabs and keys."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from rich.cells import cell_len

from nexus_tui.core.base.tabs import TabName
from nexus_tui.core.base.text import count
from nexus_tui.core.base.written import Final
from nexus_tui.core.needs import attention
from nexus_tui.core.user.journal import Step
from nexus_tui.tui.present.lines import Line, Para, Span, dim, line, spread, width_of, wrap
from nexus_tui.tui.present.scene import Scene

Hint = tuple[str, str, str]
"""A key, its label, and the command that a click on it runs."""
_NOTICE_LINES = 4
# From widest to narrowest: the gap between tabs, how many names are shortened, and the gap after the key.
_TAB_FORMS = (("  ", 0, " "), *((" ", n, " ") for n in range(4)), (" ", 3, ""), (" ", 0, None))


def title_line(scene: Scene, width: int, watch: str, demo: bool) -> Line:
    """`watch` is the watcher's mode: `live`, `polling` or `stalled`."""
    snapshot, state = scene.snapshot, scene.snapshot.state
    topic = (snapshot.plan.topic if snapshot.plan else "") or (
        snapshot.task_list.goal if snapshot.task_list else ""
    )
    left = line(
        Span(" DEMO ", "flag") if demo else "",
        " " if demo else "",
        Span(scene.name, "strong"),
        dim(
            f" {snapshot.branch}"
            if snapshot.branch
            and snapshot.branch != scene.name
            and (width >= 100 or len(snapshot.branch) < 16 or not topic)
            else ""
        ),
        dim(" · " if topic else ""),
        topic,
    )
    states, facts = snapshot.board.by_state, []
    if snapshot.board.tasks and width >= 50:
        facts.append(f"{len(states['done'])}/{len(snapshot.board.tasks)} done")
    elif snapshot.only_openspec and snapshot.specs and width >= 50:
        facts.append(count(len(snapshot.specs.changes), "change"))
    if width >= 100:
        ready = len(attention.ready_tasks(snapshot))
        counts = {
            "working": len(attention.at_work(snapshot)),
            "ready": len(attention.all_ready(snapshot)),
            "waiting": len(states["waiting"]) + len(states["ready"]) - ready,
        }
        facts += [f"{number} {state}" for state, number in counts.items() if number]
    if graph := snapshot.work and snapshot.work.shown_graph:
        # An interrupted graph run still lists the tasks that were being worked on when it died.
        busy = (
            "interrupted"
            if snapshot.work and snapshot.work.graph_interrupted
            else (f"{graph.working} working" if graph.working else "")
        )
        price = graph.usage.price if graph.usage else ""
        facts = list(
            filter(
                None,
                (
                    f"{graph.landed}/{len(graph.entries)}",
                    "paused" if graph.state == "paused" else busy,
                    price,
                ),
            )
        )
    if any(part and part.problem for part in (state.plan, state.tasks, snapshot.history, snapshot.work)):
        health = Span("✗ stale", "bad strong")
    else:
        health = Span("● live", "good") if watch == "live" else Span(f"! {watch}", "warn")
    right = line(
        dim(" " + " · ".join(facts)), Span("  read-only" if scene.readonly else "", "warn"), "  ", health
    )
    return spread(left, right, width)


def tabs_line(scene: Scene, width: int, titles: Mapping[TabName, tuple[str, str]], active: str) -> Line:
    """The tabs in the longest of their forms that fits. `titles` holds a long and a short name for each."""
    counts = {"now": scene.tally, "doctor": scene.problems}
    tabs = (
        _Tab(name, scene.keys.name(f"view.{name}"), long, short, counts.get(name, 0))
        for name, (long, short) in titles.items()
    )
    return _fitted_tabs(tuple(tabs), active, width)


class _Tab(NamedTuple):
    name: str
    key: str
    long: str
    short: str
    badge: int


@lru_cache(maxsize=32)
def _fitted_tabs(tabs: tuple[_Tab, ...], active: str, width: int) -> Line:
    spans: list[Span] = []
    for gap, shortened, joint in _TAB_FORMS:
        spans = []
        shorten = [tab for tab in tabs if tab.long != tab.short][:shortened]
        for tab in tabs:
            title, command = tab.short if tab in shorten else tab.long, f"view.{tab.name}"
            badge = f"({tab.badge})" if tab.badge else ""
            if tab.name == active:
                spans.append(Span(f"[{tab.key} {title}{badge}]", "head", command))
            else:
                label = tab.key if joint is None else f"{tab.key}{joint}{title}"
                spans += (Span(label, "dim", command), Span(badge, "warn", command))
            spans.append(Span(gap))
        if width_of(spans[:-1]) <= width:
            break
    return spread(tuple(spans[:-1]), (), width)


def notice_lines(notice: Span | None, width: int) -> list[Line]:
    return list(islice(wrap(Para((notice,)), width), _NOTICE_LINES)) if notice else []


def query_line(
    before: str, after: str, typing: bool, width: int, prompt: str = "", busy: bool = False
) -> Line:
    """A search text with its cursor, which stays in sight however long the text is."""
    room = max(1, width - 4 - min(cell_len(after), width // 3))
    while cell_len(before := before[-room:]) > room:
        before = before[1:]
    typed = line(Span("/ " if prompt else "/", "key"), before, "▏" if typing else "", after)
    return spread(
        (*typed, dim("" if before or after else prompt)), line(dim("Searching…" if busy else "")), width
    )


def step_line(scene: Scene, step: Step, place: str, width: int) -> Line:
    """The user's last write. `place` names its workspace, if that is not the one on screen."""
    left = line(dim(f"{scene.time(step.at)} {place and f'in {place} '}you "), step.label)
    return spread(
        left, () if isinstance(step.edit, Final) else _hint((scene.keys.name("undo"), "undo", "undo")), width
    )


def marks_line(marked: int, width: int) -> Line:
    return spread(line(Span("+", "flag"), f" {count(marked, 'row')} marked"), (), width)


def footer_line(scene: Scene, hints: list[Hint] | None, width: int) -> Line:
    """With no hints, the keys of the filter."""
    shown = [("enter", "keep", ""), ("esc", "clear", "")] if hints is None else hints
    return keys_line(shown, (scene.keys.name("help"), "help", "help"), width)


def keys_line(hints: Iterable[Hint], last: Hint | None, width: int) -> Line:
    """As many hints as fit, in order, with `last` always at the right edge."""
    right = _hint(last) if last else ()
    left: Line = ()
    room = width + (2 if last is None else 0) - width_of(right)
    for hint in hints:
        if (taken := width_of(spans := (*_hint(hint), Span("  ")))) <= room:
            left, room = (*left, *spans), room - taken
    return spread(left[:-1], right, width)


def _hint(hint: Hint) -> Line:
    key, label, command = hint
    return (Span(key, "key", command), Span(f" {label}", "dim", command))
