"""Sending comments on landed work to the agent that wrote it."""

import asyncio
from functools import partial

from nexus_tui.core.base.text import count
from nexus_tui.core.user.comments import Comment
from nexus_tui.core.work.store.models import Task
from nexus_tui.core.work.store.results import Result
from nexus_tui.tui.dialogs.form import Field, Form, FormSpec
from nexus_tui.tui.present.lines import Para, dim, line
from nexus_tui.tui.present.pages import Page, field, section, text
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui


def comment_para(comment: Comment) -> Para:
    return Para(line(dim(f"{comment.place} "), comment.text), line(dim("• ")))


async def follow_up(ui: Ui, target: Target, task: Task, result: Result) -> None:
    workspace = target.workspace
    branch = await asyncio.to_thread(workspace.remarks.branch_for, result)
    comments = await asyncio.to_thread(workspace.comments_on(result).unsent)
    paras = (
        text(dim("Its agent adds a further commit, which is checked like any other.")),
        *field("Lands on", branch),
        *section(f"Goes with {count(len(comments), 'comment')}", map(comment_para, comments)),
    )
    page = Page(f"{task.name} {task.title}", paras=paras)

    async def submit(values: dict[str, str]) -> None:
        service = partial(workspace.remarks.send_back, task.id, values["note"], branch)
        await ui.write(target, f"followed up on {task.name}", service, "work")

    hint = "anything to add, or nothing" if comments else "what should be different"
    fields = (Field("note", required=not comments, hint=hint),)
    key = f"back:{task.id}@{task.created_at}"
    await ui.open(
        Form(
            target, FormSpec("Follow up", "send", key, fields, lambda _: page, submit, f"{task.name}: a note")
        )
    )
