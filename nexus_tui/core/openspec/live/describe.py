"""Makes the display's values from a library."""

import time
from collections.abc import Iterator
from dataclasses import replace

from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.disk import files
from nexus_tui.core.base.errors import BadFile, Error
from nexus_tui.core.openspec.archive.archive import merge_obstacles
from nexus_tui.core.openspec.changes import ArtifactState, ChangeFolder
from nexus_tui.core.openspec.drafting import still_to_write
from nexus_tui.core.openspec.history.ages import Ages
from nexus_tui.core.openspec.history.git_log import GitLog
from nexus_tui.core.openspec.history.versions import day_of
from nexus_tui.core.openspec.issues import Issue, passes
from nexus_tui.core.openspec.library import Library
from nexus_tui.core.openspec.live.models import Change, Document, Listed, RequirementEdit, Spec
from nexus_tui.core.openspec.parse.requirements import plain_name
from nexus_tui.core.openspec.validate.items import validate_change, validate_spec
from nexus_tui.core.openspec.validate.malformed_text import LOSES_MEANING
from nexus_tui.core.openspec.validate.metadata_rules import HIDES_ORDER
from nexus_tui.core.openspec.validate.review import overlaps_of, review_delta
from nexus_tui.core.openspec.validate.task_rules import miscounts

_READING_ORDER = {"proposal.md": 0, "design.md": 1, "tasks.md": 2}
_REFUSALS = {"archive_would_refuse", "spec_drift", *LOSES_MEANING, *HIDES_ORDER}


def describe_spec(library: Library, spec_id: str) -> Spec:
    path = library.spec_path(spec_id)

    def make() -> Spec:
        found, stamp = library.spec(spec_id), files.stamp(path)
        outline = found.value.outline if found else []
        listed = tuple(Listed(plain_name(h.title.removeprefix("Requirement:")), h.at + 1) for h in outline)
        findings = tuple(
            issue.diagnostic(f"spec:{library.root.label(spec_id)}")
            for issue in validate_spec(library, spec_id)
        )
        return Spec(
            spec_id,
            path,
            listed,
            stamp and Ages.of(library).edited(path, stamp),
            findings,
            library.root.package,
        )

    return library.remember_stamped(("described", path), [files.stamp(path)], make, Ages.of(library))


def describe_archived(folder: ChangeFolder) -> Change:
    return replace(_basics(folder, _file_times(folder)), archived=True)


def glance_at_change(folder: ChangeFolder) -> Change:
    """Inside git it has no ages yet, because the files' own times would be wrong after a clone."""
    in_git = GitLog.of(folder.library).exists
    return replace(_basics(folder, {} if in_git else _file_times(folder)), checked=False)


def describe_change(folder: ChangeFolder) -> Change:
    label = folder.library.root.label(folder.name)
    ref = f"change:{label}"
    issues = [
        *validate_change(folder),
        *(issue for file in folder.tracked for issue in miscounts(file.value)),
    ]
    if passes(issues) and not any(issue.code in _REFUSALS for issue in issues):
        issues += _merge_refusals(folder)
    findings: list[Diagnostic] = []
    to_write: list[str] = []
    artifacts: tuple[ArtifactState, ...] = ()
    try:
        artifacts = tuple(folder.artifacts(folder.schema()).values())
        to_write = [artifact.id for artifact in still_to_write(folder, folder.schema())]
    except Error as error:
        file, line = (
            (error.path, error.line) if isinstance(error, BadFile) else (folder.library.config.path, None)
        )
        why = f"{error.path.name} {error.cause}" if isinstance(error, BadFile) else str(error)
        if folder.metadata.is_readable:
            findings.append(
                Diagnostic(
                    "warning", "workflow_unknown", f"{label}: {why}", ref, "Correct the file.", file, line
                )
            )
    if to_write and not folder.nested:
        # What a draft merely lacks is no fault. A mistake in what it has is one.
        blank = {
            folder.path / name for state in artifacts if state.artifact.id in to_write for name in state.files
        }
        issues = [
            issue
            for issue in issues
            if issue.code != "deltas_missing"
            and (issue.file not in blank or issue.code.startswith(("file_", "conflict")))
        ]
    findings[:0] = (issue.diagnostic(ref) for issue in issues)
    return replace(
        _basics(folder, _edit_times(folder)),
        findings=tuple(findings),
        artifacts=artifacts,
        edits=tuple(_edits(folder)),
        goal=folder.metadata.goal,
        to_write=() if folder.nested else tuple(to_write),
        depends_on=folder.metadata.depends_on,
        refused=any(issue.code in _REFUSALS for issue in issues),
    )


def _merge_refusals(folder: ChangeFolder) -> list[Issue]:
    try:
        found = [each.diagnostic for each in merge_obstacles(folder, day_of(time.time()))]
    except Error:
        # A file changed in the middle, so another reading follows.
        return []
    file = folder.delta_path(folder.delta_ids[0]) if folder.delta_ids else None
    return [
        Issue(
            "WARNING",
            "archive_would_refuse",
            f"Archive will refuse: {each.message}",
            each.fix or "",
            file=file,
        )
        for each in found
        if each.code != "archive_interrupted"
    ]


def _file_times(folder: ChangeFolder) -> dict[str, float]:
    return {name: stamp.modified for name, stamp in folder.stamps.items() if stamp}


def _edit_times(folder: ChangeFolder) -> dict[str, float]:
    ages = Ages.of(folder.library)
    return {name: ages.edited(folder.path / name, stamp) for name, stamp in folder.stamps.items() if stamp}


def _basics(folder: ChangeFolder, times: dict[str, float]) -> Change:
    documents = tuple(
        Document(name, folder.path / name, times.get(name))
        for name in sorted(folder.stamps, key=lambda name: _READING_ORDER.get(name, len(_READING_ORDER)))
        if name.endswith(".md")
    )
    return Change(
        folder.name,
        folder.path,
        documents,
        tuple(folder.tasks),
        max(times.values(), default=None) if folder.stamps else folder.modified_ns / 1e9,
        package=folder.library.root.package,
    )


def _edits(folder: ChangeFolder) -> Iterator[RequirementEdit]:
    for spec_id in folder.delta_ids:
        delta = folder.delta(spec_id).value.plain
        outcome = review_delta(folder, spec_id).outcome
        file = folder.delta_path(spec_id)
        rivals = {
            edit.line: tuple(others)
            for edit, others in overlaps_of(folder.library, spec_id).rivals(folder.name)
        }
        olds = {edit.line: edit.old.raw for edit in (*outcome.edits, *outcome.already_applied) if edit.old}
        remarks = {edit.line: "The spec is already like this." for edit in outcome.already_applied}
        remarks |= {obstacle.line: f"{obstacle.message}." for obstacle in outcome.obstacles}
        spec = folder.library.spec(spec_id)
        found = []
        for operation, block in delta.blocks:
            namesake = spec.value.by_name.get(block.name) if spec and block.line in remarks else None
            old = olds.get(block.line) or (namesake.raw if namesake else "")
            new = "" if operation == "REMOVED" else block.raw
            found.append(RequirementEdit(operation, spec_id, block.name, old, new, file, block.line))
        found += (
            RequirementEdit("RENAMED", spec_id, new, old, new, file, line) for old, new, line in delta.renamed
        )
        for edit in sorted(found, key=lambda each: each.line):
            yield edit._replace(remark=remarks.get(edit.line, ""), rivals=rivals.get(edit.line, ()))
