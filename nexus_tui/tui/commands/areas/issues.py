"""Keys for the issues of a Nexus plan."""

from nexus_tui.tui.commands.command import Group
from nexus_tui.tui.commands.rules import FirstNeed, InPalette, InTab, Item, OnRow
from nexus_tui.tui.subjects.other_workspaces import WorkspaceSubject
from nexus_tui.tui.subjects.plans import IssueSubject

_issue = Group("Issue", "nexus.issues")


def _archived(row: Item[IssueSubject]) -> str:
    return "This issue belongs to a closed plan." if row.subject.cycle else ""


def _not_reopenable(row: Item[IssueSubject]) -> str:
    return _archived(row) or ("This issue is still open." if row.subject.issue.awaits_decision else "")


def _no_plan(row: Item[object]) -> str:
    return "" if row.scene.snapshot.plan else "There is no plan to add an issue to."


_ON_ISSUE = OnRow(IssueSubject, _archived)

DECIDE = _issue.command(
    "issue.decide",
    "d",
    "decide",
    "Decide the issue",
    _ON_ISSUE,
    FirstNeed(IssueSubject, lambda _: True, "now", "plan", missing="No issue waits for a decision."),
    rank=300,
    opens_text_box=True,
)
REOPEN_ISSUE = _issue.command(
    "issue.reopen", "o", "reopen", "Reopen the issue", OnRow(IssueSubject, _not_reopenable), rank=310
)
NEW_ISSUE = _issue.command(
    "issue.new",
    "n",
    "new issue",
    "Add an issue",
    _ON_ISSUE,
    OnRow(WorkspaceSubject, _no_plan),
    InTab("plan", unless=_no_plan),
    InPalette(_no_plan),
    opens_text_box=True,
)
RENAME_ISSUE = _issue.command(
    "issue.rename", "R", "rename", "Rename the issue", _ON_ISSUE, opens_text_box=True
)
REMOVE_ISSUE = _issue.command("issue.remove", "x", "remove", "Remove the issue", _ON_ISSUE)
