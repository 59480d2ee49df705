"""Following up on landed work, taking it back, and finding it again."""

import pytest

from nexus_tui.core.base.errors import Error
from nexus_tui.core.delivery.commits import suspect_in
from nexus_tui.core.user.comments import Comment
from nexus_tui.core.work.checkouts import landed
from nexus_tui.core.work.checkouts.repository import Repository
from nexus_tui.core.work.store.errors import CheckFailed
from nexus_tui.core.work.tasks.requests import NewTask
from tests.support.landing import edit


def land_after(team, needed, script, title, branch="work"):
    task = team.work.create_task(NewTask(title=title, depends_on_task_ids=(needed,))).value.task.id
    team.run(script, task=task, branch=branch)
    return task


def test_its_code_is_found_after_a_rebase_a_rewording_and_a_squash(team):
    result, repository = team.result(team.land(edit(2, "agent"), "Work")), Repository.around(team.path)
    moves = {
        "git commit -q --allow-empty -m Mine": (False, False),
        "git cherry-pick work": (True, True),
        "git commit -q --amend -m Reworded": (True, True),
        "git commit -q --amend --date 2020-01-01 -m 'Squashed' -m '* Work'": (False, True),
        f"{edit(2, 'later')}; git commit -qam Later": (False, True),
    }
    for move, expected in moves.items():
        team.shell(move)
        tip = repository.tip("main")
        assert (
            landed.commit_on(repository, result, tip) == tip,
            landed.holds_code(repository, result, tip),
        ) == expected


def test_comments_follow_the_commit_to_the_branch_that_it_was_moved_to(team):
    task = team.run(edit(2, "agent"), "Work")
    team.accept(task)
    team.shell("git switch -q work; git commit -q --allow-empty -m Mine; git cherry-pick main")
    team.shell("git switch -q main; git reset -q --hard HEAD^")
    team.workspace.comments_on(team.result(task)).save(Comment("cart.py", "Say why", 2, ("agent",)))
    follow_up = team.workspace.remarks.send_back(task, "And be brief").value.task
    team.go_on("grep agent cart.py; touch why")
    assert "cart.py:2\n   > agent\n   Say why" in team.prompt.read_text()
    assert follow_up.contract.acceptance_criteria == ("And be brief", "cart.py:2: Say why")
    assert team.workspace.remarks.under_way(task).task.id == follow_up.id
    team.accept(follow_up.id)
    assert (team.subjects("work"), team.subjects()) == (
        ["Follow up on: Work", "Work", "Mine", "Start"],
        ["Start"],
    )
    assert team.state(task).task.done

    team.landing.revert(task, with_dependents=True)
    assert team.git("diff", "main", "work") == ""


def test_a_task_neither_starts_nor_lands_without_the_code_that_it_needs(team):
    first = team.land("touch a")
    elsewhere = land_after(team, first, "touch b", "Second", branch="main")
    assert "which is on work and not on main" in team.state(elsewhere).run.terminal_message
    second = land_after(team, first, "touch b", "Second")
    with pytest.raises(Error, match="not on main"):
        team.landing.accept(second, onto="main")
    team.landing.take_back(first)
    with pytest.raises(Error, match="which has not landed"):
        team.landing.accept(second)


def test_a_revert_is_checked_and_can_take_its_dependents_too(team):
    first = team.land("touch a", "First")
    team.accept(second := land_after(team, first, "touch b", "Second"))
    team.accept(third := land_after(team, second, "touch c", "Third"))
    team.land("touch d", "Unrelated")
    assert [each.id for each in team.landing.dependents(first)] == [third, second]
    with pytest.raises(CheckFailed, match="With no check"):
        team.landing.revert(first)
    team.configure(check="if test -e b; then cat a; fi")
    with pytest.raises(CheckFailed, match="the check fails on work"):
        team.landing.revert(first)
    assert team.subjects("work")[0] == "Unrelated"
    team.landing.revert(first, with_dependents=True)
    assert team.git("diff", "--name-only", "main", "work") == "d"
    assert {team.state(each).task.phase for each in (first, second, third)} == {"review"}


def test_risks_are_named_and_a_log_points_at_its_task(team):
    files = {"package.json": '{"dependencies": {"old": "1"}}', "tests/test_pay.py": "assert pay()\n"}
    team.shell("git switch -q work")
    team.commit(files | {"pyproject.toml": "[project]\ndependencies = ['rich>=1']\n"})
    risky = team.land(
        """echo '{"dependencies": {"old": "2"}, "devDependencies": {"left-pad": "1"}}' > package.json
        printf '[project]\\ndependencies = ["rich>=2"]\\n[dependency-groups]\\ndev = ["Ruff"]\\n' > pyproject.toml
        echo 'assert refund()' >> tests/test_pay.py; echo x > pay.py"""
    )
    calm = team.land("echo x > tests/test_new.py; echo x > ship.py")
    found = team.delivery.landed([risky, calm])
    assert [risk.in_words for risk in found[risky].risks] == [
        "tests edited: tests/test_pay.py",
        "new dependencies: left-pad, ruff",
    ]
    assert found[calm].risks == ()
    logs = {
        "at C:\\ci\\pay.py(1)": risky,
        "FAIL src/pay.test.js": risky,
        "ship.py:99: no": calm,
        "no file": None,
    }
    for log, task in logs.items():
        suspect = suspect_in(Repository.around(team.path), list(found.values()), "work", log)
        assert (suspect and suspect.task.id) == task
