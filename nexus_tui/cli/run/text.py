"""The words that `run` prints before and after a graph run."""

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.text import count, one_line
from nexus_tui.core.graphs.plan import GraphPlan
from nexus_tui.core.work.store.graphs import GraphRun
from nexus_tui.core.work.tasks.graph_status import entry_document, summary


def plan_text(plan: GraphPlan) -> str:
    entries = plan.graph.entries
    if not entries:
        return "There is nothing to run: " + (
            "that is already done." if plan.request.refs else "no task is open."
        )
    refs = {entry.key: entry.ref for entry in entries}
    width, agents = max(map(len, refs.values())), {entry.agent for entry in entries}
    lines = [f"{count(len(entries), 'task')}:"]
    for entry in entries:
        notes = (
            f"by {entry.agent}" if len(agents) > 1 else "",
            f"after {', '.join(refs[key] for key in entry.needs)}" if entry.needs else "",
        )
        noted = "; ".join(filter(None, notes))
        lines.append(
            f"  {one_line(entry.ref):{width}}  {one_line(entry.title)}" + (f" ({noted})" if noted else "")
        )
        if entry.state != "pending":
            lines.append(f"  {'':{width}}  {entry.state}" + (f": {entry.reason}" if entry.reason else ""))
    lines += ["", *(f"{label:10}{text}" for label, text in plan.facts())]
    remarks = [*plan.warnings, *_judge_hint(plan)]
    return "\n".join([*lines, "", *remarks] if remarks else lines)


def plan_document(plan: GraphPlan) -> Raw:
    graph = plan.graph
    refs = {entry.key: entry.ref for entry in graph.entries}
    return {
        "tasks": [
            entry_document(entry) | {"agent": entry.agent, "needs": [refs[key] for key in entry.needs]}
            for entry in graph.entries
        ],
        "jobs": graph.slots,
        "accept": graph.accept,
        "branch": graph.branch,
        "branches": graph.branches,
        "pr": graph.pr,
        "attempts": graph.most_attempts,
        "budgetUsd": graph.budget_usd,
        "deadline": graph.deadline,
        "warnings": list(plan.warnings),
    }


def status_text(graph: GraphRun) -> str:
    if graph.stop_reason:
        return f"Stopped, and the agents' work is kept. {summary(graph)}"
    return f"{summary(graph)} · {graph.slots} at once"


def ending_text(graph: GraphRun) -> str:
    lines = ["", summary(graph)]
    if graph.stop_reason:
        lines.append(f"{graph.stop_reason}. The work is kept, and `nexus-tui run --resume` carries on.")
    elif graph.state == "waiting":
        lines.append("It goes on by itself when you have answered or reviewed what waits.")
    if reviewed := next((entry.ref for entry in graph.entries if entry.state == "review"), None):
        lines.append(f"To review: nexus-tui diff {reviewed}, and then accept, send-back or discard.")
    return "\n".join(lines)


def _judge_hint(plan: GraphPlan) -> list[str]:
    if not plan.judge_offer or plan.request.accept or plan.graph.accept != "review":
        return []
    return [
        f"No judge is set up. To let the agent {plan.judge_offer} judge, which needs no key, add this to config.toml:",
        f'  [judge]\n  provider = "agent"\n  agent = "{plan.judge_offer}"',
    ]
