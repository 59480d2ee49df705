"""Keys for projects, milestones, notes, automations and panels."""

from nexus_tui.tui.commands.command import Group
from nexus_tui.tui.commands.rules import InPalette, InTab, Item, OnRow
from nexus_tui.tui.subjects.automations import AutomationSubject
from nexus_tui.tui.subjects.projects import MilestoneSubject, NoteSubject, PanelSubject, ProjectSubject

_project = Group("Project", "planning.projects")
_milestone = Group("Milestone", "planning.projects")
_note = Group("Note", "planning.notes")
_automation = Group("Automation", "planning.automations")
_panel = Group("Panel", "planning.panels")


def _earlier_text(row: Item[NoteSubject]) -> str:
    return "This is an earlier text of the note." if row.subject.earlier else ""


def _present_text(row: Item[NoteSubject]) -> str:
    return "" if row.subject.earlier else "This is the note's present text."


def _no_history(row: Item[NoteSubject]) -> str:
    return _earlier_text(row) or ("" if row.subject.note_view.earlier else "This note has no earlier text.")


def _no_news(row: Item[AutomationSubject]) -> str:
    automation = row.subject.automation_view.automation
    return "" if automation.announcement or automation.failure else "This automation has nothing to review."


def _paused(row: Item[AutomationSubject]) -> str:
    return "" if row.subject.automation_view.automation.enabled else "It is already paused."


def _not_paused(row: Item[AutomationSubject]) -> str:
    return "" if _paused(row) else "It is not paused."


def _inactive(row: Item[PanelSubject]) -> str:
    return "" if row.subject.panel.definition else "This panel is not active."


_ON_PROJECT, _ON_MILESTONE = OnRow(ProjectSubject), OnRow(MilestoneSubject)
_ON_NOTE, _ON_AUTOMATION = OnRow(NoteSubject, _earlier_text), OnRow(AutomationSubject)

NEW_RECORD = _project.command(
    "project.new",
    "n",
    "new",
    "Make a note, automation, milestone, project…",
    InTab("projects"),
    InPalette(),
    rank=270,
)
EDIT_PROJECT = _project.command("project.edit", "e", "edit", "Edit the project", _ON_PROJECT)
REPORT_HEALTH = _project.command("project.report", "a", "add update", "Report on its health", _ON_PROJECT)

ADVANCE_MILESTONE = _milestone.command(
    "milestone.status", "space", "status", "Give the milestone its next status", _ON_MILESTONE
)
EDIT_MILESTONE = _milestone.command("milestone.edit", "e", "edit", "Edit the milestone", _ON_MILESTONE)
MILESTONE_TASK = _milestone.command("milestone.task", "t", "task", "Add a task to it", _ON_MILESTONE)

EDIT_NOTE = _note.command("note.edit", "e", "edit", "Edit the note in $EDITOR", _ON_NOTE, rank=260)
FILE_NOTE = _note.command("note.status", "space", "file", "Move it on: inbox, processed, archived", _ON_NOTE)
RENAME_NOTE = _note.command("note.rename", "R", "rename", "Change its title or tags", _ON_NOTE)
TRASH_NOTE = _note.command("note.trash", "x", "trash", "Move it to the trash", _ON_NOTE)
NOTE_HISTORY = _note.command(
    "note.history", "H", "history", "Show its earlier texts", OnRow(NoteSubject, _no_history), writes=False
)
RESTORE_NOTE = _note.command(
    "note.restore",
    "o",
    "restore",
    "Bring back this earlier text",
    OnRow(NoteSubject, _present_text),
    rank=250,
)

REVIEW_AUTOMATION = _automation.command(
    "automation.review",
    "a",
    "review",
    "Keep, pause or delete what an agent set up",
    OnRow(AutomationSubject, _no_news),
    rank=200,
)
RUN_AUTOMATION = _automation.command(
    "automation.run", "s", "run now", "Run the automation now", _ON_AUTOMATION, rank=210
)
PAUSE_AUTOMATION = _automation.command(
    "automation.pause", "p", "pause", "Pause it", OnRow(AutomationSubject, _paused), rank=220
)
RESUME_AUTOMATION = _automation.command(
    "automation.resume", "p", "resume", "Resume it", OnRow(AutomationSubject, _not_paused), rank=230
)
EDIT_AUTOMATION = _automation.command("automation.edit", "e", "edit", "Edit the automation", _ON_AUTOMATION)
DELETE_AUTOMATION = _automation.command("automation.delete", "x", "delete", "Delete it", _ON_AUTOMATION)

ACTIVATE_PANEL = _panel.command(
    "panel.activate", "a", "activate", "Activate the panel, after a preview", OnRow(PanelSubject), rank=240
)
DEACTIVATE_PANEL = _panel.command(
    "panel.deactivate", "x", "deactivate", "Deactivate it", OnRow(PanelSubject, _inactive)
)
