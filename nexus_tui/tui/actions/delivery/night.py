"""Reading all that a graph run landed: as one diff, or commit by commit."""

import asyncio
from collections.abc import Awaitable, Sequence
from functools import partial

from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.text import count
from nexus_tui.core.delivery.night import Night
from nexus_tui.core.delivery.remarks import Addressed
from nexus_tui.tui.actions.work.follow_ups import comment_para, follow_up
from nexus_tui.tui.commands import in_viewer
from nexus_tui.tui.commands.areas.delivery import NIGHT
from nexus_tui.tui.dialogs.confirm import Confirm
from nexus_tui.tui.present.lines import Para, Span, dim
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles
from nexus_tui.tui.viewer.opening import open_viewer
from nexus_tui.tui.viewer.spec import Content, Reading, ViewerKey, ViewerSpec


@handles(NIGHT)
async def whole_night(ui: Ui, target: Target) -> None:
    await show_night(ui, target, await asyncio.to_thread(target.workspace.delivery.night))


async def show_night(ui: Ui, target: Target, night: Night, place: int = 0) -> None:
    """Place 0 is all of it as one. The commits follow from 1."""
    workspace, total = target.workspace, len(night.tasks)
    one = night.tasks[place - 1] if place else None

    def load(_: str | None) -> Content:
        changes = night.of(one) if one else night.as_one()
        risks = "; ".join(risk.in_words for risk in one.risks) if one else ""
        return Content(changes.compare(), caution=risks or changes.caution)

    def move(by: int, _: Reading) -> Awaitable[None]:
        return show_night(ui, target, night, (place + by) % (total + 1))

    async def send(_: Reading) -> None:
        addressed = await asyncio.to_thread(workspace.remarks.addressed, night)
        own = await asyncio.to_thread(comments.unsent)
        if one and sum(len(each.comments) for each in addressed) == len(own):
            await follow_up(ui, target, one.task, one.result)
        elif addressed:
            await _confirm_comments(ui, target, night, addressed)
        else:
            raise Error("There is no comment to send. In the diff, c writes one.")

    following = "all as one" if place == total else "next commit" if place else "by commit"
    keys = [
        ViewerKey(in_viewer.NEXT_COMMIT, following, partial(move, 1), leaves=True),
        ViewerKey(in_viewer.PREVIOUS_COMMIT, "", partial(move, -1), leaves=True),
        *([] if workspace.readonly else [ViewerKey(in_viewer.SEND_BACK, "follow up", send, leaves=True)]),
    ]
    comments = workspace.comments_on(one.result) if one else workspace.remarks.on_night(night)
    whole = f"All {total} commits" if total > 1 else "1 commit"
    title = f"{place}/{total} · {one.task.name} {one.task.title}" if one else whole
    await open_viewer(ui, target, ViewerSpec(title, comments, load, keys=lambda _: keys))


async def _confirm_comments(ui: Ui, target: Target, night: Night, addressed: Sequence[Addressed]) -> None:
    paras = [text(dim("Each goes to the agent that wrote those lines, for a further commit."))]
    for task, branch, comments in addressed:
        heading = text(Span(f"{task.task.name} {task.task.title}", "strong"), dim(f" · on {branch}"))
        paras += [Para(), heading, *map(comment_para, comments)]
    page = Page(
        f"Send {count(sum(len(each.comments) for each in addressed), 'comment')}?", paras=tuple(paras)
    )

    async def send(_: Scene) -> None:
        services = [partial(target.workspace.remarks.send, night, each) for each in addressed]
        outcomes = await ui.write_each(
            target, lambda sent: f"followed up on {count(sent, 'task')}", services, "work"
        )
        if refused := next((each for each in outcomes if isinstance(each, Error)), None):
            raise refused

    await ui.open(Confirm(target, "send", page, send, leaves=True))
