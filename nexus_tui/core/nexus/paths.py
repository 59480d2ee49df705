"""Where a project's root and its Nexus files are."""

import os
from pathlib import Path

from nexus_tui.core.base import git
from nexus_tui.core.base.values import immutable


def find_root(start: Path) -> Path:
    """The git top level, else the nearest folder with `.nexus/`, else `start`."""
    with_nexus = (folder for folder in (start, *start.parents) if os.path.isdir(folder / ".nexus"))
    return git.top_level(start) or next(with_nexus, start)


@immutable
class Paths:
    root: Path
    folder: Path
    state: Path
    history: Path
    plan: Path
    tasks: Path
    decisions: Path
    artifacts: Path

    @classmethod
    def under(cls, root: Path) -> "Paths":
        folder = root / ".nexus"
        state = folder / "state"
        return cls(
            root,
            folder,
            state,
            history=folder / "history.json",
            plan=state / "plan.json",
            tasks=state / "tasks.json",
            decisions=state / "decisions.json",
            artifacts=state / "artifacts",
        )
