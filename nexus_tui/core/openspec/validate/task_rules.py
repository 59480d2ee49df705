"""Validates a change's task files."""

import re
from collections.abc import Iterator

from nexus_tui.core.openspec.issues import Issue
from nexus_tui.core.openspec.parse.tasks import LIST_MARKER, TaskFile

_WORD_BOX = re.compile(rf"{LIST_MARKER}\s*+\[[^\[\]]{{1,20}}+\](?![(\[:])")
_LIST_ITEM = re.compile(r" {0,3}(?:[-*+]|[0-9]{1,9}[.)])\s++\S")
_GROUP = re.compile(r" {0,3}##[ \t]++(?:([0-9]++)\.(?:\s|$))?")
_TASK_ID = re.compile(r"([0-9]++)(?:\.[0-9]++)++[A-Za-z]*+(?=\s|$)")


def miscounts(file: TaskFile) -> Iterator[Issue]:
    """Checkboxes that are counted though they are no tasks, and tasks that are not counted."""
    counted, hidden = {box.line - 1 for box in file.boxes}, file.fenced | file.commented
    for at in sorted(counted & hidden):
        message = (
            f"A checkbox inside a {'code fence' if at in file.fenced else 'comment'} is counted as a task"
        )
        fix = "Delete it, or remove its brackets."
        yield Issue("WARNING", "task_hidden", message, fix, at + 1, file=file.path)
    for at, line in enumerate(file.lines):
        if at not in counted and at not in hidden and _WORD_BOX.match(line):
            message = f"“{line.strip()[:60]}” is not counted as a task"
            yield Issue("WARNING", "task_uncounted", message, "Write [ ] or [x].", at + 1, file=file.path)


def check_boxes(file: TaskFile) -> Iterator[Issue]:
    """For a change with no checkbox at all: the first list item, which was probably meant as a task."""
    lines, hidden = file.lines, file.fenced | file.commented
    front_matter_end = lines.index("---", 1) if lines[0] == "---" and "---" in lines[1:] else -1
    for at in range(front_matter_end + 1, len(lines)):
        if at not in hidden and _LIST_ITEM.match(lines[at]):
            message = "The task list has no checkbox, so the change counts as having no tasks"
            fix = "Write - [ ] before each."
            yield Issue("WARNING", "tasks_unboxed", message, fix, at + 1, numbered=True, file=file.path)
            return


def check_numbering(file: TaskFile) -> Iterator[Issue]:
    texts = {box.line: box.text for box in file.boxes}
    first_lines: dict[str, int] = {}
    group = None

    def issue(message: str) -> Issue:
        return Issue(
            "WARNING", "task_numbering", message, "Renumber it.", number, numbered=True, file=file.path
        )

    for number, line in enumerate(file.lines, 1):
        if heading := _GROUP.match(line):
            group = heading[1]
        elif group and (task_id := _TASK_ID.match(texts.get(number, ""))):
            if task_id[1].lstrip("0") != group.lstrip("0"):
                yield issue(f"Task {task_id[0]} is in group {group}")
            if first_lines.setdefault(task_id[0], number) != number:
                yield issue(f"Task {task_id[0]} is also on line {first_lines[task_id[0]]}")
