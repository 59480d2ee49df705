"""Lists a workspace's drafts for a snapshot. With none, it costs one look at a folder."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from nexus_tui.core.base.disk import files
from nexus_tui.core.base.disk.cache import StatCache
from nexus_tui.core.base.disk.records import load_record
from nexus_tui.core.base.home import Home

if TYPE_CHECKING:
    from nexus_tui.core.plan_drafts.draft import PlanDraft


class DraftNeed(NamedTuple):
    """What a draft's row in Now is about."""

    draft: "PlanDraft"

    @property
    def ref(self) -> None:
        return None


class DraftReader:
    def __init__(self, home: Home, root: Path) -> None:
        self.folder = home.folder_for(root) / "plan-drafts"
        self._cache = StatCache["PlanDraft | None"]()

    def all(self) -> tuple["PlanDraft", ...]:
        """Newest first."""
        paths = [Path(entry.path) for entry in files.entries(self.folder) if entry.name.endswith(".json")]
        self._cache.keep(paths)
        found = filter(None, map(self._cached, paths))
        return tuple(sorted(found, key=lambda draft: -draft.created_at))

    def _cached(self, path: Path) -> "PlanDraft | None":
        return self._cache.get(path, [files.stamp(path)], lambda: load_draft(path))


def load_draft(path: Path) -> "PlanDraft | None":
    from nexus_tui.core.plan_drafts.draft import PlanDraft

    return load_record(path, lambda raw: PlanDraft.model_validate(raw["draft"]))
