"""Finds the OpenSpec root that a folder belongs to."""

import os
from dataclasses import dataclass
from pathlib import Path

_SIGNS = ("specs", "changes", "config.yaml", "config.yml", "project.md")


@dataclass(frozen=True, slots=True)
class Root:
    path: Path
    """The folder that holds `openspec/`."""

    @property
    def folder(self) -> Path:
        return self.path / "openspec"

    @property
    def specs(self) -> Path:
        return self.folder / "specs"

    @property
    def changes(self) -> Path:
        return self.folder / "changes"

    @property
    def archive(self) -> Path:
        return self.changes / "archive"


def nearest_root(start: Path) -> Root | None:
    for folder in (start, *start.parents):
        if any(os.path.lexists(folder / "openspec" / sign) for sign in _SIGNS):
            return Root(folder)
    return None
