"""Work that moves on because something outside `work.db` has changed."""

import time

import pytest

from nexus_tui.core.base.errors import Conflict
from nexus_tui.core.needs import attention
from nexus_tui.core.sources.openspec import briefs
from nexus_tui.core.work.store.models import Executor
from nexus_tui.core.work.tasks.requests import Start
from tests.support.project import task

ELSEWHERE = Start(executor=Executor(kind="external"))


def test_a_nexus_task_starts_when_its_dependencies_are_done(work, project):
    workspace, linked = work.workspace, work.workspace.sources
    project.fill(tasks=[task(1), task(2), task(3, [1, 2]), task(4, [9])])
    first, second, third, dangling = linked.nexus.board().tasks
    run = linked.start_run(linked.nexus.original(first, None), ELSEWHERE).value.run
    for _ in range(2):
        waiting = linked.nexus.start_when_ready(third, None, ELSEWHERE).value
        assert [wait.reason for wait in waiting.blocked_by] == [
            "Needs task 1: Job 1",
            "Needs task 2: Job 2",
        ]
    with pytest.raises(Conflict, match="can never be ready"):
        linked.nexus.start_when_ready(dangling, None, ELSEWHERE)

    workspace.tasks.set_status(second, "completed")
    # An agent that marks its own task frees nothing while its run goes on.
    workspace.tasks.set_status(linked.nexus.board().tasks[0], "completed")
    assert [wait["reason"] for wait in work.get("t2")["waits"]] == ["Needs task 1: Job 1"]
    work.report(run.id)
    work.as_user("t1", "close", resolution="done")
    found = work.get("t2")
    assert (found["operationalState"], found["task"]["dependsOnTaskIds"]) == ("running", ["t1"])


@pytest.mark.parametrize(
    ("archived_on", "outlived"), [(time.strftime("%Y-%m-%d"), True), ("2020-01-01", False)]
)
def test_a_review_ends_when_its_change_is_archived(work, project, archived_on, outlived):
    project.write("openspec/changes/login/tasks.md", "- [ ] 1.1 Draw it\n")
    project.write("openspec/changes/login/proposal.md", "## Why\nPeople must sign in.\n")
    linked = work.workspace.sources
    work.report(linked.start_run(linked.changes.original("login", briefs.implement), ELSEWHERE).value.run.id)

    def reviews():
        needs = attention.needs(project.open().observer.refresh(), time.time())
        return [need.title for need in needs if need.kind == "review"]

    assert reviews() == ["Implement login"]
    (project.root / "openspec/changes/archive").mkdir()
    (project.root / "openspec/changes/login").rename(
        project.root / f"openspec/changes/archive/{archived_on}-login"
    )

    assert bool(reviews()) != outlived
    project.open().serve()
    assert work.get("t1")["task"].get("resolution") == ("cancelled" if outlived else None)
