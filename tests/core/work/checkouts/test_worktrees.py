"""The pool: what a worktree is given, what a snapshot keeps, and when a worktree is reused."""

import shutil
import subprocess
from pathlib import Path

import pytest

from nexus_tui.core.watch.fleet import Fleet
from nexus_tui.core.work.checkouts import snapshots
from nexus_tui.core.work.checkouts.pool import Pool
from nexus_tui.core.workspace import Workspace
from tests.support.landing import CART, Shop, edit
from tests.support.repository import write_files
from tests.support.work import WorkDriver

COMMIT = "git add -A; git commit -qm Mine"


def test_a_worktree_gets_its_included_files_its_setup_and_a_slot(shop):
    shop.commit({".worktreeinclude": ".env\nbuild/keep/\nuntracked\n"})
    shop.write({".env": "KEY=1\n", "build/keep/a": "a", "build/other": "", "untracked": "", "shared": "S"})
    (shop.path / "build/keep/link").symlink_to(shop.path / "shared")
    shop.configure(setup='echo "$NEXUS_TUI_SLOT" > port; echo generated > lock')
    task = shop.run(
        'test "$(cat .env build/keep/link port | xargs)" = "KEY=1 S1"; test ! -e build/other -a ! -e untracked\n'
        f'test "$NEXUS_PROJECT_ROOT" = {shop.path}; echo KEY=2 > .env; echo T > build/keep/link\n'
        "rm .gitignore; echo agent >> lock"
    )
    assert shop.state(task).run.status == "succeeded"
    assert shop.changed(task) == {".gitignore": "deleted"}
    assert (shop.result(task).left_out, shop.kept(task, "KEY=2")) == (
        (".env", "build/keep/link", "lock"),
        True,
    )
    assert (shop.read(".env"), shop.read("shared")) == ("KEY=1\n", "S")
    assert shop.state(shop.run('test "$(cat port)" = 2')).run.status == "succeeded"
    assert (fleet := Fleet(shop.workspace)).discover() is False and list(fleet.members) == [shop.path]


@pytest.mark.parametrize(
    ("prepare", "says"),
    [
        ("git checkout -q --detach", "No branch is checked out"),
        ("git switch -q --orphan fresh", "fresh has no commits yet"),
        (f"echo '*.psd filter=lfs' > .gitattributes; {COMMIT}", "Git LFS"),
        ("touch .git/no-deps", "The setup failed: sh ended with status 1\nno deps"),
    ],
    ids=["detached", "no commits", "lfs", "setup"],
)
def test_a_worktree_that_would_not_work_is_refused_before_the_agent_starts(shop, prepare, says):
    shop.configure(setup=f"! test -e {shop.path}/.git/no-deps || {{ echo no deps; false; }}")
    shop.shell(prepare)
    run = shop.state(shop.run("true")).run
    assert (run.terminal_code, says in run.terminal_message) == ("worktree_unavailable", True)
    assert not shop.prompt.exists()


def test_filters_such_as_lfs_work_and_hooks_do_not_get_in_the_way(shop):
    shop.shell("git config filter.lfs.clean 'tr a-z A-Z'; git config filter.lfs.smudge 'tr A-Z a-z'")
    shop.commit({".gitattributes": "*.bin filter=lfs\n", "a.bin": "large\n"})
    shop.script("hooks/post-checkout", "exit 1")
    shop.accept(shop.run("grep -q large a.bin; echo larger > a.bin"))
    assert (shop.git("show", "main:a.bin"), shop.read("a.bin")) == ("LARGER", "larger\n")


@pytest.mark.parametrize(
    "script",
    [
        f"echo precious > a; {COMMIT}",
        f"git switch -qc mine; echo precious > a; {COMMIT}",
        "echo precious > a; exit 3",
        "echo precious > a; rm .git",
        'echo precious > a; touch "$(git rev-parse --git-dir)/index.lock"',
        'echo precious > a; echo damaged > "$(git rev-parse --git-dir)/index"',
        'echo precious > a; rm -r "$(git rev-parse --git-dir)"',
    ],
)
def test_whatever_the_agent_does_to_git_its_work_is_kept_and_lands_as_one_commit(shop, script):
    task = shop.run(script, "Work")
    assert (shop.changed(task), shop.kept(task, "precious")) == ({"a": "added"}, True)
    shop.commit({"b": ""}, "Meanwhile")
    assert (shop.accept(task).state, shop.subjects()) == ("landed", ["Work", "Meanwhile", "Start"])
    assert "branch refs/heads/mine" not in shop.git("worktree", "list", "--porcelain")
    assert shop.changed(shop.run("git status >/dev/null; touch c")) == {"c": "added"}


def test_a_commit_that_the_agent_left_behind_stays_reachable(shop):
    task = shop.run(f"echo precious > a; {COMMIT}; git checkout -q HEAD^")
    assert (shop.changed(task), shop.kept(task, "precious")) == ({}, True)


def test_an_agent_that_merges_the_branch_is_not_credited_with_its_commits(shop):
    task = shop.run("touch a")
    shop.commit({"b": ""})
    shop.landing.send_back(task, "Catch up")
    shop.go_on(f"{COMMIT}; git rebase -q main")
    assert (shop.changed(task), "Catch up" in shop.prompt.read_text()) == ({"a": "added"}, True)


def test_the_files_of_a_repository_that_the_agent_made_are_ordinary_files(shop):
    identity = "-c user.name=A -c user.email=a@b.c"
    task = shop.run(
        f"git init -q app; echo a > app/a; git -C app add a; git -C app {identity} commit -qm A\n"
        "git init -q app/inner; echo b > app/inner/b"
    )
    assert shop.changed(task) == {"app/a": "added", "app/inner/b": "added"}


@pytest.mark.parametrize("hide", ["", "echo junk >> .gitignore", "rm junk; git init -q junk; touch junk/a"])
def test_a_reused_worktree_keeps_only_ignored_files(shop, hide):
    first = shop.run(f"{edit(2, 'junk')}; touch junk; mkdir build; touch build/cache; {hide}")
    folder = shop.result(first).worktree
    shop.landing.discard(first)
    second = shop.run('test -z "$(git status --porcelain)" -a -e build/cache -a ! -e junk')
    assert (shop.result(second).worktree, shop.state(second).run.status) == (folder, "succeeded")


def test_a_full_pool_saves_a_waiting_worktree_before_it_gives_it_away(shop):
    shop.configure(runs='isolation = "worktree"\nworktrees = 1')
    first = shop.run("echo agent > a")
    folder = shop.landing.worktree(first)
    write_files(folder, {"b": "typed by the user\n"})
    second = shop.run("test ! -e a; touch c")
    assert (shop.result(first).worktree, shop.result(second).worktree) == (None, str(folder))
    assert (shop.changed(first), shop.changed(second)) == ({"a": "added", "b": "added"}, {"c": "added"})
    assert (shop.landing.worktree(first) / "b").read_text() == "typed by the user\n"
    assert [shop.accept(each).state for each in (second, first)] == ["landed", "landed"]


def test_a_worktree_that_the_user_deleted_is_made_again_from_its_snapshot(shop):
    task = shop.run("echo agent > a")
    shutil.rmtree(shop.result(task).worktree)
    shop.landing.send_back(task, "More")
    shop.go_on("echo more >> a")
    assert (shop.accept(task).state, shop.read("a")) == ("landed", "agent\nmore\n")


def test_a_worktree_from_a_database_that_is_gone_is_saved_before_its_reuse(shop):
    shop.run("true")
    write_files(Path(shop.result("t1").worktree), {"a": "precious\n"})
    shop.work.ledger.database.close()
    for file in shop.home.data.glob("work.db*"):
        file.unlink()
    shop.run("test ! -e a")
    assert shop.git("show", "refs/nexus-tui/rescued:a") == "precious"


def test_a_workspace_in_a_subfolder_works_in_that_subfolder(tmp_path, monkeypatch):
    shop = Shop(tmp_path, monkeypatch, {"app/cart.py": CART})
    shop.workspace = Workspace(shop.path / "app")
    assert shop.changed(shop.run(edit(2, "agent"))) == {"app/cart.py": "modified"}


def test_a_run_in_place_gets_a_diff_without_the_users_earlier_edits(shop):
    shop.configure(runs="")
    shop.write({"README.md": "mine\n", "draft": "mine\n", "data": b"0" * (9 << 20)})
    index = (shop.path / ".git/index").read_bytes()
    task = shop.run(f"{edit(2, 'agent')}; mkdir -p .nexus/state; touch .nexus/state/x")
    assert (shop.changed(task), shop.result(task).isolated) == ({"cart.py": "modified"}, False)
    shop.shell("git gc -q --prune=now; git init -q --bare ../mirror; git push -q --mirror ../mirror")
    assert "draft" not in shop.git("log", "--all", "--name-only", cwd=shop.path.parent / "mirror")
    diff = shop.landing.current(task)
    assert [file.path for file in diff.compare("HEAD", diff.tree).files] == ["README.md", "cart.py", "draft"]
    assert WorkDriver(shop.workspace).do(task, "close", resolution="done")["ok"]
    assert ((shop.path / ".git/index").read_bytes(), shop.subjects()) == (index, ["Start"])


def test_an_executor_can_ask_for_a_worktree_or_for_none(shop):
    assert not shop.result(shop.run("true", isolation="none")).isolated
    shop.configure(runs="")
    task = shop.run("touch a", isolation="worktree")
    diff = WorkDriver(shop.workspace).run(shop.state(task).run.id)["diff"]
    assert (diff["files"], diff["branch"]) == (
        [{"path": "a", "status": "added", "added": 0, "removed": 0}],
        "main",
    )


def test_a_turns_snapshot_does_not_replace_a_later_one_taken_while_it_read(shop, monkeypatch):
    take = snapshots.take

    def overtaken(repository, result, lists, **options):
        monkeypatch.setattr(snapshots, "take", take)
        found = take(repository, result, lists, **options)
        write_files(Path(result.worktree), {"late": "late\n"})
        with repository.locked():
            Pool(shop.work.ledger, repository, lists).save(result, "Edited by the user")
        return found

    monkeypatch.setattr(snapshots, "take", overtaken)
    assert shop.changed(shop.run("echo one > a")) == {"a": "added", "late": "added"}


@pytest.mark.parametrize("lose", ["git pack-refs --all", "git update-ref -d {}"])
def test_snapshots_go_on_when_their_ref_was_packed_or_deleted(shop, lose):
    task = shop.run("echo precious > a")
    shop.shell(lose.format(shop.result(task).git_ref))
    shop.landing.discard(task)
    assert shop.changed(shop.run("echo other > b")) == {"b": "added"}
    assert shop.kept(task, "precious")


def test_a_worktree_in_which_an_unknown_process_works_is_not_given_to_another_task(shop):
    first = shop.run("touch a")
    folder = shop.accept(first).worktree
    with subprocess.Popen(["cat"], cwd=folder, stdin=subprocess.PIPE):
        assert shop.result(shop.run("touch b")).worktree != folder
    assert shop.result(shop.run("touch c")).worktree == folder
