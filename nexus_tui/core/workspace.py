"""What every door holds: one project's roots, and the services that work on them. Most are imported on first use."""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from nexus_tui.core.base import git, log
from nexus_tui.core.base.clock import Clock
from nexus_tui.core.base.config.settings import Config
from nexus_tui.core.base.config.user_config import ConfigFile
from nexus_tui.core.base.disk.files import read_document
from nexus_tui.core.base.disk.writes import make_folder
from nexus_tui.core.base.errors import Conflict, Error, InvalidInput, NotFound, ReadOnly
from nexus_tui.core.base.home import Home, starting_folder, worktree_in_use
from nexus_tui.core.nexus.artifacts import Artifacts
from nexus_tui.core.nexus.paths import Paths, find_root
from nexus_tui.core.nexus.store import Store
from nexus_tui.core.user.drafts import Drafts
from nexus_tui.core.work.store import logs

if TYPE_CHECKING:
    from nexus_tui.core.delivery.remarks import Remarks
    from nexus_tui.core.delivery.service import Delivery
    from nexus_tui.core.follow_up import FollowUp
    from nexus_tui.core.graphs.service import Graphs
    from nexus_tui.core.live.observer import Observer
    from nexus_tui.core.needs.notifier import Notifier
    from nexus_tui.core.nexus.cycles import Cycles
    from nexus_tui.core.nexus.history import History
    from nexus_tui.core.nexus.plans import Plans
    from nexus_tui.core.nexus.tasks import Tasks
    from nexus_tui.core.openspec.service import Changes
    from nexus_tui.core.plan_drafts.service import PlanDrafts
    from nexus_tui.core.sessions.service import Sessions
    from nexus_tui.core.sources.service import Sources
    from nexus_tui.core.user.comments import Comments
    from nexus_tui.core.user.journal import Journal
    from nexus_tui.core.work.rehearsal.rehearsal import Rehearsal
    from nexus_tui.core.work.rehearsal.ticks import Part
    from nexus_tui.core.work.service import Work
    from nexus_tui.core.work.store.results import Result


class Workspace:
    def __init__(
        self,
        root: Path,
        *,
        start: Path | None = None,
        home: Home | None = None,
        readonly: bool = False,
        clock: Clock = time.time,
    ) -> None:
        """`root` holds `.nexus/`; the search for `openspec/` goes upwards from `start`."""
        self.root, self.start, self.readonly, self.clock = root, start or root, readonly, clock
        self._home = home
        self.nexus = Store(Paths.under(root), readonly=readonly)
        """Only the core uses it."""
        self.artifacts = Artifacts(self.nexus)

    @classmethod
    def open(cls, root: str | Path | None = None, *, readonly: bool = False) -> "Workspace":
        """The workspace at `root`, else at `NEXUS_PROJECT_ROOT`, else around the working directory."""
        chosen = root or os.environ.get("NEXUS_PROJECT_ROOT")
        start = starting_folder(chosen)
        top = start if chosen else find_root(start)
        with suppress(InvalidInput):
            if not root and (here := starting_folder(None)).is_relative_to(top):
                start = here
        # In a task's worktree, the trackers are still the user's, while the OpenSpec files are the worktree's.
        if in_use := worktree_in_use():
            folder, pooled = in_use
            if top in (pooled.workspace, pooled.folder, git.top_level(folder)):
                top, start = pooled.workspace, folder
        return cls(top, start=start, readonly=readonly)

    @cached_property
    def plans(self) -> "Plans":
        from nexus_tui.core.nexus.plans import Plans

        return Plans(self.nexus, self.clock)

    @cached_property
    def tasks(self) -> "Tasks":
        from nexus_tui.core.nexus.tasks import Tasks

        return Tasks(self.nexus, self.clock)

    @cached_property
    def cycles(self) -> "Cycles":
        from nexus_tui.core.nexus.cycles import Cycles

        return Cycles(self.nexus, self.clock)

    @cached_property
    def history(self) -> "History":
        from nexus_tui.core.nexus.history import History

        return History(self.nexus)

    @cached_property
    def changes(self) -> "Changes":
        return self._changes_from(self.start)

    @cached_property
    def work(self) -> "Work":
        from nexus_tui.core.sources.openspec.task_lists import OpenSpecTaskLists
        from nexus_tui.core.work.ledger import Ledger
        from nexus_tui.core.work.service import Work

        ledger = Ledger(self.home, self.root, self._config_file, self.clock, readonly=self.readonly)
        return Work(ledger, OpenSpecTaskLists(self._changes_from))

    @cached_property
    def sources(self) -> "Sources":
        from nexus_tui.core.sources.service import Sources

        # An original is always in the user's own checkout, even for a dashboard that was opened in a worktree.
        start = self.root if git.pooled(self.start) else self.start
        return Sources(self.work, self.tasks, self.plans, self._changes_from, start)

    @cached_property
    def plan_drafts(self) -> "PlanDrafts":
        from nexus_tui.core.plan_drafts.service import PlanDrafts

        return PlanDrafts(self.nexus, self.clock, self.work)

    @cached_property
    def graphs(self) -> "Graphs":
        from nexus_tui.core.graphs.service import Graphs

        return Graphs(self.sources)

    @cached_property
    def delivery(self) -> "Delivery":
        from nexus_tui.core.delivery.background import Backgrounds
        from nexus_tui.core.delivery.service import Delivery

        return Delivery(self.work, Backgrounds(self.sources, self.history))

    @cached_property
    def _follow_up(self) -> "FollowUp":
        from nexus_tui.core.follow_up import FollowUp

        return FollowUp(
            self.work, lambda root: (self if Path(root) == self.root else self.at(Path(root))).sources
        )

    @cached_property
    def notifier(self) -> "Notifier":
        from nexus_tui.core.needs.notifier import Notifier

        # It works in a thread, so it has an observer of its own.
        return Notifier(
            self.home.folder_for(self.root) / "notified", self._new_observer().refresh, self.clock
        )

    def notify(self, *, wait: bool = False) -> None:
        """Gives whatever newly needs the user to their `[notify] command`, if they have one."""
        if self.config.notifier.command and not self.readonly:
            (self.notifier.now if wait else self.notifier.soon)()

    @cached_property
    def sessions(self) -> "Sessions":
        from nexus_tui.core.sessions.service import Sessions

        return Sessions(self.home, readonly=self.readonly)

    @cached_property
    def home(self) -> Home:
        return self._home or Home.find()

    @property
    def config(self) -> Config:
        return self._config_file()

    @cached_property
    def _config_file(self) -> ConfigFile:
        return ConfigFile(self.home.config_file)

    def at(self, root: Path) -> "Workspace":
        """Another project of the same user."""
        return Workspace(root, home=self.home, readonly=self.readonly, clock=self.clock)

    def serve(self) -> None:
        """Starts whatever durable work is due. It does nothing for a user who has no `work.db`."""
        if not self.readonly and os.path.exists(self.home.database):
            self.work.fire_automations()
            self._follow_up.run()
        self.notify()

    def follow_up(self, *, lands_here: bool = False) -> None:
        """A door calls this after a write of `work.db`. If it fails, the next process does what is left."""
        if not self.readonly and os.path.exists(self.home.database):
            with log.surviving(Error):
                self._follow_up.run(lands_here=lands_here)

    def prepare_config(self) -> None:
        """An editor cannot save the first `config.toml` unless its folder exists."""
        make_folder(self.home.config, 0o700)

    def save_settings(
        self, table: tuple[str, ...], values: Mapping[str, object], *, new: bool = False
    ) -> None:
        from nexus_tui.core.base.config.saving import save_settings

        if self.readonly:
            raise ReadOnly
        save_settings(self.home.config_file, table, values, new=new)

    def save_commands(self, values: Mapping[str, object]) -> None:
        from nexus_tui.core.work.rehearsal.commands import save_commands

        if self.readonly:
            raise ReadOnly
        save_commands(self.home.config_file, self.root, values)

    def rehearsal(
        self,
        agents: Sequence[str],
        start: str | None = None,
        *,
        parts: "Sequence[Part] | None" = None,
        afresh: bool = True,
    ) -> "Rehearsal":
        """`start` is the branch that work would start from, if not the one that is checked out."""
        from nexus_tui.core.work.rehearsal.rehearsal import Rehearsal

        if self.readonly:
            raise ReadOnly
        return Rehearsal(self.home, self.config, self.root, agents, start, parts, afresh=afresh)

    @cached_property
    def observer(self) -> "Observer":
        return self._new_observer()

    def _new_observer(self) -> "Observer":
        from nexus_tui.core.live.observer import Observer

        return Observer(self.nexus, self.start, self._config_file, self.home, self.clock)

    @cached_property
    def drafts(self) -> Drafts:
        return Drafts(self.home.folder_for(self.root) / "drafts")

    def comments(self, topic: str) -> "Comments":
        from nexus_tui.core.user.comments import Comments

        return Comments(self.home.folder_for(self.root) / "comments", topic)

    def comments_on(self, result: "Result") -> "Comments":
        return self.comments(result.git_ref)

    @cached_property
    def remarks(self) -> "Remarks":
        from nexus_tui.core.delivery.remarks import Remarks

        return Remarks(self.work, self.comments)

    @cached_property
    def journal(self) -> "Journal":
        from nexus_tui.core.user.journal import Journal

        return Journal(self.home.folder_for(self.root) / "undo")

    def must_exist(self) -> None:
        """Refuses if the workspace was deleted. A write would make its folder again, and block a new worktree there."""
        if not os.path.isdir(self.root):
            raise Conflict(f"The workspace {self.root.name} is gone")

    def read_document(self, path: Path) -> str:
        if path.parent == self.home.logs:
            return logs.tail(path, logs.READER_BYTES)
        text = read_document(path)
        if text is None:
            raise NotFound(f"{path} no longer exists")
        return text

    def _changes_from(self, start: Path) -> "Changes":
        from nexus_tui.core.openspec.service import Changes

        return Changes(start, home=self.home, readonly=self.readonly, clock=self.clock)
