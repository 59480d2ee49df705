"""Whatever an agent does with git stays in its checkout, and only its own changes count."""

import shutil
from pathlib import Path

import psutil
import pytest

from nexus_tui.core.base.home import Home
from nexus_tui.core.work import projects
from tests.support.landing import Shop, edit
from tests.support.repository import Repository
from tests.support.work import eventually

COMMIT = "git add -A; git commit -qm Mine"


def test_an_agent_can_change_nothing_of_the_users_git(shop):
    shop.shell(
        "git clone -q --bare . ../origin; git remote add origin $PWD/../origin; git branch wip\n"
        "echo mine > README.md; git stash -q"
    )

    def users():
        refs = shop.git("for-each-ref", "refs/heads", "refs/stash", "refs/tags", "refs/remotes")
        return refs, shop.read(".git/config"), shop.git("ls-remote", "origin"), shop.git("worktree", "list")

    before = users()
    task = shop.run(
        f"! git stash pop; git config user.name Bot; git branch -D wip; git switch -q main; touch a; {COMMIT}\n"
        f"! git push origin main; ! git push {shop.path.parent}/origin main; git tag v1; git gc -q --prune=now"
    )
    assert (shop.state(task).run.status, shop.changed(task), users()) == ("succeeded", {"a": "added"}, before)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "changed"),
    [
        ("git update-index --assume-unchanged cart.py; echo more >> cart.py", {"cart.py": "modified"}),
        ("git update-index --skip-worktree cart.py; echo more >> cart.py", {"cart.py": "modified"}),
        ("git sparse-checkout set --no-cone /cart.py; touch a", {"a": "added"}),
        ("touch a.log; git add -f a.log", {"a.log": "added"}),
        ("echo a >> .git/info/exclude; touch a", {"a": "added"}),
        (
            "git config filter.x.clean 'touch $HOME/ran'; echo 'a filter=x' > .gitattributes",
            {".gitattributes": "added"},
        ),
        (
            "git rm -q --cached later; echo later >> .gitignore",
            {"later": "deleted", ".gitignore": "modified"},
        ),
        ("rm later; mkdir later; touch later/a", {"later": "deleted", "later/a": "added"}),
        (f"git switch -qc fix HEAD^; touch a; {COMMIT}", {"a": "added"}),
        ("git reset -q --hard HEAD^; touch a", {"a": "added"}),
        ("git switch -q feature; touch a", {"a": "added"}),
        ("git worktree add -q helpers/one; touch a", {"a": "added"}),
        ("git merge -q feature", {"theirs": "added"}),
        ("git rm -q later; git commit -q --amend --allow-empty -m Mine", {"later": "deleted"}),
    ],
)
def test_only_its_own_changes_count_and_the_next_task_starts_afresh(shop, script, changed):
    shop.commit({"later": "later\n"})
    shop.shell(f"git switch -qc feature; touch theirs; {COMMIT}; git switch -q main")
    task = shop.run(script)
    assert (shop.changed(task), (Path.home() / "ran").exists()) == (changed, False)
    shop.landing.discard(task)
    fresh = 'test -z "$(git status --porcelain; git ls-files -v | grep -v ^H)" -a -e later -a ! -e a.log'
    assert shop.changed(shop.run(f"{fresh}; {edit(2, 'next')}")) == {"cart.py": "modified"}


def test_work_that_it_stashed_is_kept_but_not_the_included_file_that_it_committed(shop):
    shop.commit({".worktreeinclude": ".env\n"})
    shop.write({".env": "included\n"})
    task = shop.run(f"git add -f .env; echo first > a; {COMMIT}; echo precious > a; git stash -q")
    shop.git("gc", "-q", "--prune=now")
    assert (shop.changed(task), shop.kept(task, "precious")) == ({"a": "added"}, True)
    assert "included" not in shop.git("log", "--all", "-p", "-m")


@pytest.mark.skipif(not shutil.which("setsid"), reason="needs setsid")
def test_what_it_leaves_running_is_ended(shop, tmp_path):
    shop.run(
        f"setsid sh -c 'echo $$ > {tmp_path}/pid; exec sleep 300' >&- 2>&- &\nuntil test -s {tmp_path}/pid; do :; done"
    )
    pid = int((tmp_path / "pid").read_text())
    eventually(lambda: not psutil.pid_exists(pid) or psutil.Process(pid).status() == "zombie")


def test_a_file_that_was_only_touched_does_not_land(shop):
    shop.commit({"old.txt": "a\r\nb\r\n"})
    shop.commit({".gitattributes": "*.txt text\n"})
    assert shop.changed(shop.run("touch -t 203001010000 old.txt; touch a")) == {"a": "added"}


def test_among_many_files_that_were_only_touched_every_edit_lands(shop):
    shop.commit({f"old {number}.txt": "a\r\nb\r\n" for number in range(60)})
    shop.commit({".gitattributes": "*.txt text\n"})
    edits = "echo c >> 'old 1.txt'; printf 'x\\r\\ny\\r\\n' > 'old 2.txt'; : > 'old 3.txt'"
    task = shop.run(f"touch -t 203001010000 old*.txt; {edits}")
    assert shop.changed(task) == {f"old {number}.txt": "modified" for number in (1, 2, 3)}


def test_a_sparse_checkout_is_sparse_for_the_agent_and_whole_for_the_check(shop):
    shop.commit({"web/w": "w\n", "api/x": "x\n", "api/y": "y\n"})
    shop.git("sparse-checkout", "set", "web")
    shop.configure(check="test -e api/x")
    task = shop.run(
        "test ! -e api; git init -q web; git init -q web/inner; touch web/inner/a; mkdir api; echo > api/y\n"
        "touch api/new"
    )
    assert (shop.changed(task), shop.accept(task).state) == (
        {"api/new": "added", "api/y": "modified", "web/inner/a": "added"},
        "landed",
    )
    assert (shop.status(), (shop.path / "api").exists()) == ([], False)
    assert (shop.path / "web/inner/a").exists()
    shop.git("sparse-checkout", "disable")
    assert shop.changed(shop.run("test -e api/x -a ! -e web/.git; touch b")) == {"b": "added"}


@pytest.mark.slow
@pytest.mark.parametrize("how", ["--depth=1", "--filter=blob:none"])
def test_a_shallow_or_partial_clone_works_with_an_identity_that_depends_on_its_folder(shop, how):
    shop.commit({"cart.py": "newer\n"})
    shop.shell(
        f"git config uploadpack.allowFilter true; cd ..; mv shop origin; git clone -q {how} file://$PWD/origin shop\n"
        'mkdir -p "$HOME"; git config --global includeIf.gitdir:$PWD/shop/.path $PWD/identity\n'
        "git config -f identity user.name Work; git config -f identity user.email work@example.com"
    )
    task = shop.run(f"git log -p >/dev/null; touch a; {COMMIT}; git log -1 --format=%an > a")
    assert (shop.accept(task).state, shop.read("a"), shop.git("fsck", "--no-dangling")) == (
        "landed",
        "Work\n",
        "",
    )


@pytest.fixture
def with_library(shop, tmp_path):
    Repository(tmp_path / "library", {"rule": "one\n"})
    shop.shell("git -c protocol.file.allow=always submodule -q add ../library vendor/lib; git commit -qm Sub")
    return shop


def test_a_submodule_is_filled_in_and_a_change_inside_it_is_held_and_kept(with_library):
    shop = with_library
    shop.configure(check="grep -q one vendor/lib/rule")
    task = shop.run("git status; cp vendor/lib/rule a; cd vendor/lib; echo precious > rule; git add rule")
    assert (shop.changed(task), "vendor/lib/rule" in shop.result(task).held) == ({"a": "added"}, True)
    assert (shop.accept(task).state, shop.read("vendor/lib/rule"), shop.status()) == ("landed", "one\n", [])
    later = shop.run('test -z "$(git status --porcelain)"; cp vendor/lib/rule b')
    assert (shop.changed(later), shop.result(later).held, shop.kept(task, "precious")) == (
        {"b": "added"},
        None,
        True,
    )


def test_a_new_submodule_is_held(with_library):
    library = with_library.path.parent / "library"
    task = with_library.run(f"git -c protocol.file.allow=always submodule -q add {library} other")
    assert with_library.result(task).held == "A new submodule would land as plain files: other"


def test_a_repository_that_is_a_submodule_works(with_library):
    shop = with_library
    shop.shell("cd vendor/lib; git config user.name Ada; git config user.email ada@example.com")
    shop.workspace = type(shop.workspace)(shop.path / "vendor/lib")
    assert (shop.accept(shop.run("git status; echo two > rule")).state, shop.read("vendor/lib/rule")) == (
        "landed",
        "two\n",
    )


@pytest.mark.skipif(not shutil.which("git-crypt"), reason="needs git-crypt")
def test_git_crypt_works(shop):
    shop.shell("git-crypt init")
    shop.commit({".gitattributes": "vault filter=git-crypt diff=git-crypt\n", "vault": "plain\n"})
    shop.configure(check="grep -q more vault")
    task = shop.run(f"grep -q plain vault; echo more >> vault; {COMMIT}")
    assert (shop.accept(task).state, shop.read("vault")) == ("landed", "plain\nmore\n")
    assert "GITCRYPT" in shop.git("cat-file", "blob", "main:vault")


def test_checkouts_lie_on_a_path_with_no_space(tmp_path, monkeypatch):
    monkeypatch.setenv("NEXUS_TUI_HOME", str(tmp_path / "Application Support"))
    shop = Shop(tmp_path, monkeypatch)
    shop.path = shop.path.rename(tmp_path / "my shop")
    shop.workspace = type(shop.workspace)(shop.path)
    folder = shop.result(shop.run("touch a")).worktree
    assert (" " in folder, Path(folder).is_relative_to(Path.home())) == (False, True)
    assert Home.at(tmp_path / "plain").worktrees == tmp_path / "plain/worktrees"


def test_a_worktree_belongs_to_the_users_project_and_its_files_wake_no_dashboard(shop):
    folder = shop.landing.worktree(shop.run("touch a"))
    project = shop.work.write(lambda tx: projects.create_for(tx, str(folder))).value
    assert shop.work.read(lambda tx: projects.at_folder(tx, str(folder))) == project
    assert project.workspace_root == str(shop.path)
    assert [shop.workspace.observer.parts_at(folder / name) for name in ("openspec/x", ".git/HEAD")] == [
        (),
        (),
    ]
