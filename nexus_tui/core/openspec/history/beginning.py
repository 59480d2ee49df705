"""When one entry of a delta was begun, as far as commits, dates and the files' times tell."""

from collections.abc import Iterator
from functools import cached_property

from nexus_tui.core.base.disk import files
from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.history.git_log import Commit, GitLog
from nexus_tui.core.openspec.history.versions import SpecEdit, day_of, text_in
from nexus_tui.core.openspec.history.wording import words
from nexus_tui.core.openspec.parse.boundaries import own_text
from nexus_tui.core.openspec.parse.deltas import Delta
from nexus_tui.core.openspec.records import DATED


class Beginning:
    def __init__(self, change: ChangeFolder, spec_id: str, names: list[str]) -> None:
        """`names` are all that the requirement has had. The change may have been archived since."""
        library = change.library
        name = change.name if change.path.parent == library.root.changes else DATED.sub("", change.name)
        self._delta_file = library.root.changes / name / f"specs/{spec_id}/spec.md"
        self._change, self._names, self._spec_file = change, names, library.spec_path(spec_id)
        self._log = GitLog.of(library)
        self._log.load({self._delta_file: self._spec_file})

    def came_with(self, event: SpecEdit) -> bool:
        """The repository's first commit has both, so git cannot say which is older."""
        first = self._first_commit
        return first is not None and not first[0].has_parent and event.day == day_of(self._first_written)

    def precedes(self, event: SpecEdit) -> bool:
        if not event.exact:
            return False
        begun = self._change.metadata.created or day_of(self._first_written)
        if event.day != begun:
            return event.day > begun
        return self._first_commit is None and self._first_written <= event.moment

    def is_as_committed(self, base: str, proposed: str) -> bool:
        """The entry has not been edited since it was committed beside that version."""
        first = self._first_commit
        beside = map(words, self.texts_when_committed())
        return first is not None and first[1] == proposed and words(base) in beside

    def missing_history(self) -> str | None:
        """Why git does not reach back to when the change was begun, if it does not."""
        if self._log.failure:
            return f"git cannot tell ({self._log.failure})"
        revisions = self._log.revisions(self._spec_file)
        if not (self._log.is_shallow and revisions) or revisions[-1].commit.has_parent:
            return None
        created, cut_at = self._change.metadata.created, day_of(revisions[-1].commit.committed)
        came_with_clone = self._first_commit is not None and not self._first_commit[0].has_parent
        is_older = came_with_clone or (created is not None and created < cut_at)
        return "this shallow clone lacks the history to tell" if is_older else None

    @cached_property
    def _first_commit(self) -> tuple[Commit, str] | None:
        """The commit in which the delta first named the requirement, and its text there."""
        for revision in reversed(self._log.revisions(self._delta_file)):
            blob = self._log.content(revision)
            blocks = Delta(blob.text).plain.blocks if blob else []
            if block := next((block for _, block in blocks if block.name in self._names), None):
                return revision.commit, own_text(block)
        return None

    def texts_when_committed(self) -> Iterator[str]:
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
        spec = files.stamp(self._spec_file)
        if spec and self._first_written <= spec.modified and self._first_written < commit.authored + 1:
            # The change is older than an edit of the spec that went into the same commit.
            blobs += (self._log.content_before(each) for each in revisions if each.commit == commit)
        yield from filter(None, (text_in(blob, self._names) for blob in blobs))

    @cached_property
    def _first_written(self) -> float:
        return min((stamp.modified for stamp in self._change.stamps.values() if stamp), default=0.0)
