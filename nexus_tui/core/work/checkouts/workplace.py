"""Where a run works: preparing that place for a turn, and saving what the turn and the check did there."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from nexus_tui.core.base import git, log, secrets
from nexus_tui.core.base.errors import Error
from nexus_tui.core.work.agents.site import Site
from nexus_tui.core.work.checkouts import conflicts, starting, trees
from nexus_tui.core.work.checkouts.checking import ahead, candidates, guarding
from nexus_tui.core.work.checkouts.checking.checker import Checker
from nexus_tui.core.work.checkouts.commands import Commands, end_leftovers, learn_secrets
from nexus_tui.core.work.checkouts.folder import filling, including, private_git
from nexus_tui.core.work.checkouts.folder.given import Given
from nexus_tui.core.work.checkouts.full_disk import when_there_is_room
from nexus_tui.core.work.checkouts.pool import Pool
from nexus_tui.core.work.checkouts.repository import Repository, explained
from nexus_tui.core.work.checkouts.task_lists import TaskLists
from nexus_tui.core.work.judge.code import Code
from nexus_tui.core.work.judge.outcomes import CheckResult
from nexus_tui.core.work.judge.review import MISTAKEN
from nexus_tui.core.work.ledger import Ledger
from nexus_tui.core.work.store.graphs import accepts
from nexus_tui.core.work.store.models import Run, Task, Turn
from nexus_tui.core.work.store.results import CheckOutcome, Result
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import queries, results

_SETUP_CHARS = 600


class NoWorktree(Error):
    """The run was to have a worktree, and cannot. Its agent has not started."""


@dataclass
class Workplace:
    """The user's folder outside git, where no code is recorded. The subclasses are for everything else."""

    ledger: Ledger
    run: Run

    @property
    def site(self) -> Site:
        return Site(Path(self.run.workspace), self.run.environment)

    def after_turn(self) -> None:
        pass

    def check(self, stop: Callable[[], bool]) -> CheckResult | None:
        """None if the workspace has no check."""
        commands = Commands.of(self.ledger, self.run, stop)
        settings = commands.settings
        if settings.mistaken:
            return MISTAKEN
        if not settings.check:
            return None
        outcome = commands.run(self.site, settings.check, settings.check_timeout_minutes)
        if outcome.failed:
            first, outcome = outcome, commands.run(self.site, settings.check, settings.check_timeout_minutes)
            if not outcome.problem:
                self.ledger.patiently(lambda tx: candidates.note_flaky(tx, self.run, first.output))
        return outcome

    def guard(self, stop: Callable[[], bool]) -> None:
        """Follows the check."""

    def code(self) -> Code | None:
        return None


@dataclass
class GitWorkplace(Workplace):
    """The user's folder in a repository."""

    pool: Pool
    result: Result

    def after_turn(self) -> None:
        self._take_snapshot()

    def check(self, stop: Callable[[], bool]) -> CheckResult | None:
        if check := super().check(stop):
            outcome = CheckOutcome(tree=self.result.tree, **check._asdict())
            self.result = self.pool.update(self.result, check=None if check.problem == "stopped" else outcome)
        return check

    def guard(self, stop: Callable[[], bool]) -> None:
        self.result = guarding.guard(self.pool, self.run, self.result, stop)

    def code(self) -> Code | None:
        result = self.result
        if result.reason and not result.isolated:
            return None
        patch = trees.patch(Repository.of(result), result.base, result.tree)
        return Code(
            result.files,
            patch.decode(errors="replace"),
            result.isolated,
            result.kept_outside,
            result.test_doubt,
        )

    def _take_snapshot(self) -> Error | None:
        def snapshot() -> None:
            self.result = self.pool.save_own(self.result, f"After a turn of {self.run.id}", unsaved=False)

        try:
            when_there_is_room(self.ledger, self.run, Path(self.result.repository), snapshot)
        except Error as error:
            self.result = self.pool.update(
                self.result, unsaved=False, reason=f"No snapshot could be taken: {error}"
            )
            return error
        return None


@dataclass
class IsolatedWorkplace(GitWorkplace):
    """A worktree. Its check runs elsewhere, on the commit that would land."""

    @property
    def site(self) -> Site:
        return Commands.of(self.ledger, self.run).site(self.pool.worktree(self.result))

    def set_up(self, stop: Callable[[], bool]) -> None:
        """Runs the user's `setup` in the worktree, without the repository's lock."""
        commands, worktree = Commands.of(self.ledger, self.run, stop), self.pool.worktree(self.result)
        # If the agent's own changes may be the cause, it must get the chance to mend them.
        if (done := commands.set_up(worktree)) and done.problem and not self.result.files:
            commands.tear_down(worktree)
            raise Error(f"The setup failed: {done.problem}\n{done.output[-_SETUP_CHARS:]}".strip())

    def after_turn(self) -> None:
        end_leftovers(self.pool.worktree(self.result).path)
        error = self._take_snapshot()
        if self.result.worktree:
            with log.surviving(Error):
                Commands.of(self.ledger, self.run).tear_down(self.pool.worktree(self.result))
        if error:
            raise Error(f"{self.result.reason}. The work is still in {self.result.worktree}") from error
        self.pool.write(self._ask_for_a_look_at_the_original)

    def check(self, stop: Callable[[], bool]) -> CheckResult | None:
        checker = Checker(self.pool.repository, Commands.of(self.ledger, self.run, stop))
        if self.result.unresolved:
            self.result = self.pool.write(self._take_in_kept_files)
        # Checking takes a ref, from which a secret could be pushed. If the user forces it, its landing checks it.
        if self.result.holds_a_secret or not checker.is_needed:
            self.result = self.pool.update(self.result, check=None)
            return None
        settled = (
            ahead.check(self.pool, self.result, checker) if self.pool.read(self._lands_by_itself) else None
        )
        if settled:
            self.result = candidates.record(self.pool, self.result, checker, settled)
        else:
            result = candidates.catch_up(self.pool, self.result)
            tree = candidates.of(self.pool, result).tree
            # Whoever asks for another review wants the check run again.
            self.result, settled = candidates.check(
                self.pool, result, checker, tree, again=bool(self.run.review_of)
            )
        outcome = settled.checked.outcome
        return outcome if outcome.problem or checker.commands.settings.check else None

    def _take_in_kept_files(self, tx: Transaction) -> Result:
        report = "" if self.run.review_of else tx.get(Turn, self.run.id).response
        return conflicts.resolve(tx, self.result.id, conflicts.kept_in(report))

    def _lands_by_itself(self, tx: Transaction) -> bool:
        """Only then is it worth a place in the merge queue before it has been accepted."""
        task, result = tx.get(Task, self.run.task_id), tx.get(Result, self.result.id)
        can_be_judged = tx.config.judge is not None and bool(task.contract.acceptance_criteria)
        by_us = {"check": True, "judge": can_be_judged, "review": False}[accepts(tx, task)]
        for_the_user = result.holds or result.edited or task.contract.acceptance_policy != "verified_auto"
        return by_us and not (for_the_user or self.run.review_of)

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
    folder = Path(run.workspace)
    top = git.top_level(folder)
    in_git = top is not None
    wanted = run.executor.isolation or (setting if in_git else None)
    is_new = run.executor.kind == "agent" and not run.review_of and not run.turns
    if (result and result.isolated) or (wanted == "worktree" and is_new):
        try:
            return _enter_worktree(ledger, lists, run, result, stop)
        except Error as error:
            raise NoWorktree(str(error)) from error
    # An agent in the user's folder can read these, and the judge is sent what it has read.
    env_files = (file for each in (folder, top or folder) for file in each.glob(".env*"))
    secrets.learn_from(file for file in env_files if file.suffix not in including.EXAMPLES)
    if top:
        with log.surviving(Error):
            secrets.learn_from(top / path for path in including.env_files(Repository.around(top)))
    if in_git and run.executor.kind == "agent" and (result or not run.review_of):
        # A run in place has never needed git, so it goes on without a diff.
        with log.surviving(Error):
            pool = Pool(ledger, Repository.around(run.workspace), lists, patient=True)
            result = pool.update(result or starting.in_place(pool, run), unsaved=True, reason=None)
            return GitWorkplace(ledger, run, pool, result)
    return Workplace(ledger, run)


def _enter_worktree(
    ledger: Ledger, lists: TaskLists, run: Run, result: Result | None, stop: Callable[[], bool]
) -> Workplace:
    pool = Pool(ledger, Repository.around(run.workspace), lists, patient=True)
    with pool.repository.locked():
        held = result if result and result.isolated else starting.isolated(pool, run)
        place = IsolatedWorkplace(ledger, run, pool, pool.provide(held))
    worktree = pool.worktree(place.result)
    if held is result:
        with explained(worktree.path):
            private_git.update_refs(worktree)
            filling.note_env_files(worktree, including.env_files(pool.repository))
    learn_secrets(worktree)
    if run.status == "running" and not (run.turns and Given.load(worktree.path).set_up):
        place.set_up(stop)
    place.result = pool.write(lambda tx: _begin(tx, place))
    return place


def _begin(tx: Transaction, place: GitWorkplace) -> Result:
    run, result = tx.get(Run, place.run.id), tx.get(Result, place.result.id).but(place=None, failed_once=None)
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
    earlier = (each for each in queries.related_runs(tx, run.task_id) if each.id != run.id and each.turns)
    last = next(earlier, None)
    if last and last.executor.agent_id == run.executor.agent_id:
        return last.session_id if last.status != "failed" or last.terminal_code == "rate_limited" else None
    return None
