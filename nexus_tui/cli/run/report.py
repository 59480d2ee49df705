"""`nexus-tui report`: what landed, what failed and why, what waits for the user, and what it cost."""

from argparse import Namespace
from collections.abc import Iterator, Mapping

from nexus_tui.cli.commands.pr import outcome_text
from nexus_tui.cli.output import say_json, say_wrapped
from nexus_tui.core.base import log
from nexus_tui.core.base.clock import in_words, to_iso
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.text import one_line
from nexus_tui.core.delivery.commits import Landed, riskiest_first
from nexus_tui.core.graphs.report import Report
from nexus_tui.core.work.store.graphs import GraphEntry
from nexus_tui.core.work.store.pull_status import PullStatus
from nexus_tui.core.work.store.pulls import Pull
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
    landed = workspace.delivery.landed(item.task_id for item in report.items)
    pulls = workspace.delivery.pulls()
    if args.json:
        say_json(
            _document(report, landed)
            | ({"pullRequests": [pull.summary() for pull in pulls]} if pulls else {})
        )
    else:
        say_wrapped("\n".join((*_lines(report, landed, now), *map(_pull_line, pulls))))
        if workspace.config.notifier.command and (failure := workspace.notifier.failure):
            say_wrapped(f"\nYour [notify] command failed: {one_line(failure)}")
        with log.surviving(Error):
            workspace.graphs.mark_seen()
    return 0


def _document(report: Report, landed: Mapping[str | None, Landed]) -> Raw:
    document: Raw = {
        "since": to_iso(report.since / 1000),
        "tasks": [
            entry_document(item) | (landed[item.task_id].summary() if item.task_id in landed else {})
            for item in report.items
        ],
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


def _lines(report: Report, landed: Mapping[str | None, Landed], now: float) -> Iterator[str]:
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
        sections(report.items).items(), key=lambda each: each[0] not in (Section.LANDED, Section.DONE)
    ):
        yield f"\n{'Cut short' if report.interrupted and section is Section.UNDER_WAY else section} ({len(items)})"
        for item in riskiest_first(items, landed):
            yield from _item(item, landed.get(item.task_id))
    if report.usage:
        yield f"\nSpent: {report.usage.in_words}"
    if report.cycle_usage and report.cycle_usage != report.usage:
        yield f"All the plan's tasks so far: {report.cycle_usage.in_words}"


def _item(item: GraphEntry, landed: Landed | None) -> Iterator[str]:
    notes = (
        f"+{landed.result.added} −{landed.result.removed}" if landed else "",
        f"{item.attempts} attempts" if item.attempts > 1 else "",
        item.usage.price if item.usage else "",
    )
    noted, commit = ", ".join(filter(None, notes)), landed.commit if landed else item.commit
    yield (
        "  "
        + one_line(f"{commit[:7]} " if commit else "")
        + one_line(f"{item.ref} {item.title}")
        + (f" ({noted})" if noted else "")
    )
    if item.reason and not landed:
        yield f"    {one_line(item.reason)}"
    yield from (
        f"    ! {one_line(risk.in_words)}"
        for risk in (landed.risks if landed else ())
        if risk.kind != "retries"
    )


def _pull_line(pull: Pull) -> str:
    if pull.status is PullStatus.UNPUSHED:
        return f"\n{outcome_text(pull)}"
    why = pull.problem or pull.trouble or pull.url
    return "\n" + one_line(f"{pull.heading}: {pull.status.word}" + (f". {why}" if why else ""))
