"""A conflict is open until someone resolves it, and is not lost twice."""

import pytest

from nexus_tui.core.work.store.errors import CheckFailed
from nexus_tui.core.work.tasks import runs
from tests.support.landing import FILES, Shop, edit

RESOLVE = "grep -v -e '^<<<' -e '^===' -e '^>>>' cart.py > merged; mv merged cart.py"


@pytest.mark.parametrize("attribute", ["-diff", "conflict-marker-size=32", "conflict-marker-size=3"])
def test_markers_of_any_length_never_land_whatever_git_takes_the_file_for(tmp_path, monkeypatch, attribute):
    shop = Shop(tmp_path, monkeypatch, {**FILES, ".gitattributes": f"cart.py {attribute}\n"})
    task = shop.run("echo agent > cart.py")
    shop.commit({"cart.py": "user\n"})
    shop.accept(task)
    shop.go_on("echo more >> cart.py")
    assert shop.accept(task, force=True).reason == "Conflict markers are left in cart.py"
    shop.go_on(RESOLVE)
    assert (shop.accept(task).state, shop.read("cart.py")) == ("landed", "user\nagent\nmore\n")


@pytest.mark.parametrize(
    ("agent", "user", "resolution"),
    [
        ("echo more >> cart.py", "git rm -q cart.py", "rm cart.py"),
        ("rm cart.py", "echo more >> cart.py", "echo 'Keep: `cart.py`'"),
        (r"printf '\0a' > cart.py", r"printf '\0b' > cart.py", r"printf '\0ab' > cart.py"),
    ],
)
def test_a_conflict_without_markers_is_open_until_the_file_is_changed_or_kept(shop, agent, user, resolution):
    task = shop.run(f"{agent}; touch other")
    shop.shell(f"{user}; git commit -qam Mine")
    shop.accept(task)
    shop.go_on("echo unrelated > other")
    assert "These have no markers" in shop.prompt.read_text()
    with pytest.raises(CheckFailed, match=r"conflict with main is not resolved in cart\.py"):
        shop.accept(task)
    shop.run(resolution, task=task)
    result = shop.accept(task)
    assert (result.state, result.resolved) == ("landed", ("cart.py",))


def test_a_task_that_resolves_a_conflict_keeps_its_place_and_holds_up_only_its_files(shop):
    first, second = shop.run(edit(2, "one"), "One"), shop.run(edit(2, "two"), "Two")
    later, other = shop.run(edit(4, "later"), "Later"), shop.run("touch other", "Other")
    shop.accept(first), shop.accept(second)
    assert shop.accept(later).reason == f"It lands after task {second}, which is resolving a conflict"
    assert (shop.accept(other).state, shop.result(later).state) == ("landed", "queued")
    shop.go_on(RESOLVE)
    shop.accept(second)
    assert shop.subjects() == ["Later", "Two", "Other", "One", "Start"]


def test_a_resolution_that_a_limit_cut_short_is_taken_up_again_at_no_cost(shop):
    task = shop.run(edit(2, "two"))
    shop.commit({"cart.py": "one\n"})
    shop.accept(task)
    run = shop.state(task).run
    shop.work.write(lambda tx: runs.abandon(tx, run, "failed", "rate_limited", "Out of credits"))
    shop.run(RESOLVE, task=task)
    assert shop.state(task).run.resolves and "conflicts in these files" in shop.prompt.read_text()


def test_a_divider_that_is_left_is_a_marker_but_a_heading_is_not(shop):
    task = shop.run("printf 'agent\\nChanges\\n=======\\n' > cart.py")
    shop.commit({"cart.py": "user\n"})
    shop.accept(task)
    shop.go_on("grep -v -e '^<<<' -e '^>>>' cart.py > merged; mv merged cart.py")
    assert shop.accept(task).reason == "Conflict markers are left in cart.py"
    shop.go_on("sed 2d cart.py > merged; mv merged cart.py")
    assert (shop.accept(task).state, shop.read("cart.py")) == ("landed", "user\nagent\nChanges\n=======\n")
