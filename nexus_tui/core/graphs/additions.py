"""The parts that a graph run's own agents have added to its changes. They become proposals."""

from pathlib import Path

from nexus_tui.core.base import git
from nexus_tui.core.sources.candidates import Candidates
from nexus_tui.core.sources.proposals import propose, without_proposals
from nexus_tui.core.work.store.graphs import GraphRun
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction


def has_rewritten(tx: Transaction, graph: GraphRun, ref: str) -> bool:
    """Whether one of its results edits the documents of that change. Ticking a box is no edit."""
    if not ref.startswith("change:"):
        return False
    folder = f"changes/{ref.rpartition(':')[2]}/"
    found = (tx.last(Result, task_id=entry.task_id) for entry in graph.entries if entry.task_id)
    return any(folder in file.path for result in found if result for file in result.files)


def propose_additions(tx: Transaction, graph: GraphRun, candidates: Candidates) -> None:
    # On another branch, sections that are done may look open.
    if graph.branch and git.branch_name(Path(graph.workspace)) != graph.branch:
        return
    known = {entry.key for entry in graph.entries}
    for ref in set(graph.refs) - {entry.ref for entry in graph.entries}:
        new = [each for each in candidates.parts_of(ref) if not (each.key in known or each.done or each.task)]
        for each in without_proposals(tx, new) if new and has_rewritten(tx, graph, ref) else ():
            if each.original and not each.refusal:
                propose(tx, each.original())
