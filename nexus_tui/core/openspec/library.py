"""One root's files as they are now. Each is parsed at most once, and not again while its stat stays the same."""

import os
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from nexus_tui.core.base import limits
from nexus_tui.core.base.disk import files
from nexus_tui.core.base.disk.cache import StatCache
from nexus_tui.core.base.errors import BadFile, NotFound
from nexus_tui.core.base.home import Home
from nexus_tui.core.base.text import locale_order
from nexus_tui.core.openspec.parse.requirements import composed
from nexus_tui.core.openspec.parse.specs import SpecText
from nexus_tui.core.openspec.roots import Root
from nexus_tui.core.openspec.schemas import Located, Schema, find_schemas, read_schema
from nexus_tui.core.openspec.settings import ProjectConfig, read_project_config

T = TypeVar("T")


class Parsed(NamedTuple, Generic[T]):
    value: T
    problem: BadFile | None = None
    """If there is a problem, `value` comes from as much of the text as could be read."""


class Library:
    def __init__(self, root: Root, cache: StatCache[Any] | None = None, home: Home | None = None) -> None:
        self.root, self._home = root, home
        self.problems: list[BadFile] = []
        """Folders that could not be listed."""
        self._cache = cache or StatCache()
        self._known: dict[object, Any] = {}

    def remember(self, key: object, paths: list[Path], make: Callable[[], T]) -> T:
        """The result of `make`, which is cached until one of `paths` changes."""
        return self.remember_stamped(key, map(files.stamp, paths), make)

    def remember_stamped(
        self, key: object, stamps: Iterable[files.Stamp | None], make: Callable[[], T], also: Hashable = None
    ) -> T:
        value: T = self.remember_briefly(key, lambda: self._cache.get(key, stamps, make, also))
        return value

    def forget_the_rest(self) -> None:
        """Drops what the cache holds of files that are gone."""
        self._cache.prune()

    def remember_briefly(self, key: object, make: Callable[[], T]) -> T:
        """The result of `make`, which is cached for as long as this library is in use."""
        if key not in self._known:
            self._known[key] = make()
        value: T = self._known[key]
        return value

    def parse(self, path: Path, parser: Callable[[str], T]) -> Parsed[T]:
        return self.remember(path, [path], partial(_parse, path, parser))

    @cached_property
    def home(self) -> Home:
        return self._home or Home.find()

    @cached_property
    def config(self) -> ProjectConfig:
        return read_project_config(self.root.folder)

    @cached_property
    def schema_places(self) -> dict[str, Located]:
        return find_schemas(self.root)

    def schema(self, name: str) -> Schema:
        place = self.schema_places.get(name)
        if place is None:
            raise NotFound(f"There is no schema “{name}”. There are: {', '.join(sorted(self.schema_places))}")
        return self.remember(place.file, [place.file], partial(read_schema, name, place))

    @cached_property
    def change_folders(self) -> list[str]:
        """Every folder under `changes/` but the archive. That includes hidden ones, which only `list` shows."""
        return [name for name in self._folders(self.root.changes) if name != "archive"]

    @cached_property
    def change_names(self) -> list[str]:
        return sorted((name for name in self.change_folders if name[0] != "."), key=locale_order)

    @cached_property
    def archived_names(self) -> list[str]:
        return sorted((name for name in self._folders(self.root.archive) if name[0] != "."), key=locale_order)

    @cached_property
    def spec_ids(self) -> list[str]:
        start = len(str(self.root.specs)) + 1
        names = (
            entry.path[start:]
            for entry in files.walk(self.root.specs, self.problems)
            if not files.is_folder(entry)
        )
        return sorted(filter(None, map(spec_id_of, names)), key=locale_order)

    def spec_path(self, spec_id: str) -> Path:
        return self.remember_briefly(
            ("path", spec_id), lambda: self.root.specs / self.spelling_of(spec_id) / "spec.md"
        )

    def spelling_of(self, spec_id: str) -> str:
        """The id as the folders under `specs/` spell it, which may differ in Unicode composition."""
        if spec_id.isascii():
            return spec_id
        folder = self.root.specs
        for part in spec_id.split("/"):
            folder /= same_name(part, self._folders(folder)) or part
        return folder.relative_to(self.root.specs).as_posix()

    def spec(self, spec_id: str) -> Parsed[SpecText] | None:
        path = self.spec_path(spec_id)
        return self.parse(path, SpecText) if path in self._known or os.path.lexists(path) else None

    def _folders(self, folder: Path) -> list[str]:
        return [entry.name for entry in files.entries(folder, self.problems) if files.is_folder(entry)]


def same_name(name: str, names: Sequence[str]) -> str | None:
    """The one of `names` that is `name`, or else looks exactly like it."""
    return name if name in names else next((each for each in names if composed(each) == composed(name)), None)


def spec_id_of(name: str) -> str | None:
    """`area/name` for `area/name/spec.md`."""
    return name.removesuffix("/spec.md") if name.endswith("/spec.md") and "/." not in f"/{name}" else None


def _parse(path: Path, parser: Callable[[str], T]) -> Parsed[T]:
    data = b""
    try:
        found = files.read_bytes(path, limits.DOCUMENT_BYTES)
        if found is None:
            raise BadFile(path, "unreadable", "does not exist, or is a link to nothing")
        return Parsed(parser(files.decode(path, data := found)))
    except BadFile as error:
        return Parsed(parser(data.decode("utf-8-sig", "replace")), error)
