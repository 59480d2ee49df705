"""Keys that work everywhere, and those that move between views and rows."""

from nexus_tui.core.base.tabs import TAB_NAMES
from nexus_tui.tui.commands.command import Group
from nexus_tui.tui.commands.rules import Anywhere, Here, InTab, Item, OnRow, WhileFinding
from nexus_tui.tui.subjects.base import Subject
from nexus_tui.tui.views.now.news import has_news

_general = Group("Everywhere", "general", writes=False)
_navigation = Group("Everywhere", "navigation", writes=False)
_views = Group("Views", "navigation", writes=False)
_moving = Group("Moving", "navigation", writes=False)
_ANYWHERE = Anywhere()


def _no_news(row: Item) -> str:
    return "" if has_news(row.scene) else "Nothing has happened since you last looked."


def _nothing_to_open(here: Here) -> str:
    if here.reading:
        return f"It is already open. {here.scene.keys.name('back')} goes back."
    return "" if here.row else "There is nothing to open here."


def _at_the_top(here: Here) -> str:
    if here.reading or here.nested or here.view.narrowed or here.marked:
        return ""
    return f"There is nothing to go back to. {here.scene.keys.name('quit')} quits."


def _no_file(row: Item[Subject]) -> str:
    return "" if row.subject.place(row.scene) else "This row has no file to edit."


def _no_list(here: Here) -> str:
    return "" if here.row and not here.reading else "There is no row to mark here."


MARK_SEEN = Group("Now", "general", writes=False).command(
    "seen", "m", "seen", "Mark the news as seen", InTab("now", unless=_no_news), rank=630
)
FIND_NEXT = Group("Reader", "navigation", writes=False).command(
    "find.next", "n", "next", "Go to the next match", WhileFinding(), rank=20
)

OPEN = _navigation.command(
    "open", "enter", "open", "Open it, or read it full screen", Anywhere(_nothing_to_open), rank=600
)
BACK = _navigation.command(
    "back", "escape", "back", "Go back, or clear the filter or the marks", Anywhere(_at_the_top), rank=10
)
FILTER = _navigation.command("filter", "/", "find", "Filter the list, or find in the reader", _ANYWHERE)
EDIT_FILE = _general.command(
    "edit", "e", "edit", "Open its file in $EDITOR, at the line", OnRow(Subject, _no_file), writes=True
)
COPY = _general.command("copy", "y", "copy", "Copy its reference", OnRow(Subject))
COPY_TEXT = _general.command("copy.text", "Y", "", "Copy its whole text", OnRow(Subject))
MARK = _navigation.command(
    "mark", "M", "", "Mark the row, so that one key acts on several", Anywhere(_no_list)
)
MARK_ALL = _navigation.command(
    "mark.all", "*", "", "Mark every row under this heading, or none", Anywhere(_no_list)
)
UNDO = _general.command("undo", "u", "", "Undo your last change", _ANYWHERE, module="undo", writes=True)
PALETTE = _general.command(
    "palette", ": ctrl+p", "cmd", "Find any action, task or spec by name", _ANYWHERE, module="pickers"
)
WORKSPACES = _general.command(
    "workspace",
    "w",
    "",
    "Switch to another workspace",
    _ANYWHERE,
    module="workspaces",
)
RELOAD = _general.command("reload", "r", "", "Read the files again", _ANYWHERE)
THEME = _general.command("theme", "T", "", "Switch between dark and light", _ANYWHERE)
SETTINGS = _navigation.command("settings", ",", "", "Show the settings in force", _ANYWHERE)
HELP = _general.command("help", "?", "help", "Search the keys and symbols", _ANYWHERE, module="pickers")
SUSPEND = _general.command("suspend", "ctrl+z", "", "Go to the shell, until `fg` there", _ANYWHERE)
QUIT = _general.command("quit", "q ctrl+c ctrl+q", "quit", "Quit", _ANYWHERE)

TO_TAB = {
    name: _views.command(f"view.{name}", str(number), "", f"Go to {name.capitalize()}", _ANYWHERE)
    for number, name in enumerate(TAB_NAMES, 1)
}
NEXT_TAB = _views.command("view.next", "] tab", "", "Next view", _ANYWHERE)
PREVIOUS_TAB = _views.command("view.previous", "[ shift+tab", "", "Previous view", _ANYWHERE)

DOWN = _moving.command("down", "j down", "", "Down", _ANYWHERE)
UP = _moving.command("up", "k up", "", "Up", _ANYWHERE)
PAGE_DOWN = _moving.command("page.down", "pagedown ctrl+d", "", "A page down", _ANYWHERE)
PAGE_UP = _moving.command("page.up", "pageup ctrl+u", "", "A page up", _ANYWHERE)
TOP = _moving.command("top", "g home", "", "To the top", _ANYWHERE)
BOTTOM = _moving.command("bottom", "G end", "", "To the end", _ANYWHERE)
PREVIEW_DOWN = _moving.command("preview.down", "J", "", "Scroll the preview down", _ANYWHERE)
PREVIEW_UP = _moving.command("preview.up", "K", "", "Scroll the preview up", _ANYWHERE)
