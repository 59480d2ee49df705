"""Keeps drafts in the user's folder, one file each. Dashboards, commands and planners take turns to write."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from nexus_tui.core.base.disk import writes
from nexus_tui.core.base.disk.folder_lock import folder_lock
from nexus_tui.core.base.disk.records import save_record
from nexus_tui.core.base.errors import Conflict, ReadOnly, WriteFailed
from nexus_tui.core.base.home import Home
from nexus_tui.core.plan_drafts.draft import PlanDraft
from nexus_tui.core.plan_drafts.reader import DraftReader, load_draft

_PATIENCE_SECONDS = 20


class DraftStore(DraftReader):
    def __init__(self, home: Home, root: Path, *, readonly: bool) -> None:
        super().__init__(home, root)
        self._readonly = readonly

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Every write is made within one."""
        if self._readonly:
            raise ReadOnly
        writes.make_folder(self.folder, 0o700)
        with ExitStack() as held:
            try:
                held.enter_context(folder_lock(self.folder, _PATIENCE_SECONDS, optional=True))
            except OSError as error:
                raise WriteFailed.because(self.folder, error) from error
            yield

    def find(self, draft_id: str) -> PlanDraft | None:
        return load_draft(self._path(draft_id))

    def unchanged(self, seen: PlanDraft) -> PlanDraft:
        """The draft as it is stored, if that is what the user saw."""
        return same_draft(seen, self.find(seen.id))

    def save(self, draft: PlanDraft, *, sync: bool = True) -> None:
        save_record(self._path(draft.id), {"draft": draft.document()}, sync=sync)

    def remove(self, draft: PlanDraft) -> None:
        writes.remove(self._path(draft.id))

    def remove_repeats(self, draft: PlanDraft) -> None:
        """Removes earlier drafts of the same input that the user has not touched."""
        for other in self.all():
            repeats = (other.idea, other.replaces) == (draft.idea, draft.replaces)
            if repeats and other.id != draft.id and not other.revision:
                self.remove(other)

    def _path(self, draft_id: str) -> Path:
        return self.folder / f"{draft_id}.json"


def same_draft(seen: PlanDraft, now: PlanDraft | None) -> PlanDraft:
    if now is None:
        raise Conflict("The draft was accepted or discarded meanwhile")
    if now.outline != seen.outline:
        raise Conflict("The draft has changed meanwhile")
    return now
