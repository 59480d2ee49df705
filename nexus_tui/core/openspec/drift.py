"""Finds the edits to a requirement that a change does not know of, and that archiving it would undo."""

import re
import time
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from nexus_tui.core.base import files, git
from nexus_tui.core.base.diff import diff
from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.deltas import Delta
from nexus_tui.core.openspec.edits import Edit
from nexus_tui.core.openspec.specs import SpecText

_TOKEN = re.compile(r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+|\S")
_DATED = re.compile(r"\d{4}-\d{2}-\d{2}(?=-)")


class Drift(NamedTuple):
    spec: str
    requirement: str
    base: str | None
    """What the change was written against; None if no record of that is left."""
    current: str
    proposed: str
    """Empty for a removal."""
    source: str


def _tokens(block: str) -> list[str]:
    """Without the heading, which a rename changes, and without regard to wrapping."""
    return _TOKEN.findall(block.partition("\n")[2])


def undoes(base: str, theirs: str, ours: str) -> bool:
    """True if some edit that led from `base` to `theirs` is missing in `ours`."""
    joined = "\0" + "\0".join(_tokens(ours)) + "\0"
    steps = diff(_tokens(base), _tokens(theirs))
    runs = [(same, list(run)) for same, run in groupby(steps, lambda step: step[0] == " ")]

    def holds(*tokens: str) -> bool:
        return "\0" + "\0".join(tokens) + "\0" in joined

    for at, (same, run) in enumerate(runs):
        if not same:
            before = [token for _, token in runs[at - 1][1][-2:]] if at else []
            after = [token for _, token in runs[at + 1][1][:2]] if at + 1 < len(runs) else []
            gone, come = ([token for sign, token in run if sign == wanted] for wanted in "-+")
            # Ours may have edited the words on one side of theirs, so either neighbour will do.
            kept = holds(*before, *come) or holds(*come, *after) if come else True
            if not kept or (
                gone
                and holds(*before, *gone, *after)
                and not holds(*before, *come, *after, *["\1"] * (not after))
            ):
                return True
    return False


class DriftFinder:
    def __init__(self, change: ChangeFolder, spec_id: str) -> None:
        self._change, self._spec_id, self._library = change, spec_id, change.library
        self._delta_file, self._spec_file = change.delta_path(spec_id), change.library.spec_path(spec_id)
        delta, spec = files.stamp(self._delta_file), files.stamp(self._spec_file)
        self._written = delta.modified if delta else 0.0
        self._spec_is_newer = spec is not None and self._written <= spec.modified

    def check(self, edit: Edit) -> Drift | None:
        if edit.old is None or edit.operation == "RENAMED":
            return None
        current, proposed = edit.old.raw, edit.new.raw if edit.new else ""
        commit = self._first_commit(edit.name)
        for base, source in (
            *self._from_git(edit, commit),
            *self._from_archive(edit.old.name, proposed, commit),
        ):
            # With no base to tell whose words differ, any word of the spec that would go is suspect.
            loses = any(sign == "-" for sign, _ in diff(_tokens(current), _tokens(proposed)))
            if undoes(base, current, proposed) if base is not None else loses:
                return Drift(self._spec_id, edit.old.name, base, current, proposed, source)
        return None

    def _git(self, *words: str) -> str:
        root = self._library.root.path
        return (git.ask(root, "--literal-pathspecs", *words) or "") if git.top_level(root) else ""

    def _first_commit(self, name: str) -> str | None:
        """The commit in which the delta first named the requirement."""
        log = self._git(
            "log",
            "--format=%H",
            "--no-textconv",
            "--follow",
            "-M90%",
            f"-S{name}",
            "--",
            str(self._delta_file),
        )
        return log.split()[-1] if log else None

    def _from_git(self, edit: Edit, commit: str | None) -> Iterator[tuple[str, str]]:
        assert edit.old
        if commit is None and self._spec_is_newer:
            commit = self._git("log", "-1", "--format=%H", f"--before=@{int(self._written)} +0000")
        if commit:
            path = self._spec_file.relative_to(self._library.root.path)
            if then := SpecText(
                self._git("cat-file", "blob", f"{commit}:./{path}").lstrip("\ufeff")
            ).by_name.get(edit.old.name):
                yield then.raw, f"the spec has changed since commit {commit[:7]}"

    def _from_archive(self, name: str, proposed: str, commit: str | None) -> Iterator[tuple[str | None, str]]:
        """Walks back through the archived changes that wrote the requirement, to the last that ours can have seen."""
        library, unseen, base = self._library, [], None
        for archived in sorted(library.archived_names, key=self._archive_order, reverse=True):
            path = library.root.archive / archived / "specs" / self._spec_id / "spec.md"
            if files.stamp(path) is None:
                continue
            delta = library.parse(path, Delta).value
            found = next(
                ((op, block) for op, block in delta.blocks if block.name == name and op != "REMOVED"), None
            )
            if found and (found[0] == "ADDED" or not self._came_after_us(archived, commit)):
                base = found[1].raw
                break
            unseen += [(archived, found[1].raw)] if found else []
            name = next((rename.old for rename in delta.renamed if rename.new == name), name)
        for archived, theirs in unseen:
            if undoes(base, theirs, proposed) if base is not None else self._spec_is_newer and commit is None:
                yield base, f"{archived} changed it after this change was begun"

    def _archive_order(self, archived: str) -> tuple[str, int]:
        stamp = self._library.remember_briefly(
            ("moved", archived), lambda: files.stamp(self._library.root.archive / archived)
        )
        return (archived[:10], stamp.ctime_ns if stamp else 0)

    def _came_after_us(self, archived: str, commit: str | None) -> bool:
        date, moved_ns = self._archive_order(archived)
        begun = self._change.metadata.created or time.strftime("%Y-%m-%d", time.localtime(self._written))
        if _DATED.match(archived) and date != begun:
            return date > begun
        # Within one day, git knows the order if it has the delta. Otherwise, moving a folder sets its ctime.
        return commit is None and self._written <= moved_ns / 1e9
