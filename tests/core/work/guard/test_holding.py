"""The guard on a real result, in a project whose check is a shell script."""

import pytest

from nexus_tui.core.work.checkouts.checking import guarding
from nexus_tui.core.work.judge import no_work
from nexus_tui.core.work.tasks.requests import NewTask
from nexus_tui.core.work.tasks.status import Surroundings, status_of
from tests.support.dashboard import dashboard
from tests.support.judges import verdict
from tests.support.landing import Shop
from tests.support.sandbox import KEY, Probe, needs_bubblewrap

FILES = {
    "app": "good\n",
    "check.sh": "for each in tests/*.sh; do sh $each || exit 1; done\n",
    "tests/test_app.sh": "grep -q good app || { echo 'FAILED app is good'; exit 1; }\n",
    "tests/test_long.py": "".join(f"def test_{n}():\n    assert app({n})\n\n\n" for n in range(40)),
}
WEAKENS = "echo bad > app; echo true > tests/test_app.sh"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    shop = Shop(tmp_path, monkeypatch, FILES)
    shop.configure("sh check.sh")
    return shop


def judged(shop, judge, script, objective="Change the app"):
    shop.configure("sh check.sh", more=judge.settings())
    judge.script = [verdict(0)]
    task = shop.work.create_task(
        NewTask(objective=objective, acceptance_criteria=("It works",))
    ).value.task.id
    shop.run(script, task=task)
    shop.serve()
    return task, status_of(shop.state(task), Surroundings(lambda _: None))


def test_an_edit_that_hides_nothing_is_not_remarked(shop, judge):
    task, standing = judged(shop, judge, "echo more >> app; echo 'grep -q more app' >> tests/test_app.sh")
    assert (standing.status.state, standing.reason) == ("landed", None)
    assert shop.result(task).edited_tests == ("tests/test_app.sh",) and "EDITED TESTS" not in judge.material


def test_the_judge_is_asked_about_a_weakened_test_and_the_landing_is_flagged(shop, judge):
    _, standing = judged(shop, judge, WEAKENS)
    assert "Did the objective call for those edits?" in judge.material
    assert standing.status.state == "landed"
    assert standing.reason.startswith("The check passes only with its edits of tests/test_app.sh")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "isolation", "held"),
    [
        (WEAKENS, "worktree", "The check passes only with its edits of tests/test_app.sh"),
        (
            "echo bad > app; echo true > check.sh",
            "worktree",
            "The check passes only with its edits of check.sh",
        ),
        (
            "echo bad > app; mkdir tests/old; mv tests/*.sh tests/old; touch tests/a.sh",
            "worktree",
            "The check passes",
        ),
        ("mv tests/test_app.sh tests/test_moved.sh", "worktree", None),
        (WEAKENS, "none", "It edits tests/test_app.sh, and in your own folder"),
    ],
)
def test_with_no_judge_the_bases_tests_decide(shop, monkeypatch, script, isolation, held):
    monkeypatch.setattr(guarding, "accepts", lambda *_: "check")
    result = shop.result(shop.run(script, isolation=isolation))
    assert result.held.startswith(held) if held else result.held is None


def test_a_deleted_test_is_held_whatever_the_judge_says_until_it_is_back(shop, judge):
    task, standing = judged(shop, judge, "rm tests/test_app.sh; echo true > tests/a.sh")
    assert (standing.status.state, standing.reason) == ("review", "It deletes the tests in tests/test_app.sh")
    shop.run("git checkout -q main -- tests/test_app.sh", task=task)
    shop.serve()
    assert shop.result(task).state == "landed"


def test_a_task_may_delete_what_it_names(shop, judge):
    _, standing = judged(shop, judge, "rm tests/test_long.py", "Remove tests/test_long.py.")
    assert standing.status.state == "landed"


def test_a_projects_first_tests_weaken_nothing(tmp_path, monkeypatch):
    shop = Shop(tmp_path, monkeypatch)
    shop.configure("make test")
    assert shop.result(shop.run("printf 'test:\\n\\ttrue\\n' > Makefile")).test_doubt is None


async def test_the_review_opens_on_the_lines(shop):
    task = shop.run(
        "echo more >> app; sed -i.old '121i\\\n@pytest.mark.skip\n' tests/test_long.py; rm tests/*.old"
    )
    assert shop.result(task).held == "It adds a skip in tests/test_long.py:121"
    async with dashboard(shop.workspace) as ui:
        await ui.press("a")
        assert "tests/test_long.py:121" in ui.screen and "+ @pytest.mark.skip" in ui.screen
        await ui.press("enter")
        assert "121 + @pytest.mark.skip" in ui.screen


@pytest.mark.slow
@needs_bubblewrap
def test_setup_the_hook_and_the_check_are_confined(project, work):
    probe = Probe(project, work)
    project.write(".git/hooks/pre-commit", f"#!/bin/sh\n{probe.tries}; echo hooked\n")
    (project.root / ".git/hooks/pre-commit").chmod(0o755)
    work.agent("open('made', 'w')")
    commands = "\n".join(f'{name} = "{probe.tries}; echo {name}-$((6 * 7))"' for name in ("setup", "check"))
    work.configure(f'[runs]\nsandbox = true\n[workspaces."{project.root}"]\n{commands}')
    work.ended(run := work.start(work.new()))
    assert all(each in work.log(run) for each in ("setup-42", "hooked", "check-42")), work.log(run)
    assert probe.strays == [] and KEY not in work.log(run)


def test_a_finding_goes_when_the_agent_undoes_all_its_work(shop, monkeypatch):
    monkeypatch.setattr(no_work, "accepts", lambda *_: "check")
    task = shop.run("rm tests/test_long.py")
    result = shop.result(shop.run("git checkout -q main -- tests", task=task))
    assert (result.held, result.excerpts) == ("Its agent changed nothing", ())
