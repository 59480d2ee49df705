"""The code that a task's runs wrote, in words: its size, its check, and how far it is from the branch."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from nexus_tui.core.base import limits
from nexus_tui.core.base.text import count, some_of
from nexus_tui.core.live.snapshot import Snapshot, per_snapshot
from nexus_tui.core.needs.kinds import Kind, Need
from nexus_tui.core.sources.keys import task_origin
from nexus_tui.core.work.guard.layouts import role_of
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.tui.present.lines import Line, Para, Span, dim, line
from nexus_tui.tui.present.pages import field, section, text
from nexus_tui.tui.present.scene import Scene

if TYPE_CHECKING:
    from nexus_tui.core.work.store.results import ChangedFile, Result
    from nexus_tui.core.work.store.usage import Usage

IN_PLACE = "Made in your own folder: it may hold others' edits too."
STATUS_MARKS = {
    "added": Span("A", "good"),
    "deleted": Span("D", "bad"),
    "modified": Span("M", "warn"),
    "renamed": Span("R", "accent"),
    "unchanged": dim("·"),
}
_MANY_LINES, _FILES_LISTED = 2000, 12


def counts_line(added: int, removed: int) -> Line:
    return line(Span(f"+{added}", "good"), " ", Span(f"−{removed}", "bad"))


def short_path(path: str, room: int) -> str:
    """The end of a path says most."""
    return path if len(path) <= room else "…" + path[1 - max(2, room) :]


def size_line(result: Result) -> Line:
    """`3 files +12 −4`"""
    if not result.files:
        return line(dim("no changes"))
    return line(dim(f"{count(len(result.files), 'file')} "), *counts_line(result.added, result.removed))


def summary_line(result: Result) -> Line:
    """Its size after its check. A check of an earlier version says nothing about this one."""
    if result.check_failed:
        return line(Span("✗ check ", "bad"), *size_line(result))
    return line(
        Span("✓ " if result.check and result.check.tree == result.tree else "", "good"), *size_line(result)
    )


def cost_field(usage: Usage | None) -> list[Para]:
    return field("Cost", usage.in_words.removeprefix("cost ")) if usage else []


@per_snapshot
def cycle_price(snapshot: Snapshot) -> str:
    """What all the runs on the live cycle's tasks have cost. Empty if there were none, or none said."""
    spent = snapshot.durable.spent
    if not spent:
        return ""
    ours = set(map(task_origin, snapshot.board.tasks))
    parts = [each.usage for each in spent.values() if each.origin in ours and each.usage]
    return parts[0].plus(parts[1:]).price if parts else ""


def need_remark(need: Need) -> Line:
    """What a row in Now says about its task's code, if that is what the user is needed for."""
    result = need.about.state.result if isinstance(need.about, TaskNode) else None
    if result and need.kind is Kind.LANDING:
        files = (
            f"for your edits: {result.blocking[0].rpartition('/')[2]}"
            if result.blocking
            else "cannot land yet"
        )
        return line(Span(files + (", …" if len(result.blocking) > 1 else ""), "warn"))
    if (
        result
        and isinstance(need.about, TaskNode)
        and need.about.state.reviewable
        and need.kind in (Kind.REVIEW, Kind.FAILED)
    ):
        return line(Span("& " if result.overlaps else "", "warn"), *summary_line(result))
    return ()


def file_facts(file: ChangedFile) -> Line:
    """What a reviewer should not overlook, then the file's size."""
    huge = file.size > limits.MIB or file.added + file.removed > _MANY_LINES
    marks = (
        Span("deleted " if file.status == "deleted" else "", "bad"),
        Span("huge " if huge else "", "warn"),
        Span("test " if role_of(file.path) else "", "code"),
    )
    return line(*marks, *([Span("binary", "warn")] if file.binary else counts_line(file.added, file.removed)))


def overlap_words(scene: Scene, result: Result) -> list[str]:
    """Such as `overlaps 5: cart.py`."""
    return [
        f"overlaps {scene.snapshot.durable.name_of(each.task_id)}: {', '.join(each.paths)}"
        for each in (result.overlaps if result.unlanded else ())
    ]


def state_paras(scene: Scene, result: Result) -> Iterator[Para]:
    """Where the work is, and what will happen to it."""
    branch = result.branch or "the branch"
    sentences = {
        "queued": f"Accepted. It is next in line to land on {branch}.",
        "checking": f"Accepted. It is merged with {branch}, and the check is running on that.",
        "waiting": f"Accepted. It lands on {branch} by itself once the way is clear.",
        "landing": f"Accepted. It is landing on {branch}.",
        "undoing": f"It is being taken off {branch}.",
        "landed": f"Landed on {branch} as {result.commit[:7]}."
        if result.commit
        else "It had nothing to land.",
        "discarded": "Discarded. None of it has landed.",
    }
    if not result.isolated:
        yield text(Span(IN_PLACE, "warn"))
    elif result.state in sentences:
        yield text(Span(sentences[result.state], "good" if result.state == "landed" else ""))
    elif result.branch != scene.snapshot.branch:
        yield text(dim(f"It would land on {branch}."))
    if result.reason and not result.finished:
        yield text(Span(result.reason, "warn"))
    elif result.check_failed and result.check and result.check.like_base:
        yield text(Span(f"The check fails in the same way on {branch}, without this work.", "warn"))
    if result.test_doubt and result.test_doubt not in (result.reason or ""):
        yield text(Span(result.test_doubt, "warn"))
    for excerpt in () if result.finished else result.excerpts:
        yield text(dim(f"{excerpt.path}:{excerpt.line}" if excerpt.line else excerpt.path))
        for each in excerpt.lines:
            tone = {"+": "good", "-": "bad"}.get(each[0], "dim")
            yield Para(line(Span(each[1:].expandtabs(4), tone)), line(Span(f"{each[0]} ", tone)))
    if result.state == "waiting" and result.blocking:
        yield text("Commit your edits, or put them aside. Until then nothing of yours is touched.")
        yield from field("In the way", ", ".join(result.blocking[:_FILES_LISTED]))
    node = scene.snapshot.durable.board.find(result.task_id)
    unfinished = result.unsaved or (node and node.state.active_run)
    if result.unlanded and not (result.files or result.ticks or unfinished):
        yield text(Span("No file was changed, so there is nothing to land.", "warn"))
    if result.state == "open" and result.check and result.check.tree != result.tree and not result.unsaved:
        yield text(Span("It has changed since its check. It is checked again before it lands.", "warn"))
    if result.kept_outside and not result.finished:
        yield text(Span(f"Left out, and kept as copies: {some_of(result.kept_outside)}", "warn"))
    for words in overlap_words(scene, result):
        yield text(Span(f"It {words}", "warn"), dim(". The later one to land goes back to its agent."))


def files_paras(result: Result) -> list[Para]:
    listed = [
        Para(line(file.path, "  ", *file_facts(file)), line(STATUS_MARKS[file.status], " "))
        for file in result.files[:_FILES_LISTED]
    ]
    more = (
        [text(dim(f"… and {len(result.files) - _FILES_LISTED} more"))]
        if len(result.files) > _FILES_LISTED
        else []
    )
    return section("Code", [Para(summary_line(result)), *listed, *more])
