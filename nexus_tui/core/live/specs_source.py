"""A workspace's specs: read with every parsed file at hand while it is on screen, and else from a summary."""

import os
import time
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base.answers import KeptAnswer
from nexus_tui.core.base.disk import files
from nexus_tui.core.base.home import Home
from nexus_tui.core.live.summary import Summary
from nexus_tui.core.openspec.history.git_log import head_files
from nexus_tui.core.openspec.live.models import SpecsState
from nexus_tui.core.openspec.live.reader import SpecsReader
from nexus_tui.core.openspec.packages import likely_places
from nexus_tui.core.openspec.registry import registry_path
from nexus_tui.core.openspec.settings import data_folder

_IDLE_SECONDS = 120


class _Read(NamedTuple):
    specs: SpecsState
    folders: list[str]


class SpecsSource:
    def __init__(self, top: Path, start: Path, home: Home) -> None:
        self._top, self._start, self._home = top, start, home
        self.reader = SpecsReader(start, home)
        kept = KeptAnswer(home.data, "specs", str(top), str(start), str(data_folder()))
        self.summary = Summary(kept, self._read_for_summary)
        self._summarised: _Read | None = None
        self._parsed_at: float | None = None

    def read(self, *, summarised: bool) -> SpecsState:
        if not summarised:
            self._summarised, self._parsed_at = None, time.monotonic()
            return self.reader.read()
        is_first = self._summarised is None and self._parsed_at is None
        self._summarised = self.summary.get()
        # After a change the parsed files are kept for a while, since another change is likely.
        if is_first:
            self._drop_parsed()
        return self._summarised.specs

    def folders(self) -> list[str]:
        return self._summarised.folders if self._summarised else self.reader.folders(self._top)

    def drop_idle_parsers(self) -> None:
        if self._summarised and self._parsed_at and time.monotonic() - self._parsed_at > _IDLE_SECONDS:
            self._drop_parsed()

    def _drop_parsed(self) -> None:
        self.reader, self._parsed_at = SpecsReader(self._start, self._home), None

    def _read_for_summary(self) -> tuple[_Read, list[str] | None]:
        self._parsed_at = time.monotonic()
        specs, folders = self.reader.read(), list(dict.fromkeys(self.reader.folders(self._top)))
        # A folder that merely holds a root changes with every file that is saved beside it.
        within = [each for each in folders if "openspec" in each.removeprefix(str(self._top)).split("/")]
        schemas = data_folder() / "schemas"
        paths = [
            *within,
            *(
                entry.path
                for folder in within
                for entry in files.entries(folder)
                if not files.is_folder(entry)
            ),
            *(entry.path for entry in files.walk(schemas)),
            *map(str, (schemas, registry_path(), *head_files(self._top))),
            *(str(folder / "openspec") for folder in self._top.parents),
            *likely_places(state.root for state in specs.roots),
        ]
        # What a lock means depends on its age and its owner, and a root that has just gone leaves no stamp.
        is_unsettled = any(path.endswith(".lock") for path in paths) or not all(
            os.path.isdir(state.root.folder) for state in specs.roots
        )
        return _Read(specs, folders), None if is_unsettled else paths
