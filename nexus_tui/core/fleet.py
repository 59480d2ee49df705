"""The workspaces whose needs are gathered in one inbox: worktrees, further roots and configured projects."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from nexus_tui.core.base import git
from nexus_tui.core.base.config.settings import real_folder
from nexus_tui.core.workspace import Workspace


class Fleet:
    """`members` is replaced, never changed, so any thread may read it."""

    def __init__(self, first: Workspace, further: Iterable[Path] = ()) -> None:
        self.first, self._further = first, tuple(further)
        self.members: Mapping[Path, Workspace] = {first.root: first}
        self.names: Mapping[Path, str] = _names([first.root])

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
        workspace.observer.refresh("state")
        return workspace

    def _candidates(self) -> Iterator[Path]:
        gather = self.first.config.gather
        for root in (self.first.root, *self._further, *(self._configured() if gather == "all" else ())):
            yield root
            top = git.top_level(root) if gather != "none" else None
            for each in git.worktrees(top) if top else ():
                # A pooled worktree belongs to a task of this workspace, and is no workspace itself.
                if top and not each.is_relative_to(self.first.home.worktrees):
                    yield each / root.relative_to(top)

    def _configured(self) -> Iterator[Path]:
        yield from map(real_folder, self.first.config.workspaces)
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
