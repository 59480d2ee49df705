"""Where a graph run's work lands."""

import pytest

from nexus_tui.core.base.errors import Error
from nexus_tui.core.graphs.branches import Destination, unused_name
from nexus_tui.core.graphs.plan import GraphRequest
from nexus_tui.core.work.checkouts.repository import Repository as Checkout
from tests.support.night import states
from tests.support.project import plan, task
from tests.support.repository import Repository


@pytest.fixture
def remote(night, tmp_path):
    """A teammate's checkout, which is the user's `origin`."""
    theirs = Repository(tmp_path / "theirs")
    theirs.git("pull", "-q", night.repository.path, "main")
    night.repository.shell(f"git remote add origin {theirs.path}; git fetch -q; git branch -qu origin/main")
    return theirs


def planned(night, **asked):
    return dict(night.graphs.plan(GraphRequest(destination=Destination(**asked))).facts())


@pytest.mark.slow
def test_work_lands_on_a_new_branch_from_the_remote_and_a_dependent_starts_only_there(night, remote, project):
    project.fill(plan=plan(topic="Gift cards"), tasks=[task(1), task(2, [1])])
    theirs, mine = remote.commit({"theirs.txt": "new\n"}), night.repository.git("rev-parse", "HEAD")
    night.repository.write({"README": "My own edit\n"})
    assert (
        night.cli("run", "nexus:1", "--accept", "check", "--onto", "cards", "--from", "origin/main")[0] == 0
    )
    git = night.repository.git
    assert git("rev-parse", "cards^", "HEAD").split() == [theirs, mine]
    assert git("status", "--porcelain", "--branch").splitlines()[1:] == [" M README"]

    status, result = night.cli("run", "--all", "--accept", "check")
    assert (status, states(result), night.started) == (1, {"nexus:2": ("blocked", 0)}, ["1"])
    assert "task 1, which is on cards and not on main" in result["tasks"][0]["reason"]
    assert planned(night, deliver="branch")["Lands on"] == "cards"


@pytest.mark.parametrize(
    ("asked", "lands_on", "then"),
    [
        ({}, "main", None),
        ({"deliver": "branch"}, "nexus/gift-cards, new from main", None),
        ({"start": "origin/main"}, "nexus/gift-cards, new from origin/main", None),
        (
            {"deliver": "pr"},
            "nexus/gift-cards, new from main",
            "pushes it, and opens a pull request into main",
        ),
        ({"deliver": "pr", "onto": "main"}, "main", None),
        (
            {"pr": "each"},
            "nexus/job-1, nexus/job-3, new from main",
            "pushes them, and opens a pull request for each into main",
        ),
    ],
)
def test_the_plan_says_where_work_goes_and_makes_nothing(night, remote, project, asked, lands_on, then):
    project.fill(plan=plan(topic="Gift cards"), tasks=[task(1), task(2), task(3), task(4, [1, 2])])
    facts = planned(night, **asked)
    assert (facts["Lands on"], facts.get("Then")) == (lands_on, then)
    assert night.repository.git("branch", "--format=%(refname:short)") == "main"
    assert night.graphs.offered_first() == "branch"


@pytest.mark.parametrize(
    ("asked", "refusal"),
    [
        ({"onto": "a b"}, "cannot be the name"),
        ({"onto": "-D"}, "cannot be the name"),
        ({"onto": "origin/main"}, "write --from origin/main"),
        ({"onto": "new", "start": "--help"}, "There is no commit"),
        ({"onto": "main", "pr": "one"}, "main is the base"),
    ],
)
def test_an_impossible_place_is_refused(night, remote, project, asked, refusal):
    project.fill(tasks=[task(1)])
    with pytest.raises(Error, match=refusal):
        planned(night, **asked)


def test_a_new_branch_has_a_name_that_git_takes_and_nobody_has(tmp_path):
    repository = Repository(tmp_path / "shop", {"a": "a"})
    repository.git("update-ref", "refs/remotes/origin/nexus/Gift-cards", "HEAD")
    checkout = Checkout.around(repository.path)
    topics = ("Gift cards!", "..", "선물 카드", "word " * 30)
    assert [unused_name(checkout, each) for each in topics] == [
        "nexus/gift-cards-2",
        "nexus/work",
        "nexus/선물-카드",
        "nexus/" + "-".join(["word"] * 8),
    ]
    repository.git("branch", "nexus")
    assert unused_name(checkout, "Cart") == "nexus-cart"


@pytest.mark.slow
def test_a_change_is_ticked_on_its_branch_and_is_not_run_again_from_yours(night, project):
    boxes = "## 1. Draw form\n- [ ] 1.1 Draw it\n## 2. Wire form\n- [ ] 2.1 Wire it\n"
    files = {
        "tasks.md": boxes,
        "proposal.md": "## Why\nPeople must sign in.\n",
        "design.md": "Plainly.\n",
        "specs/auth/spec.md": "## ADDED Requirements\n### Requirement: In\nIt SHALL.\n#### Scenario: S\n- x\n",
    }
    night.repository.commit({f"openspec/changes/login/{name}": text for name, text in files.items()})
    night.script("any", "touch $NEXUS_TUI_TASK")
    assert night.cli("run", "change:login#1", "--accept", "check", "--onto", "login")[0] == 0
    status, result = night.cli("run", "change:login", "--accept", "check", "--onto", "login")
    assert (status, states(result)) == (0, {"change:login#2": ("landed", 1)})
    assert night.repository.git("show", "login:openspec/changes/login/tasks.md").count("[x]") == 2
    assert night.repository.git("status", "--porcelain") == ""
