"""`new change`, `archive`, and ticking a task."""

from collections.abc import Callable
from typing import Annotated

from nexus_tui.core.base.diff import unified
from nexus_tui.core.base.errors import Conflict, Error, Refusal
from nexus_tui.core.base.text import count
from nexus_tui.core.openspec.archive.archive import ArchivePlan, drift_refusal
from nexus_tui.core.openspec.authoring import find_task
from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.settings import METADATA
from nexus_tui.tools.documents import present
from nexus_tui.tools.openspec.answer import Answer, Document, Request, failure, guarded, root_of
from nexus_tui.tools.openspec.command import ChangeName, Option, SchemaName, command

_ATTEMPTS = 3
_ADD_YES = "Add --yes to go ahead."


@command(
    "new change",
    "start a change",
    tool="Make the folder for a new OpenSpec change. Then ask for its status, and write its artifacts in that order.",
    effect="adds",
)
def new_change(
    request: Request,
    name: Annotated[str, Option("Lowercase words joined by hyphens, such as add-login", positional=True)],
    schema: SchemaName = None,
    description: Annotated[str | None, Option("Text for the change's README.md")] = None,
    goal: Annotated[str | None, Option("One line, kept in the change's metadata")] = None,
    initiative: Annotated[str | None, Option(only="cli")] = None,
    areas: Annotated[str | None, Option(only="cli")] = None,
) -> Answer:
    def work() -> Document:
        for option, value in (("initiative", initiative), ("areas", areas)):
            if value is not None:
                raise Refusal(
                    f"{option}_option_removed", f"OpenSpec no longer has --{option}", "change.options"
                )
        root = request.library().root
        used = request.changes().create(name, schema=schema, description=description, goal=goal).value
        path = root.changes / name
        return {
            "change": {"id": name, "path": str(path), "metadataPath": str(path / METADATA), "schema": used},
            "root": root_of(root),
        }

    return guarded("change_error", {"change": None}, work)


@command(
    "check_task",
    tool="Tick one task of a change, as soon as it is done. Only its box changes. Returns the progress.",
    effect="overwrites",
)
def check_task(
    request: Request,
    change: ChangeName,
    task: Annotated[
        str, Option("The task's number, such as 2.1; or its whole text; or its id in the apply instructions")
    ],
    done: Annotated[bool, Option("false unticks it")] = True,
) -> Answer:
    def work() -> Document:
        library = request.library()
        folder = ChangeFolder.named(library, change)
        found = find_task(folder, task)
        request.changes().set_task(found, done)
        complete = sum(each.done for each in folder.tasks) - found.done + done
        return {
            "task": {"description": found.text, "done": done, "file": str(found.file), "line": found.line},
            "changed": found.done != done,
            "progress": {
                "total": len(folder.tasks),
                "complete": complete,
                "remaining": len(folder.tasks) - complete,
            },
            "root": root_of(library.root),
        }

    return guarded("change_error", {"task": None}, work)


@command(
    "archive",
    "merge a change into the specs and move it to the archive",
    tool="Merge a finished change's deltas into the specs and move it to the archive, all or nothing. Try dry_run "
    "first. On archive_spec_drift, someone edited a requirement after the delta was written: rewrite the "
    "delta on the current text, which the answer shows.",
    effect="overwrites",
)
def archive(
    request: Request,
    name: Annotated[
        str | None, Option("The change's name", "change", positional=True, tool_requires=True)
    ] = None,
    yes: Annotated[
        bool, Option("Consent to updating the specs, and to archiving with tasks still open", short="-y")
    ] = False,
    dry_run: Annotated[bool, Option("Change nothing; show each spec's diff and the open tasks")] = False,
    skip_specs: Annotated[bool, Option("Move the change to the archive without merging its deltas")] = False,
    no_validate: Annotated[bool, Option("Archive even though the change is invalid")] = False,
    allow_drift: Annotated[
        bool, Option("Undo later edits to the same requirements. Ask the user first")
    ] = False,
) -> Answer:
    changes, validate = request.changes(), not no_validate
    confirm: Callable[[str, Refusal], None] = (lambda *_: None) if yes or dry_run else request.confirm
    extra: Document = {}

    def attempt(name: str) -> ArchivePlan:
        plan = changes.plan_archive(name, skip_specs=skip_specs, validate=validate)
        if plan.invalid:
            raise plan.invalid
        if not validate:
            confirm(
                "Archive without validating?",
                Refusal(
                    "archive_confirmation_required", "Skipping validation needs your consent", fix=_ADD_YES
                ),
            )
        if plan.open_tasks:
            left = f"{count(len(plan.open_tasks), 'task is', 'tasks are')} not done"
            confirm(f"{left}. Archive all the same?", Refusal("archive_tasks_incomplete", left, fix=_ADD_YES))
        if plan.deltas:
            what = f"This merges {count(plan.deltas, 'delta')} into the specs"
            confirm(f"{what}. Go ahead?", Refusal("archive_confirmation_required", what, fix=_ADD_YES))
        if plan.obstacles:
            raise plan.obstacles[0]
        if plan.drifts and not allow_drift:
            extra["drift"] = [each._asdict() for each in plan.drifts]
            raise drift_refusal(plan.drifts)
        return plan if dry_run else changes.archive(plan, allow_drift=allow_drift).value

    def work() -> Answer | Document:
        root = {"root": root_of(request.library().root)}
        try:
            if not name:
                raise Refusal(
                    "archive_change_name_required",
                    "Name the change to archive",
                    fix="Run `nexus-tui openspec list` to see them.",
                )
            for left in reversed(range(_ATTEMPTS)):
                if not dry_run:
                    changes.recover()
                try:
                    return {"archive": _result(attempt(name), dry_run), **root}
                except Conflict:
                    # Another archive got in between, so this one is planned again on what that left.
                    if not left:
                        raise
            raise AssertionError
        except Error as error:
            return failure(error, "archive_error", {"archive": None, **root, **extra})

    return guarded("archive_error", {"archive": None}, work)


def _result(plan: ArchivePlan, dry_run: bool) -> Document:
    warnings = [
        *plan.warnings,
        *(f"{each.spec}: later edits to “{each.requirement}” are undone" for each in plan.drifts),
    ]
    diffs = (
        [{"spec": each.id, "diff": unified(each.old or "", each.new or "")} for each in plan.updates]
        if dry_run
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
