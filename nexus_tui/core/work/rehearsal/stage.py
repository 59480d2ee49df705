"""What the steps of one rehearsal share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from nexus_tui.core.base import git
from nexus_tui.core.base.config.saving import save_settings
from nexus_tui.core.base.config.settings import Config, WorkspaceConfig
from nexus_tui.core.base.home import Home
from nexus_tui.core.work.checkouts import starting
from nexus_tui.core.work.checkouts.checking.checker import Checker
from nexus_tui.core.work.checkouts.commands import Commands
from nexus_tui.core.work.checkouts.repository import Repository
from nexus_tui.core.work.rehearsal.commands import save_commands
from nexus_tui.core.work.rehearsal.ticks import Fix, Tick


@dataclass
class Stage:
    commands: Commands
    named_branch: str | None
    """None stands for the one that is checked out."""
    afresh: bool
    """Even a check that is known to pass is run."""
    check: Tick | None = None
    """How the check did on the base, once that has been tried."""
    setup_failed: bool = False

    @property
    def config(self) -> Config:
        return self.commands.config

    @property
    def settings(self) -> WorkspaceConfig:
        return self.commands.settings

    @property
    def root(self) -> Path:
        return self.commands.workspace

    @property
    def home(self) -> Home:
        return self.commands.home

    @cached_property
    def in_place(self) -> bool:
        """Agents work, and the check runs, in the user's own folder."""
        return self.config.runs.isolation == "none" or git.top_level(self.root) is None

    @cached_property
    def repository(self) -> Repository:
        return Repository.around(self.root)

    @cached_property
    def checker(self) -> Checker:
        return Checker(self.repository, self.commands)

    @cached_property
    def target(self) -> tuple[str, str]:
        """The branch that work starts from, and its tip."""
        named = self.named_branch
        if named and not self.repository.tip(named):
            # It is a remote's branch or a commit. One that has never been fetched is taken to be like ours.
            if commit := self.repository.find_commit(named):
                return named, commit
            return starting.target(self.repository)
        return starting.target(self.repository, self.named_branch)

    def saving(self, table: tuple[str, ...], values: Mapping[str, object]) -> Callable[[], None]:
        return partial(save_settings, self.home.config_file, table, values)

    def setting(self, says: str, **values: object) -> Fix:
        """A fix that changes the workspace's settings."""
        return Fix(says, partial(save_commands, self.home.config_file, self.root, values))
