"""Deciding, reopening, adding, renaming and removing issues."""

from functools import partial

from nexus_tui.core.nexus.plans import SeenIssue, same_plan
from nexus_tui.tui.commands.areas.cycles import DISCARD_DRAFT
from nexus_tui.tui.commands.areas.issues import DECIDE, NEW_ISSUE, REMOVE_ISSUE, RENAME_ISSUE, REOPEN_ISSUE
from nexus_tui.tui.dialogs.confirm import Confirm, Option, choice
from nexus_tui.tui.dialogs.form import Field, Form, FormSpec
from nexus_tui.tui.present.lines import Para, Span, brief, dim, line
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import DraftSubject
from nexus_tui.tui.subjects.plans import IssueSubject, issue_glyph
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles


def _seen(subject: IssueSubject) -> SeenIssue:
    return SeenIssue(subject.plan, subject.issue)


def _live_page(subject: IssueSubject, scene: Scene) -> Page:
    issue = _seen(subject).find(scene.snapshot.plan)
    return IssueSubject(issue, subject.plan).page(scene, with_draft=False)


@handles(DECIDE)
async def decide(ui: Ui, target: Target[IssueSubject]) -> None:
    subject = target.subject
    issue, seen, key = subject.issue, _seen(subject), subject.key

    recalled = target.workspace.drafts.recalled

    async def submit(values: dict[str, str]) -> None:
        await ui.write(
            target,
            f"decided issue {issue.id}",
            partial(target.workspace.plans.decide, seen, values["decision"]),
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
    if issue.decided or not issue.options:
        await ui.open(Form(target, spec))
        return

    async def pick(option: str, _: Scene) -> None:
        await submit({"decision": option})

    picks = (
        Option(str(n), brief(each, 16), partial(pick, each)) for n, each in enumerate(issue.options[:9], 1)
    )
    own = Option("t", "type", lambda _: ui.open(Form(target, spec)))
    await ui.open(choice(target, _live_page(subject, target.scene), own, *picks))


@handles(REOPEN_ISSUE)
async def reopen(ui: Ui, target: Target[IssueSubject]) -> None:
    subject = target.subject
    service = partial(target.workspace.plans.reopen, _seen(subject))
    await ui.write(target, f"reopened issue {subject.issue.id}", service, subject.key)
    target.workspace.drafts.recalled[subject.draft_key] = subject.issue.decision or ""


@handles(NEW_ISSUE)
async def add(ui: Ui, target: Target) -> None:
    if (plan := target.scene.snapshot.plan) is None:
        return

    def context(scene: Scene) -> Page:
        live = same_plan(plan, scene.snapshot.plan)
        issues = (
            Para(line(issue.title), line(issue_glyph(issue), dim(f" {issue.id} "))) for issue in live.issues
        )
        return Page(plan.name.capitalize(), paras=(text(Span(plan.topic, "strong")), *issues))

    async def submit(values: dict[str, str]) -> None:
        title = values["title"]
        issue = await ui.write(
            target, f"added the issue “{title}”", partial(target.workspace.plans.add, title, seen=plan)
        )
        ui.browser.view.cursor.select(IssueSubject(issue, plan).key)

    spec = FormSpec("New issue", "add", "issue.new", (Field("title", required=True),), context, submit)
    await ui.open(Form(target, spec))


@handles(RENAME_ISSUE)
async def rename(ui: Ui, target: Target[IssueSubject]) -> None:
    subject = target.subject
    issue, seen, key = subject.issue, _seen(subject), subject.key

    async def submit(values: dict[str, str]) -> None:
        await ui.write(
            target,
            f"renamed issue {issue.id}",
            partial(target.workspace.plans.rename, seen, values["title"]),
            key,
        )

    fields = (Field("title", issue.title, required=True),)
    about = f"New title for “{issue.title}”"
    spec = FormSpec(
        "New title", "rename", f"rename:{key}", fields, partial(_live_page, subject), submit, about
    )
    await ui.open(Form(target, spec))


@handles(REMOVE_ISSUE)
async def remove(ui: Ui, target: Target[IssueSubject]) -> None:
    subject = target.subject
    number, service = subject.issue.id, partial(target.workspace.plans.remove, _seen(subject))

    def preview(scene: Scene) -> Page:
        warning = text(Span("All of this leaves the plan. u brings it back.", "warn"))
        return Page(f"Remove issue {number}?", paras=(warning, Para(), *_live_page(subject, scene).paras))

    await ui.open(
        Confirm(
            target,
            "remove",
            preview,
            lambda _: ui.write(target, f"removed issue {number}", service, subject.key),
        )
    )


@handles(DISCARD_DRAFT)
async def discard_draft(ui: Ui, target: Target[DraftSubject]) -> None:
    subject = target.subject

    async def discard(_: Scene) -> None:
        target.workspace.drafts.discard(subject.draft.key)

    def preview(scene: Scene) -> Page:
        return Page("Discard this text for good?", paras=subject.page(scene).paras)

    await ui.open(Confirm(target, "discard", preview, discard))
