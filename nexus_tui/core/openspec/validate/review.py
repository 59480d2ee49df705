"""Reviews one delta against its spec: its faults, what it would do, and why archive would refuse it."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from nexus_tui.core.base.disk import files
from nexus_tui.core.base.errors import BadFile
from nexus_tui.core.base.spelling import did_you_mean
from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.edits import Obstacle, Outcome, simulate
from nexus_tui.core.openspec.history.drift import Drift, find_drift, replaces_text
from nexus_tui.core.openspec.history.git_log import GitLog
from nexus_tui.core.openspec.issues import Issue, Level
from nexus_tui.core.openspec.library import Library
from nexus_tui.core.openspec.parse.requirements import composed
from nexus_tui.core.openspec.parse.specs import SpecText
from nexus_tui.core.openspec.records import BASE_FILE
from nexus_tui.core.openspec.settings import METADATA
from nexus_tui.core.openspec.validate.delta_rules import check_delta
from nexus_tui.core.openspec.validate.malformed_text import check_conflict_markers, find_malformed
from nexus_tui.core.openspec.validate.overlaps import Overlaps
from nexus_tui.core.openspec.validate.spec_rules import check_structure


class DeltaReview(NamedTuple):
    issues: list[Issue]
    """Those that `openspec` reports too."""
    malformed: list[Issue]
    outcome: Outcome
    spec_fault: str | None
    """Why nothing can be merged into the main spec as it is."""


def unreadable(problem: BadFile, path: str = "file", level: Level = "ERROR") -> Issue:
    found = problem.diagnostic("file", "")
    return Issue(
        level, found.code, found.message, found.fix or "", found.line, path, bool(found.line), found.file
    )


def review_delta(change: ChangeFolder, spec_id: str) -> DeltaReview:
    library, path, label = change.library, change.delta_path(spec_id), f"{spec_id}/spec.md"

    def review() -> DeltaReview:
        (delta, problem), found = change.delta(spec_id), library.spec(spec_id)
        if problem:
            return DeltaReview([unreadable(problem, label)], [], Outcome(), None)
        spec = found.value if found else None
        outcome = simulate(delta, spec)
        ours = (
            *check_conflict_markers(delta),
            *find_malformed(delta, new_spec=spec is None),
            *_removals_of_nothing(outcome, spec),
        )
        issues, malformed = (
            [issue._replace(path=label, file=path) for issue in each]
            for each in (check_delta(delta, spec), ours)
        )
        fault = None
        if found:
            structure = library.remember_briefly(("structure", spec_id), lambda: _merge_fault(found.value))
            fault = (
                str(found.problem)
                if found.problem
                else structure and f"line {structure.line} of the spec: {structure.message}"
            )
        return DeltaReview(issues, malformed, outcome, fault or None)

    return library.remember(("review", path), [path, library.spec_path(spec_id)], review)


def _merge_fault(spec: SpecText) -> Issue | None:
    faults = (*check_conflict_markers(spec), *check_structure(spec))
    return next((each for each in faults if each.level == "ERROR"), None)


def _removals_of_nothing(outcome: Outcome, spec: SpecText | None) -> Iterator[Issue]:
    for edit in outcome.already_applied:
        if edit.operation == "REMOVED":
            known = spec.by_name if spec else ()
            fix = did_you_mean(edit.name, known) or "Correct the name, or delete the entry."
            message = f"REMOVED “{edit.name}” is not in the spec, so nothing would be removed"
            yield Issue("WARNING", "removal_unmatched", message, fix, edit.line, numbered=True)


def overlaps_of(library: Library, spec_id: str) -> Overlaps:
    def index() -> dict[str, list[tuple[ChangeFolder, str]]]:
        editing = defaultdict(list)
        for change in (ChangeFolder.of(library, name) for name in library.change_names):
            for each in change.delta_ids:
                editing[composed(each)].append((change, each))
        return editing

    changes = library.remember_briefly("editing", index)[composed(spec_id)]
    spec_stamp = library.remember_briefly(("stamp", spec_id), lambda: files.stamp(library.spec_path(spec_id)))
    return library.remember_stamped(
        ("overlaps", spec_id),
        (spec_stamp, *(each.stamps[f"specs/{its_id}/spec.md"] for each, its_id in changes)),
        lambda: Overlaps({each.name: review_delta(each, its_id).outcome for each, its_id in changes}),
        tuple(each.name for each, _ in changes),
    )


def drift_of(change: ChangeFolder, spec_id: str) -> list[Drift]:
    library, edits = change.library, review_delta(change, spec_id).outcome.edits
    if not any(map(replaces_text, edits)):
        return []
    path = change.delta_path(spec_id)
    rests_on = (
        path,
        change.path / METADATA,
        change.path / BASE_FILE,
        library.spec_path(spec_id),
        library.root.archive,
    )
    find = partial(find_drift, change, spec_id, edits)
    return library.remember_stamped(("drift", path), map(files.stamp, rests_on), find, GitLog.of(library))


def obstacles_of(change: ChangeFolder, spec_id: str) -> list[Obstacle]:
    """The merge's own, and each removal that must wait for the open change which adds that requirement."""
    library, outcome = change.library, review_delta(change, spec_id).outcome
    early = [
        Obstacle(
            f"REMOVED “{edit.name}” is not in the spec, so nothing would be removed yet", edit.line, edit.name
        )
        for edit in outcome.already_applied
        if edit.operation == "REMOVED" and overlaps_of(library, spec_id).provider(edit.name, change.name)
    ]
    return [*outcome.obstacles, *early]


def way_past(change: ChangeFolder, spec_id: str, obstacle: Obstacle) -> tuple[str, str]:
    """The obstacle's message and its fix."""
    overlaps = overlaps_of(change.library, spec_id)
    if obstacle.missing and (provider := overlaps.provider(obstacle.missing, change.name)):
        message = f"{obstacle.message}; the open change “{provider}” adds it, so this one depends on that"
        return message, f"Archive {provider} first."
    return (
        obstacle.message,
        f"Compare the delta with the spec, or run `nexus-tui openspec rebase {change.name}`.",
    )


def refusals(change: ChangeFolder, spec_id: str) -> Iterator[Issue]:
    """Why archive would refuse this delta, though it is valid."""
    review = review_delta(change, spec_id)

    def refusal(why: str, fix: str, line: int | None) -> Issue:
        return Issue(
            "WARNING", "archive_would_refuse", f"Archive will refuse: {why}", fix, line, numbered=bool(line)
        )

    if review.spec_fault:
        yield refusal(review.spec_fault, "Correct the main spec first.", None)
        return
    for obstacle in obstacles_of(change, spec_id):
        why, fix = way_past(change, spec_id, obstacle)
        issue = refusal(why, fix, obstacle.line)
        # `openspec` would go ahead with a removal that comes too early.
        yield issue if obstacle in review.outcome.obstacles else issue._replace(message=why)
    outcome = review.outcome
    if outcome.edits and not (outcome.names or change.metadata.retire_capabilities):
        fix = f"To delete the spec, set retire_capabilities: true in {METADATA}."
        yield refusal("it removes the spec's last requirement", fix, outcome.edits[-1].line)
    for drift in drift_of(change, spec_id):
        fix = f"Run `nexus-tui openspec rebase {change.name}`; archive refuses the change as it is."
        yield Issue("WARNING", "spec_drift", drift.source, fix, drift.line, numbered=True)
