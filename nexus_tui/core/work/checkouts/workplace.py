"""Where a run works: preparing that place for a turn, and saving what the turn and the check did there."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from nexus_tui.core.base import git
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.text import some_of
from nexus_tui.core.work.checkouts import reading, starting, trees
from nexus_tui.core.work.checkouts.full_disk import when_there_is_room
from nexus_tui.core.work.checkouts.pool import Pool, slot_of
from nexus_tui.core.work.checkouts.repository import Repository, explained
from nexus_tui.core.work.checkouts.task_lists import TaskLists
from nexus_tui.core.work.checkouts.worktree import Worktree
from nexus_tui.core.work.judge.code import Code
from nexus_tui.core.work.judge.outcomes import CheckResult
from nexus_tui.core.work.judge.review import run_command
from nexus_tui.core.work.ledger import Ledger
from nexus_tui.core.work.store import logs
from nexus_tui.core.work.store.models import Run, Task
from nexus_tui.core.work.store.results import CheckOutcome, Result
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import results, runs

_SETUP_CHARS = 600


class NoWorktree(Error):
    """The run was to have a worktree, and cannot. Its agent has not started."""


@dataclass
class Workplace:
    """The user's folder outside git, where no code is recorded. The subclass is for everything else."""

    run: Run

    @property
    def folder(self) -> Path:
        return Path(self.run.workspace)

    @property
    def environment(self) -> Mapping[str, str]:
        return self.run.environment

    def after_turn(self) -> None:
        pass

    def before_check(self) -> None:
        pass

    def after_check(self, check: CheckResult | None) -> None:
        pass

    def code(self) -> Code | None:
        return None


@dataclass
class GitWorkplace(Workplace):
    pool: Pool
    result: Result
    _after_turn: str | None = None
    _before_check: str = ""
    """The trees of all the worktree's files at those moments."""

    @property
    def folder(self) -> Path:
        inside = Path(self.run.workspace).relative_to(self.result.repository)
        return Path(self.result.worktree or self.result.repository, inside)

    @property
    def environment(self) -> Mapping[str, str]:
        if not self.result.worktree:
            return self.run.environment
        slot = {"NEXUS_TUI_SLOT": str(slot_of(self.result.worktree)), "NEXUS_TUI_FOLDER": str(self.folder)}
        return self.run.environment | slot

    @property
    def _worktree(self) -> Worktree:
        return Worktree(self.pool.repository, Path(self.result.worktree or ""))

    def set_up(self, stop: Callable[[], bool]) -> None:
        """Runs the user's `setup` in the worktree, without the repository's lock."""
        config = self.pool.read(lambda tx: tx.config)
        settings = config.for_workspace(Path(self.run.workspace))
        with explained(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
        if not settings.setup:
            return
        before = reading.read(self._worktree, self.result.base)
        log = logs.log_path(self.pool.ledger.logs, self.run)
        seconds = settings.setup_timeout_minutes * 60
        done = run_command(config, settings.setup, seconds, self.folder, self.environment, log, stop)
        with self.pool.repository.locked():
            if self._is_still_ours():
                self.pool.note_setup(self.result, before)
        if done.problem:
            raise Error(f"The setup failed: {done.problem}\n{done.output[-_SETUP_CHARS:]}".strip())

    def after_turn(self) -> None:
        def snapshot() -> None:
            why = f"After a turn of {self.run.id}"
            self.result, self._after_turn = self.pool.save_own(self.result, why, unsaved=False)
            if self.result.worktree and os.path.isdir(self.result.worktree):
                self._worktree.release_branch()

        try:
            when_there_is_room(self.pool.ledger, self.run, Path(self.result.repository), snapshot)
        except Error as error:
            reason = f"No snapshot could be taken: {error}"
            self.result = self.pool.update(self.result, unsaved=False, reason=reason)
            if self.result.isolated:
                raise Error(f"{reason}. The work is still in {self.result.worktree}") from error
        if self.result.isolated:
            self.pool.write(self._ask_for_a_look_at_the_original)

    def before_check(self) -> None:
        settings = self.pool.read(lambda tx: tx.config).for_workspace(Path(self.run.workspace))
        if settings.check and self.result.worktree and os.path.isdir(self.result.worktree):
            self._before_check = self._after_turn or reading.read(self._worktree, self.result.base)

    def after_check(self, check: CheckResult | None) -> None:
        """Records the outcome, and takes out of the worktree what the check left there."""
        if check is None:
            return
        tree = self.result.tree
        outcome = CheckOutcome(tree=tree, command=check.command, problem=check.problem, output=check.output)
        if self._before_check and self._may_have_been_written():
            with self.pool.repository.locked():
                if self._is_still_ours():
                    self._tidy()
        self.result = self.pool.update(self.result, check=None if check.problem == "stopped" else outcome)

    def code(self) -> Code | None:
        result = self.result
        if result.reason and not result.isolated:
            return None
        patch = trees.patch(self.pool.repository, result.base, result.tree)
        return Code(result.files, patch.decode(errors="replace"), result.isolated)

    def _is_still_ours(self) -> bool:
        return self.pool.current(self.result).worktree == self.result.worktree and self.folder.is_dir()

    def _may_have_been_written(self) -> bool:
        """Most checks write nothing, and finding that out takes no lock."""
        with suppress(Error):
            return (
                self._is_still_ours() and reading.read(self._worktree, self.result.base) != self._before_check
            )
        return True

    def _tidy(self) -> None:
        repository, after = self.pool.repository, reading.read(self._worktree, self.result.base)
        written = trees.changes(repository, self._before_check, after)
        # The user may be editing there, if they are the one who asked for the check.
        by_user = self.run.review_of is not None or self.result.edited
        undone = {path: change.old for path, change in written.items() if not (by_user and change.old)}
        if undone:
            kept = repository.keep(self.result.git_ref, [after], "After the check")
            reading.write(self._worktree, self.result.base, undone)
            summary = f"Written during the check, and set aside in commit {kept[:12]}: {some_of(undone)}"
            self.pool.write(lambda tx: runs.record(tx, self.run, "check.tidied", summary, {"commit": kept}))

    def _ask_for_a_look_at_the_original(self, tx: Transaction) -> None:
        """The agent may have marked its own Nexus task as completed, which only a landing may do."""
        task = tx.get(Task, self.run.task_id)
        if task.origin and task.origin.kind == "nexus":
            tx.put(task.but(origin=task.origin.but(due=True)))


def enter(ledger: Ledger, lists: TaskLists, run: Run, stop: Callable[[], bool]) -> Workplace:
    """Prepares the place for the run's next turn, or for the review of a run that has no turn."""
    result, setting = ledger.patiently(
        lambda tx: (results.unfinished(tx, run.task_id), tx.config.runs.isolation), "read"
    )
    in_git = git.top_level(Path(run.workspace)) is not None
    wanted = run.executor.isolation or (setting if in_git else None)
    is_new = run.executor.kind == "agent" and not run.review_of and not run.turns
    if (result and result.isolated) or (wanted == "worktree" and is_new):
        try:
            return _enter_worktree(ledger, lists, run, result, stop)
        except Error as error:
            raise NoWorktree(str(error)) from error
    if in_git and run.executor.kind == "agent" and (result or not run.review_of):
        # A run in place has never needed git, so it goes on without a diff.
        with suppress(Error):
            pool = Pool(ledger, Repository.around(run.workspace), lists, patient=True)
            result = pool.update(result or starting.in_place(pool, run), unsaved=True, reason=None)
            return GitWorkplace(run, pool, result)
    return Workplace(run)


def _enter_worktree(
    ledger: Ledger, lists: TaskLists, run: Run, result: Result | None, stop: Callable[[], bool]
) -> Workplace:
    pool = Pool(ledger, Repository.around(run.workspace), lists, patient=True)
    with pool.repository.locked():
        held = result if result and result.isolated else starting.isolated(pool, run)
        place = GitWorkplace(run, pool, pool.provide(held))
    if not run.turns or held.stale or held.worktree != place.result.worktree:
        place.set_up(stop)
    place.result = pool.write(lambda tx: _begin(tx, place))
    return place


def _begin(tx: Transaction, place: GitWorkplace) -> Result:
    run, result = tx.get(Run, place.run.id), tx.get(Result, place.result.id)
    if run.review_of:
        return tx.put(result.but(unsaved=True, reason=None))
    same_folder = result.session_folder == result.worktree
    session = (run.session_id if run.turns else _session_to_resume(tx, run)) if same_folder else None
    tx.put(run.but(session_id=session))
    return tx.put(
        result.but(unsaved=True, edited=False, reason=None, conflicts=(), session_folder=result.worktree)
    )


def _session_to_resume(tx: Transaction, run: Run) -> str | None:
    """Work that is sent back goes to the conversation that wrote it, unless that conversation broke."""
    earlier = (each for each in tx.latest(Run, 20, task_id=run.task_id) if each.id != run.id and each.turns)
    last = next(earlier, None)
    if last and last.executor.agent_id == run.executor.agent_id:
        return last.session_id if last.status != "failed" or last.terminal_code == "rate_limited" else None
    return None
