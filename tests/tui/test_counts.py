"""Who is said to be working, and who is said to be quiet."""

import json
import time

from nexus_tui.core.needs import attention
from nexus_tui.core.work.store import logs
from nexus_tui.tui.present.bars import title_line
from nexus_tui.tui.present.lines import plain
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.views.list.rows import Sheet
from nexus_tui.tui.views.now.view import NowView
from tests.support.dashboard import dashboard
from tests.support.project import TASKS, task
from tests.support.work import eventually, start_linked_run

HOUR = 3600


def shown(snapshot, now):
    scene = Scene(snapshot, now, 120, {})
    rows = (plain((*row.left, *row.right)) for row in Sheet(NowView().rows(scene)))
    return "\n".join([plain(title_line(scene, 120, "live", False)), *rows])


def test_a_task_in_review_is_not_counted_as_working(project, work):
    project.fill(tasks=[task(1), task(2)])
    work.report(start_linked_run(work, 1))
    start_linked_run(work, 2)
    assert "1 working" in shown(project.workspace.observer.refresh(), time.time())
    status = json.loads(project.cli("status", "--json").stdout)
    assert [each["ref"] for each in status["working"]] == ["nexus:2"]


def test_before_the_runs_are_read_nothing_is_called_working_or_quiet(project, work):
    project.fill(tasks=[task(1)])
    work.report(start_linked_run(work, 1))
    first = shown(project.open().observer.latest, time.time() + HOUR)
    assert "Reading the runs" in first and "working" not in first.lower() and "quiet" not in first.lower()


def test_a_run_that_prints_nothing_for_long_is_quiet(project, work):
    work.agent("print('thinking'); time.sleep(600)")
    run = work.start(work.new())
    eventually(lambda: "thinking" in work.log(run))
    later = time.time() + HOUR
    assert (
        "Quiet" in (screen := shown(project.workspace.observer.refresh(), later)) and "running" not in screen
    )
    (log,) = work.home.logs.glob("*.log")
    logs.append(log, "more\n")
    project.age(log, -HOUR)
    assert not attention.needs(project.workspace.observer.refresh(), later)


async def test_space_asks_before_it_completes_a_task_whose_agent_is_working(project, work):
    project.fill(tasks=[task(1)])
    start_linked_run(work, 1)
    async with dashboard(project.workspace, view="tasks") as ui:
        await ui.press("space")
        assert "still working" in ui.prose and project.json(TASKS)["tasks"][0]["status"] == "in_progress"
        await ui.press("y")
    assert project.json(TASKS)["tasks"][0]["status"] == "completed"
