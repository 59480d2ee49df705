"""From GitHub's issues to a merged pull request, by keystroke, with real processes and the real `gh`."""

import os
import signal
import threading

import pytest

from nexus_tui.core.work.store.graphs import GraphRun
from nexus_tui.core.work.store.pulls import Pull, followed_pulls
from tests.support.dashboard import dashboard
from tests.support.github.schemas import needs_gh
from tests.support.judges import verdict
from tests.support.night import Night
from tests.support.project import issue, plan, task
from tests.support.work import eventually

pytestmark = [needs_gh, pytest.mark.slow]


@pytest.fixture
def night(project, hub):
    made = Night(project)
    made.configure('[runs]\nisolation = "worktree"')
    made.script("any", 'echo "line $tries" >> $name.txt')
    hub.host(made.repository)
    yield made
    for pull in made.workspace.work.read(followed_pulls):
        made.workspace.delivery.drop(pull)
    made.stop()


def poll_now(night):
    night.workspace.work.write(lambda tx: tx.put(tx.last(Pull).but(due_at=0)))


async def test_issues_become_a_pull_request_whose_failure_and_comment_are_fixed(night, hub, judge):
    judge.script = [verdict(0)]
    night.configure(judge.settings())
    hub.page_size = 1
    cart = hub.issue("Add cart", "- [ ] It holds things", ["night"])
    hub.issue("Add till", "- [ ] It tells @grace, and fixes #99", ["night"], [cart])
    async with dashboard(night.workspace) as ui:

        async def sees(text):
            await ui.until(lambda: text in ui.prose)

        await ui.press("P", *"label:night", "enter", "y")
        await ui.press("y", "1", "S", "y")
        await sees("Report 2/2 landed")
        await ui.press("g", "a", "D")
        assert "All 2 commits" in ui.prose and "till.txt" in ui.prose
        await ui.press("escape", "O")
        assert "Open this pull request?" in ui.prose and hub.pulls == {}
        await ui.press("y")
        await sees("PULL REQUESTS ")
        await sees("#3")
        request = hub.pulls[3]
        assert (
            "Closes #1.\nCloses #2." in request.body
            and "`@grace,` and fixes issue `#99` (met)" in request.body
        )
        assert night.repository.git("log", "--format=%s", "main") == "Start"

        hub.check(3, "test", "FAILURE", "cart.txt:1: too plain")
        hub.comment(3, "till.txt", 1, "Say more")
        poll_now(night)
        await sees("CI #3: test failed")
        await ui.press("g", "a")
        assert "The CI job test failed → 1 Add cart" in ui.prose and "till.txt:1 → 2 Add till" in ui.prose
        theirs = hub.teammate_pushes(request.head, {"theirs.txt": "mine\n"})
        await ui.press("y")
        await sees("awaits review")
        assert "too plain" in night.prompt("cart", 2) and "Say more" in night.prompt("till", 2)
        assert theirs in hub.git("rev-list", request.head)
        assert [hub.git("show", f"{request.head}:{name}.txt") for name in ("cart", "till", "theirs")] == [
            "line 1\nline 2",
            "line 1\nline 2",
            "mine",
        ]

        hub.merge(3)
        poll_now(night)
        await sees("merged")
        assert [need.kind for need in ui.browser.scene.needs] == ["close"] and "PULL REQUESTS" not in ui.prose


def test_a_run_opens_a_request_for_each_group_also_after_a_kill_between_push_and_request(night, hub, project):
    decided = plan(issue(1, "Which store?", status="decided", decision="Use SQLite"))
    project.fill(plan=decided, tasks=[task(1), task(2, [1]), task(3)])
    create, killed = hub.create_pull, threading.Event()

    def kill_first(**fields):
        if killed.is_set():
            return create(**fields)
        killed.set()
        (lease,) = (night.home.data / "leases").glob("*.pulls")
        os.kill(int(lease.read_text().split()[1]), signal.SIGKILL)
        return 422, {"message": "Nobody hears this"}

    hub.create_pull = kill_first
    status, result = night.cli("run", "--all", "--accept", "check", "--pr", "each")
    assert (status, [each["number"] for each in result["pullRequests"]], killed.is_set()) == (0, [1, 2], True)
    assert {
        pull.head: hub.git("log", "--format=%s", f"main..{pull.head}") for pull in hub.pulls.values()
    } == {
        "nexus/job-1": "Job 2\nJob 1",
        "nexus/job-3": "Job 3",
    }
    assert "**Which store?** Use SQLite" in hub.pulls[1].body

    hub.check(2, "test", "FAILURE", "It is broken")
    poll_now(night)
    eventually(lambda: hub.git("show", "nexus/job-3:3.txt") == "line 1\nline 2")
    night.workspace.work.write(lambda tx: tx.put(tx.last(GraphRun).but(deadline=tx.now)))
    hub.check(2, "test", "FAILURE", "It is broken again")
    eventually(lambda: not night.workspace.delivery.pulls()[1].sending)
    poll_now(night)
    eventually(lambda: not night.workspace.delivery.pulls()[1].automatic)
    assert night.started.count("3") == 2
    status, whole = night.cli("diff", "--all")
    assert [(each["path"], each["added"]) for each in whole["files"]] == [
        ("1.txt", 1),
        ("2.txt", 1),
        ("3.txt", 2),
    ]
    status, shown = night.cli("pr", "nexus/job-1")
    assert (status, shown["pushed"], shown["number"], shown["title"]) == (0, False, 1, "Sign-in")
