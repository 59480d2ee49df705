"""Validates a change's hidden files: its `.openspec.yaml`, and the record of its base."""

from collections.abc import Iterator

from nexus_tui.core.base.spelling import did_you_mean
from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.history.base_record import base_record
from nexus_tui.core.openspec.issues import Issue, Level
from nexus_tui.core.openspec.records import BASE_FILE, DATED
from nexus_tui.core.openspec.settings import METADATA, METADATA_KEYS

HIDES_ORDER = ("metadata_unreadable", "dependency_dangling")
"""Codes of the issues that leave it unknown which changes must be archived first."""


def check_metadata(change: ChangeFolder) -> Iterator[Issue]:
    library, metadata = change.library, change.metadata

    def issue(
        level: Level, code: str, message: str, fix: str, line: int | None = None, name: str = METADATA
    ) -> Issue:
        return Issue(level, code, message, fix, line, name, bool(line), change.path / name)

    if metadata.problem and not metadata.is_readable:
        message = f"{METADATA} {metadata.problem.cause}"
        yield issue("WARNING", "metadata_unreadable", message, "Correct the file.", metadata.problem.line)
    for key in metadata.unknown_keys:
        message = f"{METADATA} has the unknown key “{key}”, which is ignored"
        if question := did_you_mean(key.lower(), METADATA_KEYS, likeness=0.7):
            yield issue("WARNING", "metadata_key_unknown", message, question)
        else:
            yield issue(
                "INFO", "metadata_key_unknown", message, "Delete it, unless another program reads it."
            )
    for name in metadata.depends_on:
        if name not in library.change_names and not any(
            name in (old, DATED.sub("", old)) for old in library.archived_names
        ):
            message = f"It depends on {name}, which is neither open nor archived"
            yield issue("WARNING", "dependency_dangling", message, f"Correct depends_on in {METADATA}.")
    if problem := base_record(change).problem:
        fix = f"Run `nexus-tui openspec rebase {change.name} --yes`, which writes it anew."
        yield issue(
            "WARNING", "base_unreadable", f"{BASE_FILE} {problem.cause}", fix, problem.line, BASE_FILE
        )
