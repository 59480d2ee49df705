"""The merge queue checks ahead, and a failure counts only if it is the result's own."""

import pytest

from tests.support.landing import edit

TREE = "git rev-parse HEAD^{tree}"


def accept_together(shop, check, scripts, runs=""):
    """The check is set up only after the turns, so that the queue runs every one."""
    tasks = [shop.run(script, title) for title, script in scripts.items()]
    shop.configure(check=check, runs=f'isolation = "worktree"\n{runs}')
    for task in tasks:
        shop.landing.accept(task)
    shop.serve()
    return tasks


def landed_trees(shop):
    return shop.git("log", "--format=%T", "main").split()[:-1]


def test_results_are_checked_side_by_side_and_each_landed_tree_just_once(shop, tmp_path):
    seen = tmp_path / "seen"
    all_have_begun = f"{TREE} >> {seen}; until test $(grep -c . {seen}) -ge 3; do sleep 0.05; done"
    accept_together(shop, all_have_begun, {name: f"touch {name}" for name in "abc"})
    assert shop.subjects() == ["c", "b", "a", "Start"]
    assert sorted(seen.read_text().split()) == sorted(landed_trees(shop))


@pytest.mark.parametrize("bad", "ab")
def test_when_one_drops_out_those_behind_are_rebuilt_at_no_cost_to_them(shop, tmp_path, bad):
    passed = tmp_path / "passed"
    tasks = accept_together(shop, f"! test -e {bad} && {TREE} >> {passed}", {n: f"touch {n}" for n in "abc"})
    assert set(shop.subjects()) == {"a", "b", "c", "Start"} - {bad}
    assert set(landed_trees(shop)) <= set(passed.read_text().split())
    assert shop.state(tasks[2]).run.attempt == 1


def test_a_result_that_passes_only_with_one_in_front_does_not_land_without_it(shop, tmp_path):
    b_has_passed = f"until test -e {tmp_path}/b; do sleep 0.05; done"
    check = f"if test -e b; then test -e a && touch {tmp_path}/b; else {b_has_passed}; ! test -e a; fi"
    _, second = accept_together(shop, check, {"a": "touch a", "b": "touch b"})
    assert (shop.subjects(), shop.result(second).check_failed) == (["Start"], True)


def test_checks_at_once_keeps_checks_apart(shop, tmp_path):
    alone = f"mkdir {tmp_path}/busy || touch {tmp_path}/met; sleep 0.3; rmdir {tmp_path}/busy; true"
    accept_together(shop, alone, {name: f"touch {name}" for name in "ab"}, "checks_at_once = 1")
    assert (shop.subjects(), (tmp_path / "met").exists()) == (["b", "a", "Start"], False)


@pytest.mark.parametrize("isolation", ["worktree", "none"])
def test_a_check_that_passes_the_second_time_is_flaky_and_costs_no_turn(shop, tmp_path, isolation):
    once = f"test -e {tmp_path}/failed || {{ touch {tmp_path}/failed; echo FAILED test_timing; false; }}"
    shop.configure(check=once, runs=f'isolation = "{isolation}"')
    state = shop.state(shop.run("touch a"))
    assert (state.check_failed, state.result.flaky) == (False, "test_timing")


@pytest.mark.parametrize(("script", "like_base"), [("touch a", True), ("echo FAILED test_new > a", False)])
def test_a_failure_is_told_from_the_bases_own(shop, script, like_base):
    shop.configure(check="echo FAILED test_clock; cat a; seq 2000; false")
    state = shop.state(shop.run(script))
    assert (state.check_failed, state.fails_like_base) == (True, like_base)
    assert state.result.check.output.startswith("FAILED test_clock\n")


def test_a_branch_that_the_user_has_broken_sends_no_work_back(shop):
    shop.configure(check="! test -e broken")
    task = shop.run(edit(2, "mine"))
    shop.commit({"broken": ""})
    assert shop.accept(task).reason.startswith("The check fails on main too")
    assert shop.state(task).active_run is None
