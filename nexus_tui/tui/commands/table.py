"""Every command with its keys. The footer, the help and the palette are all made from this table."""

from collections.abc import Iterable
from dataclasses import dataclass

_SHOWN_AS = {
    "escape": "esc",
    "pageup": "PgUp",
    "pagedown": "PgDn",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
}


@dataclass(frozen=True, slots=True)
class Command:
    id: str
    keys: tuple[str, ...]
    label: str
    """For the footer. Empty keeps it out."""
    help: str
    handler: str
    """`module.function` under `actions`, imported on first use."""
    where: str = "Everywhere"
    writes: bool = False
    argument: str | int | None = None

    @property
    def key_names(self) -> list[str]:
        return [_SHOWN_AS.get(key, key) for key in self.keys]


def _tab(number: int, name: str) -> Command:
    return Command(
        f"view.{name}",
        (str(number),),
        "",
        f"Go to {name.capitalize()}",
        "navigation.to_tab",
        "Views",
        argument=name,
    )


def _move(name: str, keys: tuple[str, ...], summary: str) -> Command:
    return Command(name, keys, "", summary, "navigation.step", "Moving", argument=name)


def _run(name: str, key: str, label: str, summary: str, handler: str, argument: str | None = None) -> Command:
    return Command(name, (key,), label, summary, handler, "Run", True, argument)


def _durable(name: str, keys: tuple[str, ...], label: str, summary: str, handler: str) -> Command:
    return Command(name, keys, label, summary, handler, "Durable task", True)


def _kept(
    name: str, key: str, label: str, summary: str, handler: str, argument: str | None = None
) -> Command:
    return Command(name, (key,), label, summary, handler, name.partition(".")[0].capitalize(), True, argument)


_ALL = (
    Command(
        "issue.decide", ("d",), "decide", "Decide the issue", "nexus.issues.decide", "Issue", writes=True
    ),
    Command(
        "issue.reopen", ("o",), "reopen", "Reopen the issue", "nexus.issues.reopen", "Issue", writes=True
    ),
    Command("issue.new", ("n",), "new", "Add an issue", "nexus.issues.add", "Issue", writes=True),
    Command(
        "issue.rename", ("R",), "rename", "Rename the issue", "nexus.issues.rename", "Issue", writes=True
    ),
    Command(
        "issue.remove", ("x",), "remove", "Remove the issue", "nexus.issues.remove", "Issue", writes=True
    ),
    _run("work.answer", "a", "answer", "Answer its question", "work.respond.deal", "answer"),
    _run("work.approve", "a", "approve", "Give or refuse its approval", "work.respond.deal", "approve"),
    _run("work.review", "a", "review", "Review its result", "work.respond.deal", "review"),
    _run("work.retry", "a", "handle", "See why it failed, and run it again", "work.respond.deal", "failed"),
    _run("work.resume", "a", "resume", "End its wait", "work.respond.deal", "resume"),
    _run(
        "work.first", "a", "attend", "Deal with the first run that needs you", "work.respond.deal_with_first"
    ),
    _run("run.start", "s", "start", "Start an agent on it", "work.runs.start"),
    _run("run.cancel", "x", "cancel", "Cancel its run", "work.runs.cancel"),
    _run("work.pause", "p", "pause", "Pause its run", "work.lifecycle.pause"),
    _durable("work.create", ("t",), "", "Make a durable task", "work.contracts.create"),
    _durable("work.new", ("n",), "new", "Make another durable task", "work.contracts.create"),
    _durable("work.status", ("space",), "status", "Move it to its next phase", "work.lifecycle.advance"),
    _durable(
        "work.edit", ("e",), "edit", "Edit its criteria, dependencies and due time", "work.contracts.edit"
    ),
    _durable("work.close", ("x", "X"), "close", "Close it, as done or otherwise", "work.lifecycle.close"),
    _durable("work.reopen", ("o", "space"), "reopen", "Reopen it", "work.lifecycle.advance"),
    _durable("work.request_review", ("v",), "", "Send it to review", "work.lifecycle.advance"),
    _durable("work.wait", ("W",), "", "Make it wait for a time or an event", "work.lifecycle.add_wait"),
    _durable("work.delegate", ("@",), "", "Choose its agent", "work.lifecycle.delegate"),
    _durable("work.link", ("L",), "", "Link a file or URL as context", "work.contracts.link"),
    _durable("work.unlink", ("x",), "unlink", "Remove the context link", "work.contracts.unlink"),
    Command(
        "task.status",
        ("space",),
        "status",
        "Give the task its next status",
        "nexus.tasks.advance",
        "Task",
        writes=True,
    ),
    Command("task.new", ("n",), "new", "Add a task", "nexus.tasks.add", "Task", writes=True),
    Command(
        "task.blocker", ("h", "left"), "blocker", "Go to a task that it needs", "graph.to_blocker", "Task"
    ),
    Command(
        "task.dependent",
        ("l", "right"),
        "dependent",
        "Go to a task that needs it",
        "graph.to_dependent",
        "Task",
    ),
    Command("task.focus", ("f",), "focus", "Show only its chain, or all again", "graph.focus", "Task"),
    Command("task.fold", ("z",), "fold", "Fold or show done tasks", "graph.fold", "Task"),
    Command(
        "cycle.close",
        ("c",),
        "close",
        "Close the cycle, after a preview",
        "nexus.cycles.close",
        "Cycle",
        writes=True,
    ),
    Command(
        "plan.start", ("N",), "new plan", "Start a new plan", "nexus.cycles.start_plan", "Cycle", writes=True
    ),
    Command(
        "draft.discard",
        ("x",),
        "discard",
        "Discard the draft",
        "nexus.issues.discard_draft",
        "Draft",
        writes=True,
    ),
    Command(
        "fix", ("F",), "fix", "Mend it, after a preview and a backup", "repairs.fix", "Finding", writes=True
    ),
    Command(
        "change.diff",
        ("D",),
        "diff",
        "Compare it with the specs, word by word",
        "openspec.changes.show_diff",
        "Change",
    ),
    Command(
        "change.tick",
        ("space",),
        "tick",
        "Tick or untick the task",
        "openspec.changes.tick",
        "Change",
        writes=True,
    ),
    Command(
        "change.archive",
        ("c",),
        "archive",
        "Archive it, after a preview",
        "openspec.changes.archive",
        "Change",
        writes=True,
    ),
    Command("change.new", ("n",), "new", "Make a change", "openspec.changes.create", "Change", writes=True),
    _kept("project.new", "n", "new", "Make a note, automation, milestone, project…", "planning.projects.new"),
    _kept("project.edit", "e", "edit", "Edit the project", "planning.projects.edit"),
    _kept("project.report", "a", "add update", "Report on its health", "planning.projects.report"),
    _kept(
        "milestone.status",
        "space",
        "status",
        "Give the milestone its next status",
        "planning.projects.advance_milestone",
    ),
    _kept("milestone.edit", "e", "edit", "Edit the milestone", "planning.projects.edit_milestone"),
    _kept(
        "milestone.task", "t", "task", "Make a durable task for it", "planning.projects.add_milestone_task"
    ),
    _kept("note.edit", "e", "edit", "Edit the note in $EDITOR", "planning.notes.edit"),
    _kept("note.status", "space", "file", "Move it on: inbox, processed, archived", "planning.notes.file"),
    _kept("note.rename", "R", "rename", "Change its title or tags", "planning.notes.rename"),
    _kept("note.trash", "x", "trash", "Move it to the trash", "planning.notes.file", "trashed"),
    Command(
        "note.history", ("H",), "history", "Show its earlier texts", "planning.notes.show_history", "Note"
    ),
    _kept("note.restore", "o", "restore", "Bring back this earlier text", "planning.notes.restore"),
    _kept(
        "automation.review",
        "a",
        "review",
        "Keep, pause or delete what is announced",
        "planning.automations.review",
    ),
    _kept("automation.run", "s", "run now", "Run the automation now", "planning.automations.run"),
    _kept("automation.pause", "p", "pause", "Pause it", "planning.automations.switch"),
    _kept("automation.resume", "p", "resume", "Resume it", "planning.automations.switch"),
    _kept("automation.edit", "e", "edit", "Edit the automation", "planning.automations.edit"),
    _kept("automation.delete", "x", "delete", "Delete it", "planning.automations.delete"),
    _kept(
        "panel.activate", "a", "activate", "Activate the panel, after a preview", "planning.panels.activate"
    ),
    _kept("panel.deactivate", "x", "deactivate", "Deactivate it", "planning.panels.deactivate"),
    Command("seen", ("m",), "seen", "Mark the news as seen", "general.mark_seen", "Now"),
    Command("find.next", ("n",), "next", "Go to the next match", "navigation.find_next", "Reader"),
    Command("open", ("enter",), "open", "Open it, or read it full screen", "navigation.open_subject"),
    Command("back", ("escape",), "back", "Go back, or clear the filter", "navigation.back"),
    Command("filter", ("/",), "find", "Filter the list, or find in the reader", "navigation.start_filter"),
    Command("edit", ("e",), "edit", "Open its file in $EDITOR, at the line", "general.edit", writes=True),
    Command("copy", ("y",), "copy", "Copy its reference", "general.copy"),
    Command("copy.text", ("Y",), "", "Copy its whole text", "general.copy_text"),
    Command("undo", ("u",), "", "Undo your last change", "undo.undo", writes=True),
    Command("palette", (":", "ctrl+p"), "cmd", "Find any action or object by name", "pickers.palette"),
    Command("workspace", ("w",), "", "Switch to another worktree or project", "workspaces.choose"),
    Command("reload", ("r",), "", "Read the files again", "general.reload"),
    Command("theme", ("T",), "", "Switch between dark and light", "general.switch_theme"),
    Command(
        "settings",
        (",",),
        "",
        "Show the settings in force",
        "navigation.to_ref",
        argument="settings:overview",
    ),
    Command("help", ("?",), "help", "Search the keys and symbols", "pickers.show_help"),
    Command("quit", ("q", "ctrl+c", "ctrl+q"), "quit", "Quit", "general.leave"),
    *(
        _tab(n, name)
        for n, name in enumerate(
            ("now", "plan", "tasks", "runs", "specs", "history", "doctor", "projects"), 1
        )
    ),
    Command("view.next", ("]", "tab"), "", "Next view", "navigation.to_neighbour", "Views", argument=1),
    Command(
        "view.previous",
        ("[", "shift+tab"),
        "",
        "Previous view",
        "navigation.to_neighbour",
        "Views",
        argument=-1,
    ),
    _move("down", ("j", "down"), "Down"),
    _move("up", ("k", "up"), "Up"),
    _move("page.down", ("pagedown", "ctrl+d"), "A page down"),
    _move("page.up", ("pageup", "ctrl+u"), "A page up"),
    _move("top", ("g", "home"), "To the top"),
    _move("bottom", ("G", "end"), "To the end"),
    Command(
        "preview.down",
        ("J",),
        "",
        "Scroll the preview down",
        "navigation.scroll_preview",
        "Moving",
        argument=1,
    ),
    Command(
        "preview.up", ("K",), "", "Scroll the preview up", "navigation.scroll_preview", "Moving", argument=-1
    ),
)

COMMANDS = {command.id: command for command in _ALL}
GLOBAL = tuple(command.id for command in _ALL if command.where in ("Everywhere", "Views", "Moving"))

# A narrow footer has room for only the first few.
_FIRST = (
    "back",
    "find.next",
    "fix",
    *("work.answer", "work.approve", "work.review", "work.retry", "work.resume"),
    *("automation.review", "automation.run", "automation.pause", "automation.resume"),
    *("panel.activate", "note.restore", "note.edit", "project.new"),
    "issue.decide",
    "issue.reopen",
    "run.cancel",
    "task.status",
    "run.start",
    "work.status",
    "work.reopen",
    "change.tick",
    "change.archive",
    "open",
    "work.close",
    "cycle.close",
    "seen",
)
FOOTER_ORDER = {name: rank for rank, name in enumerate(dict.fromkeys((*_FIRST, *COMMANDS)))}

TEXT_BOX_KEYS = (
    ("enter", "Submit"),
    ("ctrl+j", "Add a line"),
    ("ctrl+e", "Write it in $EDITOR"),
    ("tab", "Next field"),
    ("PgUp PgDn", "Scroll the text above"),
    ("esc", "Leave, keeping the draft"),
)
SYMBOLS = (
    ("●", "Working"),
    ("○", "Ready: all that it needs is done"),
    ("◇", "Waiting for another task"),
    ("✓", "Done, or decided"),
    ("■", "Blocked, or some other status"),
    ("·", "A durable task in the backlog"),
    ("?", "Needs your decision, answer or review"),
    ("*", "On the longest chain of open tasks"),
    ("← 3 5", "Needs tasks 3 and 5"),
    ("← 9?", "Needs a task that does not exist"),
    ("↻", "In a dependency loop"),
    ("✗", "An invalid change or spec"),
    ("!", "A change that archive would refuse"),
    ("&", "Another open change touches the same requirement"),
    ("quiet", "Working, but unchanged for a long time"),
    ("5m+", "At least that long; its start was not seen"),
)


def command_for(key: str, offered: Iterable[Command]) -> Command | None:
    return next((command for command in offered if key in command.keys), None)
