"""Taking back an acceptance, a landing, a discard and a dropped file."""

import pytest

from nexus_tui.core import user_writes
from nexus_tui.core.base.errors import Conflict
from nexus_tui.core.work.landing.obstacles import MustWait
from nexus_tui.core.work.store.errors import OnlyRevert, Unsupported
from tests.support.landing import CART, edit


def test_a_landing_that_is_still_the_tip_is_taken_off_the_branch(shop):
    task = shop.run(f"{edit(2, 'agent')}; touch a")
    shop.write({"README.md": "mine\n"})
    shop.accept(task)
    shop.write({"a": "mine too\n"})
    with pytest.raises(MustWait, match="in the way: a"):
        shop.undo()
    assert (shop.result(task).state, shop.read("a")) == ("landed", "mine too\n")
    shop.write({"a": ""})
    shop.undo()
    assert (shop.subjects(), shop.status(), shop.read("cart.py")) == (["Start"], [" M README.md"], CART)
    assert (shop.state(task).task.phase, shop.accept(task).state) == ("review", "landed")


@pytest.mark.parametrize(
    ("later", "says"),
    [
        ("git commit -q --allow-empty -m Later", "moved on"),
        ("git update-ref refs/remotes/origin/main main", "pushed"),
    ],
)
def test_a_landing_that_others_may_build_on_is_only_reverted(shop, later, says):
    task = shop.run(edit(2, "agent"), "Work")
    shop.accept(task)
    shop.shell(later)
    with pytest.raises(OnlyRevert, match=says):
        shop.undo()
    shop.landing.revert(task)
    assert (shop.subjects()[0], shop.read("cart.py"), shop.status()) == ('Revert "Work"', CART, [])
    assert (shop.accept(task).state, "agent" in shop.read("cart.py")) == ("landed", True)


def test_a_revert_that_would_conflict_changes_nothing(shop):
    task = shop.run(edit(2, "agent"))
    shop.accept(task)
    shop.commit({"cart.py": "rewritten\n"})
    with pytest.raises(Conflict, match="git revert"):
        shop.landing.revert(task)
    assert (shop.read("cart.py"), shop.state(task).task.done) == ("rewritten\n", True)


def test_an_acceptance_that_still_waits_is_withdrawn(shop):
    task = shop.run(edit(2, "agent"))
    shop.write({"cart.py": "mine\n"})
    shop.accept(task)
    shop.undo()
    shop.write({"cart.py": CART})
    shop.serve()
    assert (shop.state(task).task.phase, shop.subjects()) == ("review", ["Start"])


def test_a_discard_is_undone_even_after_its_worktree_was_reused_and_git_collected_garbage(shop):
    task = shop.run("echo precious > a")
    user_writes.perform(shop.workspace, "discarded", lambda: shop.landing.discard(task))
    assert shop.state(task).task.resolution == "cancelled"
    shop.run("test ! -e a")
    shop.git("gc", "-q", "--prune=now")
    shop.undo()
    assert (shop.accept(task).state, shop.read("a")) == ("landed", "precious\n")


def test_work_in_the_users_folder_is_never_discarded(shop):
    task = shop.run("touch a", isolation="none")
    with pytest.raises(Unsupported, match="your own folder"):
        shop.landing.discard(task)


def test_a_dropped_file_leaves_the_result_and_can_come_back(shop):
    task = shop.run("mv cart.py basket.py; rm README.md; touch a")
    for path in ("README.md", "basket.py"):
        user_writes.perform(shop.workspace, "dropped", lambda path=path: shop.landing.drop_file(task, path))
    assert shop.changed(task) == {"a": "added"}
    shop.undo()
    assert shop.changed(task) == {"a": "added", "basket.py": "renamed"}
