"""The user's git commands in any order with runs and landings: no byte of the user's, or of an agent's, is lost."""

import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from nexus_tui.core.base.errors import Error
from tests.support.landing import Shop

PATHS = st.sampled_from(["a", "b", "new", "dir", "dir/c", "x.log"])
USER_COMMANDS = [
    "git add -A",
    "git commit -qam Mine",
    "git add -A && git commit -qm Mine",
    "git commit -q --amend --no-edit",
    "git stash -qu",
    "git stash pop -q",
    "git switch -q side",
    "git switch -q main",
    "git reset -q HEAD^",
    "git rebase side",
    "git rebase --abort || git merge --abort",
    "git merge --no-commit --no-ff side",
    "touch .git/index.lock",
    "rm .git/index.lock",
]


class UserAndAgents(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.patches = tempfile.TemporaryDirectory(), pytest.MonkeyPatch()
        self.patches.setenv("NEXUS_TUI_HOME", f"{self.folder.name}/home")
        self.shop = Shop(
            Path(self.folder.name), self.patches, {"a": "a\n", "b": "b\n", ".gitignore": "*.log\n"}
        )
        self.shop.configure(runs='isolation = "worktree"\nworktrees = 2')
        self.shop.shell("git commit -q --allow-empty -m Second; git branch side")
        self.numbers, self.written = count(), {}

    def teardown(self):
        for task, line in self.written.items():
            assert self.shop.kept(task, line)
        self.patches.undo()
        self.folder.cleanup()

    def users_state(self):
        """What is theirs alone: every uncommitted file as it is on disk and in the index, and their stash."""
        shop = self.shop
        lines = shop.git("--no-optional-locks", "status", "--porcelain=v2", "-uall", "--ignored").splitlines()
        paths = (shop.path / line.split("\t")[0].split()[-1] for line in lines)
        on_disk = [path.read_bytes() for path in paths if path.is_file()]
        return lines, on_disk, shop.git("stash", "list"), shop.git("branch", "--show-current")

    def ours(self, action, *, may_drop_a_commit=False):
        shop = self.shop
        before, commits = (
            self.users_state(),
            set(shop.git("log", "--branches", "--format=%H %s").splitlines()),
        )
        with suppress(Error):
            action()
        shop.serve()
        shop.go_on("git checkout -q HEAD -- .")
        # Others may have been giving way to the task that has just resolved its conflict.
        while any(shop.result(task).state == "queued" for task in self.written):
            shop.serve()
            shop.go_on("git checkout -q HEAD -- .")
        assert self.users_state() == before
        gone = commits - set(shop.git("log", "--branches", "--format=%H %s").splitlines())
        assert [each for each in gone if not (may_drop_a_commit and each.endswith("Work"))] == []

    @initialize(paths=st.lists(PATHS, min_size=2, max_size=2))
    def two_agents_have_worked(self, paths):
        for path in paths:
            self.an_agent_works(path)

    @rule(path=PATHS)
    def the_user_types(self, path):
        with suppress(OSError):
            (self.shop.path / path).parent.mkdir(exist_ok=True)
            with open(self.shop.path / path, "a") as file:
                file.write(f"user {next(self.numbers)}\n")

    @rule(command=st.sampled_from(USER_COMMANDS))
    def the_user_runs_git(self, command):
        self.shop.shell(f"({command}) || true")

    @rule(path=PATHS)
    def an_agent_works(self, path):
        line, before = f"agent {next(self.numbers)}.", self.users_state()
        room = "test -d dir || rm -f dir; mkdir -p dir" if "/" in path else f"test -f {path} || rm -rf {path}"
        task = self.shop.run(f"{room}; echo {line} >> {path}; git add -f {path}", "Work")
        assert self.users_state() == before
        if self.shop.result(task):
            self.written[task] = line

    @precondition(lambda self: self.written)
    @rule(data=st.data(), times=st.integers(1, 2))
    def the_user_accepts(self, data, times):
        for _ in range(times):
            task = data.draw(st.sampled_from(list(self.written)))
            self.ours(lambda task=task: self.shop.landing.accept(task))

    @precondition(lambda self: self.written)
    @rule(data=st.data(), verb=st.sampled_from(["take_back", "revert", "discard", "restore"]))
    def the_user_changes_their_mind(self, data, verb):
        task = data.draw(st.sampled_from(list(self.written)))
        self.ours(lambda: getattr(self.shop.landing, verb)(task), may_drop_a_commit=verb == "take_back")

    @invariant()
    def only_landed_work_is_done(self):
        for task in self.written:
            state = self.shop.state(task)
            assert state.task.done == (state.result.state == "landed")
            assert state.result.state in ("open", "waiting", "landed", "discarded")
            assert "details in" not in (state.result.reason or "")


TestUserAndAgents = pytest.mark.slow(UserAndAgents.TestCase)
TestUserAndAgents.settings = settings(max_examples=6, stateful_step_count=20)
