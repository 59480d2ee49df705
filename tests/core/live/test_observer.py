import time

from nexus_tui.core import user_writes
from nexus_tui.core.needs import attention
from nexus_tui.core.nexus.tasks import NewTask
from tests.support.openspec import ADDED, change, fill, requirement
from tests.support.project import PLAN, cycle, issue, plan, task


def news(workspace):
    return [event.text for event in workspace.observer.refresh().activity.unseen]


def test_the_number_rises_only_when_something_changed(project):
    observer = project.fill(plan=plan()).workspace.observer
    first = observer.refresh()
    assert observer.refresh() is first
    project.open().plans.decide(1, "Yes")
    assert observer.refresh().number > first.number


def test_a_damaged_plan_keeps_its_last_good_state_until_it_is_deleted(project):
    observer = project.fill(plan=plan()).workspace.observer
    project.write(PLAN, project.bytes(PLAN)[:40])
    source = observer.refresh().state.plan
    assert (source.value.topic, source.problem.code) == ("Sign-in", "plan_damaged")
    (project.root / PLAN).unlink()
    assert (observer.refresh().plan, observer.latest.state.plan.problem) == (None, None)


def test_what_others_do_is_news_and_what_the_user_does_is_not(project):
    workspace = project.fill(
        plan=plan(), tasks=[task(1), task(2, [1])], cycles=[cycle(1), cycle(2)]
    ).workspace
    assert news(workspace) == []
    user_writes.perform(workspace, "decided", lambda: workspace.plans.decide(1, "Mine"))
    project.open().tasks.set_status(1, "completed")
    assert news(workspace) == ["1 done, 2 now ready: Job 1"]
    workspace.observer.mark_looked()
    project.fill(cycles=[cycle(3)])
    assert news(workspace) == ["The history shrank from 2 to 1 plan"]


def test_what_happened_while_closed_is_news_without_a_start_time(project):
    project.fill(tasks=[task(1)]).workspace.observer.save_activity()
    project.open().tasks.set_status(1, "in_progress")
    later = project.open()
    assert news(later) == ["1 started: Job 1"]
    assert [mark.entered for mark in later.observer.latest.activity.tasks.values()] == [None]


def test_a_task_is_quiet_by_its_own_last_change_not_the_files(project):
    project.fill(tasks=[task(1, status="in_progress")]).age(".nexus/state/tasks.json", 41 * 60)
    observer = project.workspace.observer
    project.open().tasks.add(NewTask("Other"))
    (need,) = attention.needs(observer.refresh(), time.time())
    assert (need.kind, round((time.time() - need.since) / 60)) == ("quiet", 41)


def test_a_crowd_of_needs_folds_and_finished_changes_count_once(project):
    project.fill(plan=plan(*map(issue, range(1, 10)), issue(10, status="deferred")))
    for number in range(20):
        fill(project, change(f"c{number}", ADDED + requirement(f"New {number}")))
    needs = attention.needs(project.workspace.observer.refresh(), time.time())
    assert [row.title for row in attention.fold(needs)][4:] == [
        "Question 5",
        "4 more",
        "20 changes can be archived",
    ]
    assert attention.tally(needs) == 10
