"""Keys for the morning: all that a graph run landed, and its pull request."""

from nexus_tui.core.needs.kinds import Kind
from nexus_tui.tui.commands.command import Group
from nexus_tui.tui.commands.rules import InPalette, InTab, Item, OnRow
from nexus_tui.tui.subjects.graph_run import GraphRunSubject
from nexus_tui.tui.subjects.pulls import PullSubject

_pull = Group("Pull request", "delivery.pulls")
_graph = Group("Graph run", "delivery.night", writes=False)


def _nothing_landed(row: Item) -> str:
    graph = row.scene.snapshot.work.graph if row.scene.snapshot.work else None
    return "" if graph and graph.commits else "No graph run has landed anything here."


def _not_of_the_last_run(row: Item[PullSubject]) -> str:
    """The diff is the last graph run's, so on another branch's row it would show the wrong work."""
    pull, graph = row.subject.pull, row.scene.snapshot.work.graph if row.scene.snapshot.work else None
    # Work that landed on the base is sent as a new branch, which no graph run made.
    may_be_a_copy = graph and not pull.graph_id and graph.created_at <= pull.created_at
    landed_on = {pull.branch, pull.base} if may_be_a_copy else {pull.branch}
    if graph and landed_on.isdisjoint(graph.branches):
        return "The last graph run landed on another branch. Runs has the diff of each task."
    return _nothing_landed(row)


def _not_in_git(row: Item) -> str:
    return "" if row.scene.snapshot.branch else "This folder is not in a git repository."


def _nothing_to_fix(row: Item[PullSubject]) -> str:
    return "" if row.subject.pull.status.has_a_fix else "Nothing on it waits for a fix."


def _nothing_to_send(row: Item[PullSubject]) -> str:
    return "" if row.subject.pull.followed and _nothing_to_fix(row) else "It has nothing to send."


def _is_over(row: Item[PullSubject]) -> str:
    return "" if row.subject.pull.followed else f"It has been {row.subject.pull.state}."


NIGHT = _graph.command(
    "graph.diff",
    "D",
    "diff",
    "Read all that it landed, as one or commit by commit",
    OnRow(GraphRunSubject, _nothing_landed),
    OnRow(PullSubject, _not_of_the_last_run),
    InPalette(_nothing_landed),
    rank=150,
)
FIX = _pull.command(
    "pull.fix",
    "a",
    "fix",
    "Send its failed jobs, comments or conflict to an agent",
    OnRow(PullSubject, _nothing_to_fix),
    rank=137,
    settles=(Kind.CI_FAILED, Kind.CHANGES_REQUESTED, Kind.CONFLICT),
)
SEND = _pull.command(
    "pull.send",
    "a",
    "push",
    "Push it, with its base merged in",
    OnRow(PullSubject, _nothing_to_send),
    rank=138,
    settles=(Kind.UNPUSHED, Kind.PUSH_STOPPED),
)
OPEN_PULL = _pull.command(
    "pull.open",
    "O",
    "",
    "Push landed work, and open or update its pull request",
    OnRow(PullSubject, _is_over),
    InTab("now", "tasks", "runs", unless=_not_in_git),
    InPalette(_not_in_git),
)
DROP_PULL = _pull.command(
    "pull.drop", "x", "hide", "Stop following it", OnRow(PullSubject, _is_over), rank=410
)
