"""A list that is pasted where one task was expected."""

import asyncio
from collections.abc import Mapping
from functools import partial
from typing import Any

from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.plan_drafts.lists import starts_as_list
from nexus_tui.tui.actions.plan_drafts.writing import show_review, store
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui


def list_in(values: Mapping[str, str], *, first_is_title: bool) -> str | None:
    """The list in a form's first box, if it holds one. A title has one line, so several lines there are a list."""
    first, *others = values.values()
    if first_is_title and "\n" in first and any(others):
        raise InvalidInput("A list goes in the first box alone. Put each task's criteria below it, indented.")
    return (
        first if not any(others) and (starts_as_list(first) or (first_is_title and "\n" in first)) else None
    )


async def review_list(ui: Ui, target: Target[Any], typed: str) -> None:
    draft = await asyncio.to_thread(target.workspace.plan_drafts.from_list, typed)
    await store(ui, target, partial(target.workspace.plan_drafts.keep, draft))
    show_review(ui, target, draft)
