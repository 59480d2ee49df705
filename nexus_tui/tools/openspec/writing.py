"""`new change`, `archive`, and ticking a task."""

from collections.abc import Callable

from nexus_tui.core.base.diff import unified
from nexus_tui.core.base.errors import Conflict, Error, Refusal
from nexus_tui.core.base.text import count
from nexus_tui.core.openspec.archive.archive import ArchivePlan, drift_refusal
from nexus_tui.core.openspec.authoring import find_task
from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.service import Changes
from nexus_tui.core.openspec.settings import METADATA
from nexus_tui.tools.documents import present
from nexus_tui.tools.openspec.answer import Answer, Document, Request, failure, guarded, root_of

_ATTEMPTS = 3
_ADD_YES = "Add --yes to go ahead."


def _changes(request: Request) -> Changes:
    return Changes(
        request.start, request.store, home=request.home, readonly=request.readonly, clock=request.clock
    )


def new_change(
    request: Request,
    name: str,
    *,
    schema: str | None = None,
    description: str | None = None,
    goal: str | None = None,
) -> Answer:
    def work() -> Document:
        root = request.library().root
        used = _changes(request).create(name, schema=schema, description=description, goal=goal).value
        path = root.changes / name
        return {
            "change": {"id": name, "path": str(path), "metadataPath": str(path / METADATA), "schema": used},
            "root": root_of(root),
        }

    return guarded("change_error", {"change": None}, work)


def check_task(request: Request, change: str, task: str, *, done: bool = True) -> Answer:
    def work() -> Document:
        library = request.library()
        folder = ChangeFolder.named(library, change)
        found = find_task(folder, task)
        _changes(request).set_task(found, done)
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


def archive(
    request: Request,
    name: str | None,
    *,
    yes: bool = False,
    skip_specs: bool = False,
    validate: bool = True,
    dry_run: bool = False,
    allow_drift: bool = False,
) -> Answer:
    changes = _changes(request)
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
