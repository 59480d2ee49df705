"""The commands of the diff viewer. They have no rules, because they apply there and nowhere else."""

from typing import Any

from nexus_tui.tui.commands.areas.general import BOTTOM, DOWN, HELP, TOP, UP
from nexus_tui.tui.commands.command import Command, Group

_group = Group("In the diff viewer", module="")


def _command(name: str, keys: str, help: str, *, writes: bool = False) -> Command[Any]:
    return _group.command(f"diff.{name}", keys, "", help, writes=writes)


SEND_BACK = _command("send", "b", "Send it back to an agent, with your comments")
REVIEW = _command("review", "a", "Go to the review, to accept or discard it")
DROP = _command("drop", "d", "Drop this file from the result")
SHELL = _command("shell", "$", "Open a shell in the worktree")
OPEN = _command("open", "enter", "Show the folded lines, or comment")
COMMENT = _command("comment", "c", "Comment on the line, or edit the comment", writes=True)
SELECT = _command("select", "v", "Select several lines to comment on", writes=True)
COMMENT_FILE = _command("comment_file", "C", "Comment on the whole file", writes=True)
DELETE = _command("delete", "x", "Delete the comment", writes=True)
RESTORE = _command("restore", "u", "Bring back the deleted comment", writes=True)
COPY = _command("copy", "y", "Copy the comments")
READ = _command("read", "space", "Mark the file as read, or as unread", writes=True)
SINCE = _command("since", "s", "Only what changed since your last review, or all")
NEXT_FILE = _command("next_file", "} tab right l", "Go to the next file")
PREVIOUS_FILE = _command("previous_file", "{ shift+tab left h", "Go to the previous file")
NEXT_CHANGE = _command("next_change", "]", "Go to the next change")
PREVIOUS_CHANGE = _command("previous_change", "[", "Go to the previous change")
NEXT_COMMIT = _command("next_commit", ">", "Go to the next commit of a graph run, or to all as one")
PREVIOUS_COMMIT = _command("previous_commit", "<", "Go to the previous commit")
FILES = _command("files", "f", "Find a file by name")
FIND = _command("find", "/", "Find text")
NEXT_MATCH = _command("next_match", "n", "Go to the next match")
PREVIOUS_MATCH = _command("previous_match", "N", "Go to the previous match")
EDIT = _command("edit", "e", "Open the file in $EDITOR, at the line", writes=True)
RELOAD = _command("reload", "r", "Read the files again")
PAGE_DOWN = _command("page_down", "pagedown ctrl+f", "A page down")
PAGE_UP = _command("page_up", "pageup ctrl+b", "A page up")
HALF_DOWN = _command("half_down", "ctrl+d", "Half a page down")
HALF_UP = _command("half_up", "ctrl+u", "Half a page up")
CLOSE = _command("close", "q", "Close the viewer")

OWN = {
    each.id: each for each in globals().values() if isinstance(each, Command) and each.group == _group.title
}
IN_VIEWER: tuple[Command[Any], ...] = (*OWN.values(), DOWN, UP, TOP, BOTTOM, HELP)
