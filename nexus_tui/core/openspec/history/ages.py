"""When each file was last edited. A clone or a checkout gives every file the time of that moment, so git is asked."""

import os
import threading
import time
from pathlib import Path

from nexus_tui.core.base import git
from nexus_tui.core.base.disk.files import Stamp
from nexus_tui.core.base.git import Git
from nexus_tui.core.base.log import surviving
from nexus_tui.core.openspec.history.git_log import GitLog, read_log
from nexus_tui.core.openspec.library import Library


class Ages:
    """Git is asked in the background, once for each HEAD. If it cannot tell, the files' own times are used."""

    def __init__(self, library: Library, log: GitLog) -> None:
        self._committed: dict[str, int] = {}
        self._asked_ns = time.time_ns()
        paths = ["openspec/specs", *(f"openspec/changes/{name}" for name in library.change_names)]
        self._asking = threading.Thread(target=self._ask, args=[library.root.path, paths], daemon=True)
        if log.exists:
            self._asking.start()

    @classmethod
    def of(cls, library: Library) -> "Ages":
        log = GitLog.of(library)
        return library.remember_stamped("ages", (), lambda: cls(library, log), log)

    def edited(self, path: Path, stamp: Stamp) -> float:
        if self._asking.is_alive():
            self._asking.join()
        committed = self._committed.get(str(path))
        if committed is None or stamp.mtime_ns > self._asked_ns:
            return stamp.modified
        # With the file's own fraction of a second, the time still differs whenever the file does.
        return min(stamp.modified, committed + stamp.modified % 1)

    def _ask(self, folder: Path, paths: list[str]) -> None:
        with surviving(git.GitFailed):
            times: dict[str, int] = {}
            for name, revision in read_log(folder, paths, "--remove-empty"):
                times.setdefault(name, revision.commit.authored if revision.blob else 0)
            words = ("diff", "-z", "--name-only", "--no-renames", "--relative", "HEAD", "--", "openspec")
            edited = set(Git(folder).look(*words).fields)
            self._committed = {
                os.path.join(folder, name): moment
                for name, moment in times.items()
                if moment and name not in edited
            }
