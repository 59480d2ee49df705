"""Finds drift: an edit to a requirement that a change does not know of, and that archiving the change would undo.

The text that a delta was written against is its base. Where that is not recorded, commits and dates can show that
the delta is older than an edit, but never that it is newer: squashing, stashing and cloning all hide the true order.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.edits import Edit
from nexus_tui.core.openspec.history.base_record import base_record, noted_fingerprints
from nexus_tui.core.openspec.history.beginning import Beginning
from nexus_tui.core.openspec.history.git_log import GitLog
from nexus_tui.core.openspec.history.undoing import (
    brings_back,
    edit_one_sentence,
    has_an_edit,
    only_adds_scenarios,
    undoes,
)
from nexus_tui.core.openspec.history.versions import SpecEdit, SpecPast, Version
from nexus_tui.core.openspec.history.wording import distance, fingerprint, words
from nexus_tui.core.openspec.parse.boundaries import own_text
from nexus_tui.core.openspec.records import BASE_FILE

_SOME_EDIT = SpecEdit("an edit of the spec", "", 0)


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


class Base(NamedTuple):
    """What an entry was written against, for a merge."""

    texts: list[str]
    """Each version that it may have been, the likeliest first. Empty if none is known."""
    is_sure: bool
    """Its author cannot have seen the later edits, so the entry does not lack them on purpose."""
    later: list[str]
    """The versions between the likeliest and the present one, oldest first."""
    is_independent: bool = False
    """The entry was committed before the later edits were written anywhere, so it cannot be built on them."""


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


def replaces_text(edit: Edit) -> bool:
    return edit.operation in ("MODIFIED", "REMOVED") and edit.old is not None


class Ancestry:
    """What is known about the text that one MODIFIED or REMOVED entry was written against."""

    def __init__(
        self,
        change: ChangeFolder,
        spec_id: str,
        edit: Edit,
        former_name: str | None = None,
        past: SpecPast | None = None,
    ) -> None:
        """A rebase passes the name that the requirement had in the file. An archived change has its own `past`."""
        assert edit.old
        self._change, self._spec_id, self._name, self._line = change, spec_id, edit.old.name, edit.line
        self._record, self._past = base_record(change), past or SpecPast(change.library, spec_id)
        self._names = [*self._past.names_of(edit.old.name), edit.name, former_name or edit.name]
        self._beginning = Beginning(change, spec_id, self._names)
        self.current, self.proposed = own_text(edit.old), own_text(edit.new) if edit.new else ""
        self._versions = self._past.versions(self._names, self.current)

    def drift(self) -> Drift | None:
        if self._suspects:
            base: str | None = self._suspects[0].text
            by = self._suspects[0].ended.by
            source = f"“{self._name}” is also changed by {by}, and this delta would undo that"
        elif gap := self._gap():
            base, source = None, gap
        else:
            return None
        return Drift(self._spec_id, self._name, base, self.current, self.proposed, source, self._line)

    def base(self) -> Base:
        if not self._suspects:
            return Base([], False, []) if self._gap() else Base([self.current], True, [])
        first, *others = self._suspects
        # An older version matters only if the entry is nearer to it, or has words of it that the first lacks.
        rivals = [
            each.text
            for each in others
            if self._is_closer(each.text, first.text) or brings_back(each.text, first.text, self.proposed)
        ]
        is_untouched = self._beginning.is_as_committed(first.text, self.proposed)
        may_have_seen = not is_untouched and has_an_edit(first.text, self.current, self.proposed)
        is_sure = first == self._proven and not rivals and not may_have_seen
        later = [each.text for each in self._after(first)]
        return Base([first.text, *rivals], is_sure, later, self._is_independent(first))

    def reversal(self) -> str | None:
        """The edit that this one takes back, if it does."""
        base = self._closest(self._versions)
        return base.ended.by if base and brings_back(base.text, self.current, self.proposed) else None

    @cached_property
    def recorded(self) -> Version | None:
        """The version that the change's record names, which may be the present one."""
        known = [Version(self.current, _SOME_EDIT), *self._versions]
        texts = self._record.texts_of(self._spec_id)
        seen = next((texts[name] for name in self._names if name in texts), None)
        noted = noted_fingerprints(self._change.delta(self._spec_id).value)
        if seen and fingerprint(self.current) not in noted:
            if seen.stale == fingerprint(self.proposed):
                return None
            same = (each for each in known if words(each.text) == words(seen.text))
            return next(same, Version(seen.text, _SOME_EDIT))
        prints = {*noted, *(self._record.fingerprints_of(self._spec_id) or ())}
        return next((each for each in known if prints and fingerprint(each.text) in prints), None)

    @cached_property
    def _suspects(self) -> list[Version]:
        """The versions that the entry may have been copied from, and whose later edits it lacks."""
        possible, proven, texts = self._possible_bases(), self._proven, (self.current, self.proposed)
        found = [each for each in (proven, self._closest(possible)) if each and undoes(each.text, *texts)]
        if proven and self._is_independent(proven) and edit_one_sentence(proven.text, *texts):
            found.insert(0, proven)
        found += (each for each in possible if brings_back(each.text, *texts))
        return list(dict.fromkeys(found))

    def _possible_bases(self) -> list[Version]:
        if self.recorded is None:
            return self._versions
        if self.recorded.text != self.current:
            return self._after(self.recorded)[::-1]
        # The spec may have gone back to the recorded text, after the delta was copied from another.
        created = self._change.metadata.created
        has_text = any(name in self._record.texts_of(self._spec_id) for name in self._names)
        is_confirmed = has_text or bool(noted_fingerprints(self._change.delta(self._spec_id).value))
        return [] if is_confirmed else [v for v in self._versions if created and v.ended.day > created]

    @cached_property
    def _proven(self) -> Version | None:
        """The base by the record, or else by commits and dates. Later edits that the entry has, its author saw."""
        base = self.recorded
        if base is None and self._versions:
            committed = set(map(words, self._beginning.texts_when_committed()))
            older = [
                v for v in self._versions if words(v.text) in committed or self._beginning.precedes(v.ended)
            ]
            base = older[-1] if older else None
        if base is None or base.text == self.current:
            return None
        for later in self._after(base):
            if undoes(base.text, later.text, self.proposed):
                break
            base = later
        return base

    def _after(self, version: Version) -> list[Version]:
        """Oldest first, without the present one. For a version that only the record has, none is known to be."""
        return self._versions[: self._versions.index(version)][::-1] if version in self._versions else []

    def _closest(self, versions: list[Version]) -> Version | None:
        if not (versions and self.proposed):
            return None
        best = min(versions, key=lambda each: distance(each.text, self.proposed))
        return best if self._is_closer(best.text, self.current) else None

    def _is_closer(self, one: str, other: str) -> bool:
        return distance(one, self.proposed) + 1 <= distance(other, self.proposed)

    def _is_independent(self, base: Version) -> bool:
        """An entry may be built on another open change, but not on an edit that was later made by hand."""
        by_changes = (words(each.text) for each in self._past.written(self._names))
        return (
            self._beginning.is_as_committed(base.text, self.proposed)
            and words(self.current) not in by_changes
        )

    def _gap(self) -> str | None:
        """Why the requirement may have been edited since the change was begun, with no trace of the text before."""
        if self.recorded or only_adds_scenarios(self.current, self.proposed):
            return None
        if problem := self._record.problem:
            return (
                f"“{self._name}” may have changed since this delta was written: {BASE_FILE} {problem.cause}"
            )
        written, missing = self._past.written(self._names), self._beginning.missing_history()
        created = self._change.metadata.created or ""
        added_since = written and written[-1].is_new and written[-1].event.day >= created
        if self._record.fingerprints_of(self._spec_id) is not None and not added_since:
            return f"“{self._name}” has changed since this change was begun, and the text before is not known"
        archived = {words(each.text) for each in written}
        if missing and words(self.current) not in archived:
            return f"“{self._name}” may have changed since this delta was written, and {missing}"
        has_other_records = any(words(each.text) not in archived for each in self._versions)
        if not written or written[-1].is_new or has_other_records:
            return None
        # The oldest record is of a change that replaced some text. Was that before this change was begun?
        event = written[-1].event
        is_in_doubt = (missing or self._beginning.came_with(event)) and created <= event.day
        if is_in_doubt or self._beginning.precedes(event):
            return f"“{self._name}” is also changed by {event.by}, and the text before that is not known"
        return None
