"""`nexus-tui report`: what landed, what failed and why, what waits for the user, and what it cost."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress

from nexus_tui.cli.output import say_json, say_wrapped
from nexus_tui.core.base.clock import in_words, to_iso
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.text import one_line
from nexus_tui.core.graphs.report import Report
from nexus_tui.core.work.store.graphs import Entry
from nexus_tui.core.work.tasks.graph_status import (
    Section,
    base_warning,
    entry_document,
    sections,
    summary,
    usage_document,
)
from nexus_tui.core.workspace import Workspace


def run(args: Namespace) -> int:
    workspace = Workspace.open(args.root, readonly=args.readonly)
    now = workspace.clock()
    report = workspace.graphs.report(
        None if args.seconds is None else max(0, int((now - args.seconds) * 1000))
    )
    if args.json:
        say_json(_document(report))
    else:
        say_wrapped("\n".join(_lines(report, now)))
        if workspace.config.notifier.command and (failure := workspace.notifier.failure):
            say_wrapped(f"\nYour [notify] command failed: {one_line(failure)}")
        with suppress(Error):
            workspace.graphs.mark_seen()
    return 0


def _document(report: Report) -> Raw:
    document: Raw = {
        "since": to_iso(report.since / 1000),
        "tasks": [entry_document(item) for item in report.items],
        **usage_document(report.usage),
    }
    if graph := report.graph:
        state = "interrupted" if report.interrupted else graph.state
        document["graph"] = {"state": state, "landed": graph.landed, "total": len(graph.entries)} | (
            {"reason": graph.stop_reason} if graph.stop_reason else {}
        )
        if warning := base_warning(graph):
            document["graph"]["baseFailure"] = warning
    if report.cycle_usage:
        document["cycle"] = usage_document(report.cycle_usage)
    return document


def _lines(report: Report, now: float) -> Iterator[str]:
    since = in_words(report.since / 1000, now)
    yield f"Since {since}" if report.items else f"No agent has worked here since {since}."
    if graph := report.graph:
        if warning := base_warning(graph):
            yield warning
        state = "interrupted" if report.interrupted else graph.state
        yield f"The graph run is {state}: {summary(graph).removesuffix(' · paused')}"
        if graph.stop_reason:
            yield f"{graph.stop_reason}."
        if state in ("interrupted", "paused", "stopped"):
            yield "`nexus-tui run --resume` carries on."
    # What has landed comes first, so that what needs the user is not scrolled away.
    for section, items in sorted(
        sections(report.items).items(), key=lambda each: each[0] is not Section.LANDED
    ):
        yield f"\n{'Cut short' if report.interrupted and section is Section.UNDER_WAY else section} ({len(items)})"
        yield from (line for item in items for line in _item(item))
    if report.usage:
        yield f"\nSpent: {report.usage.in_words}"
    if report.cycle_usage and report.cycle_usage != report.usage:
        yield f"This cycle's Nexus tasks so far: {report.cycle_usage.in_words}"


def _item(item: Entry) -> Iterator[str]:
    notes = (f"{item.attempts} attempts" if item.attempts > 1 else "", item.usage.price if item.usage else "")
    noted = ", ".join(filter(None, notes))
    commit = f"{item.commit[:7]} " if item.commit else ""
    yield "  " + one_line(f"{commit}{item.ref} {item.title}") + (f" ({noted})" if noted else "")
    if item.reason:
        yield f"    {one_line(item.reason)}"
