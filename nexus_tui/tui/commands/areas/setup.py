"""Keys for setting up an agent, the judge and the check, and for trying each."""

from nexus_tui.tui.commands.command import Group
from nexus_tui.tui.commands.rules import InPalette, Item, OnRow
from nexus_tui.tui.subjects.setup import AgentSetup, CheckSetup, JudgeSetup, SetupSubject

_setup = Group("Settings", "setup")


def _not_set_up(row: Item[SetupSubject]) -> str:
    return "" if row.subject.summary(row.scene) else "Set it up first."


SET_UP_AGENT = _setup.command(
    "setup.agent", "e", "set up", "Set up an agent", OnRow(AgentSetup), InPalette(), rank=40
)
SET_UP_JUDGE = _setup.command(
    "setup.judge", "e", "set up", "Set up the judge", OnRow(JudgeSetup), InPalette(), rank=40
)
SET_UP_CHECK = _setup.command(
    "setup.check", "e", "set up", "Set up this workspace's check", OnRow(CheckSetup), InPalette(), rank=40
)
TRY_SETUP = _setup.command(
    "setup.try",
    "s",
    "try it",
    "Try the agent, the judge or the check",
    OnRow(SetupSubject, _not_set_up),
    rank=50,
)
ADD_AGENT = _setup.command(
    "setup.add_agent", "n", "new", "Add another agent", OnRow(AgentSetup, _not_set_up), rank=60
)
