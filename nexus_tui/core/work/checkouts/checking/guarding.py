"""Applies the guard on tests to a result that has been checked, and holds it if the guard says so."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from nexus_tui.core.base.config.secrets import secrets_of
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.git.comparison import Comparison
from nexus_tui.core.base.text import some_of
from nexus_tui.core.work.checkouts import trees
from nexus_tui.core.work.checkouts.checking.checker import Checker
from nexus_tui.core.work.checkouts.commands import Commands
from nexus_tui.core.work.checkouts.pool import Pool
from nexus_tui.core.work.checkouts.repository import LONG_SECONDS, Repository
from nexus_tui.core.work.guard import wording
from nexus_tui.core.work.guard.check_files import CheckFiles
from nexus_tui.core.work.guard.layouts import role_of
from nexus_tui.core.work.guard.rules import Inspection, inspect
from nexus_tui.core.work.store import logs
from nexus_tui.core.work.store.graphs import accepts
from nexus_tui.core.work.store.models import Run, Task
from nexus_tui.core.work.store.results import Excerpt, Result
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import queries, results
from nexus_tui.core.work.tasks.failing import what_failed


class _Outcome(NamedTuple):
    held: str | None
    """Why it is held in every mode."""
    edited: tuple[str, ...] = ()
    doubt: str | None = None
    """Why its edits of the tests may hide a fault. Only a judge or the user can tell."""
    excerpts: tuple[Excerpt, ...] = ()


def guard(pool: Pool, run: Run, result: Result, stop: Callable[[], bool]) -> Result:
    commands, result = Commands.of(pool.ledger, run, stop), pool.current(result)
    task, contract = pool.read(lambda tx: (tx.get(Task, run.task_id), queries.contract_of(tx, run)))
    told = (task.title, contract.objective, *contract.acceptance_criteria, *contract.expected_outputs)
    try:
        found = _examine(result, commands, "\n".join(told))
    except Error as error:
        found = _Outcome(f"The guard on tests could not read it: {error}")

    def store(tx: Transaction) -> Result:
        current = tx.get(Result, result.id)
        tx.put(current.but(edited_tests=found.edited, test_doubt=found.doubt, excerpts=found.excerpts))
        judged = accepts(tx, tx.get(Task, run.task_id)) == "judge"
        return results.hold(tx, result.id, "tests", found.held or (None if judged else found.doubt))

    return pool.write(store)


def _examine(result: Result, commands: Commands, task_text: str) -> _Outcome:
    if result.reason and not result.isolated:
        raise Error(result.reason)
    repository, settings = Repository.of(result), commands.settings
    diff = Comparison(repository.git, result.base, result.tree)
    listed = repository.git.look("ls-tree", "-rz", "--name-only", result.base, seconds=LONG_SECONDS).fields
    paths, inside = set(listed), commands.workspace.relative_to(repository.top).as_posix()

    @cache
    def read(path: str) -> str:
        return repository.file_at(result.base, path).text if path in paths else ""

    made_of = CheckFiles(settings.check, read, inside)
    found = inspect(diff, made_of, settings.protected, task_text)
    findings = [each for each in found.findings if each.breach != "replaced"]
    doubt, is_proven = None, False
    # A second run could not free a result that is held, or has failed, anyway.
    if found.edited and settings.check and not (findings or result.check_failed or result.holds_a_secret):
        # A project's first tests weaken nothing.
        if any(role_of(path) or made_of.has_settings_in(path) or path in made_of.scripts for path in paths):
            doubt = _doubt(repository, result, commands, found)
        is_proven = doubt is None
    findings = findings if is_proven else list(found.findings)
    excerpts = wording.excerpts(
        diff, findings, found.edited if doubt else (), secrets_of(commands.config).hide
    )
    return _Outcome(wording.reason(findings), found.edited, doubt, excerpts)


def _doubt(repository: Repository, result: Result, commands: Commands, found: Inspection) -> str | None:
    """None if the check also passes with the base's tests."""
    edited = some_of(found.edited)
    if not result.isolated:
        return f"It edits {edited}, and in your own folder the check cannot be run without that"
    entries: dict[str, trees.TreeEntry | None] = {file.path: None for file in found.put_back}
    for file in found.put_back:
        if file.old_id:
            entries[file.old_path or file.path] = trees.TreeEntry(file.old_mode, file.old_id)
    for path, text in found.spliced.items():
        entries[path] = trees.TreeEntry("100644", trees.store(repository, text.encode()))
    tree = trees.edited(repository, result.tree, entries)
    commit = repository.private_commit(tree, [result.base], "With the base's tests")
    logs.append(commands.log, f"\nThe check runs again, without the edits of {edited}\n")
    checker = Checker(repository, commands)
    outcome = checker.check(commit, result.base).outcome
    if outcome.problem not in ("", "stopped"):
        # It may only be flaky.
        outcome = checker.check(commit, result.base).outcome
    if not outcome.problem:
        return None
    failed = what_failed(outcome.output)
    return f"The check passes only with its edits of {edited}" + (
        f". Without them: {failed}" if failed else ""
    )
