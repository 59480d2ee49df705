"""`P`: has a plan drafted, a draft redrafted, or a task split."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.plan_drafts.draft import Existing, PlanDraft
from nexus_tui.core.plan_drafts.github_issues import IssueQuery
from nexus_tui.core.plan_drafts.lists import starts_as_list
from nexus_tui.core.sources.keys import task_origin
from nexus_tui.tui.actions.plan_drafts.writing import show_review, still_as_seen, store
from nexus_tui.tui.actions.setup import with_agent
from nexus_tui.tui.commands.areas.plan_drafts import DRAFT_IDEA, NEW_PLAN, REDRAFT, SPLIT_TASK
from nexus_tui.tui.dialogs.form import Field, Form, FormSpec
from nexus_tui.tui.present.lines import Para, dim, line
from nexus_tui.tui.present.pages import Page, section, text
from nexus_tui.tui.present.plan_drafts import issue_paras
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.plan_drafts import AboutDraft, DraftedTask, InReview
from nexus_tui.tui.subjects.tasks import TaskSubject
from nexus_tui.tui.subjects.work import Runnable
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles

_NO_REMARK = "Check the draft against the code, and make it follow the rules."


@handles(NEW_PLAN)
async def new_plan(ui: Ui, target: Target) -> None:
    await _ask_for_idea(ui, target, None)


async def _ask_for_idea(ui: Ui, target: Target[Any], earlier: PlanDraft | None) -> None:
    """`earlier` is a draft that came to nothing. The new one takes its place."""
    drafts = target.workspace.plan_drafts

    def read(typed: str) -> PlanDraft:
        if query := IssueQuery.typed(typed):
            draft = drafts.from_issues(query)
            if not draft.tasks:
                raise InvalidInput(" ".join(("Nothing to add.", *draft.notes)))
        elif starts_as_list(typed) and not target.workspace.config.agents:
            draft = drafts.from_list(typed)
        else:
            draft = drafts.from_idea(typed)
        return draft.but(id=earlier.id, usage=earlier.usage) if earlier else draft

    field = Field(
        "idea", earlier.idea if earlier else "", required=True, hint="a sentence, a paragraph or a list"
    )
    key = f"plan.draft:{earlier.id if earlier else ''}"
    await _open(ui, target, "What do you want?", key, field, _how_it_works, lambda typed: (read(typed), ""))


def _how_it_works(scene: Scene) -> Page:
    plan = scene.snapshot.plan
    paras = (
        text("Your agent reads the code, and drafts the tasks and the questions that only you can answer."),
        Para(),
        text("You review the draft before anything is written or run."),
        *([Para(), text(f"It adds to the open plan, “{plan.topic}”.")] if plan else []),
        Para(),
        text(dim("For GitHub issues, type #12 #13, or label:NAME.")),
    )
    return Page("Plan", paras=paras)


@handles(SPLIT_TASK)
async def split_task(ui: Ui, target: Target[Runnable]) -> None:
    draft = await asyncio.to_thread(target.workspace.plan_drafts.from_task, _to_split(target))
    assert draft.replaces
    about = text(dim("Your agent drafts smaller tasks in its place, and you review them."))
    page = Page(f"Split {draft.replaces.ref}", paras=(about, Para(), text(draft.idea)))
    field, key = Field("remark", hint="how to split it, or nothing"), f"plan.split:{draft.replaces.key}"
    await _open(ui, target, "Your remark", key, field, lambda _: page, lambda typed: (draft, typed))


def _to_split(target: Target[Runnable]) -> Existing:
    subject = target.subject
    if isinstance(subject, TaskSubject):
        return Existing(ref=subject.task.ref, key=subject.task.key, title=subject.task.title)
    node = subject.durable_task(target.items[0].scene)
    assert node
    if (origin := node.state.task.origin) is None:
        return Existing(ref=node.ref, key=node.id, title=node.title)
    for task in target.scene.snapshot.board.tasks:
        if task_origin(task) == origin.key:
            return Existing(ref=task.ref, key=task.key, title=task.title)
    raise InvalidInput(f"{origin.ref} has left the plan, so it cannot be split.")


async def _open(
    ui: Ui,
    target: Target[Any],
    caption: str,
    key: str,
    field: Field,
    page: Callable[[Scene], Page],
    read: Callable[[str], tuple[PlanDraft, str]],
) -> None:
    """`read` gives a new draft and a remark. They are stored before an agent is chosen, so that Esc loses neither."""
    drafts, made = target.workspace.plan_drafts, list[PlanDraft]()

    async def submit(values: dict[str, str]) -> None:
        draft, remark = await asyncio.to_thread(read, values[field.name])
        made.append(draft.but(unsent_remark=remark))
        await store(ui, target, partial(drafts.keep, made[-1]))

    async def start() -> None:
        draft = made[-1]
        await store(ui, target, lambda: drafts.detach(drafts.begin(draft, remark=draft.unsent_remark)))

    async def show() -> None:
        show_review(ui, target, made[-1])
        if not made[-1].tasks:
            await _with_planner(ui, target, start)

    await ui.open(
        Form(target, FormSpec(caption, "draft", key, (field,), page, submit, "An idea to plan", show))
    )


@handles(DRAFT_IDEA)
async def draft_idea(ui: Ui, target: Target[AboutDraft]) -> None:
    draft = target.subject.draft
    await (_ask_for_idea(ui, target, draft) if draft.source == "idea" else _ask_for_remark(ui, target))


@handles(REDRAFT)
async def redraft(ui: Ui, target: Target[InReview]) -> None:
    await _ask_for_remark(ui, target)


async def _ask_for_remark(ui: Ui, target: Target[AboutDraft]) -> None:
    draft, subject = target.subject.draft, target.subject

    def page(scene: Scene) -> Page:
        names = still_as_seen(draft, scene).names()
        tasks = (Para(line(task.title), line(dim(f"{names[task.key]:>2} "))) for task in draft.tasks)
        return Page(
            draft.topic, paras=(*tasks, *section("The agent will read these issues", issue_paras(draft)))
        )

    async def submit(values: dict[str, str]) -> None:
        remark = values["remark"] or (_NO_REMARK if draft.tasks else "")
        if values["remark"] and isinstance(subject, DraftedTask):
            remark += f" (Typed with the cursor on “{subject.task.title}”.)"
        await have_redrafted(ui, target, draft, remark)

    unsent = draft.drafting.remark if draft.drafting else draft.unsent_remark
    field = Field("remark", unsent, hint="such as: merge 2 and 3, and add the docs")
    spec = FormSpec("What should change?", "redraft", f"redraft:{draft.id}", (field,), page, submit)
    await _with_planner(ui, target, partial(ui.open, Form(target, spec)))


async def _with_planner(ui: Ui, target: Target[Any], then: Callable[[], Awaitable[object]]) -> None:
    """A first agent is set up as for a graph run, since that is what follows."""
    await with_agent(ui, target, then, unattended=not target.workspace.config.agents)


async def have_redrafted(ui: Ui, target: Target[Any], draft: PlanDraft, remark: str) -> None:
    service = partial(target.workspace.plan_drafts.redraft, draft, remark)
    await ui.write(target, "asked for a redraft", service, "draft")
    show_review(ui, target, draft)
