"""What the forms for a task share, wherever the task is kept."""

from collections.abc import Sequence

from nexus_tui.tui.present.lines import Para, dim
from nexus_tui.tui.present.pages import Page, text

DONE_WHEN_HINT = "how to tell; ^J adds a line"


def tasks_so_far_page(tasks: Sequence[Para]) -> Page:
    if tasks:
        return Page("Tasks so far", paras=tuple(tasks))
    return Page(
        "Your first task", paras=(text(dim("Say what an agent should do, and how to tell that it is done.")),)
    )
