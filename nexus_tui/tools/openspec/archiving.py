"""`archive`, of one change or of several."""

from contextlib import suppress
from typing import Annotated, NamedTuple

from nexus_tui.core.base.diffs.diff import unified
from nexus_tui.core.base.disk.jsonfile import present
from nexus_tui.core.base.errors import Conflict, Refusal
from nexus_tui.core.base.text import count
from nexus_tui.core.openspec.archive.archive import ArchivePlan
from nexus_tui.core.openspec.archive.order import finished_changes
from nexus_tui.core.openspec.archive.refusals import drift_refusal
from nexus_tui.core.openspec.batch import ATTEMPTS, Outcome
from nexus_tui.tools.openspec.answer import Answer, Document, Invocation, failure, root_of
from nexus_tui.tools.openspec.command import Option, command

_ADD_YES = "Add --yes to go ahead."


class _Choices(NamedTuple):
    yes: bool
    dry_run: bool
    skip_specs: bool
    validate: bool
    allow_drift: bool
    diffs: bool


@command(
    "archive",
    "merge changes into the specs and move them to the archive",
    tool="Merge a finished change's deltas into the specs and move it to the archive, all or nothing. Try dry_run "
    "first. On archive_spec_drift, someone edited a requirement after the delta was written: call "
    "openspec_rebase. With changes or finished, it archives several in the "
    "order of their dependencies and returns archived and left. For less, pass diffs: false.",
    effect="overwrites",
)
def archive(
    request: Invocation,
    name: Annotated[str | None, Option("The change's name", "change", positional=True)] = None,
    names: Annotated[list[str] | None, Option("Several changes' names", "changes", positional=True)] = None,
    finished: Annotated[bool, Option("Every change whose tasks are all done")] = False,
    yes: Annotated[
        bool, Option("Consent to updating the specs, and to archiving with tasks still open", short="-y")
    ] = False,
    dry_run: Annotated[bool, Option("Change nothing; show each spec's diff and the open tasks")] = False,
    skip_specs: Annotated[bool, Option("Move the change to the archive without merging its deltas")] = False,
    no_validate: Annotated[bool, Option("Archive even though the change is invalid")] = False,
    allow_drift: Annotated[
        bool, Option("Undo later edits to the same requirements. Ask the user first")
    ] = False,
    diffs: Annotated[bool, Option("In a dry run: with or without the diffs")] = True,
) -> Answer | Document:
    choices = _Choices(yes, dry_run, skip_specs, not no_validate, allow_drift, diffs and dry_run)
    if names or finished:
        return _archive_several(request, [each for each in (name, *(names or ())) if each], finished, choices)
    return _archive_one(request, name, choices)


def _archive_one(request: Invocation, name: str | None, choices: _Choices) -> Document:
    yes, dry_run, skip_specs, validate, allow_drift, _ = choices
    changes = request.changes()

    def confirm(what: str, question: str, code: str = "archive_confirmation_required") -> None:
        if not (yes or dry_run):
            request.confirm(question, Refusal(code, what, fix=_ADD_YES))

    def attempt(name: str) -> ArchivePlan:
        if not dry_run:
            changes.recover()
        plan = changes.plan_archive(name, skip_specs=skip_specs, validate=validate)
        if plan.invalid:
            raise plan.invalid
        if not validate:
            confirm("Skipping validation needs your consent", "Archive without validating?")
        if unfinished := request.left_behind(plan.name):
            confirm(unfinished, f"{unfinished} Archive all the same?")
        if plan.open_tasks:
            left = f"{count(len(plan.open_tasks), 'task is', 'tasks are')} not done"
            confirm(left, f"{left}. Archive all the same?", "archive_tasks_incomplete")
        if plan.deltas:
            what = f"This merges {count(plan.deltas, 'delta')} into the specs"
            confirm(what, f"{what}. Go ahead?")
        if plan.obstacles:
            raise plan.obstacles[0]
        if plan.drifts and not allow_drift:
            request.empty["drift"] = [each._asdict() for each in plan.drifts]
            raise drift_refusal(plan.name, plan.drifts)
        return plan if dry_run else changes.archive(plan, allow_drift=allow_drift).value

    request.if_it_fails("archive_error", {"archive": None})
    request.empty["root"] = root = root_of(request.library().root)
    if not name:
        raise Refusal(
            "archive_change_name_required",
            "Name the change to archive",
            fix="Run `nexus-tui openspec list` to see them, or use --finished.",
        )
    for _ in range(ATTEMPTS - 1):
        # If another archive gets in between, this one is planned again on what that left.
        with suppress(Conflict):
            return {"archive": _result(request, attempt(name), choices), "root": root}
    return {"archive": _result(request, attempt(name), choices), "root": root}


def _archive_several(request: Invocation, names: list[str], finished: bool, choices: _Choices) -> Answer:
    request.if_it_fails("archive_error", {"archived": [], "left": []})
    library, changes = request.library(implicit=False), request.changes()
    if not choices.dry_run:
        changes.recover()
    batch = changes.batch(
        [*names, *(finished_changes(library) if finished else ())],
        skip_specs=choices.skip_specs,
        validate=choices.validate,
        allow_drift=choices.allow_drift,
    )
    outcomes = previewed = [] if choices.yes and not choices.dry_run else batch.preview()
    if not choices.dry_run:
        _ask_once(request, previewed)
        outcomes = []
        for outcome in batch.run(previewed):
            outcomes.append(outcome)
            request.progress(len(outcomes), len(batch.turns), outcome.turn.name)
    left = [
        failure(each.left_because, "archive_error", {"change": each.turn.name}).document
        for each in outcomes
        if each.left_because
    ]
    archived = [
        _result(request, each.plan, choices)
        | present(
            openTasks=each.plan.open_tasks or None,
            checkedAgainAfter=list(each.turn.after) if choices.dry_run and each.turn.after else None,
        )
        for each in outcomes
        if each.plan and not each.left_because
    ]
    document = present(archived=archived, left=left, dryRun=choices.dry_run or None)
    return Answer({**document, "root": root_of(library.root)}, bool(left))


def _ask_once(request: Invocation, previewed: list[Outcome]) -> None:
    plans = [each.plan for each in previewed if each.plan and not each.left_because]
    if plans:
        what = f"This archives {count(len(plans), 'change')}"
        listed = "".join(
            f"  {plan.name}"
            + (f" ({count(len(plan.open_tasks), 'open task')})\n" if plan.open_tasks else "\n")
            for plan in plans
        )
        request.confirm(
            f"{listed}{what}. Go ahead?", Refusal("archive_confirmation_required", what, fix=_ADD_YES)
        )


def _result(request: Invocation, plan: ArchivePlan, choices: _Choices) -> Document:
    dry_run = choices.dry_run
    warnings = [
        *plan.warnings,
        *filter(None, [request.left_behind(plan.name)]),
        *(f"{each.spec}: later edits to “{each.requirement}” are undone" for each in plan.drifts),
    ]
    diffs = (
        [{"spec": each.id, "diff": unified(each.old or "", each.new or "")} for each in plan.updates]
        if choices.diffs
        else None
    )
    return present(
        change=plan.name,
        archivedAs=plan.archived_as,
        path=str(plan.root.archive / plan.archived_as),
        specsUpdated=bool(plan.updates),
        totals={each: plan.totals[each] for each in ("added", "modified", "removed", "renamed")}
        if plan.deltas
        else None,
        warnings=warnings or None,
        dryRun=dry_run or None,
        openTasks=plan.open_tasks if dry_run else None,
        diffs=diffs,
    )
