"""Plans the archiving of a change, and carries the plan out."""

import os
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from nexus_tui.core.base import limits
from nexus_tui.core.base.disk import files
from nexus_tui.core.base.errors import Conflict, Refusal
from nexus_tui.core.openspec.archive.merge import merge, new_spec
from nexus_tui.core.openspec.archive.refusals import NOTHING_CHANGED, rebase_fix, update_failed
from nexus_tui.core.openspec.archive.transaction import archive_lock, carry_out, interruptions
from nexus_tui.core.openspec.changes import ChangeFolder, no_such_change
from nexus_tui.core.openspec.history.base_record import base_record, stored_text
from nexus_tui.core.openspec.history.drift import Ancestry, Drift, replaces_text
from nexus_tui.core.openspec.history.versions import Replaced
from nexus_tui.core.openspec.issues import Issue, passes
from nexus_tui.core.openspec.library import Library, same_name
from nexus_tui.core.openspec.parse.boundaries import own_text
from nexus_tui.core.openspec.parse.requirements import header_name
from nexus_tui.core.openspec.parse.specs import SpecText
from nexus_tui.core.openspec.records import BASE_FILE, DATED, Move
from nexus_tui.core.openspec.roots import Root
from nexus_tui.core.openspec.settings import METADATA
from nexus_tui.core.openspec.validate.items import validate_change, validate_spec
from nexus_tui.core.openspec.validate.malformed_text import LOSES_MEANING
from nexus_tui.core.openspec.validate.review import drift_of, obstacles_of, review_delta, way_past
from nexus_tui.core.openspec.validate.spec_rules import SHORTEST_PURPOSE, check_spec

_SHOWN_AS_WARNINGS = {*LOSES_MEANING, "commented_operation", "text_unmerged", "conflict_markers_fenced"}
# These stop an archive even with `--no-validate`, because no merge could be made of them.
_UNMERGEABLE = (
    "requirement_duplicate",
    "operations_conflict",
    "rename_unpaired",
    "rename_pending",
    "scenario_dropped",
    "delta_empty",
    "file_",
    "conflict_markers",
    "folder_twins",
)


class SpecUpdate(NamedTuple):
    id: str
    old: str | None
    new: str | None


@dataclass(slots=True)
class ArchivePlan:
    root: Root
    name: str
    archived_as: str
    stamps: dict[str, files.Stamp | None]
    open_tasks: list[str]
    invalid: Refusal | None = None
    obstacles: list[Refusal] = field(default_factory=list)
    deltas: int = 0
    """How many deltas are to be merged, whether or not they change anything."""
    updates: list[SpecUpdate] = field(default_factory=list)
    totals: Counter[str] = field(default_factory=Counter)
    drifts: list[Drift] = field(default_factory=list)
    record: tuple[str | None, str | None] | None = None
    """With drift: the old text of the change's base record, and the one which says that the drift was allowed."""
    replaced: Replaced = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    @property
    def refusal(self) -> Refusal | None:
        return self.invalid or next(iter(self.obstacles), None)

    @property
    def move(self) -> Move:
        changed: list[list[str | None]] = [
            [f"specs/{each.id}/spec.md", each.old, each.new] for each in self.updates
        ]
        if self.record:
            changed.append([f"changes/{self.name}/{BASE_FILE}", *self.record])
        return Move(
            str(self.root.path), f"changes/{self.name}", f"changes/archive/{self.archived_as}", changed
        )


def plan_archive(
    library: Library, name: str, today: str, *, skip_specs: bool = False, validate: bool = True
) -> ArchivePlan:
    """Reads only. What stands in the way is recorded in the plan, so that a preview can show all of it."""
    if "/" in name or "\\" in name or name in ("", ".", ".."):
        raise Refusal("archive_change_name_invalid", f"“{name}” cannot be the name of a change")
    name = same_name(name, library.change_folders) or name
    if name not in library.change_folders:
        raise Refusal("archive_change_not_found", no_such_change(library, name))
    change = ChangeFolder.of(library, name)
    if change.nested:
        raise Refusal(
            "archive_change_is_namespace_folder",
            change.nesting_message,
            fix="Move each up, under a name without a slash.",
        )
    archived_as = _archived_name(name, today)
    plan = ArchivePlan(
        library.root, name, archived_as, change.stamps, [task.text for task in change.tasks if not task.done]
    )
    issues = [each for each in validate_change(change, alone=True) if each.code != "deltas_missing"]
    fatal = [
        each for each in issues if each.level == "ERROR" or (each.code in LOSES_MEANING and not skip_specs)
    ]
    # Some faults are the merge's, so they do not matter when the specs are skipped.
    has_sections = any(change.delta(spec_id).value.has_sections for spec_id in change.delta_ids)
    of_the_merge = ("scenario_dropped",) if has_sections else ("scenario_dropped", "delta_empty")
    invalid = [each for each in fatal if each.code not in of_the_merge]
    if validate and invalid:
        message = f"The change “{name}” is not valid: {'; '.join(map(_describe, invalid[:5]))}"
        must_correct = any(each.code.startswith(_UNMERGEABLE) for each in invalid)
        fix = "Correct it." if must_correct else "Correct it, or add --no-validate."
        plan.invalid = Refusal("archive_validation_failed", message, fix=rebase_fix(name, invalid) or fix)
    for found in interruptions(library.root):
        plan.obstacles += [Refusal(found.code, found.message, fix=found.fix)] if found.urgent else []
    if os.path.lexists(library.root.archive / archived_as) or same_name(archived_as, library.archived_names):
        plan.obstacles.append(Refusal("archive_target_exists", f"The archive already has {archived_as}"))
    plan.warnings += (each.message for each in issues if each.path == METADATA and each.level != "ERROR")
    if not skip_specs:
        plan.warnings += (_describe(each) for each in issues if each.code in _SHOWN_AS_WARNINGS)
        if unmergeable := [each for each in fatal if each.code.startswith(_UNMERGEABLE)]:
            plan.obstacles.append(
                update_failed("; ".join(map(_describe, unmergeable)), rebase_fix(name, unmergeable))
            )
        else:
            for spec_id in change.delta_ids:
                _plan_spec(plan, change, spec_id, validate)
        plan.deltas = len(change.delta_ids)
    if plan.drifts:
        seen = base_record(change).with_seen(
            (each.spec, each.requirement, each.current) for each in plan.drifts
        )
        plan.record = (stored_text(change), seen.written)
    return plan


def merge_obstacles(change: ChangeFolder, today: str) -> list[Refusal]:
    """What would stop an archive of a change that passes validation. The merge is tried only if it may fail."""
    library = change.library

    def may_fail(spec_id: str) -> bool:
        found, delta = library.spec(spec_id), change.delta(spec_id).value
        if not review_delta(change, spec_id).outcome.names:
            return True
        texts = [delta, found.value] if found else [delta]
        return any(text.open_fence is not None or text.has_open_comment for text in texts) or (
            found is not None and not passes(validate_spec(library, spec_id))
        )

    if _archived_name(change.name, today) in library.archived_names or any(map(may_fail, change.delta_ids)):
        return plan_archive(library, change.name, today).obstacles
    return []


def _archived_name(name: str, today: str) -> str:
    return name if DATED.match(name) else f"{today}-{name}"


def execute(plan: ArchivePlan) -> Move:
    """Raises `Conflict` if anything that the plan rests on has changed."""
    if refusal := plan.refusal:
        raise refusal
    with archive_lock(plan.root):
        if ChangeFolder(Library(plan.root), plan.root.changes / plan.name).stamps != plan.stamps:
            raise Conflict(f"The change “{plan.name}” was edited or archived meanwhile; nothing was written")
        carry_out(plan.root, plan.move)
    return plan.move


def _describe(issue: Issue) -> str:
    place = f"{issue.path}:{issue.line}: " if issue.line and issue.path != "file" else ""
    return place + issue.message


def _plan_spec(plan: ArchivePlan, change: ChangeFolder, spec_id: str, validate: bool) -> None:
    review = review_delta(change, spec_id)
    delta = change.delta(spec_id).value
    path = change.library.spec_path(spec_id)
    outcome, found = review.outcome, change.library.spec(spec_id)
    if review.spec_fault:
        plan.obstacles.append(update_failed(f"{spec_id}: {review.spec_fault}", "Correct the spec."))
        return
    if ways := [way_past(change, spec_id, each) for each in obstacles_of(change, spec_id)]:
        messages, fixes = zip(*ways, strict=True)
        plan.obstacles.append(
            update_failed(f"{spec_id}: {'; '.join(messages)}", " ".join(dict.fromkeys(fixes)))
        )
        return
    try:
        data = files.read_bytes(path, limits.DOCUMENT_BYTES)
        old = None if data is None else data.decode()
    except UnicodeDecodeError:
        plan.obstacles.append(update_failed(f"{path} is not UTF-8"))
        return
    original = new_spec(spec_id, plan.name, delta) if old is None else old
    spec = SpecText(original.removeprefix("\ufeff"))
    if found and found.value.lines != spec.lines:
        raise Conflict(f"{path} changed while it was being read")
    text, warnings = merge(original, spec, outcome.edits)
    warnings += (
        f"REMOVED “{each.name}” is not in the spec"
        for each in outcome.already_applied
        if each.operation == "REMOVED"
    )
    if old is None and 0 < len(delta.purpose) < SHORTEST_PURPOSE:
        warnings.append(f"The Purpose is under {SHORTEST_PURPOSE} characters")
    merged = SpecText(text.removeprefix("\ufeff"))
    if hidden := [name for name in outcome.names if name not in merged.by_name]:
        plan.obstacles.append(
            update_failed(f"{spec_id}: an unclosed fence or comment would hide “{hidden[0]}”")
        )
        return
    retires = (
        change.metadata.retire_capabilities
        and not change.metadata.problem
        and not merged.requirements
        and _is_bare(merged)
    )
    if retires and old is not None:
        warnings.append("Its last requirement is gone, so the spec is deleted")
    elif validate and not retires and (outcome.edits or old is None) and (faults := _faults(merged)):
        hint = f"To delete a spec, remove all else from it and set retire_capabilities: true in {METADATA}. "
        fix = (hint if not merged.requirements else "Correct the spec. ") + NOTHING_CHANGED
        plan.obstacles.append(
            Refusal(
                "archive_spec_validation_failed",
                f"{spec_id} would not be valid: {faults[0].message}",
                fix=fix,
            )
        )
    plan.warnings += (f"{spec_id}: {warning}" for warning in warnings)
    plan.totals.update(edit.operation.lower() for edit in outcome.edits)
    if outcome.edits or (retires and old is not None):
        plan.updates.append(SpecUpdate(change.library.spelling_of(spec_id), old, None if retires else text))
    if replaced := {edit.name: own_text(edit.old) for edit in outcome.edits if edit.old and edit.new}:
        plan.replaced[spec_id] = replaced
    plan.drifts += (drifts := drift_of(change, spec_id))
    for edit in filter(replaces_text, outcome.edits):
        if all(each.line != edit.line for each in drifts) and (
            by := Ancestry(change, spec_id, edit).reversal()
        ):
            plan.warnings.append(f"{spec_id}: “{edit.name}” goes back to its wording from before {by}")


def _is_bare(spec: SpecText) -> bool:
    """True if deleting the spec loses nothing but its title and Purpose."""
    purpose = spec.find("Purpose")
    known = {each.at for each in spec.headings[:1] if each.level == 1}
    known.update(spec.section[:1] if spec.section else ())
    known.update(range(purpose.at, spec.end_of(purpose)) if purpose and purpose.level > 1 else ())
    return all(at in known or not line.strip() for at, line in enumerate(spec.lines))


def _faults(spec: SpecText) -> list[Issue]:
    """The spec's errors, apart from taking a grouping or commented-out heading for a requirement."""

    def is_excused(issue: Issue) -> bool:
        at = (issue.line or 1) - 1
        return issue.code == "scenario_missing" and (
            at in spec.commented or header_name(spec.lines[at]) is None
        )

    return [issue for issue in check_spec(spec) if issue.level == "ERROR" and not is_excused(issue)]
