"""Finds the edits that a branch has undone by archiving a change, with whichever program."""

from collections.abc import Iterator
from typing import NamedTuple

from nexus_tui.core.base.git import Git
from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.edits import Edit
from nexus_tui.core.openspec.history.drift import Ancestry, Drift
from nexus_tui.core.openspec.history.git_log import GitLog, read_log
from nexus_tui.core.openspec.history.undoing import undoes
from nexus_tui.core.openspec.history.versions import SpecPast, text_in
from nexus_tui.core.openspec.history.wording import words
from nexus_tui.core.openspec.issues import Issue
from nexus_tui.core.openspec.library import Library
from nexus_tui.core.openspec.parse.boundaries import own_text
from nexus_tui.core.openspec.parse.markdown import Text
from nexus_tui.core.openspec.parse.requirements import Requirement
from nexus_tui.core.openspec.selection.paths import Item

_UNCOMMITTED = -1


class _Moment(NamedTuple):
    """A requirement as it was before an archive."""

    text: str
    later: set[str]
    """The commits and the archived changes that came after that."""


class Branch:
    """What has been archived in one root since `fork`."""

    def __init__(self, library: Library, fork: str) -> None:
        folder = library.root.path
        self._library, self._fork, self._log = library, fork, GitLog.of(library)
        listed = Git(folder).look("ls-tree", "-z", "--name-only", fork, "openspec/changes/archive/").fields
        old = {each.rpartition("/")[2] for each in listed}
        self._commits = Git(folder).look("rev-list", "--topo-order", f"{fork}..HEAD").text.split()
        """Newest first."""
        self._archived_at = {name: _UNCOMMITTED for name in library.archived_names if name not in old}
        """The place among those of the commit that archived each change."""
        paths = [f"openspec/changes/archive/{name}" for name in self._archived_at]
        places = {commit: at for at, commit in enumerate(self._commits)}
        for path, revision in (
            read_log(folder, paths, "--diff-filter=A", f"^{fork}") if paths and places else ()
        ):
            if (name := path.split("/")[3]) in self._archived_at:
                self._archived_at[name] = max(self._archived_at[name], places[revision.commit.id])

    def undone(self) -> Iterator[tuple[Item, Issue]]:
        for name in self._archived_at:
            change = ChangeFolder(self._library, self._library.root.archive / name)
            for spec_id in change.delta_ids:
                delta = change.delta(spec_id).value.plain
                for block in (*delta.modified, *delta.removed):
                    former = next((each.old for each in delta.renamed if each.new == block.name), block.name)
                    new = block if block in delta.modified else None
                    yield from self._check(change, spec_id, [block.name, former], new)

    def _check(
        self, change: ChangeFolder, spec_id: str, names: list[str], new: Requirement | None
    ) -> Iterator[tuple[Item, Issue]]:
        spec = self._library.spec(spec_id)
        present = spec.value.by_name if spec else {}
        past = SpecPast(self._library, spec_id)
        block = next((each for name, each in present.items() if names[0] in past.names_of(name)), None)
        now = own_text(block) if block else ""
        drift = self._drift(change, spec_id, names, new, now)
        if drift is None or (new and not block):
            return
        verb = "undid an edit" if drift.base else "may have undone an edit"
        message = (
            f"Archiving {change.name} {verb}: {drift.source.removesuffix(', and this delta would undo that')}"
        )
        fix = (
            "Put that edit back into the spec. If it is meant to go, take the archive back, "
            "and answer `nexus-tui openspec rebase` before you archive again."
        )
        issue = Issue(
            "ERROR", "archive_undid_edit", message, fix, block.line if block else None, numbered=True
        )
        if spec:
            item = Item(self._library, "spec", self._library.spelling_of(spec_id))
            yield item, issue._replace(file=self._library.spec_path(spec_id))
        else:
            yield Item(self._library, "archived", change.name), issue

    def _drift(
        self, change: ChangeFolder, spec_id: str, names: list[str], new: Requirement | None, now: str
    ) -> Drift | None:
        """The change's drift just before it was archived, if the spec still lacks that edit."""
        for text, later in self._moments(change.name, spec_id, names, own_text(new) if new else ""):
            source = Text(text)
            old = Requirement(source, names[1], 0, len(source.lines))
            edit = Edit("MODIFIED" if new else "REMOVED", names[0], new.line if new else 1, old, new)
            ancestry = Ancestry(change, spec_id, edit, past=SpecPast(self._library, spec_id, later))
            drift = ancestry.drift()
            if drift and (
                undoes(drift.base, text, now) if drift.base else words(now) == words(drift.proposed)
            ):
                return drift
            if ancestry.recorded and not drift:
                break
        return None

    def _moments(self, name: str, spec_id: str, names: list[str], proposed: str) -> Iterator[_Moment]:
        """The texts that the archive may have replaced, newest first."""
        at, path = self._archived_at[name], self._library.spec_path(spec_id)
        self._log.load({path: path})
        later = {
            *self._commits[: at + 1],
            *(each for each, place in self._archived_at.items() if place <= at),
        }
        written = SpecPast(self._library, spec_id).written(names)
        parent = "HEAD" if at == _UNCOMMITTED else f"{self._commits[at]}^"
        before, at_fork = (text_in(self._log.read(each, path), names) for each in (parent, self._fork))
        # One commit may archive several changes. Then the spec shows which of them came last.
        spec = self._library.spec(spec_id)
        last = spec.value.by_name.get(names[0]) if spec else None
        if words(own_text(last) if last else "") == words(proposed):
            for text, event, _ in written:
                if event.by != name and self._archived_at.get(event.by) == at:
                    yield _Moment(text, later - {event.by})
        if before:
            yield _Moment(before, later)
        # The spec may have been merged before the change was archived, or the main branch merged in afterwards.
        by_others = {
            words(each.text) for each in written if each.event.by in self._archived_at.keys() - {name}
        }
        if at_fork and at_fork != before and not (before and words(before) in by_others):
            yield _Moment(at_fork, {*self._commits, *self._archived_at})
