"""Finds the edits to a requirement that a change does not know of, and that archiving it would undo."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base import git
from nexus_tui.core.base.disk import files
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.disk.records import load_record, save_record
from nexus_tui.core.base.errors import Error
from nexus_tui.core.openspec.archive.three_way import removes_words, undoes
from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.edits import Edit
from nexus_tui.core.openspec.parse.boundaries import own_text
from nexus_tui.core.openspec.parse.deltas import Delta
from nexus_tui.core.openspec.parse.specs import SpecText
from nexus_tui.core.openspec.records import DATED

Replaced = dict[str, dict[str, str]]
"""The texts that one archive replaced, by spec and requirement."""


class Drift(NamedTuple):
    spec: str
    requirement: str
    base: str | None
    """What the change was written against; None if no record of that is left."""
    current: str
    proposed: str
    """Empty for a removal."""
    source: str


class _Commit(NamedTuple):
    id: str
    authored: int
    committed: int
    delta: Delta


def remember_replaced(folder: Path, archived_as: str, replaced: Replaced) -> None:
    """Outside git, nothing else tells later what an archive replaced."""
    with suppress(Error):
        if replaced:
            save_record(folder / f"{archived_as}.json", {"replaced": replaced}, sync=False)


class DriftFinder:
    def __init__(self, change: ChangeFolder, spec_id: str, records: Path) -> None:
        self._change, self._spec_id, self._library, self._records = change, spec_id, change.library, records
        self._delta_file, self._spec_file = change.delta_path(spec_id), change.library.spec_path(spec_id)
        delta, spec = files.stamp(self._delta_file), files.stamp(self._spec_file)
        self._written = delta.modified if delta else 0.0
        self._spec_is_newer = spec is not None and self._written <= spec.modified

    def check(self, edit: Edit) -> Drift | None:
        if edit.old is None or edit.operation == "RENAMED":
            return None
        current, proposed = own_text(edit.old), own_text(edit.new) if edit.new else ""
        names = self._names_of(edit.old.name)
        commit, first = self._first_version({*names, edit.name})
        # A delta that was reworked after the spec last changed may reword the edit on purpose.
        informed = not self._spec_is_newer and edit.new is not None and first != proposed
        bases = (*self._from_git(names, commit), *self._from_archive(names, proposed, commit, informed))
        for base, source in bases:
            # With no base to tell whose words differ, any word of the spec that would go is suspect.
            if (
                removes_words(current, proposed)
                if base is None
                else undoes(base, current, proposed, informed=informed)
            ):
                return Drift(self._spec_id, edit.old.name, base, current, proposed, source)
        return None

    def _git(self, *words: str) -> str:
        root = self._library.root.path

        def ask() -> str:
            return (git.ask(root, "--literal-pathspecs", *words) or "") if git.top_level(root) else ""

        return self._library.remember_briefly(words, ask)

    def _at(self, commit: str, path: Path) -> str:
        return self._git(
            "cat-file", "blob", f"{commit}:./{path.relative_to(self._library.root.path)}"
        ).lstrip("\ufeff")

    @cached_property
    def _commits(self) -> list[_Commit]:
        """The delta's committed versions, oldest first."""
        log = self._git("log", "--reverse", "--format=%H %at %ct", "--", str(self._delta_file))
        rows = (line.split() for line in log.splitlines() if re.fullmatch(r"\w+ \d+ \d+", line))
        return [
            _Commit(name, int(made), int(kept), Delta(self._at(name, self._delta_file)))
            for name, made, kept in rows
        ]

    def _first_version(self, names: set[str]) -> tuple[_Commit | None, str | None]:
        """The commit in which the delta first named the requirement, and its text there."""
        for commit in self._commits:
            if block := next((block for _, block in commit.delta.blocks if block.name in names), None):
                # Written before the spec changed but committed after it, it is dated by its file alone.
                late = self._spec_is_newer and self._written < commit.authored + 1
                return None if late and self._spec_changed_in(commit) else commit, own_text(block)
        return None, None

    def _spec_changed_in(self, commit: _Commit) -> bool:
        return self._at(commit.id, self._spec_file) != self._at(f"{commit.id}^", self._spec_file)

    def _from_git(self, names: list[str], commit: _Commit | None) -> Iterator[tuple[str, str]]:
        def before(moment: float) -> str:
            return self._git("log", "-1", "--format=%H", f"--before=@{int(moment)} +0000")

        if commit is None:
            bases = [before(self._written)] if self._spec_is_newer else []
        else:
            # A rebase puts the commit on top of later work, but keeps the time at which it was written.
            bases = [commit.id, *([before(commit.authored)] if commit.authored < commit.committed else [])]
        for base in filter(None, bases):
            spec = self._spec_at(base)
            if then := next((spec.by_name[name] for name in names if name in spec.by_name), None):
                yield own_text(then), f"the spec has changed since commit {base[:7]}"

    def _spec_at(self, commit: str) -> SpecText:
        return self._library.remember_briefly(
            (commit, self._spec_id), lambda: SpecText(self._at(commit, self._spec_file))
        )

    @cached_property
    def _archived(self) -> list[tuple[str, int, Delta]]:
        """The archived deltas of this spec, newest first, each with its change and when that was moved."""
        found = []
        for name in self._library.archived_names:
            folder = self._library.root.archive / name
            if os.path.exists(path := folder / f"specs/{self._spec_id}/spec.md") and (
                stamp := files.stamp(folder)
            ):
                found.append((name, stamp.ctime_ns, self._library.parse(path, Delta).value))
        return sorted(found, key=lambda each: (each[0][:10], each[1]), reverse=True)

    def _names_of(self, name: str) -> list[str]:
        """Its present name, then those that archived changes renamed it from."""
        names = [name]
        for _, _, delta in self._archived:
            names += [rename.old for rename in delta.renamed if rename.new == names[-1]]
        return names

    def _from_archive(
        self, names: list[str], proposed: str, commit: _Commit | None, informed: bool
    ) -> Iterator[tuple[str | None, str]]:
        """Walks back through the archived changes that wrote the requirement, to the last that ours can have seen."""
        unseen, base = [], None
        for archived, moved_ns, delta in self._archived:
            if block := next((each for each in (*delta.modified, *delta.added) if each.name in names), None):
                if block in delta.added or not self._came_after_us(archived, moved_ns, commit):
                    base = own_text(block)
                    break
                unseen.append((archived, block))
        for archived, block in unseen:
            replaced = (
                load_record(
                    self._records / f"{archived}.json", partial(_replaced_text, self._spec_id, block.name)
                )
                or base
            )
            blind = replaced is None and self._spec_is_newer and commit is None
            if blind or (
                replaced is not None and undoes(replaced, own_text(block), proposed, informed=informed)
            ):
                yield replaced, f"{archived} changed it after this change was begun"

    def _came_after_us(self, archived: str, moved_ns: int, commit: _Commit | None) -> bool:
        first_written = min((stamp.mtime_ns for stamp in self._change.stamps.values() if stamp), default=0)
        begun = self._change.metadata.created or time.strftime(
            "%Y-%m-%d", time.localtime(first_written / 1e9)
        )
        if DATED.match(archived) and archived[:10] != begun:
            return archived[:10] > begun
        # Within one day, git knows the order if it has the delta. Otherwise, moving a folder sets its ctime.
        return commit is None and first_written <= moved_ns


def _replaced_text(spec_id: str, name: str, record: Raw) -> str:
    return str(record["replaced"][spec_id][name])
