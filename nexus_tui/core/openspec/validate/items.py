"""Validates whole items: a spec, an open change among the others, an archived change."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from nexus_tui.core.base.disk import files
from nexus_tui.core.base.errors import BadFile, Error
from nexus_tui.core.base.text import count
from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.edits import Outcome, simulate
from nexus_tui.core.openspec.issues import Issue, Level
from nexus_tui.core.openspec.library import Library, spec_id_of
from nexus_tui.core.openspec.parse.deltas import Delta
from nexus_tui.core.openspec.settings import METADATA
from nexus_tui.core.openspec.validate.delta_rules import check_delta
from nexus_tui.core.openspec.validate.malformed_text import find_strays
from nexus_tui.core.openspec.validate.overlaps import Overlaps
from nexus_tui.core.openspec.validate.spec_rules import check_spec, check_structure


class DeltaReview(NamedTuple):
    issues: list[Issue]
    strays: list[Issue]
    outcome: Outcome
    spec_fault: str | None
    """Why nothing can be merged into the main spec as it is."""


def unreadable(problem: BadFile, path: str = "file", level: Level = "ERROR") -> Issue:
    found = problem.diagnostic("file", "")
    return Issue(
        level, found.code, found.message, found.fix or "", found.line, path, bool(found.line), found.file
    )


def validate_spec(library: Library, spec_id: str) -> list[Issue]:
    path = library.spec_path(spec_id)

    def check() -> list[Issue]:
        spec = library.spec(spec_id)
        if spec is None:
            return [Issue("ERROR", "spec_missing", f"{path} does not exist", "Check the spec's id.")]
        return (
            [unreadable(spec.problem)]
            if spec.problem
            else [each._replace(file=path) for each in check_spec(spec.value)]
        )

    return library.remember(("issues", path), [path], check)


def review_delta(change: ChangeFolder, spec_id: str) -> DeltaReview:
    library, path, label = change.library, change.delta_path(spec_id), f"{spec_id}/spec.md"

    def review() -> DeltaReview:
        (delta, problem), found = change.delta(spec_id), library.spec(spec_id)
        if problem:
            return DeltaReview([unreadable(problem, label)], [], Outcome(), None)
        spec = found.value if found else None
        issues, strays = (
            [issue._replace(path=label, file=path) for issue in each]
            for each in (check_delta(delta, spec), find_strays(delta, new_spec=spec is None))
        )
        fault = None
        if found:
            structure = library.remember_briefly(
                ("structure", spec_id), lambda: next(check_structure(found.value), None)
            )
            fault = (
                str(found.problem)
                if found.problem
                else structure and f"line {structure.line} of the spec: {structure.message}"
            )
        return DeltaReview(issues, strays, simulate(delta, spec), fault or None)

    return library.remember(("review", path), [path, library.spec_path(spec_id)], review)


def overlaps_of(library: Library, spec_id: str) -> Overlaps:
    def index() -> dict[str, list[ChangeFolder]]:
        editing = defaultdict(list)
        for change in (ChangeFolder.of(library, name) for name in library.change_names):
            for each in change.delta_ids:
                editing[each].append(change)
        return editing

    changes = library.remember_briefly("editing", index)[spec_id]
    spec_stamp = library.remember_briefly(("stamp", spec_id), lambda: files.stamp(library.spec_path(spec_id)))
    return library.remember_stamped(
        ("overlaps", spec_id),
        (spec_stamp, *(each.stamps[f"specs/{spec_id}/spec.md"] for each in changes)),
        lambda: Overlaps({each.name: review_delta(each, spec_id).outcome for each in changes}),
        tuple(each.name for each in changes),
    )


def validate_change(change: ChangeFolder) -> list[Issue]:
    """First what `openspec` reports, in its order; then what only we do."""
    if change.nested:
        return [
            Issue(
                "ERROR",
                "change_nested",
                change.nesting_message,
                "Move each up, under a name without a slash.",
            )
        ]
    reviews = {spec_id: review_delta(change, spec_id) for spec_id in change.delta_ids}
    loose = [_misplaced(change, name) for name in change.spec_files if _is_loose_delta(change, name)]
    issues = [each for each in loose if each.path == "spec.md"]
    issues += (issue for review in reviews.values() for issue in review.issues)
    issues += (each for each in loose if each.path != "spec.md")
    rest = [*_check_whole(change, bool(loose)), *_check_tasks(change)]
    faulty = {issue.path for issue in (*issues, *rest) if issue.level == "ERROR"}
    rest += map(unreadable, change.problems)
    for spec_id, review in reviews.items():
        label, path = f"{spec_id}/spec.md", change.delta_path(spec_id)
        overlaps = overlaps_of(change.library, spec_id)
        refusals = [] if label in faulty else _refusals(change.name, review, overlaps)
        issues += (issue._replace(path=label, file=path) for issue in refusals)
        rest += review.strays
        rest += (issue._replace(path=label, file=path) for issue in overlaps.issues_for(change.name))
    return issues + rest


def validate_archived(change: ChangeFolder) -> list[Issue]:
    if problems := [unreadable(file.problem, "tasks.md") for file in change.tracked if file.problem]:
        return problems
    tasks = change.tasks
    if left := [task for task in tasks if not task.done]:
        message = f"{count(len(left), 'task is', 'tasks are')} not done ({len(tasks) - len(left)}/{len(tasks)} done)"
        return [
            Issue(
                "ERROR",
                "tasks_incomplete",
                message,
                "Finish or delete them.",
                left[0].line,
                "tasks.md",
                file=left[0].file,
            )
        ]
    return []


def _refusals(name: str, review: DeltaReview, overlaps: Overlaps) -> Iterator[Issue]:
    def refusal(why: str, fix: str, line: int | None) -> Issue:
        return Issue(
            "WARNING", "archive_would_refuse", f"Archive will refuse: {why}", fix, line, numbered=bool(line)
        )

    if review.spec_fault:
        yield refusal(review.spec_fault, "Correct the main spec first.", None)
        return
    for message, line, missing in review.outcome.obstacles:
        if missing and (provider := overlaps.provider(missing, name)):
            yield refusal(
                f"{message}; the open change “{provider}” adds it, so this one depends on that",
                f"Archive {provider} first.",
                line,
            )
        else:
            yield refusal(message, "Compare the delta with the current spec.", line)


def _is_loose_delta(change: ChangeFolder, name: str) -> bool:
    if not name.lower().endswith(".md") or spec_id_of(name):
        return False
    return name == "spec.md" or change.library.parse(change.path / "specs" / name, Delta).value.has_sections


def _misplaced(change: ChangeFolder, name: str) -> Issue:
    message, fix = (
        f"specs/{name} is a delta that archiving would ignore",
        "Move it to specs/<capability>/spec.md.",
    )
    return Issue("ERROR", "delta_misplaced", message, fix, 1, name, file=change.path / "specs" / name)


def _check_whole(change: ChangeFolder, misplaced: bool) -> Iterator[Issue]:
    deltas = {spec_id: change.delta(spec_id) for spec_id in change.delta_ids}
    empty = [
        (spec_id, delta) for spec_id, (delta, problem) in deltas.items() if not delta.size and not problem
    ]
    for spec_id, delta in sorted(empty, key=lambda pair: not pair[1].has_sections):
        what = "has no requirement in its delta sections" if delta.has_sections else "has no delta section"
        fix = 'Put "### Requirement: NAME" blocks under a heading such as "## ADDED Requirements".'
        yield Issue(
            "ERROR",
            "delta_empty",
            f"specs/{spec_id}/spec.md {what}",
            fix,
            1,
            f"{spec_id}/spec.md",
            file=change.delta_path(spec_id),
        )
    metadata, file = change.metadata, change.path / METADATA
    if metadata.skip_specs and metadata.problem:
        message = f"skip_specs is not honoured, because {METADATA} {metadata.problem.cause}"
        yield Issue("ERROR", "metadata_invalid", message, "Correct the file.", None, METADATA, file=file)
    if change.skips_specs and change.spec_files:
        yield Issue(
            "ERROR",
            "skip_specs_conflict",
            "skip_specs is set, but specs/ has files",
            "Remove one or the other.",
            file=file,
        )
    elif change.skips_specs:
        yield Issue(
            "INFO", "specs_skipped", "skip_specs is set, so no delta is needed", "Nothing to do.", file=file
        )
    elif not misplaced and not any(delta.size or problem for delta, problem in deltas.values()):
        fix = (
            f"Add specs/<capability>/spec.md, or set skip_specs: true in {METADATA} if no behaviour changes."
        )
        first = next(
            (change.path / name for name in ("proposal.md", *change.stamps) if name in change.stamps), None
        )
        yield Issue("ERROR", "deltas_missing", "The change has no delta", fix, file=first)


def _check_tasks(change: ChangeFolder) -> Iterator[Issue]:
    numbered = False
    with suppress(Error):
        numbered = change.schema().place.source == "package"
    counted = bool(change.tasks)
    for file, problem in change.tracked:
        label = str(file.path.relative_to(change.path))
        if problem:
            yield unreadable(problem, label, "WARNING")
        if not counted and (line := file.first_plain_item()):
            message, fix = (
                "The task list has no checkbox, so the change counts as having no tasks",
                "Write - [ ] before each.",
            )
            yield Issue("WARNING", "tasks_unboxed", message, fix, line, label, True, file.path)
        if numbered:
            yield from (issue._replace(path=label) for issue in file.numbering())
