"""A kill at any step leaves, after recovery, the old state or the new one, with the agent's work reachable."""

import os
import signal
from contextlib import contextmanager
from itertools import count

import psutil
import pytest

from nexus_tui.core.base.git import commands
from nexus_tui.core.work.checkouts.repository import Repository
from nexus_tui.core.work.landing import branches, writing
from nexus_tui.core.work.store.database import Database
from nexus_tui.core.workspace import Workspace
from tests.support.landing import CART, Shop, edit
from tests.support.repository import write_files

WORK = f"{edit(2, 'precious')}; rm .gitignore; mkdir docs; echo precious > docs/new"
LANDED = CART.replace("line 2\n", "precious\n")


def killed_at(step, shop, action):
    """Runs the action in a child that dies by SIGKILL, with its gits, at that step. False if it finished first.

    A step is the end of a git command that writes, a write to work.db, or a rename.
    """
    shop.work.ledger.database.close()
    if not (child := os.fork()):
        steps, finish, transaction = count(), commands.finish, Database.transaction

        def reach():
            if next(steps) == step:
                for each in psutil.Process().children(recursive=True):
                    each.kill()
                os.kill(os.getpid(), signal.SIGKILL)

        def finishing(process, *given):
            output = finish(process, *given)
            if {"update-ref", "update-index", "-u"} & set(process.args) and "--dry-run" not in process.args:
                reach()
            return output

        @contextmanager
        def transacting(database, mode):
            with transaction(database, mode) as connection:
                yield connection
            if mode == "write":
                reach()

        def then_reach(rename):
            return lambda *paths: (rename(*paths), reach())[0]

        commands.finish, Database.transaction = finishing, transacting
        os.replace, os.rename = then_reach(os.replace), then_reach(os.rename)
        status = 1
        try:
            action()
            status = 0
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    shop.workspace = Workspace(shop.path)
    return status != 0


@pytest.fixture
def shops(tmp_path, monkeypatch):
    """A new shop for each step, in which the user has a staged and an unstaged edit."""

    def each():
        for step in count():
            monkeypatch.setenv("NEXUS_TUI_HOME", str(tmp_path / f"{step}/home"))
            shop = Shop(tmp_path / str(step), monkeypatch)
            shop.shell("echo staged > README.md; git add README.md; echo mine > README.md")
            yield step, shop

    monkeypatch.setattr(branches, "_ORPHAN_SECONDS", 0)
    return each()


def assert_whole(shop, *, landed):
    assert (shop.status(), shop.git("show", ":README.md")) == (["MM README.md"], "staged")
    assert (shop.read("README.md"), shop.read("cart.py")) == ("mine\n", LANDED if landed else CART)
    assert shop.subjects().count("Work") == landed
    left = (path.name for path in (shop.path / ".git").rglob("*") if path.is_file())
    assert [name for name in left if name.endswith(".lock") or name.startswith("index.")] == []


@pytest.mark.slow
def test_a_kill_during_a_turn_or_its_snapshot(shops):
    for step, shop in shops:
        if not killed_at(step, shop, lambda shop=shop: shop.run(WORK, "Work")):
            break
        shop.serve()
        worked = shop.prompt.exists()
        assert not worked or shop.kept("t1", "precious"), step
        shop.go_on(WORK)
        if shop.state("t1").task.phase != "review":
            shop.run("" if worked else WORK, task="t1")
        assert shop.accept("t1").state == "landed", step
        assert_whole(shop, landed=True)
    assert step > 10


@pytest.mark.slow
def test_a_kill_during_a_landing(shops):
    for step, shop in shops:
        task = shop.run(WORK, "Work")
        shop.shell("touch other; git add other; git commit -qm Meanwhile other")
        shop.configure(check="grep -q precious cart.py")
        shop.landing.accept(task)
        killed = killed_at(step, shop, shop.serve)
        shop.serve()
        assert (shop.state(task).task.done, shop.result(task).commit) == (
            True,
            shop.git("rev-parse", "main"),
        ), step
        assert_whole(shop, landed=True)
        if not killed:
            break
    assert step > 10


@pytest.mark.slow
def test_a_kill_while_a_landing_is_taken_back(shops):
    for step, shop in shops:
        task = shop.run(WORK, "Work")
        shop.accept(task)
        killed = killed_at(step, shop, lambda shop=shop, task=task: shop.landing.take_back(task))
        shop.serve()
        assert (shop.result(task).state in ("landed", "open"), shop.kept(task, "precious")) == (True, True)
        assert_whole(shop, landed=shop.state(task).task.done)
        if not killed:
            break
    assert step > 5


@pytest.mark.slow
def test_a_kill_during_a_clean_up(shops):
    for step, shop in shops:
        task = shop.run(WORK, "Work")
        write_files(shop.landing.worktree(task), {"late": "typed late\n"})
        shop.landing.discard(task)
        killed = killed_at(step, shop, lambda shop=shop: shop.work.clean(days=0))
        shop.work.clean(days=0)
        assert [path for path in shop.home.worktrees.glob("*/*") if path.is_dir()] == []
        assert shop.kept(task, "typed late")
        assert shop.changed(shop.run("touch a")) == {"a": "added"}
        if not killed:
            break
    assert step > 3


@pytest.mark.parametrize("afterwards", ["", "echo mine >> cart.py", "rm .git/*.lock .git/refs/heads/*.lock"])
def test_a_landing_killed_halfway_through_the_files_is_repaired_and_later_edits_stay(
    shop, monkeypatch, afterwards
):
    monkeypatch.setattr(branches, "_ORPHAN_SECONDS", 0)
    task = shop.run(f"{WORK}; echo precious > z")

    place = writing._place

    def half_written(source, checkout, path):
        if path == "z":
            for each in psutil.Process().children():
                each.kill()
            os.kill(os.getpid(), signal.SIGKILL)
        place(source, checkout, path)

    shop.landing.accept(task)
    with monkeypatch.context() as patched:
        patched.setattr(writing, "_place", half_written)
        assert killed_at(-1, shop, shop.serve)
    shop.shell(afterwards)
    branches.recover(Repository.around(shop.path))
    edited = "mine" in afterwards
    assert (shop.status(), shop.read("cart.py")) == (
        ([" M cart.py"], LANDED + "mine\n") if edited else ([], CART)
    )
    shop.serve()
    assert shop.result(task).state == ("waiting" if edited else "landed")
