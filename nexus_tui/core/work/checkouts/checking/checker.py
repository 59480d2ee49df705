"""Checks a commit where no agent has worked: in a clean checkout, with `setup`, the user's hook and the check.

Nothing here takes the repository's lock or touches a task, so any number of threads and processes may check at once.
"""

import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from nexus_tui.core.base.config.secrets import secrets_of
from nexus_tui.core.base.disk.files import stamp
from nexus_tui.core.base.disk.records import load_record, save_record
from nexus_tui.core.base.text import digest
from nexus_tui.core.base.values import immutable
from nexus_tui.core.work.checkouts import trees
from nexus_tui.core.work.checkouts.checking import clean
from nexus_tui.core.work.checkouts.commands import Commands, end_leftovers
from nexus_tui.core.work.checkouts.folder import filling, including, private_git, reading
from nexus_tui.core.work.checkouts.folder.worktree import Worktree
from nexus_tui.core.work.checkouts.repository import Repository, explained
from nexus_tui.core.work.judge.outcomes import CheckResult
from nexus_tui.core.work.judge.review import MISTAKEN

_MOST_ROUNDS = 3
_HOOK = "the pre-commit hook"


class Checked(NamedTuple):
    tree: str
    step: Literal["setup", "hook", "check"]
    """The one that failed, or else the last."""
    outcome: CheckResult
    """Its `problem` is empty for a pass, and "stopped" if it was stopped."""
    after: str
    """The tree of the tracked files once the commands had run."""


class Settled(NamedTuple):
    checked: Checked
    """Of the tree with the repairs."""
    repairs: Mapping[str, trees.TreeEntry | None]
    """What the commands changed in tracked files, and do not change on the base."""
    unsettled: tuple[str, ...] = ()
    """The files that they change again every time. There are no repairs then."""


@immutable
class Checker:
    repository: Repository
    commands: Commands

    @property
    def is_needed(self) -> bool:
        """Whether anything could refuse a commit."""
        settings = self.commands.settings
        return bool(settings.check or settings.mistaken or self._hook)

    def check(self, commit: str, parent: str | None = None, *, again: bool = False) -> Checked:
        """With `parent`, the hook runs on the change from there. Only with `again` is a known pass run again."""
        tree = self.repository.tree_of(commit)
        return self._foregone(tree, parent, again) or self._run(commit, tree, parent)

    def settle(self, parent: str, tree: str, *, again: bool = False) -> Settled:
        """Checks `tree` as a commit on `parent`. What the commands change in it is taken in, and checked again."""
        first = checked = self._check_tree(parent, tree, again)
        for rounds in range(1, _MOST_ROUNDS + 1):
            changed = self._changed_only_here(parent, checked)
            if not changed:
                repairs = trees.changes(self.repository, tree, checked.tree)
                return Settled(checked, {path: change.new for path, change in repairs.items()})
            if rounds < _MOST_ROUNDS:
                checked = self._check_tree(
                    parent, trees.edited(self.repository, checked.tree, changed), again
                )
        return Settled(first, {}, tuple(changed))

    def known_pass(self, tree: str, parent: str | None = None) -> Checked | None:
        """A pass belongs to one tree and one set of commands."""
        found = load_record(self._record(tree, parent), lambda raw: (str(raw["output"]), str(raw["after"])))
        if found is None or (found[1] != tree and not self.repository.resolve(f"{found[1]}^{{tree}}")):
            return None
        words = self.commands.settings.check
        command = secrets_of(self.commands.config).hide(shlex.join(words)) or _HOOK
        return Checked(tree, "check" if words else "hook", CheckResult(command, "", found[0]), found[1])

    @contextmanager
    def checkout(self, commit: str) -> Iterator[Worktree]:
        """A clean checkout of the commit with its included files. `setup` has not run. `teardown` follows it."""
        with clean.checkout(self.commands.home, self.repository, commit) as worktree:
            filling.include(worktree)
            try:
                yield worktree
            finally:
                end_leftovers(worktree.path)
                self.commands.tear_down(worktree)

    def _foregone(self, tree: str, parent: str | None, again: bool) -> Checked | None:
        """The outcome, if nothing need run to know it."""
        if self.commands.settings.mistaken:
            return Checked(tree, "check", MISTAKEN, tree)
        return None if again else self.known_pass(tree, parent)

    def _run(self, commit: str, tree: str, parent: str | None) -> Checked:
        records = {self._record(tree, None), self._record(tree, parent)}
        commands = self.commands
        most = commands.config.runs.checks_at_once or commands.slots
        with clean.among_at_most(most, commands.home, self.repository, commands.stop) as may_run:
            if not may_run:
                return Checked(tree, "check", CheckResult("check", "stopped", ""), tree)
            with self.checkout(commit) as worktree:
                step, outcome = self._run_steps(worktree, commit, parent)
                checked = Checked(tree, step, outcome, reading.read_tracked(worktree, tree))
        with explained(self._folder):
            for record in records:
                if not outcome.problem:
                    save_record(record, {"output": outcome.output, "after": checked.after}, sync=False)
                elif outcome.problem != "stopped" and step != "hook":
                    record.unlink(missing_ok=True)
        return checked

    def _check_tree(self, parent: str, tree: str, again: bool) -> Checked:
        if foregone := self._foregone(tree, parent, again):
            return foregone
        return self._run(self.repository.private_commit(tree, [parent], "What would land"), tree, parent)

    def _changed_only_here(self, parent: str, checked: Checked) -> dict[str, trees.TreeEntry | None]:
        changed = trees.changes(self.repository, checked.tree, checked.after)
        if not changed or checked.outcome.problem == "stopped":
            return {}
        base = self.check(parent, parent)
        always = trees.changes(self.repository, base.tree, base.after)
        return {path: change.new for path, change in changed.items() if path not in always}

    def _run_steps(
        self, worktree: Worktree, commit: str, parent: str | None
    ) -> tuple[Literal["setup", "hook", "check"], CheckResult]:
        commands, settings = self.commands, self.commands.settings
        if (done := commands.set_up(worktree)) and done.problem:
            return "setup", done
        site = commands.site(worktree)
        minutes = settings.check_timeout_minutes
        done = CheckResult(_HOOK, "", "")
        if parent and (hook := self._hook):
            # As in a real commit, the change is staged on its parent. Git too runs a hook with no `#!` through sh.
            with explained(worktree.path):
                private_git.set_head(worktree, parent)
                ran = commands.run(
                    replace(site, folder=worktree.path), ("sh", "-c", '"$0"', str(hook)), minutes
                )
                private_git.set_head(worktree, commit)
            done = ran._replace(command=_HOOK, problem=ran.problem.replace("sh ", "it ", 1))
        if done.problem or not settings.check:
            return "hook", done
        return "check", commands.run(site, settings.check, minutes)

    @cached_property
    def _hook(self) -> Path | None:
        return self.repository.hook("pre-commit") if self.commands.settings.commit_hooks else None

    @property
    def _folder(self) -> Path:
        return clean.folder(self.commands.home, self.repository)

    def _record(self, tree: str, parent: str | None) -> Path:
        settings, top = self.commands.settings, self.repository.top
        hook = self._hook if parent else None
        depends_on = (
            (str(self.commands.workspace), settings.check, settings.setup),
            (str(hook), stamp(hook), self.repository.tree_of(parent)) if hook and parent else None,
            [
                (path, stamp(top / path))
                for path in including.included(self.repository)
                if (top / path).is_file()
            ],
        )
        return self._folder / clean.PASSES / f"{tree}-{digest(repr(depends_on))}.json"
