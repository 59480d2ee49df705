"""What is added while a graph run is going joins it, unless its own agents may have added it: then it is a proposal."""

from collections.abc import Iterator
from pathlib import Path

from nexus_tui.core.base import git
from nexus_tui.core.sources.candidates import OWN, Candidates
from nexus_tui.core.sources.keys import Key
from nexus_tui.core.sources.proposals import propose, without_proposals
from nexus_tui.core.sources.source import Candidate
from nexus_tui.core.work.store.graphs import GraphRun, open_graphs
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction


def joining(tx: Transaction, graph: GraphRun, candidates: Candidates) -> list[Candidate]:
    return _sorted_out(tx, graph, candidates)[0]


def propose_the_rest(tx: Transaction, graph: GraphRun, candidates: Candidates) -> None:
    for each in _sorted_out(tx, graph, candidates)[1]:
        if each.original and not each.refusal:
            propose(tx, each.original())


def _sorted_out(
    tx: Transaction, graph: GraphRun, candidates: Candidates
) -> tuple[list[Candidate], list[Candidate]]:
    """The new candidates that join, and those that are to be proposed."""
    taken = {entry.key for other in (graph, *open_graphs(tx)) for entry in other.entries}
    new = [each for each in _followed(graph, candidates) if not (each.key in taken or each.done)]
    new = without_proposals(tx, new) if new else []
    doubtful = {each.key for each in new if not each.task and _may_have_added(tx, graph, each)}
    return [each for each in new if each.key not in doubtful], [each for each in new if each.key in doubtful]


def _followed(graph: GraphRun, candidates: Candidates) -> Iterator[Candidate]:
    if not graph.refs:
        # Once all of a source's originals are gone, as with a new cycle, the next are not what the user agreed to.
        agreed = {
            OWN,
            *(Key.parse(entry.key).source for entry in graph.entries if candidates.find(entry.key)),
        }
        yield from (each for each in candidates.every_task() if Key.parse(each.key).source in agreed)
    # On another branch, sections that are done may look open.
    elif not graph.branch or git.branch_name(Path(graph.workspace)) == graph.branch:
        started_whole = {entry.ref for entry in graph.entries}
        yield from (
            part for ref in graph.refs if ref not in started_whole for part in candidates.parts_of(ref)
        )


def _may_have_added(tx: Transaction, graph: GraphRun, candidate: Candidate) -> bool:
    if not candidate.ref.startswith("change:"):
        return any(run.adds_tasks for entry in graph.entries for run in entry.runs(tx))
    # Ticking a box is not among a result's files.
    folder = f"changes/{candidate.ref.partition('#')[0].rpartition(':')[2]}/"
    found = (tx.last(Result, task_id=entry.task_id) for entry in graph.entries if entry.task_id)
    return any(folder in file.path for result in found if result for file in result.files)
