"""Deciding, reopening, adding, renaming and removing issues."""

from functools import partial

from nexus_tui.core.nexus.plans import SeenIssue, same_plan
from nexus_tui.tui.actions.writing import write
from nexus_tui.tui.dialogs.confirm import Confirm
from nexus_tui.tui.dialogs.form import Field, Form, FormSpec
from nexus_tui.tui.main_screen import Desk
from nexus_tui.tui.present.lines import Para, Span, dim, line
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import DraftSubject
from nexus_tui.tui.subjects.plans import IssueSubject, issue_glyph
from nexus_tui.tui.subjects.things import subject_for
from nexus_tui.tui.views.base import is_decision


def _seen(subject: IssueSubject) -> SeenIssue:
    return SeenIssue(subject.plan, subject.issue)


def _live_page(subject: IssueSubject, scene: Scene) -> Page:
    issue = _seen(subject).find(scene.snapshot.plan)
    return IssueSubject(issue, subject.plan).page(scene, with_draft=False)


async def decide(desk: Desk) -> None:
    subject = desk.target
    if not isinstance(subject, IssueSubject) and (need := desk.reach(is_decision)):
        subject = subject_for(need.about, desk.scene)
    if not isinstance(subject, IssueSubject):
        return
    issue, seen, key = subject.issue, _seen(subject), subject.key

    recalled = desk.workspace.drafts.recalled

    async def submit(values: dict[str, str]) -> None:
        await write(
            desk,
            f"decided issue {issue.id}",
            partial(desk.workspace.plans.decide, seen, values["decision"]),
            key,
        )
        recalled[subject.draft_key] = values["decision"]

    spec = FormSpec(
        "Replacing the decision" if issue.decision else "Your decision",
        "decide",
        subject.draft_key,
        (
            Field(
                "decision",
                issue.decision or recalled.get(subject.draft_key, ""),
                required=True,
                selected=True,
            ),
        ),
        partial(_live_page, subject),
        submit,
        about=f"Decision on “{issue.title}”",
    )
    await desk.app.push_screen(Form(desk, spec))


async def reopen(desk: Desk) -> None:
    if isinstance(subject := desk.target, IssueSubject):
        service = partial(desk.workspace.plans.reopen, _seen(subject))
        await write(desk, f"reopened issue {subject.issue.id}", service, subject.key)
        desk.workspace.drafts.recalled[subject.draft_key] = subject.issue.decision or ""


async def add(desk: Desk) -> None:
    if (plan := desk.scene.snapshot.plan) is None:
        return

    def context(scene: Scene) -> Page:
        live = same_plan(plan, scene.snapshot.plan)
        issues = (
            Para(line(issue.title), line(issue_glyph(issue), dim(f" {issue.id} "))) for issue in live.issues
        )
        return Page(plan.name.capitalize(), paras=(text(Span(plan.topic, "strong")), *issues))

    async def submit(values: dict[str, str]) -> None:
        title = values["title"]
        issue = await write(
            desk, f"added the issue “{title}”", partial(desk.workspace.plans.add, title, seen=plan)
        )
        desk.view.cursor.select(IssueSubject(issue, plan).key)

    spec = FormSpec("New issue", "add", "issue.new", (Field("title", required=True),), context, submit)
    await desk.app.push_screen(Form(desk, spec))


async def rename(desk: Desk) -> None:
    if not isinstance(subject := desk.target, IssueSubject):
        return
    issue, seen, key = subject.issue, _seen(subject), subject.key

    async def submit(values: dict[str, str]) -> None:
        await write(
            desk,
            f"renamed issue {issue.id}",
            partial(desk.workspace.plans.rename, seen, values["title"]),
            key,
        )

    fields = (Field("title", issue.title, required=True),)
    about = f"New title for “{issue.title}”"
    spec = FormSpec(
        "New title", "rename", f"rename:{key}", fields, partial(_live_page, subject), submit, about
    )
    await desk.app.push_screen(Form(desk, spec))


async def remove(desk: Desk) -> None:
    if not isinstance(subject := desk.target, IssueSubject):
        return
    number, service = subject.issue.id, partial(desk.workspace.plans.remove, _seen(subject))

    def preview(scene: Scene) -> Page:
        warning = text(Span("All of this leaves the plan. u brings it back.", "warn"))
        return Page(f"Remove issue {number}?", paras=(warning, Para(), *_live_page(subject, scene).paras))

    await desk.app.push_screen(
        Confirm(
            desk, "remove", preview, lambda _: write(desk, f"removed issue {number}", service, subject.key)
        )
    )


async def discard_draft(desk: Desk) -> None:
    if not isinstance(subject := desk.target, DraftSubject):
        return

    async def discard(_: Scene) -> None:
        desk.workspace.drafts.discard(subject.draft.key)

    def preview(scene: Scene) -> Page:
        return Page("Discard this draft for good?", paras=subject.page(scene).paras)

    await desk.app.push_screen(Confirm(desk, "discard", preview, discard))
