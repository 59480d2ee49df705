"""Finds the change or spec that a file belongs to."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from nexus_tui.core.openspec.library import Library
from nexus_tui.core.openspec.roots import Root, has_planning

Kind = Literal["change", "spec", "archived"]


class Item(NamedTuple):
    library: Library
    kind: Kind
    name: str


class PathIndex:
    """Maps paths to items, in whichever root each path lies. A monorepo has many."""

    def __init__(self, *libraries: Library) -> None:
        self._libraries = {library.root.path: library for library in libraries}

    def library_of(self, path: Path) -> Library | None:
        folders = [folder for folder in (path, *path.parents) if folder.name == "openspec"]
        # From the top, because a spec or a change may itself be called "openspec".
        for root in (Root(folder.parent) for folder in reversed(folders)):
            inside = (
                path == root.folder or path.is_relative_to(root.specs) or path.is_relative_to(root.changes)
            )
            if (inside or len(folders) == 1) and (root.path in self._libraries or has_planning(root)):
                return self._libraries.setdefault(root.path, Library(root))
        return None

    def items_at(self, path: Path, *, archived: bool = False) -> Iterator[Item]:
        """The item that holds the file, or the items under the folder. Nothing for one that is gone."""
        if (library := self.library_of(path)) is None:
            return
        root = library.root

        def meets(folder: Path) -> bool:
            return path.is_relative_to(folder) or folder.is_relative_to(path)

        if archived:
            yield from (
                Item(library, "archived", n) for n in library.archived_names if meets(root.archive / n)
            )
        elif not path.is_relative_to(root.archive):
            if meets(root.changes):
                yield from (
                    Item(library, "change", n) for n in library.change_names if meets(root.changes / n)
                )
            if meets(root.specs):
                yield from (Item(library, "spec", n) for n in library.spec_ids if meets(library.spec_path(n)))
            if library.problems:
                raise library.problems[0]
