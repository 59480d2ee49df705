"""Validates whole items: a spec, an open change among the others, an archived change."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from nexus_tui.core.base import log
from nexus_tui.core.base.disk import files
from nexus_tui.core.base.errors import BadFile, Error
from nexus_tui.core.base.text import count
from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.issues import Issue, Level
from nexus_tui.core.openspec.library import Library, spec_id_of
from nexus_tui.core.openspec.parse.deltas import Delta
from nexus_tui.core.openspec.parse.markdown import Text
from nexus_tui.core.openspec.parse.requirements import composed
from nexus_tui.core.openspec.settings import METADATA
from nexus_tui.core.openspec.validate.malformed_text import check_conflict_markers
from nexus_tui.core.openspec.validate.metadata_rules import check_metadata
from nexus_tui.core.openspec.validate.review import overlaps_of, refusals, review_delta, unreadable
from nexus_tui.core.openspec.validate.spec_rules import check_spec
from nexus_tui.core.openspec.validate.task_rules import check_boxes, check_numbering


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

    issues = library.remember(("issues", path), [path], check)
    if not spec_id.isascii() and _has_twin(spec_id, library.spec_ids):
        return [*issues, _twins(spec_id, "WARNING")._replace(file=path)]
    return issues


def validate_config(library: Library) -> list[Issue]:
    """What is ignored in the root's `config.yaml`."""
    config = library.config
    if config.problem:
        return [
            unreadable(config.problem, level="WARNING")._replace(
                code=f"openspec_config_{config.problem.trouble}"
            )
        ]
    return [
        Issue("WARNING", "openspec_config_invalid", each, "Correct the field.", file=config.path)
        for each in config.warnings
    ]


def validate_change(change: ChangeFolder, *, alone: bool = False) -> list[Issue]:
    """First what `openspec` reports, in its order, then what only we do.

    `alone` leaves out overlaps with other changes, and the forecast of what archive would refuse.
    """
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
    rest += (
        *map(unreadable, change.problems),
        *_check_documents(change),
        *_check_twins(change),
        *check_metadata(change),
    )
    for spec_id, review in reviews.items():
        label, path = f"{spec_id}/spec.md", change.delta_path(spec_id)
        refused = [] if alone or label in faulty else list(refusals(change, spec_id))
        told = {issue.line for issue in refused}
        rest += (
            each for each in review.malformed if each.code != "removal_unmatched" or each.line not in told
        )
        if not alone:
            overlapping = overlaps_of(change.library, spec_id).issues_for(change.name)
            issues += (issue._replace(path=label, file=path) for issue in refused)
            rest += (issue._replace(path=label, file=path) for issue in overlapping)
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


def _is_loose_delta(change: ChangeFolder, name: str) -> bool:
    if not name.lower().endswith(".md") or spec_id_of(name):
        return False
    return name == "spec.md" or change.library.parse(change.path / "specs" / name, Delta).value.has_sections


def _misplaced(change: ChangeFolder, name: str) -> Issue:
    message = f"specs/{name} is a delta that archiving would ignore"
    fix = "Move it to specs/<capability>/spec.md."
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
    with log.surviving(Error):
        numbered = change.schema().place.source == "package"
    counted = bool(change.tasks)
    for file, problem in change.tracked:
        label = str(file.path.relative_to(change.path))
        if problem:
            yield unreadable(problem, label, "WARNING")
        issues = (
            *(() if counted else check_boxes(file)),
            *(check_numbering(file) if numbered else ()),
            *check_conflict_markers(file),
        )
        yield from (issue._replace(path=label, file=file.path) for issue in issues)


def _check_documents(change: ChangeFolder) -> Iterator[Issue]:
    """The proposal, the design and the like. Nothing is merged from them, so they draw warnings at most."""
    tracked = {file.value.path for file in change.tracked}
    for name in change.stamps:
        if (
            name.endswith(".md")
            and not name.startswith("specs/")
            and (path := change.path / name) not in tracked
        ):
            for issue in change.library.remember_stamped(
                ("markers", path), [change.stamps[name]], partial(_markers_in, path)
            ):
                yield issue._replace(
                    level="WARNING" if issue.level == "ERROR" else "INFO", path=name, file=path
                )


def _markers_in(path: Path) -> list[Issue]:
    try:
        return list(check_conflict_markers(Text(files.read_document(path) or "")))
    except BadFile:
        return []


def _check_twins(change: ChangeFolder) -> Iterator[Issue]:
    for spec_id in change.delta_ids:
        if _has_twin(spec_id, change.delta_ids):
            yield _twins(spec_id, "ERROR")._replace(
                path=f"{spec_id}/spec.md", file=change.delta_path(spec_id)
            )


def _has_twin(name: str, names: list[str]) -> bool:
    return any(other != name and composed(other) == composed(name) for other in names)


def _twins(name: str, level: Level) -> Issue:
    message = f"Two folders are called “{name}”; their names differ only in Unicode composition"
    return Issue(level, "folder_twins", message, "Merge the two into one.")
