"""Opening, accepting and discarding a draft plan, and stopping its agent."""

from functools import partial

from nexus_tui.core.base.text import count
from nexus_tui.core.plan_drafts.draft import PlanDraft
from nexus_tui.tui.actions.navigation import to_object
from nexus_tui.tui.actions.plan_drafts.writing import leave_review, show_review, still_as_seen, store
from nexus_tui.tui.commands.areas.graph_runs import RUN_GRAPH
from nexus_tui.tui.commands.areas.plan_drafts import (
    ACCEPT_AND_RUN,
    ACCEPT_DRAFT,
    DISCARD_PLAN,
    OPEN_DRAFT,
    STOP_DRAFTING,
)
from nexus_tui.tui.commands.available import Offer
from nexus_tui.tui.commands.rules import Item
from nexus_tui.tui.dialogs.confirm import Confirm
from nexus_tui.tui.present.lines import Span
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.present.plan_drafts import issue_paras, runs_at_once
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.plan_drafts import AboutDraft, InReview, ListedDraft
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles
from nexus_tui.tui.views import index


@handles(OPEN_DRAFT)
async def review(ui: Ui, target: Target[ListedDraft]) -> None:
    show_review(ui, target, target.subject.draft)


@handles(ACCEPT_DRAFT, ACCEPT_AND_RUN)
async def accept(ui: Ui, target: Target[InReview]) -> None:
    draft = target.subject.draft
    if draft.source != "issues":
        await _accept(ui, target, draft)
        return

    def preview(scene: Scene) -> Page:
        warning = text(Span("Other people wrote this, and your agents will act on it.", "warn"))
        return Page("Read the issues first", paras=(warning, *issue_paras(still_as_seen(draft, scene))))

    await ui.open(Confirm(target, "accept", preview, lambda _: _accept(ui, target, draft), leaves=True))


async def _accept(ui: Ui, target: Target[InReview], draft: PlanDraft) -> None:
    tasks = count(len(draft.tasks), "task")
    label = f"split {draft.replaces.ref} into {tasks}" if draft.replaces else f"accepted {tasks}"
    accepted = await ui.write(target, label, partial(target.workspace.plan_drafts.accept, draft))
    if draft.replaces:
        await store(ui, target, partial(target.workspace.observer.refresh, "work"))
    leave_review(ui)
    scene = target.scene
    if first := index.find(scene, [*accepted.questions, *accepted.tasks][0]):
        to_object(ui, "now" if accepted.questions else "tasks", *first.keys)
    if runs_at_once(scene):
        ui.say("The graph run takes them up.", "good")
    elif target.command is ACCEPT_AND_RUN:
        await ui.run(Offer(RUN_GRAPH, Item(None, scene)))
    elif draft.questions:
        ui.say(
            scene.offer("{} decides. ", "issue.decide")
            + scene.offer("{} runs what waits for no decision.", "graph.run"),
            "good",
        )
    else:
        ui.say(scene.offer("{} runs the plan.", "graph.run"), "good")


@handles(DISCARD_PLAN)
async def discard(ui: Ui, target: Target[AboutDraft]) -> None:
    draft = target.subject.draft
    service = partial(target.workspace.plan_drafts.discard, draft)
    await ui.write(target, f"discarded the draft “{draft.topic}”", service, "draft")
    leave_review(ui)


@handles(STOP_DRAFTING)
async def stop(ui: Ui, target: Target[AboutDraft]) -> None:
    await store(ui, target, partial(target.workspace.plan_drafts.stop, target.subject.draft.id))
