"""The workspaces whose needs are gathered in one inbox: worktrees, further roots and configured projects."""

import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from nexus_tui.core.base import git
from nexus_tui.core.base.config.settings import real_folder, same_folder
from nexus_tui.core.base.disk import files
from nexus_tui.core.base.home import starting_folder
from nexus_tui.core.workspace import Workspace

_LOOK_ANYWAY_SECONDS = 60
_MARKS_OF_A_ROOT = (".git/HEAD", ".nexus", "openspec")


class Fleet:
    """`members` is replaced, never changed, so any thread may read it."""

    def __init__(self, first: Workspace, further: Iterable[str | Path] = ()) -> None:
        self.first, self._further = first, tuple(map(starting_folder, further))
        self.members: Mapping[Path, Workspace] = {first.root: first}
        self.names: Mapping[Path, str] = _names([first.root])
        self._seen: object = None
        self._seen_at = 0.0

    def all_sources(self, named: Iterable[str]) -> list[str] | None:
        """What the members and their summaries rest on. `named` holds the roots as they were given."""
        found = self._worktree_lists()
        for workspace in self.members.values():
            if (paths := workspace.observer.sources()) is None:
                return None
            found += paths
        starts = (*map(Path, named), self.first.start, *self.first.start.parents, *self._configured())
        return [*found, *(os.path.join(folder, name) for folder in starts for name in _MARKS_OF_A_ROOT)]

    def _worktree_lists(self) -> list[str]:
        """The paths whose stamps change when a worktree or a project comes or goes."""
        repositories = {each.observer.latest.repository for each in self.members.values()}
        lists = [str(each / "worktrees") for each in repositories if each]
        linked = (entry.path for each in lists for entry in files.entries(each))
        return [*lists, *(f"{each}/{name}" for each in linked for name in ("gitdir", "locked"))]

    def may_have_moved(self) -> bool:
        """Much cheaper than `discover`, which follows the links of every worktree."""
        now, paths = time.monotonic(), self._worktree_lists()
        seen = (
            [files.stamp(path) for path in paths],
            [os.path.isdir(each) for each in (*self.members, *self._further, *self._configured())],
            self.first.config,
            self.first.observer.latest.catalogue.projects,
        )
        if seen != self._seen or now - self._seen_at > _LOOK_ANYWAY_SECONDS:
            self._seen, self._seen_at = seen, now
        # Git goes on filling a new worktree for a while after it has listed it.
        return now == self._seen_at or any(path.endswith("locked") and os.path.exists(path) for path in paths)

    def discover(self) -> bool:
        """Follows worktrees and projects that have come or gone. True if any have."""
        roots = list(dict.fromkeys([self.first.root, *filter(os.path.isdir, self._candidates())]))
        if roots == list(self.members):
            return False
        members = {root: self.members.get(root) or self._join(root) for root in roots}
        self.names, self.members = {**self.names, **_names(roots)}, members
        return True

    def _join(self, root: Path) -> Workspace:
        workspace = self.first.at(root)
        workspace.observer.summarised = True
        workspace.observer.refresh("state")
        return workspace

    def _candidates(self) -> Iterator[Path]:
        gather = self.first.config.gather
        for root in (self.first.root, *self._further, *(self._configured() if gather == "all" else ())):
            yield root
            top = git.top_level(root) if gather != "none" else None
            for each in git.worktrees(top) if top else ():
                # A pooled worktree belongs to a task of this workspace, and is no workspace itself.
                if top and not git.pooled(each):
                    yield each / root.relative_to(top)

    def _configured(self) -> Iterator[Path]:
        named = map(real_folder, self.first.config.workspaces)
        yield from (each for each in named if not same_folder(each, self.first.root))
        catalogue = self.first.observer.latest.catalogue
        of_panels = {panel.project_id for panel in catalogue.panels}
        for project in catalogue.projects:
            if project.live and project.workspace_root and project.id not in of_panels:
                yield Path(project.workspace_root)


def _names(roots: list[Path]) -> dict[Path, str]:
    """Each folder's name, with its parent's where that alone would not tell it from another."""
    uses = Counter(root.name for root in roots)
    return {
        root: f"{root.parent.name}/{root.name}" if uses[root.name] > 1 else root.name or "/" for root in roots
    }
