"""The user's folders: where a command starts, and where everything that is not the project's is kept."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from nexus_tui.core.base import git
from nexus_tui.core.base.data_folder import config_folder, data_folder
from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.base.text import digest
from nexus_tui.core.base.values import immutable

if TYPE_CHECKING:
    from nexus_tui.core.base.git.layout import Pooled

_ENTRIES = (
    "work.db",
    "work.db-wal",
    "work.db-shm",
    "crash.log",
    "nexus-tui.log",
    "runs",
    "leases",
    "panels",
    "workspaces",
)


@immutable
class Home:
    config: Path
    data: Path

    @classmethod
    def find(cls) -> "Home":
        return cls(Path(config_folder()), Path(data_folder()))

    @classmethod
    def at(cls, folder: Path) -> "Home":
        return cls(folder, folder)

    @property
    def config_file(self) -> Path:
        return self.config / "config.toml"

    @property
    def database(self) -> Path:
        return self.data / "work.db"

    @property
    def logs(self) -> Path:
        return self.data / "runs"

    @property
    def worktrees(self) -> Path:
        """The real path of the folder that holds our checkouts.

        It has no space, as `Application Support` has: that would break `$(CURDIR)` and an agent's permission rules.
        """
        own = digest(str(self.data))
        places = (
            self.data,
            Path.home() / ".nexus-tui" / own,
            Path(f"/var/tmp/nexus-tui-{os.getuid()}-{own}"),
        )
        place = next(each for each in places if len(os.path.realpath(each).split()) == 1)
        if place == places[-1]:
            # Anyone can make a folder there, so it must be our own.
            place.mkdir(0o700, exist_ok=True)
            if place.lstat().st_uid != os.getuid():
                raise InvalidInput(f"{place} belongs to another user")
        return Path(os.path.realpath(place / "worktrees"))

    @property
    def all_worktrees(self) -> set[Path]:
        """With the folder where 0.2.0 made them, space or not."""
        return {self.worktrees, Path(os.path.realpath(self.data / "worktrees"))}

    def kept_with(self, ref: str) -> Path:
        """The plain copies of what a task's snapshots cannot hold."""
        return self.data / "kept" / ref.rpartition("/")[2]

    @property
    def setup(self) -> Path:
        """What `nexus-tui setup` has done, and its backups."""
        return self.data / "setup"

    def make_private(self) -> None:
        """Closes to other users what an earlier release, or a copy, left open.

        A folder that the user chose may have other uses, so in one of those only our own entries are closed.
        """
        is_chosen = self.data.name != "nexus-tui"
        for path in (self.data / name for name in _ENTRIES) if is_chosen else (self.data,):
            with suppress(OSError):
                if (mode := path.stat().st_mode) & 0o077:
                    path.chmod(mode & 0o700)

    def folder_for(self, root: Path) -> Path:
        """Where one project's drafts, undo journal and activity are kept."""
        return self.data / "workspaces" / f"{root.name[:40]}-{digest(str(root))}"


def starting_folder(chosen: str | Path | None) -> Path:
    """The real path of the folder that the user chose, else of the working directory."""
    try:
        folder = Path(os.path.realpath(os.path.expanduser(chosen or os.getcwd())))
    except OSError as error:
        raise InvalidInput("The working directory no longer exists") from error
    if not os.path.isdir(folder):
        raise InvalidInput(f"{folder} is not a folder")
    return folder


def worktree_in_use() -> tuple[Path, "Pooled"] | None:
    """The folder that this process was started in or for, if that lies in a task's worktree."""
    for given in (os.curdir, os.environ.get("NEXUS_TUI_FOLDER")):
        with suppress(OSError):
            if given and (pooled := git.pooled(folder := Path(os.path.realpath(given)))):
                return folder, pooled
    return None


def refuse_inside_a_run(what: str) -> None:
    if os.environ.get("NEXUS_TUI_RUN"):
        raise InvalidInput(f"{what} is for the user, so it does not work inside a run. Just finish your turn")
