import subprocess
from datetime import datetime

import pytest

from nexus_tui.core.needs import attention
from nexus_tui.core.work.planning import automations
from nexus_tui.core.work.store.models import Run
from nexus_tui.core.work.tasks import runs
from tests.support.dashboard import dashboard
from tests.support.terminal import NEXUS_TUI
from tests.support.work import WorkDriver, eventually

HOUR, DAY = 3600, 86400
AGENT = {"kind": "agent", "instruction": "Look around."}
NUDGE = {"kind": "task_command", "taskId": "t1", "command": {"type": "delegate", "agentId": "x"}}


def every(**schedule):
    return {"kind": "schedule", "schedule": schedule}


class Timed(WorkDriver):
    def __init__(self, project, start):
        self.now = datetime.fromisoformat(start).timestamp()
        super().__init__(project.open(clock=lambda: self.now))
        self.new()

    def automate(self, action=NUDGE, **schedule):
        return self.ok("automation", "create", name="Job", trigger=every(**schedule), action=action)[
            "automation"
        ]

    def live(self, seconds, step=600):
        for _ in range(seconds // step):
            self.now += step
            self.workspace.serve()

    @property
    def history(self):
        return self.ok("automation", "history", automationId="a1")["items"][::-1]

    @property
    def times(self):
        return [
            datetime.fromtimestamp(each["createdAt"] / 1000).strftime("%d %H:%M") for each in self.history
        ]


@pytest.mark.parametrize(
    ("start", "times"),
    [
        ("2026-03-27T12:00Z", ["28 01:30", "29 01:00", "30 00:30"]),
        ("2026-10-23T12:00Z", ["24 00:30", "25 00:30", "26 01:30"]),
        ("2026-10-25T01:10Z", ["26 01:30", "27 01:30"]),
    ],
    ids=["an hour is skipped", "an hour repeats", "made in the repeated hour"],
)
def test_cron_fires_once_a_day_across_a_clock_change(project, start, times):
    work = Timed(project, start)
    work.automate(kind="cron", expr="30 2 * * *", tz="Europe/Berlin")
    work.live(3 * DAY)
    assert work.times == times


@pytest.mark.parametrize(
    "schedule",
    [
        {"kind": "cron", "expr": "@daily"},
        {"kind": "interval", "everyMs": DAY * 1000},
        {"kind": "once", "at": "2026-05-02T00:00:00Z"},
    ],
)
def test_a_week_asleep_fires_once(project, schedule):
    work = Timed(project, "2026-05-01T10:00Z")
    work.automate(**schedule)
    work.now += 7 * DAY
    work.ok("task", "list")
    assert work.history == []
    work.live(HOUR)
    assert work.times == ["08 10:10"]


def test_what_is_paused_is_not_made_up_for_and_once_stays_once(project):
    work = Timed(project, "2026-05-01T10:00Z")
    work.automate(kind="interval", everyMs=HOUR * 1000)
    work.automate(kind="once", at=0)
    assert "nextRunAt" not in work.ok("automation", "pause", automationId="a1")["automation"]
    work.live(3 * HOUR)
    for automation, command in (("a1", "resume"), ("a2", "pause"), ("a2", "resume")):
        work.ok("automation", command, automationId=automation)
    work.live(HOUR)
    assert (work.times, work.ok("automation", "history")["total"]) == (["01 14:00"], 2)


def test_a_run_that_is_still_going_is_not_doubled(project, work):
    work.agent("time.sleep(300)")
    timed = Timed(project, "2026-05-01T10:00Z")
    timed.automate(AGENT, kind="interval", everyMs=600_000)
    timed.live(HOUR)
    assert [(each["status"], each["times"]) for each in timed.history] == [("running", 1), ("skipped", 5)]
    assert timed.use("automation", "run", automationId="a1")["reason"] == "blocked"
    timed.cancel("r1")
    timed.live(600)
    assert timed.get(timed.history[-1]["taskId"])["task"]["contract"]["objective"] == "Look around."


async def test_two_workers_and_a_dashboard_fire_once(work, project):
    work.agent("open('ran', 'a').write('x')")
    work.new()
    workers = [subprocess.Popen([*NEXUS_TUI, "worker"], stderr=subprocess.PIPE) for _ in range(2)]
    try:
        assert all(b"Serving" in worker.stderr.readline() for worker in workers)
        async with dashboard(project.open()) as ui:
            work.ok("automation", "create", name="Job", trigger=every(kind="once", at=0), action=AGENT)
            await ui.sees("Review t2 Job")
    finally:
        for worker in workers:
            worker.terminate()
    assert [worker.wait() for worker in workers] == [0, 0]
    assert (project.bytes("ran"), work.ok("automation", "history")["total"]) == (b"x", 1)


@pytest.mark.parametrize(
    ("args", "reason", "says"),
    [
        ({"trigger": every(kind="cron", expr="61 * * * *")}, "invalid_input", "61 * * * *"),
        ({"trigger": every(kind="cron", expr="0 0 31 2 *")}, "invalid_input", "0 0 31 2 *"),
        ({"trigger": every(kind="cron", expr="@reboot")}, "invalid_input", "@reboot"),
        ({"trigger": every(kind="cron", expr="@daily", tz="Mars/Base")}, "invalid_input", "Mars/Base"),
        (
            {"trigger": every(kind="cron", expr="@daily", tz="../etc"), "enabled": False},
            "invalid_input",
            "../etc",
        ),
        ({"trigger": every(kind="interval", everyMs=0)}, "invalid_input", "everyMs"),
        ({"trigger": {"kind": "schedule"}}, "invalid_input", "takes a schedule"),
        ({"trigger": {"kind": "webhook"}}, "unsupported", "webhook"),
        ({"action": {"kind": "workflow"}}, "unsupported", "workflow"),
        ({"action": NUDGE}, "not_found", "t1"),
        ({"projectId": "p9"}, "not_found", "p9"),
    ],
)
def test_a_bad_automation_is_refused_by_name(work, args, reason, says):
    result = work.use("automation", "create", **{"name": "Job", "action": AGENT, **args})
    assert (result["reason"], says in result["error"]) == (reason, True)


def test_the_current_project_is_inherited_unless_another_is_named(work, project, tmp_path):
    work.agent("open('ran', 'w')")
    (tmp_path / "other").mkdir()
    for root in (project.root, tmp_path / "other"):
        work.ok("project", "create", name=root.name, workspaceRoot=str(root))
    work.ok("automation", "create", name="Here", action=AGENT)
    work.ok(
        "automation",
        "create",
        automation={"name": "There", "action": AGENT, "projectId": "p1"},
        projectId="p2",
    )
    assert [
        [each["name"] for each in work.ok("automation", "list", **more)["items"]]
        for more in ({}, {"projectId": "p2"})
    ] == [["Here"], ["There"]]
    work.ended(work.ok("automation", "run", automationId="a2")["runId"])
    assert eventually((tmp_path / "other/ran").exists) and work.ok("automation", "history")["total"] == 0
    work.ok("automation", "delete", automationId="a2")
    assert [each["status"] for each in work.ok("automation", "history", automationId="a2")["items"]] == [
        "succeeded"
    ]


def test_an_automation_that_cannot_fire_says_so_and_gives_no_approval(project):
    work = Timed(project, "2026-05-01T10:00Z")
    work.do("t1", "add_wait", wait={"kind": "approval", "reason": "Pay"})
    work.automate(
        {**NUDGE, "command": {"type": "resolve_wait", "waitId": "w1"}}, kind="interval", everyMs=600_000
    )
    work.live(1800)
    assert [(each["status"], each["times"]) for each in work.history] == [("failed", 3)]
    needs = attention.needs(work.workspace.observer.refresh(), work.now)
    assert [(need.kind, need.ref) for need in needs] == [("approve", "task:t1"), ("failed", "automation:a1")]


def test_an_ended_project_stops_its_automations_and_a_blocked_start_is_followed(project):
    work = Timed(project, "2026-05-01T10:00Z")
    work.ok("project", "create", name="Shop", workspaceRoot=".")
    start = {"type": "start", "executor": {"kind": "external"}}
    work.automate(
        {**NUDGE, "taskId": work.new(dependsOnTaskIds=["t1"]), "command": start},
        kind="interval",
        everyMs=600_000,
    )
    work.live(600)
    assert [each["status"] for each in work.history] == ["blocked"]
    work.do("t1", "close", resolution="done")
    work.ok("project", "update", projectId="p1", status="archived")
    work.live(600)
    assert [(each["status"], each.get("error")) for each in work.history] == [
        ("running", None),
        ("skipped", "Its project is archived"),
    ]


@pytest.mark.parametrize("back", ["resume", "undo", "undo a new trigger"])
@pytest.mark.parametrize(
    "schedule", [{"kind": "once", "at": "2026-03-01T02:00:00Z"}, {"kind": "cron", "expr": "0 2 * * *"}]
)
def test_a_time_that_passed_during_a_pause_never_fires(project, schedule, back):
    timed = Timed(project, "2026-03-01T00:00Z")
    timed.automate(**schedule)
    rename = timed.workspace.work.write(lambda tx: automations.update(tx, "a1", None, {"name": "X"}), "user")
    patch = {"trigger": {"kind": "manual"}} if "trigger" in back else {"enabled": False}
    pause = timed.workspace.work.write(lambda tx: automations.update(tx, "a1", None, patch), "user")
    timed.now += 3 * HOUR
    if "undo" in back:
        timed.workspace.work.undo(pause.edit)
        timed.workspace.work.undo(rename.edit)
    else:
        timed.ok("automation", "resume", automationId="a1")
    timed.live(DAY)
    assert timed.times == ["02 02:00"] * (schedule["kind"] == "cron")


def test_a_null_neither_resumes_an_automation_nor_erases_its_schedule(work):
    trigger = every(kind="interval", everyMs=1000)
    work.ok("automation", "create", name="Job", description="x", action=AGENT, trigger=trigger, enabled=False)
    nulls = {"enabled": None, "trigger": None, "description": None}
    kept = work.ok("automation", "update", automationId="a1", **nulls)["automation"]
    assert (kept["enabled"], kept["trigger"], kept.get("description")) == (False, trigger, None)


def test_an_automation_moves_with_its_project(work, tmp_path):
    work.ok("project", "create", name="Shop", workspaceRoot=".")
    work.ok("automation", "create", name="Job", action=AGENT)
    work.ok("project", "update", projectId="p1", workspaceRoot=str(tmp_path / "moved"))
    assert work.ok("automation", "get", automationId="a1")["automation"]["workspace"] == str(
        tmp_path / "moved"
    )


def test_an_automation_whose_runs_fail_backs_off_and_is_then_paused(project, monkeypatch):
    def fail_at_once(ledger):
        with ledger.writing("system") as tx:
            for run in tx.all(Run, status="queued"):
                runs.abandon(tx, run, "failed", "agent_failed", "It exited with 1")

    monkeypatch.setattr("nexus_tui.core.work.runner.runner.serve", fail_at_once)
    timed = Timed(project, "2026-03-02T09:00+00:00")
    timed.agent("")
    timed.automate(AGENT, kind="interval", everyMs=100)
    timed.live(600, step=10)
    assert [each["createdAt"] // 1000 % 3600 for each in timed.history] == [10, 40, 100, 220, 460]
    automation = timed.ok("automation", "get", automationId="a1")["automation"]
    assert not automation["enabled"]
    assert (
        automation["failure"] == "It was paused after 5 failed runs in a row. The last one: It exited with 1"
    )
    timed.ok("automation", "resume", automationId="a1")
    timed.live(10, step=10)
    assert len(timed.history) == 6


@pytest.mark.parametrize(("setting", "isolation"), [("", "worktree"), ('isolation = "none"', None)])
def test_an_automation_works_in_a_folder_of_its_own_unless_the_user_chose_theirs(
    project, work, setting, isolation
):
    project.git("init", "-q")
    work.agent("")
    work.configure(f"[runs]\n{setting}")
    work.ok(
        "automation", "create", name="Job", trigger=every(kind="interval", everyMs=HOUR * 1000), action=AGENT
    )
    work.ok("automation", "run", automationId="a1")
    assert work.run("r1")["run"]["executor"].get("isolation") == isolation
