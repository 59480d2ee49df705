"""From acceptance to the branch: merging, checking again, and sending back."""

import pytest

from nexus_tui.core.base.errors import Conflict
from nexus_tui.core.work.store.errors import CheckFailed
from nexus_tui.core.work.tasks import lifecycle, results
from tests.support.judges import verdict
from tests.support.landing import CART, edit
from tests.support.repository import write_files
from tests.support.work import WorkDriver


def test_a_run_changes_nothing_of_the_users_until_it_lands_as_one_commit(shop):
    shop.configure(check="grep -q mine cart.py")
    task = shop.run(f"{edit(2, 'mine')}; rm README.md; echo new > new.py", "Add a cart")
    assert shop.changed(task) == {"README.md": "deleted", "cart.py": "modified", "new.py": "added"}
    assert (shop.result(task).added, shop.result(task).removed) == (2, 2)
    assert (shop.state(task).task.phase, shop.status(), shop.subjects()) == ("review", [], ["Start"])
    result = shop.accept(task)
    assert (result.state, result.commit) == ("landed", shop.git("rev-parse", "main"))
    assert (shop.subjects(), shop.status(), shop.read("new.py")) == (["Add a cart", "Start"], [], "new\n")
    assert shop.git("log", "-1", "--format=%an %ae %cn") == "Ada ada@example.com Ada"
    state = shop.state(task)
    assert (state.task.done, state.receipt.tree) == (True, shop.git("rev-parse", "main^{tree}"))
    assert state.attempts[0].events[-1].payload["commit"] == result.commit


def test_two_results_on_one_file_both_land_and_the_second_is_checked_merged(shop, tmp_path):
    shop.configure(check=f"grep -c ours cart.py >> {tmp_path}/seen")
    first, second = shop.run(edit(2, "ours"), "One"), shop.run(edit(18, "ours"), "Two")
    assert shop.result(second).overlaps == ()
    shop.accept(first), shop.accept(second)
    assert (shop.subjects(), shop.read("cart.py").count("ours")) == (["Two", "One", "Start"], 2)
    assert (tmp_path / "seen").read_text().split() == ["1", "1", "2"]


def test_a_conflict_is_marked_early_and_goes_back_to_the_agent_in_its_worktree(shop):
    first, second = shop.run(edit(2, "one"), "One"), shop.run(edit(2, "two"), "Two")
    assert [(each.task_id, each.paths) for each in shop.result(first).overlaps] == [(second, ("cart.py",))]
    folder = shop.result(second).worktree
    shop.accept(first)
    result = shop.accept(second)
    assert (result.state, result.conflicts, result.overlaps) == ("open", ("cart.py",), ())
    shop.go_on("grep -v -e '<<<<' -e '====' -e '>>>>' cart.py > merged; mv merged cart.py")
    assert "- cart.py" in shop.prompt.read_text()
    assert (shop.state(second).task.phase, shop.result(second).worktree) == ("review", folder)
    assert shop.accept(second).state == "landed"
    assert shop.read("cart.py") == CART.replace("line 2\n", "one\ntwo\n")


def test_conflict_markers_never_land_even_by_force(shop):
    task = shop.run(edit(2, "two"))
    shop.commit({"cart.py": CART.replace("line 2\n", "one\n")})
    for _ in range(3):
        assert shop.accept(task, force=True).state == "open"
        shop.go_on("true")
    assert (shop.subjects(), "<<<<" in shop.read("cart.py")) == (["Change", "Start"], False)
    assert "Conflict markers are left" in shop.prompt.read_text()


def test_a_check_that_fails_only_when_merged_goes_back_with_its_output(shop):
    shop.configure(check="! ls a b 2>/dev/null || { echo a and b clash; false; }")
    first, second = shop.run("touch a", "A"), shop.run("touch b", "B")
    shop.accept(first)
    assert "check fails once it is merged" in shop.accept(second).reason
    shop.go_on("test -f a; mv b c")
    assert "a and b clash" in shop.prompt.read_text()
    assert (shop.accept(second).state, shop.subjects()) == ("landed", ["B", "A", "Start"])


def test_a_failed_check_lands_only_by_force(shop):
    shop.configure(check="false")
    task = shop.run("touch a")
    with pytest.raises(CheckFailed):
        shop.accept(task)
    assert shop.accept(task, force=True).state == "landed"
    assert "accepted anyway" in shop.git("log", "-1")


def test_a_result_without_changes_has_nothing_to_land(shop):
    task = shop.run("true")
    result = shop.accept(task)
    assert (result.state, result.commit, shop.state(task).task.done) == ("landed", None, True)
    assert shop.subjects() == ["Start"]


def test_accepted_is_not_landed_so_dependents_wait_and_no_tool_can_close_it(shop):
    tools = WorkDriver(shop.workspace)
    task = shop.run(edit(2, "theirs"))
    later = tools.new("Later", dependsOnTaskIds=[task])
    tools.do(later, "start")
    shop.write({"cart.py": "mine\n"})
    assert "has not landed" in tools.do(task, "close", resolution="done")["error"]
    assert shop.accept(task).state == "waiting"
    assert "has not landed" in tools.do(task, "close", resolution="done")["error"]
    assert shop.state(later).run is None
    shop.write({"cart.py": CART})
    shop.serve()
    shop.go_on("grep -q theirs cart.py")
    assert shop.state(later).run.status == "succeeded"


def test_the_users_edits_in_the_worktree_are_checked_before_they_land(shop):
    shop.configure(check="! grep -q broken a")
    task = shop.run("echo fine > a")
    seen = shop.result(task).tree
    write_files(shop.landing.worktree(task), {"a": "broken\n"})
    with pytest.raises(Conflict, match="changed since you reviewed"):
        shop.accept(task, seen=seen)
    result = shop.accept(task)
    assert (result.state, result.check_failed, shop.subjects()) == ("open", True, ["Start"])
    write_files(shop.landing.worktree(task), {"a": "mended\n"})
    shop.landing.recheck(task)
    shop.go_on("false")
    assert (shop.state(task).check_failed, shop.accept(task).state) == (False, "landed")
    assert shop.read("a") == "mended\n"


def test_an_edit_in_the_worktree_after_acceptance_sends_it_back_for_review(shop):
    task = shop.run("echo one > a")
    shop.landing.accept(task)
    write_files(shop.landing.worktree(task), {"a": "two\n"})
    shop.serve()
    assert (shop.state(task).task.phase, shop.subjects()) == ("review", ["Start"])
    assert "changed after it was accepted" in shop.result(task).reason


def test_what_the_check_writes_does_not_land(shop):
    shop.configure(check="echo junk > coverage.xml; echo more >> README.md")
    task = shop.run("touch a")
    assert shop.accept(task).state == "landed"
    assert shop.git("show", "--name-only", "--format=") == "a"


def test_a_branch_that_moves_during_the_check_is_merged_and_checked_again(shop, tmp_path):
    task = shop.run("touch a")
    commit = f"touch b && git add b && git commit -qm Meanwhile && touch {tmp_path}/once"
    shop.configure(
        check=f"ls | xargs >> {tmp_path}/seen; cd {shop.path}; test -e {tmp_path}/once || ({commit})"
    )
    assert (shop.accept(task).state, shop.subjects()[1]) == ("landed", "Meanwhile")
    assert (tmp_path / "seen").read_text().splitlines()[-1].lower().split().count("b") == 1


def test_work_that_the_judge_passes_lands_by_itself(shop, judge):
    shop.configure(more=judge.settings())
    judge.script = [verdict(0)]
    task = shop.run("echo new > a", task=WorkDriver(shop.workspace).new("Add a", ["There is an a"]))
    assert (shop.result(task).state, shop.state(task).closed) == ("queued", False)
    shop.serve()
    assert (shop.state(task).task.closed_by, shop.subjects()) == ("system", ["Add a", "Start"])


def test_accepted_files_that_were_put_on_a_later_commit_are_reviewed_again(shop):
    task = shop.run("echo one > a")
    shop.landing.accept(task)
    shop.commit({"mine": "mine\n"}, "Mine")
    # With the same files on the new commit, the result would delete the user's file.
    shop.git("reset", "-q", "--soft", shop.git("rev-parse", "main"), cwd=shop.landing.worktree(task))
    shop.serve()
    assert (shop.state(task).task.phase, shop.read("mine")) == ("review", "mine\n")
    assert shop.changed(task) == {"a": "added", "mine": "deleted"}


def test_a_held_result_leaves_the_queue_and_only_the_user_can_accept_it(shop):
    task = shop.run(edit(2, "mine"))
    shop.landing.accept(task)
    state = shop.state(task)
    shop.work.write(lambda tx: results.hold(tx, state.result.id, "test", "It looks odd."))
    shop.work.write(lambda tx: lifecycle.accept(tx, state.task, "system"))
    shop.serve()
    assert (shop.result(task).state, shop.result(task).reason) == ("open", "It looks odd")
    assert shop.accept(task).state == "landed"
