"""A conflict is open until someone resolves it, and its result keeps its place meanwhile.

Markers show an open conflict in a text. Any other, as in a binary or a deleted file, is open until the file changes.
"""

import re
from collections.abc import Iterable
from itertools import pairwise

from nexus_tui.core.base.text import some_of
from nexus_tui.core.work.checkouts import trees
from nexus_tui.core.work.checkouts.repository import Repository
from nexus_tui.core.work.store.models import Run
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import results

KEEP = "Keep:"
"""With a line that has this before a path, an agent resolves a conflict by leaving the file as it is."""
# An attribute can change the length of a marker. Those of our own merges end with a commit's id.
_MARKER = r"^((<{7}|>{7})( |\r?$)|<{8,} [^ <]|(<{2,}|>{2,}|[|]{2,}) [0-9a-f]{40})"
_DIVIDER = b"======="


def with_new_markers(repository: Repository, old: str, new: str) -> list[str]:
    """The files that have more conflict markers than they had before, even if git takes them for binary."""

    def count(entry: trees.TreeEntry | None) -> int:
        text = trees.read(repository, entry) if entry and entry.is_file else b""
        return len(re.findall(_MARKER.encode(), text, re.MULTILINE))

    suspects = trees.changes(repository, old, new, "--text", r"-G^(<<|>>|[|][|])")
    moved = {change.old for change in suspects.values() if not change.new}
    return [
        path
        for path, (before, after) in suspects.items()
        if after not in moved and count(after) > count(before)
    ]


def with_markers_left(repository: Repository, result: Result) -> list[str]:
    """Also a file whose conflict has lost only its outer markers. Elsewhere, a row of `=` proves nothing."""

    def dividers(entry: trees.TreeEntry | None) -> int:
        lines = [b"", *(trees.read(repository, entry) if entry and entry.is_file else b"").splitlines()]
        # Below a text of the same length, it marks a heading.
        return sum(
            line == _DIVIDER and len(before.decode(errors="replace")) != len(line)
            for before, line in pairwise(lines)
        )

    changed = trees.changes(repository, result.base, result.tree) if result.resolved else {}
    divided = (
        path
        for path, (old, new) in changed.items()
        if path in result.resolved and dividers(new) > dividers(old)
    )
    return sorted({*with_new_markers(repository, result.base, result.tree), *divided})


def unmarked(repository: Repository, tip: str, merged: trees.Merged) -> tuple[str, ...]:
    """The conflicts that no marker shows. A name that both sides have given up is none to resolve."""
    marked = set(with_new_markers(repository, tip, merged.tree))
    present = [path for path in merged.conflicts if trees.entry_at(repository, merged.tree, path)]
    return tuple(path for path in present or merged.conflicts if path not in marked)


def resolve(tx: Transaction, result_id: str, paths: Iterable[str]) -> Result:
    """Closes the unmarked conflicts in these files. Those that are left hold the result."""
    result, touched = tx.get(Result, result_id), set(paths)
    # A conflict that belongs to no single file is named ".".
    left = tuple(path for path in result.unresolved if not (path in touched or (touched and path == ".")))
    tx.put(result.but(unresolved=left))
    reason = f"Its conflict with {result.branch} is not resolved in {some_of(left)}"
    return results.hold(tx, result_id, "conflict", reason if left else None)


def kept_in(report: str) -> list[str]:
    return re.findall(rf"(?m)^[-*` ]*{KEEP}[*` ]*(.+?)[*` ]*$", report)


def resolver_before(tx: Transaction, result: Result) -> Result | None:
    """A result that has been resolving a conflict for longer, and that this one could make lose the race again."""

    def is_under_way(other: Result) -> bool:
        run = tx.last(Run, task_id=other.task_id)
        at_work = run is not None and run.active and run.status != "waiting" and not run.asking
        return at_work or (other.accepted and other.state != "waiting")

    for other in tx.all(Result, results.UNFINISHED, repository=result.repository):
        since, own = other.resolving_since, result.resolving_since
        is_earlier = since is not None and (own is None or (since, other.id) < (own, result.id))
        shares_a_file = is_earlier and other.branch == result.branch and _paths(other) & _paths(result)
        if shares_a_file and is_under_way(other):
            return other
    return None


def _paths(result: Result) -> set[str]:
    return {*result.paths, *result.resolved}
