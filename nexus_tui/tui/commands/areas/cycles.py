"""Keys for the Nexus cycle as a whole, for unsent drafts, and for the doctor's findings."""

from nexus_tui.core.live.snapshot import Snapshot
from nexus_tui.core.needs.kinds import Kind
from nexus_tui.tui.commands.command import Group
from nexus_tui.tui.commands.rules import InPalette, InTab, Item, OnNeed, OnRow
from nexus_tui.tui.subjects.base import DraftSubject, FindingSubject

_cycle = Group("Plan", "nexus.cycles")


def _nothing_to_close(row: Item) -> str:
    if row.need and row.need.kind is Kind.FINISHED:
        # Here the same key would be taken to archive the changes.
        return "Open this row to archive its changes."
    return "" if row.scene.snapshot.plan or row.scene.snapshot.board.tasks else "There is nothing to close."


def _is_finished(snapshot: Snapshot) -> bool:
    undecided = snapshot.plan and any(issue.awaits_decision for issue in snapshot.plan.issues)
    return not undecided and len(snapshot.board.by_state["done"]) == len(snapshot.board.tasks)


def _not_mendable(row: Item[FindingSubject]) -> str:
    return "" if row.subject.finding.mendable else "This finding has no automatic fix."


CLOSE_CYCLE = _cycle.command(
    "cycle.close",
    "c",
    "close plan",
    "Close the plan: move it and its tasks to History",
    OnNeed(Kind.CLOSE),
    InTab("now", "plan", "tasks", unless=_nothing_to_close),
    InPalette(_nothing_to_close),
    rank=415,
    in_footer=_is_finished,
)
START_PLAN = _cycle.command(
    "plan.start",
    "N",
    "",
    "Start a new plan by hand, with a topic and issues",
    InTab("now", "plan"),
    InPalette(),
    opens_text_box=True,
)
DISCARD_DRAFT = Group("Unsent text", "nexus.issues").command(
    "draft.discard", "x", "discard", "Discard the unsent text", OnRow(DraftSubject)
)
FIX = Group("Finding", "repairs").command(
    "fix", "F", "fix", "Fix it, after a preview and a backup", OnRow(FindingSubject, _not_mendable), rank=30
)
