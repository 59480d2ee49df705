"""Whatever state the user's checkout is in, a landing succeeds or says why not, and nothing of theirs is lost."""

import os

import pytest

from nexus_tui.core.base.git import commands
from nexus_tui.core.work.checkouts import repository
from nexus_tui.core.workspace import Workspace
from tests.support.landing import CART, edit

WORK = (
    f"{edit(2, 'agent')}; mkdir docs; echo agent > docs/new.txt; echo agent > notes.log; git add -f notes.log"
)


def everything(shop):
    """The user's files, index, branch and stash."""
    files = {
        path: os.readlink(path) if path.is_symlink() else path.read_bytes()
        for path in shop.path.rglob("*")
        if ".git" not in path.parts and (path.is_symlink() or path.is_file())
    }
    return (
        files,
        (shop.path / ".git/index").read_bytes(),
        shop.git("for-each-ref", "refs/heads", "refs/stash"),
    )


def test_edits_to_other_files_stay_staged_unstaged_untracked_and_ignored(shop):
    task = shop.run(WORK)
    shop.git("config", "merge.autoStash", "true")
    shop.write({"README.md": "staged\n"})
    shop.git("add", "README.md")
    shop.write({"README.md": "unstaged\n", "docs/mine.txt": "untracked\n", "build/out": "ignored\n"})
    before = shop.status()
    assert shop.accept(task).state == "landed"
    assert (before, shop.status()) == (["MM README.md", "?? docs/"], ["MM README.md", "?? docs/mine.txt"])
    assert [shop.git("show", ":README.md"), shop.read("README.md")] == ["staged", "unstaged\n"]
    assert (shop.read("build/out"), shop.git("stash", "list")) == ("ignored\n", "")
    # Had only the branch moved, this commit would revert the landing.
    shop.git("commit", "-qm", "Mine")
    assert shop.git("show", "--name-only", "--format=") == "README.md"


@pytest.mark.parametrize(
    ("obstacle", "named", "clear"),
    [
        ("echo mine >> cart.py", "cart.py", "git checkout -q cart.py"),
        ("echo mine >> cart.py; git add cart.py; git show HEAD:cart.py > cart.py", "cart.py", "git reset -q"),
        ("rm cart.py", "cart.py", "git checkout -q cart.py"),
        (
            "git update-index --assume-unchanged cart.py; echo mine >> cart.py",
            "cart.py",
            "git show :cart.py > cart.py; git update-index --no-assume-unchanged cart.py",
        ),
        ("mkdir docs; echo mine > docs/new.txt", "docs/new.txt", "rm docs/new.txt"),
        ("echo mine > notes.log", "notes.log", "rm notes.log"),
        ("echo mine > docs", "docs", "rm docs"),
        ("mkdir build; ln -s build docs", "docs", "rm docs"),
        ("mkdir notes.log; echo mine > notes.log/a", "notes.log/a", "rm notes.log/a"),
    ],
)
def test_the_users_file_in_the_way_wins_until_it_is_clear(shop, obstacle, named, clear):
    task = shop.run(WORK)
    shop.shell(obstacle)
    before = everything(shop)
    result = shop.accept(task)
    assert (result.state, result.blocking, named in result.reason) == ("waiting", (named,), True)
    assert everything(shop) == before
    shop.shell(clear)
    shop.serve()
    assert (shop.result(task).state, shop.read("docs/new.txt")) == ("landed", "agent\n")


def test_an_edit_that_the_user_commits_is_merged(shop):
    task = shop.run(WORK)
    shop.write({"cart.py": CART + "mine\n"})
    assert shop.accept(task).state == "waiting"
    shop.git("commit", "-qam", "Mine")
    shop.serve()
    assert shop.read("cart.py") == CART.replace("line 2\n", "agent\n") + "mine\n"


DIVERGE = "git switch -qc side; echo side > README.md; git commit -qam Side; git switch -q main; echo main > README.md; git commit -qam Main"  # noqa: E501


@pytest.mark.parametrize(
    ("busy", "says", "end"),
    [
        (f"{DIVERGE}; git rebase side", "rebase is under way", "git rebase --abort"),
        (f"{DIVERGE}; git merge side", "merge is under way", "git merge --abort"),
        (f"{DIVERGE}; git cherry-pick side", "cherry-pick is under way", "git cherry-pick --abort"),
        (f"{DIVERGE}; git revert -n HEAD", "revert is under way", "git revert --abort"),
        (f"{DIVERGE}; git bisect start; git checkout -q side", "bisect is under way", "git bisect reset"),
        ("touch .git/index.lock", "index.lock", "rm .git/index.lock"),
        ("touch .git/refs/heads/main.lock", "lock of main", "rm .git/refs/heads/main.lock"),
        ("git switch -qc other; git branch -D main", "main no longer exists", "git switch -qc main"),
    ],
    ids=["rebase", "merge", "cherry-pick", "revert", "bisect", "index lock", "branch lock", "deleted"],
)
def test_a_landing_waits_while_git_is_busy_with_the_branch(shop, busy, says, end):
    task = shop.run(WORK)
    shop.shell(f"{busy} || true")
    before = everything(shop)
    result = shop.accept(task)
    assert (result.state, says in result.reason, everything(shop)) == ("waiting", True, before)
    shop.shell(end)
    shop.serve()
    assert (shop.result(task).state, shop.status()) == ("landed", [])


def test_after_a_switch_it_lands_on_the_branch_that_it_started_from(shop):
    task = shop.run(WORK)
    shop.shell("git switch -qc other; echo mine >> cart.py")
    before = everything(shop)[:2]
    assert shop.accept(task).state == "landed"
    assert (everything(shop)[:2], len(shop.subjects("other")), len(shop.subjects())) == (before, 1, 2)


def test_a_branch_that_is_checked_out_in_another_worktree_is_moved_with_its_files(shop, tmp_path):
    task = shop.run(WORK)
    shop.shell(f"git switch -qc other; git worktree add -q {tmp_path}/second main")
    assert shop.accept(task).state == "landed"
    assert (
        (tmp_path / "second/docs/new.txt").exists(),
        shop.git("status", "-s", cwd=tmp_path / "second"),
    ) == (True, "")


def test_a_commit_that_the_user_reset_away_does_not_come_back(shop):
    shop.commit({"secret": "oops\n"}, "Oops")
    task = shop.run(WORK, "Work")
    shop.git("reset", "-q", "--hard", "HEAD^")
    shop.accept(task)
    assert (shop.subjects(), (shop.path / "secret").exists()) == (["Work", "Start"], False)


def test_work_whose_branch_was_renamed_can_land_on_another(shop):
    task = shop.run(WORK)
    shop.git("branch", "-m", "trunk")
    assert (shop.accept(task).state, shop.accept(task, onto="trunk").state) == ("waiting", "landed")
    assert len(shop.subjects("trunk")) == 2


@pytest.mark.parametrize(
    ("spoil", "says", "mend"),
    [
        (
            "git config user.useConfigOnly true; git config --unset user.email",
            "does not know who you are",
            "git config user.email a@b.c",
        ),
        (
            "git config commit.gpgSign true; git config gpg.program $PWD/.git/hangs",
            "could not be signed: git took over",
            "git config commit.gpgSign false",
        ),
        (
            "git config commit.gpgSign true; git config gpg.program false",
            "could not be signed",
            "git config commit.gpgSign false",
        ),
        (
            "mkdir .git/hooks; cp .git/fails .git/hooks/reference-transaction",
            "the hook says no",
            "rm -r .git/hooks",
        ),
    ],
    ids=["no identity", "signer hangs", "signer fails", "hook fails"],
)
def test_a_commit_that_cannot_be_made_goes_back_to_the_user_with_the_reason(
    shop, monkeypatch, spoil, says, mend
):
    monkeypatch.setattr(repository, "SIGNING_SECONDS", 0.3 if "hangs" in spoil else commands.SECONDS)
    monkeypatch.delenv("EMAIL", raising=False)
    shop.script("hangs", "exec sleep 600"), shop.script("fails", "echo the hook says no >&2; exit 1")
    shop.shell(spoil)
    task = shop.run(WORK)
    before = everything(shop)
    result = shop.accept(task)
    assert (shop.state(task).task.phase, says in result.reason, everything(shop)) == ("review", True, before)
    monkeypatch.setattr(repository, "SIGNING_SECONDS", commands.SECONDS)
    shop.shell(mend)
    assert shop.accept(task).state == "landed"


def test_the_commit_is_signed_if_the_user_signs_theirs(shop):
    signature = "-----BEGIN PGP SIGNATURE-----\\nsigned\\n-----END PGP SIGNATURE-----"
    signer = shop.script(
        "sign", f"cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; printf -- '{signature}\\n'"
    )
    shop.shell(f"git config commit.gpgSign yes; git config gpg.program {signer}")
    shop.accept(shop.run(WORK))
    assert "gpgsig" in shop.git("cat-file", "commit", "main")


def test_files_that_cannot_all_be_written_are_put_back(shop):
    """As on a full disk, git fails after it has written some of the files."""
    task = shop.run(f"{WORK}; echo agent > z.big")
    shop.write({".git/info/attributes": "z.big filter=full\n", "README.md": "mine\n"})
    shop.shell(
        "git config filter.full.smudge false; git config filter.full.clean cat; git config filter.full.required true"
    )
    before = everything(shop)[::2]
    result = shop.accept(task)
    assert (result.state, "z.big" in result.reason) == ("open", True)
    assert (everything(shop)[::2], shop.status()) == (before, [" M README.md"])
    shop.write({".git/info/attributes": ""})
    assert shop.accept(task).state == "landed"


def test_odd_names_links_and_folders_that_become_files_land(shop):
    shop.commit({"was-folder/a": "a\n", "was-file": "b\n", "moved.txt": CART * 3})
    names = ["-rf", ":(glob)*", 'a b\n"c".txt', "결제.txt", os.fsdecode(b"caf\xe9")]
    shop.script(
        "names",
        "\n".join(f"echo odd > './{name}'" for name in names[:-1]) + "\necho odd > \"$(printf 'caf\\351')\"",
    )
    task = shop.run(
        f"{shop.path}/.git/names; rm -r was-folder was-file; touch was-folder; mkdir was-file; touch was-file/x\n"
        "ln -s cart.py link; chmod +x cart.py; mv moved.txt 'moved again'; printf '\\0' > binary",
        title="--amend $(touch pwned) \x1b[2J",
    )
    files = {file.path: file for file in shop.result(task).files}
    assert (files["moved again"].old_path, files["binary"].binary, set(names) <= set(files)) == (
        "moved.txt",
        True,
        True,
    )
    shop.landing.drop_file(task, ":(glob)*")
    assert (shop.accept(task).state, shop.status()) == ("landed", [])
    assert [(shop.path / name).exists() for name in names] == [True, False, True, True, True]
    assert (os.readlink(shop.path / "link"), os.access(shop.path / "cart.py", os.X_OK)) == ("cart.py", True)
    assert shop.subjects()[0] == "--amend $(touch pwned) \ufffd[2J"


def test_a_worktree_of_the_users_that_was_moved_by_hand_still_gets_the_files(shop, tmp_path):
    shop.shell(f"git worktree add -qb mine {tmp_path}/before; mv {tmp_path}/before {tmp_path}/after")
    shop.path = tmp_path / "after"
    shop.workspace = Workspace(shop.path)
    assert shop.accept(shop.run(WORK, "Work")).state == "landed"
    assert (shop.subjects("mine"), shop.status()) == (["Work", "Start"], [])


def test_a_landing_waits_while_git_has_lost_the_worktree_that_is_on_its_branch(shop, tmp_path):
    task = shop.run(WORK)
    shop.shell(f"git switch -qc other; git worktree add -q {tmp_path}/before main")
    (tmp_path / "before").rename(after := tmp_path / "after")
    result = shop.accept(task)
    assert (result.state, "git worktree repair" in result.reason) == ("waiting", True)
    shop.git("worktree", "repair", cwd=after)
    shop.serve()
    assert (shop.result(task).state, shop.git("status", "-s", cwd=after)) == ("landed", "")


@pytest.mark.parametrize("saved", ["cart.py", "README.md", "new"])
@pytest.mark.parametrize("moment", [0, 2])
def test_a_save_in_the_middle_of_a_landing_wins(shop, monkeypatch, saved, moment):
    task = shop.run("echo agent | tee -a cart.py > new; rm README.md")
    moments = iter(range(100))

    def saving(move):
        def save_first(source, *more, **how):
            if "nexus-tui-landing" in f"{source} {more}" and next(moments) == moment:
                shop.write({saved: "mine\n"})
            return move(source, *more, **how)

        return save_first

    for name in ("rename", "link"):
        monkeypatch.setattr(os, name, saving(getattr(os, name)))
    result = shop.accept(task)
    assert (shop.read(saved), [line[3:] for line in shop.status()]) == ("mine\n", [saved])
    # A file that is saved once the landing has deleted it is simply a new one.
    assert result.state == ("landed" if (saved, moment) == ("README.md", 2) else "waiting")
