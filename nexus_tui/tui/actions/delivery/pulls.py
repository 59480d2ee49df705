"""Showing and sending a pull request, and sending what comes back from it to agents."""

import asyncio
from collections.abc import Awaitable, Iterator, Sequence
from functools import partial

from nexus_tui.core.base.text import count
from nexus_tui.core.delivery.draft import Draft
from nexus_tui.core.delivery.fixes import Fixes, Item
from nexus_tui.tui.commands.areas.delivery import DROP_PULL, FIX, OPEN_PULL, SEND
from nexus_tui.tui.dialogs.confirm import Confirm, Option
from nexus_tui.tui.dialogs.form import Field, Form, FormSpec
from nexus_tui.tui.dialogs.waiting import Waiting
from nexus_tui.tui.present.lines import Para, Span, dim, line
from nexus_tui.tui.present.pages import Page, field, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.pulls import PullSubject
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles, steer

_LOG_LINES = 6


@handles(OPEN_PULL, SEND)
async def open_pull(ui: Ui, target: Target) -> None:
    delivery, subject = target.workspace.delivery, target.subject

    def drafts(_: object) -> list[Draft]:
        branches = [subject.pull.branch] if isinstance(subject, PullSubject) else delivery.branches()
        return [delivery.draft(branch) for branch in branches]

    await ui.open(
        Waiting(target, "Pull request", "Asking the remote…", drafts, partial(_confirm, ui, target))
    )


async def _confirm(ui: Ui, target: Target, drafts: Sequence[Draft], title: str | None = None) -> None:
    """Several are shown one after the other."""
    draft, *rest = drafts
    facts = dict(await asyncio.to_thread(draft.facts)) | ({"Title": title} if title else {})
    opens = not (draft.existing or draft.by_hand)
    page = Page(
        "Open this pull request?" if opens else f"Push {draft.route.branch}?",
        line(dim(f"{len(rest)} more" if rest else "")),
        (*(para for label, value in facts.items() for para in field(label, value)), Para()),
        markdown=draft.body,
    )

    async def send(as_draft: bool, _: Scene) -> None:
        service = partial(target.workspace.delivery.send, draft, as_draft=as_draft, title=title)
        await steer(ui, target, f"Pushing {draft.route.branch}.", service)
        if rest:
            await _confirm(ui, target, rest)

    async def retitle(_: Scene) -> None:
        typed: dict[str, str] = {}

        async def submit(values: dict[str, str]) -> None:
            typed.update(values)

        def then() -> Awaitable[None]:
            return _confirm(ui, target, drafts, " ".join(typed["title"].split()))

        box = Field("title", facts["Title"], required=True, selected=True)
        key = f"pull:{draft.route.branch}"
        await ui.open(
            Form(target, FormSpec("Title", "go on", key, (box,), lambda _: page, submit, "A title", then))
        )

    options = (Option("d", "as draft", partial(send, True)), Option("e", "title", retitle)) if opens else ()
    await ui.open(Confirm(target, "send", page, partial(send, False), ("y",), options, leaves=True))


@handles(FIX)
async def fix(ui: Ui, target: Target[PullSubject]) -> None:
    pull, delivery = target.subject.pull, target.workspace.delivery
    then = partial(_confirm_fixes, ui, target)
    await ui.open(Waiting(target, pull.heading, "Reading it…", lambda _: delivery.fixes(pull), then))


async def _confirm_fixes(ui: Ui, target: Target, found: Fixes) -> None:
    pull, delivery = found.pull, target.workspace.delivery
    if not (found.items or pull.needs_merge):
        ui.say(f"Nothing on {pull.name} waits for a fix any more.")
        return
    trusted = [item for item in found.items if item.trusted]
    page = Page(f"Fix {pull.name}?", paras=tuple(_fix_paras(found)))

    def start(items: Sequence[Item], _: Scene) -> Awaitable[None]:
        return steer(
            ui, target, "It is pushed once it has landed.", partial(delivery.start_fixes, found, items)
        )

    def leave(_: Scene) -> Awaitable[None]:
        return steer(ui, target, "Left as it is.", partial(delivery.leave, pull, found.items))

    options = [Option("l", "leave them", leave)] if found.items else []
    if found.items and not trusted:
        # Handing a stranger's words to an agent must not be the same reflex as any other confirmation.
        send = partial(start, found.items)
        await ui.open(Confirm(target, "send", page, send, ("!",), tuple(options)))
        return
    if len(trusted) < len(found.items):
        options.insert(0, Option("!", "send all", partial(start, found.items)))
    await ui.open(Confirm(target, "send", page, partial(start, trusted), options=tuple(options)))


def _fix_paras(found: Fixes) -> Iterator[Para]:
    if found.clash:
        yield text(Span(f"{found.clash.reason}.", "warn"))
    merges_itself = not (found.clash or found.items)
    merging = f"{found.route.base_name} is merged in, checked and pushed."
    yield text(dim(merging if merges_itself else "An agent fixes it. The fix is pushed once it has landed."))
    for item in found.items:
        writer = f"{item.writer.task.name} {item.writer.task.title}" if item.writer else "a new task"
        lines = item.text.split("\n")
        left_out = len(lines) - _LOG_LINES if item.is_log else 0
        yield from (Para(), text(Span(item.heading, "strong")), Para(line(writer), line(dim("→ "))))
        if not item.trusted:
            yield text(Span("This is not from a collaborator. Read it before you send it with !", "warn"))
        if left_out > 0:
            yield text(dim(f"… {count(left_out, 'line')} before these"))
        yield text(dim(f"{item.code}\n" if item.code else ""), "\n".join(lines[max(0, left_out) :]))


@handles(DROP_PULL)
async def drop(ui: Ui, target: Target[PullSubject]) -> None:
    pull = target.subject.pull
    again = target.scene.offer(" {} follows it again.", OPEN_PULL.id)
    page = Page(
        f"Stop following {pull.name}?",
        paras=(text(f"Only this row goes, and nothing more is pushed.{again}"),),
    )
    service = partial(target.workspace.delivery.drop, pull)
    await ui.open(Confirm(target, "stop", page, lambda _: steer(ui, target, "", service)))
