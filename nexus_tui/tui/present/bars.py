"""The lines above and below the list: title, tabs and keys."""

from collections.abc import Iterable, Mapping

from nexus_tui.core import attention
from nexus_tui.tui.present.lines import Line, Span, dim, line, spread, width_of
from nexus_tui.tui.present.scene import Scene

Hint = tuple[str, str, str]
"""A key, its label, and the command that a click on it runs."""


def title_line(scene: Scene, width: int, watch: str, demo: bool) -> Line:
    """`watch` is `live`, or the word for how the watcher falls short."""
    snapshot, state = scene.snapshot, scene.snapshot.state
    topic = (snapshot.plan.topic if snapshot.plan else "") or (
        snapshot.task_list.goal if snapshot.task_list else ""
    )
    left = line(
        Span(" DEMO ", "flag") if demo else "",
        " " * demo,
        Span(snapshot.paths.root.name or "/", "strong"),
        dim(
            f" {snapshot.branch}"
            if snapshot.branch and (width >= 100 or len(snapshot.branch) < 16 or not topic)
            else ""
        ),
        dim(" · " if topic else ""),
        topic,
    )
    states, facts = snapshot.board.by_state, []
    if snapshot.board.tasks and width >= 50:
        facts.append(f"{len(states['done'])}/{len(snapshot.board.tasks)} done")
    if width >= 100:
        facts += [f"{len(states[each])} {each}" for each in ("working", "ready", "waiting") if states[each]]
    if state.plan.problem or state.tasks.problem:
        health = Span("✗ stale", "bad strong")
    else:
        health = Span("● live", "good") if watch == "live" else Span(f"! {watch}", "warn")
    right = line(dim(" " + " · ".join(facts)), Span("  read-only" * scene.readonly, "warn"), "  ", health)
    return spread(left, right, width)


def tabs_line(scene: Scene, width: int, titles: Mapping[str, tuple[str, str]], active: str) -> Line:
    """The tabs in the longest of their forms that fits. `titles` holds a long and a short name for each."""
    problems = sum(finding.severity != "info" for finding in scene.findings)
    counts = {"now": attention.tally(scene.needs), "doctor": problems}
    spans: list[Span] = []
    for gap, shortened in (("  ", 0), (" ", 0), (" ", 1), (" ", 2), (" ", len(titles)), ("", -1)):
        spans = []
        shorten = [name for name, (long, short) in titles.items() if long != short][:shortened]
        for number, (name, (long, short)) in enumerate(titles.items(), 1):
            title = short if name in shorten else long
            label = f"{number} {title}" if shortened >= 0 or name == active else f"{number}"
            badge = f"({counts[name]})" if counts.get(name) else ""
            command = f"view.{name}"
            if name == active:
                spans.append(Span(f"[{label}{badge}]", "head", command))
            else:
                spans += (Span(label, "dim", command), Span(badge, "warn", command))
            spans.append(Span(gap or " "))
        if width_of(spans[:-1]) <= width:
            break
    return spread(tuple(spans[:-1]), (), width)


def keys_line(hints: Iterable[Hint], last: Hint | None, width: int) -> Line:
    """As many hints as fit, in order, with `last` always at the right edge."""
    right = _hint(last) if last else ()
    left: Line = ()
    for hint in hints:
        longer = (*left, *_hint(hint), Span("  "))
        if width_of(longer) - 2 * (last is None) + width_of(right) <= width:
            left = longer
    return spread(left[:-1], right, width)


def _hint(hint: Hint) -> Line:
    key, label, command = hint
    return (Span(key, "key", command), Span(f" {label}", "dim", command))
