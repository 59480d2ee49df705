"""Finds drift: an edit to a requirement that a change does not know of, and that archiving the change would undo.

The text that a delta was written against is its base. Nothing records it, and squashing, stashing and cloning
all rewrite the order of events, so the delta's own words are the first clue and dates are the second.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base.disk import files
from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.edits import Edit
from nexus_tui.core.openspec.history.git_log import Commit, GitLog
from nexus_tui.core.openspec.history.versions import Event, SpecPast, Version, day_of, text_in
from nexus_tui.core.openspec.history.wording import (
    distance,
    fingerprint,
    has_edits,
    removes_words,
    undoes,
    words,
)
from nexus_tui.core.openspec.parse.boundaries import own_text
from nexus_tui.core.openspec.parse.deltas import Delta

REBASE_NOTE = re.compile(r"<!-- rebased onto ([0-9a-f ]++)-->")
"""A line in a delta, with the fingerprints of the requirements whose edits its author has seen and overruled."""


class Drift(NamedTuple):
    spec: str
    requirement: str
    base: str | None
    """What the change was written against; None if that cannot be known."""
    current: str
    proposed: str
    """Empty for a removal."""
    source: str
    """Why it counts as drift, as a sentence that names the requirement."""
    line: int
    """In the delta."""


def load_history(changes: Iterable[ChangeFolder]) -> None:
    """Asks git about all these changes at once, which is much faster than asking about each."""
    wanted: dict[GitLog, dict[Path, Path]] = defaultdict(dict)
    for change in changes:
        if (log := GitLog.of(change.library)).exists:
            for spec_id in change.delta_ids:
                if (delta := change.delta(spec_id).value).modified or delta.removed:
                    wanted[log][change.delta_path(spec_id)] = change.library.spec_path(spec_id)
    for log, specs_by_delta in wanted.items():
        log.start_loading(specs_by_delta)


def find_drift(change: ChangeFolder, spec_id: str, edits: list[Edit]) -> list[Drift]:
    return [
        drift for edit in edits if replaces_text(edit) and (drift := Ancestry(change, spec_id, edit).drift())
    ]


def noted_fingerprints(delta: Delta) -> list[str]:
    notes = filter(None, map(REBASE_NOTE.match, delta.lines if delta.has_comment_sign else ()))
    return [each for note in notes for each in note[1].split()]


def replaces_text(edit: Edit) -> bool:
    return edit.operation in ("MODIFIED", "REMOVED") and edit.old is not None


class Ancestry:
    """What is known about the text that one MODIFIED or REMOVED entry was written against."""

    def __init__(
        self,
        change: ChangeFolder,
        spec_id: str,
        edit: Edit,
        delta: Delta | None = None,
        former_name: str | None = None,
    ) -> None:
        """A rebase passes the `delta` that it is writing, and the name that the requirement had in the file."""
        assert edit.old
        library = change.library
        self._change, self._spec_id, self._name, self._line = change, spec_id, edit.old.name, edit.line
        self._delta = delta or change.delta(spec_id).value
        self._delta_file, self._spec_file = change.delta_path(spec_id), library.spec_path(spec_id)
        self._log, self._past = GitLog.of(library), SpecPast(library, spec_id)
        self._log.load({self._delta_file: self._spec_file})
        self._names = [*self._past.names_of(edit.old.name), edit.name, former_name or edit.name]
        self.current, self.proposed = own_text(edit.old), own_text(edit.new) if edit.new else ""
        self._versions = self._past.versions(self._names, self.current)

    def drift(self) -> Drift | None:
        seen = noted_fingerprints(self._delta)
        if fingerprint(self.current) in seen:
            return None
        noted = [(each, False) for each in self._versions if fingerprint(each.text) in seen]
        for base, informed in noted[:1] or self._likely_bases():
            if undoes(base.text, self.current, self.proposed, informed=informed):
                source = f"“{self._name}” is also changed by {base.ended.by}, and this delta would undo that"
                return Drift(
                    self._spec_id, self._name, base.text, self.current, self.proposed, source, self._line
                )
        if not noted and (gap := self._gap()) and removes_words(self.current, self.proposed):
            return Drift(self._spec_id, self._name, None, self.current, self.proposed, gap, self._line)
        return None

    def reversal(self) -> str | None:
        """The edit that this one takes back, if it does. Without drift, that is taken to be on purpose."""
        base = self._closest(self._versions)
        return (
            base.ended.by if base and undoes(base.text, self.current, self.proposed, informed=True) else None
        )

    def likeliest_base(self) -> str | None:
        """For an entry that is not drift by its dates, but lacks scenarios. None if no record can tell."""
        if closest := self._closest(self._versions):
            return closest.text
        first = self._first_commit
        in_git = bool(self._log.revisions(self._spec_file)) and (first is None or first[0].has_parent)
        return self.current if in_git or self._past.written(self._names) else None

    def _likely_bases(self) -> Iterator[tuple[Version, bool]]:
        """Each with whether the author may have seen the later edits, and so may reword them."""
        if not self._versions:
            return
        possible = [each for each in self._versions if not self._ended_before_we_began(each)]
        if closest := self._closest(possible):
            yield closest, False
        first = self._first_commit
        reworked = (
            self._is_newer_than_spec
            and bool(self.proposed)
            and first is not None
            and first[1] != self.proposed
        )
        for text in self._texts_when_committed():
            yield from ((each, reworked) for each in self._versions if words(each.text) == words(text))
        if later := [each for each in possible if self._came_after_we_began(each.ended)]:
            base, created = later[-1], self._change.metadata.created
            dated_by_files = created is None or created == base.ended.day
            informed = bool(self.proposed) and (
                reworked
                or (dated_by_files and self._is_newer_than_spec)
                or has_edits(base.text, self.current, self.proposed)
            )
            yield base, informed

    def _closest(self, versions: list[Version]) -> Version | None:
        if not (versions and self.proposed):
            return None
        best = min(versions, key=lambda each: distance(each.text, self.proposed))
        return (
            best if distance(best.text, self.proposed) + 1 <= distance(self.current, self.proposed) else None
        )

    def _ended_before_we_began(self, version: Version) -> bool:
        """If so, a delta that goes back to this version does it on purpose."""
        created = self._change.metadata.created
        if created and created != version.ended.day:
            return created > version.ended.day
        # A copy of the old text with no edit in it would have been pointless while that text was in the spec.
        only_reverts = words(version.text) == words(self.proposed) and (created or self._delta.size == 1)
        return bool(only_reverts) and self._first_written > version.ended.moment

    def _came_after_we_began(self, event: Event) -> bool:
        if not event.exact:
            return False
        begun = self._change.metadata.created or day_of(self._first_written)
        if event.day != begun:
            return event.day > begun
        return self._first_commit is None and self._first_written <= event.moment

    def _gap(self) -> str | None:
        """Why the requirement may have been edited since the change was begun, with no record of the text before."""
        written, missing = self._past.written(self._names), self._missing_history()
        archived = {words(each.text) for each in written}
        if missing and words(self.current) not in archived:
            return f"“{self._name}” may have changed since this delta was written, and {missing}"
        has_other_records = any(words(each.text) not in archived for each in self._versions)
        if not written or written[-1].is_new or has_other_records:
            return None
        # The oldest record is of a change that replaced some text. Was that before this change was begun?
        event, first = written[-1].event, self._first_commit
        imported_together = first and not first[0].has_parent and event.day == day_of(self._first_written)
        may_be_later = (missing or imported_together) and (self._change.metadata.created or "") <= event.day
        if may_be_later or self._came_after_we_began(event):
            return f"“{self._name}” is also changed by {event.by}, and the text before that is not known"
        return None

    def _missing_history(self) -> str | None:
        """Why git does not reach back to when the change was begun, if it does not."""
        if self._log.failure:
            return f"git cannot tell ({self._log.failure})"
        revisions = self._log.revisions(self._spec_file)
        if not (self._log.is_shallow and revisions) or revisions[-1].commit.has_parent:
            return None
        created, cut_at = self._change.metadata.created, day_of(revisions[-1].commit.committed)
        if created and created != cut_at:
            is_older = created < cut_at
        else:
            is_older = self._first_commit is not None and not self._first_commit[0].has_parent
        return "this shallow clone lacks the history to tell" if is_older else None

    @cached_property
    def _first_commit(self) -> tuple[Commit, str] | None:
        """The commit in which the delta first named the requirement, and its text there."""
        for revision in reversed(self._log.revisions(self._delta_file)):
            blob = self._log.content(revision)
            blocks = Delta(blob.text).blocks if blob else []
            if block := next((block for _, block in blocks if block.name in self._names), None):
                return revision.commit, own_text(block)
        return None

    def _texts_when_committed(self) -> Iterator[str]:
        """The spec's text at the moments at which git suggests that the delta was written."""
        if self._first_commit is None:
            return
        commit, revisions = self._first_commit[0], self._log.revisions(self._spec_file)
        blobs = [self._log.spec_as_of(commit, self._spec_file)]
        if commit.authored < commit.committed:
            # A rebase puts a commit on top of later work, but keeps the time at which it was written.
            blobs += [
                self._log.content(each) for each in revisions if each.commit.committed <= commit.authored
            ][:1]
        if not self._is_newer_than_spec and self._written < commit.authored + 1:
            # The file is older than an edit of the spec that went into the same commit.
            blobs += (self._log.content_before(each) for each in revisions if each.commit == commit)
        yield from filter(None, (text_in(blob, self._names) for blob in blobs))

    @cached_property
    def _written(self) -> float:
        stamp = self._change.stamps.get(f"specs/{self._spec_id}/spec.md")
        return stamp.modified if stamp else 0.0

    @cached_property
    def _first_written(self) -> float:
        return min((stamp.modified for stamp in self._change.stamps.values() if stamp), default=0.0)

    @cached_property
    def _is_newer_than_spec(self) -> bool:
        spec = files.stamp(self._spec_file)
        return spec is None or self._written > spec.modified
