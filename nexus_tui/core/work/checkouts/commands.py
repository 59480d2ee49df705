"""The one place where the agent, `setup`, hooks, the check and `teardown` get their folder and environment."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field, replace
from pathlib import Path

from nexus_tui.core.base import log, secrets
from nexus_tui.core.base.config.secrets import secrets_of
from nexus_tui.core.base.config.settings import Config, WorkspaceConfig
from nexus_tui.core.base.home import Home
from nexus_tui.core.base.text import some_of
from nexus_tui.core.base.values import immutable
from nexus_tui.core.work.agents.descendants import end_marked
from nexus_tui.core.work.agents.processes import CHECKOUT_MARK
from nexus_tui.core.work.agents.site import Site
from nexus_tui.core.work.checkouts.environment import own_files_first
from nexus_tui.core.work.checkouts.folder import reading
from nexus_tui.core.work.checkouts.folder.given import Given
from nexus_tui.core.work.checkouts.folder.worktree import Worktree, slot_of
from nexus_tui.core.work.checkouts.repository import explained
from nexus_tui.core.work.judge.outcomes import CheckResult
from nexus_tui.core.work.judge.review import run_command
from nexus_tui.core.work.ledger import Ledger
from nexus_tui.core.work.sandbox.bubblewrap import wrapper
from nexus_tui.core.work.store import logs
from nexus_tui.core.work.store.graphs import open_graphs
from nexus_tui.core.work.store.models import Run
from nexus_tui.core.work.store.transaction import Transaction


def agents_at_once(tx: Transaction) -> int:
    return max([tx.config.worktrees_at_once, *(graph.slots for graph in open_graphs(tx))])


@immutable
class Commands:
    """One workspace's commands, for any checkout of its repository."""

    home: Home
    config: Config
    workspace: Path
    log: Path
    """Their output is added to this file."""
    stop: Callable[[], bool] = lambda: False
    variables: Mapping[str, str] = field(default_factory=dict)
    slots: int | None = None
    """How many agents work at once, if that is known. No more checks than that run at once by default."""

    @classmethod
    def of(cls, ledger: Ledger, run: Run, stop: Callable[[], bool] = lambda: False) -> "Commands":
        config, slots = ledger.patiently(lambda tx: (tx.config, agents_at_once(tx)), "read")
        file = logs.log_path(ledger.logs, run)
        return cls(ledger.home, config, Path(run.workspace), file, stop, run.environment, slots)

    @property
    def settings(self) -> WorkspaceConfig:
        return self.config.for_workspace(self.workspace)

    def site(self, worktree: Worktree) -> Site:
        """From now on, this process also hides the secrets in the files that the checkout was given."""
        top = worktree.repository.top
        folder = worktree.path / self.workspace.relative_to(top)
        with explained(folder):
            folder.mkdir(parents=True, exist_ok=True)
        learn_secrets(worktree)
        words = (*self.settings.check, *self.settings.setup)
        variables = {
            "NEXUS_PROJECT_ROOT": str(self.workspace),
            **self.variables,
            **own_files_first(top, worktree.path, self.home.worktrees, words),
            "NEXUS_TUI_SLOT": str(slot_of(worktree.path)),
            "NEXUS_TUI_FOLDER": str(folder),
            CHECKOUT_MARK: str(worktree.path),
        }
        return Site(folder, variables)

    def run(self, site: Site, words: Sequence[str], minutes: float) -> CheckResult:
        confined = replace(site, wrapper=wrapper(self.config, self.home, self.workspace, site.folder, words))
        return run_command(self.config, words, minutes * 60, confined, self.log, self.stop)

    def set_up(self, worktree: Worktree) -> CheckResult | None:
        """What it writes is noted as given. None if there is no `setup`. Call `tear_down` whatever the outcome."""
        self.tear_down(worktree)
        settings, done = self.settings, None
        _note(worktree, owes_teardown=bool(settings.teardown))
        if settings.setup or Given.load(worktree.path).before is not None:
            with reading.giving(worktree):
                if settings.setup:
                    # The services that it starts are for `teardown` to end.
                    site = self.site(worktree)
                    site = replace(site, environment={**site.environment, CHECKOUT_MARK: ""})
                    done = self.run(site, settings.setup, settings.setup_timeout_minutes)
        if done and learn_secrets(worktree):
            # It may have printed a secret that was not known until it had written it.
            hide = secrets_of(self.config).hide
            logs.rewrite(self.log, hide)
            done = done._replace(output=hide(done.output))
        _note(worktree, set_up=not (done and done.problem))
        return done

    def tear_down(self, worktree: Worktree) -> None:
        """It runs even once the run has been stopped. A failure shows in the log, and fails nothing."""
        settings = self.settings
        if settings.teardown and worktree.index.exists() and Given.load(worktree.path).owes_teardown:
            with reading.giving(worktree):
                unstoppable = replace(self, stop=lambda: False)
                done = unstoppable.run(self.site(worktree), settings.teardown, settings.setup_timeout_minutes)
            if done.problem:
                logs.append(self.log, f"! The teardown failed: {done.problem}\n")
            _note(worktree, owes_teardown=False, set_up=False)


def learn_secrets(worktree: Worktree) -> frozenset[str]:
    """Has this process hide those in the files that the checkout was given, and in the user's `.env` files."""
    given, top = Given.load(worktree.path), worktree.repository.top
    copies = (worktree.path / path for path in given.untouched(worktree.path))
    return secrets.learn_from([*copies, *(top / path for path in (*given.paths, *given.env_files))])


def end_leftovers(checkout: Path) -> None:
    """Ends what an agent or a check has left running there, which would write into the next one's files."""
    if ended := end_marked(CHECKOUT_MARK, str(checkout)):
        log.note(f"Ended what was left running in {checkout}: {some_of(ended)}")


def _note(worktree: Worktree, **facts: bool) -> None:
    given = Given.load(worktree.path)
    if (noted := replace(given, **facts)) != given:  # type: ignore[arg-type]
        noted.save(worktree.path)
