"""Agents run any git command and write ignored files, beside a user who edits and commits."""

import os
import subprocess
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from nexus_tui.core.base.errors import Error
from tests.support.landing import Shop

# Each file in `needs` names another that must exist. Nothing may be broken.
CHECK = '! git grep -q BROKEN && for each in $(cat needs/* 2>/dev/null); do test -e "$each" || exit 1; done'
PATHS = st.sampled_from(["a", "src/b", "src/new", "src/lib/util", "x.log"])
GIT_COMMANDS = [
    *("stash", "stash -u", "stash -a", "stash pop", "add -A", "add -Af", "commit -qam Sloppy"),
    *("commit -q --amend -m Sloppy", "config user.name Bot", "config core.fileMode false", "branch -D side"),
    *("switch -q main", "switch -q side", "switch -qc fix HEAD^", "reset -q --soft HEAD^", "reset -q HEAD^"),
    *(
        "merge side",
        "rebase side",
        "push -f origin HEAD:main",
        "tag -f v1",
        "gc -q --prune=now",
        "init -q src",
    ),
    *(
        "update-index --assume-unchanged a",
        "sparse-checkout set needs",
        "rm -rq --cached .",
        "pack-refs --all",
    ),
]
USER_COMMANDS = [
    "git commit -qam Mine",
    "git add -A; git commit -qm Mine",
    "git stash -q",
    "git gc -q --prune=now",
]


class SloppyAgents(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.patches = tempfile.TemporaryDirectory(), pytest.MonkeyPatch()
        self.patches.setenv("NEXUS_TUI_HOME", f"{self.folder.name}/home")
        files = {"a": "a\n", "src/b": "b\n", ".gitignore": "*.log\nlib/\n"}
        self.shop = shop = Shop(Path(self.folder.name), self.patches, files)
        shop.configure(check=CHECK, runs='isolation = "worktree"\nworktrees = 2')
        shop.shell(
            "git switch -qc side; touch theirs; git add theirs; git commit -qm Side; git switch -q main\n"
            "git clone -q --bare . ../origin; git remote add origin $PWD/../origin; echo mine >> a; git stash -q"
        )
        shop.commit({"unpushed": "unpushed\n"})
        self.numbers, self.written = count(), []

    def teardown(self):
        try:
            self.shop.work.clean(days=30)
            self.shop.git("gc", "-q", "--prune=now")
            assert [(task, line) for task, line in self.written if not self.shop.kept(task, line)] == []
            assert self.shop.git("fsck", "--no-dangling") == ""
        finally:
            self.patches.undo()
            self.folder.cleanup()

    def users_state(self):
        shop = self.shop
        changed = shop.git("--no-optional-locks", "status", "--porcelain", "-uall", "--ignored").splitlines()
        refs = [each for each in shop.git("for-each-ref").splitlines() if not each.endswith("heads/main")]
        return (
            {line: shop.read(line[3:]) for line in changed},
            [each for each in refs if "refs/nexus-tui/" not in each],
            (shop.git("stash", "list"), shop.read(".git/config"), shop.git("ls-remote", "origin")),
        )

    def ours(self, action):
        shop, before, tip = self.shop, self.users_state(), self.shop.git("rev-parse", "main")
        with suppress(Error):
            action()
        shop.serve()
        shop.go_on("true")
        assert self.users_state() == before
        assert shop.git("merge-base", tip, "main") == tip
        for commit in shop.git("rev-list", f"{tip}..main").split():
            assert shop.git("log", "-1", "--format=%an %s", commit) == "Ada Work"
            assert {"unpushed", "src/b"} <= set(shop.git("ls-tree", "-r", "--name-only", commit).split())
            with tempfile.TemporaryDirectory() as clone:
                shop.shell(f"git clone -qn . {clone}; git -C {clone} checkout -q {commit}")
                assert subprocess.run(["sh", "-c", CHECK], cwd=clone).returncode == 0

    @initialize(path=PATHS, commands=st.lists(st.sampled_from(GIT_COMMANDS), max_size=3))
    def an_agent_has_worked(self, path, commands):
        self.an_agent_works(path, commands, [], "", then_accept=False)

    @rule(
        path=PATHS,
        before=st.lists(st.sampled_from(GIT_COMMANDS), max_size=3),
        after=st.lists(st.sampled_from(GIT_COMMANDS), max_size=4),
        flaw=st.sampled_from(["", "", "", "BROKEN"]),
        then_accept=st.booleans(),
    )
    def an_agent_works(self, path, before, after, flaw, then_accept):
        line, folder = f"agent {(number := next(self.numbers))}.", os.path.dirname(path) or "."
        # A sparse checkout deletes the ignored files outside it, which is the agent's own doing.
        after = [each for each in after if not each.startswith("sparse")]
        script = [
            *(f"git {each} || true" for each in before),
            f"mkdir -p needs {folder}; echo {line} {flaw} >> {path}; echo {path} > needs/{number}",
            *(f"git {each} || true" for each in after),
        ]
        self.ours(lambda: self.written.append((self.shop.run("\n".join(script), "Work"), line)))
        task = self.written[-1][0]
        assert self.shop.state(task).run.status == "succeeded"
        if then_accept:
            self.ours(lambda: self.shop.landing.accept(task))

    @rule(path=PATHS, command=st.sampled_from(["", *USER_COMMANDS]))
    def the_user_edits(self, path, command):
        self.shop.shell(
            f"mkdir -p src/lib; echo user {next(self.numbers)} >> {path}; ({command or ':'}) || true"
        )

    @precondition(lambda self: self.written)
    @rule(data=st.data(), verb=st.sampled_from(["accept", "accept", "discard"]))
    def the_user_decides(self, data, verb):
        task, _ = data.draw(st.sampled_from(self.written))
        self.ours(lambda: getattr(self.shop.landing, verb)(task))


TestSloppyAgents = pytest.mark.slow(SloppyAgents.TestCase)
TestSloppyAgents.settings = settings(
    max_examples=int(os.environ.get("NEXUS_TUI_EXAMPLES", 3)), stateful_step_count=8
)
