import json
import subprocess
import time

import pytest

from nexus_tui.core.base.errors import Conflict, InvalidInput
from nexus_tui.core.needs import attention
from nexus_tui.core.work.tasks.lifecycle import command
from nexus_tui.core.work.tasks.requests import Reopen
from nexus_tui.tools.table import call
from tests.support.terminal import NEXUS_TUI
from tests.support.work import EXTERNAL, WorkDriver

WAIT = {"wait": {"kind": "paused", "reason": "Lunch"}}


def kinds(work, task):
    return [each["kind"] for each in work.get(task)["attention"]]


def test_a_captured_task_is_idle_in_the_backlog(work):
    made = work.ok(
        "task", "create", objective="보고서 쓰기\n자세히", priority="high", acceptanceCriteria=["A"]
    )
    assert (made["createMode"], made["operationalState"], made["open"]) == (
        "capture",
        "idle",
        "nexus-tui open task:t1",
    )
    found = work.ok("task", "get", id="task:t1")
    assert found["task"] == made["task"] == found["model"]["task"]
    assert (found["task"]["title"], found["task"]["phase"], found["task"]["contract"]["version"]) == (
        "보고서 쓰기",
        "backlog",
        1,
    )
    assert "resolution" not in found["task"]
    assert found["allowedCommands"] == [
        "mark_ready",
        "start",
        "close",
        "add_wait",
        "delegate",
        "revise_contract",
    ]


@pytest.mark.parametrize(
    ("args", "reason", "says"),
    [
        ({}, "invalid_input", "objective is required"),
        ({"objective": " "}, "invalid_input", "objective: it cannot be empty"),
        ({"objective": "A", "prio": "high"}, "invalid_input", "prio is not a parameter"),
        ({"objective": "A", "priority": "urgent"}, "invalid_input", "priority"),
        ({"objective": "A", "idempotencyKey": "a\0b"}, "invalid_input", "idempotencyKey"),
        ({"objective": "A", "executor": {"kind": "workflow"}}, "unsupported", "workflow"),
        ({"objective": "A", "dueAt": "1"}, "invalid_input", "dueAt"),
        ({"objective": "A", "dueAt": 1e300}, "invalid_input", "dueAt"),
        ({"objective": "A", "acceptanceCriteria": "B"}, "invalid_input", "acceptanceCriteria"),
        ({"objective": "A", "dryRun": True}, "invalid_input", "beside args"),
        ({"objective": "A", "dependsOnTaskIds": ["t9"]}, "invalid_dependency", "t9"),
        ({"objective": "A", "createMode": "start"}, "invalid_input", "has no agent"),
        ({"objective": "A", "authorityGrants": ["all"]}, "unsupported", "authorize itself"),
    ],
)
def test_a_bad_request_is_refused_by_name_and_leaves_no_database(work, args, reason, says):
    result = work.use("task", "create", **args)
    assert (result["ok"], result["reason"], says in result["error"]) == (False, reason, True)
    assert not work.home.data.exists()


def test_a_misspelt_dry_run_does_not_run_for_real(work):
    given = {"mode": "task", "command": "create", "args": {"objective": "A"}, "dryrun": True}
    assert call(work.workspace, "xopc_use", given).result["reason"] == "invalid_input"
    assert work.ok("task", "list") == {"ok": True, "items": [], "total": 0}


def test_a_stale_version_is_a_conflict_that_carries_the_task(work):
    task = work.new()
    work.do(task, "mark_ready")
    result = work.use(
        "task", "command", taskId=task, expectedVersion=1, type="close", commandArgs={"resolution": "done"}
    )
    assert (result["reason"], result["task"]["version"], result["task"]["phase"]) == ("conflict", 2, "ready")


def test_eight_processes_on_one_version_give_one_winner(work, project):
    args = {
        "taskId": work.new(),
        "expectedVersion": 1,
        "type": "start",
        "commandArgs": {"executor": EXTERNAL},
    }
    words = [*NEXUS_TUI, "call", "xopc_use", "-", "--root", str(project.root)]
    racers = [subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(8)]
    for racer in racers:
        with racer.stdin:
            racer.stdin.write(json.dumps({"mode": "task", "command": "command", "args": args}).encode())
    results = [(json.loads(racer.stdout.read()).get("reason", "won"), racer.wait()) for racer in racers]
    assert sorted(results) == [("conflict", 1)] * 7 + [("won", 0)]
    assert len(work.get("t1")["runs"]) == 1


def test_a_loop_is_refused_with_its_path(work):
    first = work.new()
    third = work.new(dependsOnTaskIds=[work.new(dependsOnTaskIds=[first])])
    for needed, path in ((third, ["t1", "t3", "t2", "t1"]), (first, ["t1", "t1"])):
        result = work.use(
            "task", "update_dependencies", taskId=first, expectedVersion=1, dependsOnTaskIds=[needed]
        )
        assert (result["reason"], result["path"]) == ("cycle", path)
    assert [each["id"] for each in work.get(first)["dependents"]] == ["t2"]


def test_a_blocked_start_waits_once_for_each_obstacle_and_then_starts_by_itself(work):
    needed = work.new()
    task = work.new(dependsOnTaskIds=[needed], approvalRequired=["Deploy"])
    for _ in range(2):
        assert work.do(task, "start", executor=EXTERNAL)["reason"] == "blocked"
    dependency, approval = (wait["id"] for wait in work.get(task)["waits"])
    assert kinds(work, task) == ["dependency_blocked", "approval_required"]
    assert work.do(task, "resolve_wait", waitId=dependency)["reason"] == "blocked"
    assert work.do(task, "resolve_wait", waitId=approval)["reason"] == "unsupported"
    work.as_user(task, "resolve_wait", waitId=approval, resolution={"approved": True})
    work.do(needed, "close", resolution="wont_do")
    assert work.get(task)["operationalState"] == "waiting"
    work.do(needed, "reopen", phase="ready")
    work.do(needed, "close", resolution="done")
    found = work.get(task)
    assert (found["task"]["phase"], found["operationalState"], found["waits"]) == ("active", "running", [])
    assert [grant["capability"] for grant in found["authorityGrants"]] == ["Deploy"]


def test_dropping_the_dependency_frees_a_blocked_start(work):
    task = work.new(dependsOnTaskIds=[work.new()])
    work.do(task, "start", executor=EXTERNAL)
    work.ok("task", "update_dependencies", taskId=task, expectedVersion=1, dependsOnTaskIds=[])
    assert work.get(task)["operationalState"] == "running"


def test_an_agent_cannot_revise_an_approval_away(work):
    task = work.new(approvalRequired=["Deploy"])
    assert work.do(task, "revise_contract", contract={"objective": "Ship it"})["ok"]
    assert work.do(task, "start", executor=EXTERNAL)["reason"] == "blocked"
    work.as_user(task, "revise_contract", contract={"objective": "Ship it"})
    assert work.get(task)["operationalState"] == "running"


def test_a_refused_approval_withdraws_the_start(work):
    task = work.new(approvalRequired=["Deploy", "Pay"])
    work.do(task, "start", executor=EXTERNAL)
    work.as_user(task, "resolve_wait", waitId="w1", resolution={"approved": False})
    found = work.get(task)
    assert (found["operationalState"], found["authorityGrants"], found["runs"]) == ("idle", [], [])


def test_a_run_resumes_only_when_its_last_wait_is_resolved(work):
    run = work.start(task := work.new(), EXTERNAL)
    work.do(task, "add_wait", wait={"kind": "user_input", "reason": "Which port?"})
    work.do(task, "add_wait", **WAIT)
    assert kinds(work, task) == ["input_required"]
    assert (
        work.do(task, "resolve_wait", waitId="w1", resolution={"answer": "8080"})["operationalState"]
        == "waiting"
    )
    assert work.do(task, "resolve_wait", waitId="w2")["operationalState"] == "running"
    events = work.run(run)["events"]
    assert [each["sequence"] for each in events] == list(range(1, len(events) + 1))
    assert "8080" in [each["summary"] for each in events]


def test_time_resolves_a_scheduled_wait_and_makes_a_task_overdue(project):
    now = [1000.0]
    work = WorkDriver(project.open(clock=lambda: now[0]))
    task = work.new(dueAt=2_000_000)
    work.do(
        task, "add_wait", wait={"kind": "scheduled_time", "reason": "Later", "condition": {"at": 1_500_000}}
    )
    assert (work.get(task)["operationalState"], kinds(work, task)) == ("waiting", [])
    now[0] = 2001
    assert (work.get(task)["operationalState"], kinds(work, task)) == ("idle", ["overdue"])


def test_an_external_run_that_never_reports_times_out(project):
    now = [1000.0]
    work = WorkDriver(project.open(clock=lambda: now[0]))
    run = work.start(work.new(), EXTERNAL)
    now[0] += 25 * 3600
    assert work.run(run)["run"]["terminalCode"] == "timeout"


def test_closing_ends_the_run_and_the_waits(work):
    run = work.start(task := work.new(), EXTERNAL)
    work.do(task, "add_wait", **WAIT)
    assert work.do(task, "close", resolution="duplicate")["operationalState"] == "cancelled"
    found = work.run(run)
    assert (found["receipt"]["completionVerdict"], found["activeWaits"]) == ("not_achieved", [])
    assert work.cancel(run)["reason"] == work.do(task, "start")["reason"] == "invalid_transition"


def test_a_contract_can_be_sent_back_as_it_was_read(work):
    task = work.new(criteria=["A"], risks=["R"])
    contract = work.get(task)["task"]["contract"] | {"acceptanceCriteria": ["B"]}
    assert work.do(task, "revise_contract", contract=contract)["task"]["contract"] == contract | {
        "version": 2
    }


def test_context_is_linked_once_and_removed_by_its_edge(work):
    link = {"taskId": work.new(), "targetKind": "file", "targetId": "/a.md", "role": "input"}
    work.ok("task", "add_context", **link)
    added = work.ok("task", "add_context", **link, pinned=True)
    assert [(edge["id"], edge["pinned"]) for edge in added["context"]] == [("e1", True)]
    assert work.use("task", "add_context", **link, expectedVersion=9)["reason"] == "conflict"
    assert work.use("task", "remove_context", taskId=work.new(), edgeId="e1")["reason"] == "not_found"
    assert work.ok("task", "remove_context", taskId="t1", edgeId="e1")["context"] == []


def test_a_list_is_the_workspaces_own_and_can_be_searched_in_any_script(work, tmp_path):
    for objective in ("STRASSE fegen", "결제 화면", "lone \ud800 half"):
        work.new(objective)
    WorkDriver(work.workspace.at(tmp_path / "caf\udce9")).new("결제 elsewhere")

    def ids(driver=work, **filters):
        return [each["id"] for each in driver.ok("task", "list", **filters)["items"]]

    assert (ids(), ids(limit=1, offset=1), ids(phase="closed")) == (["t3", "t2", "t1"], ["t2"], [])
    assert (ids(search="straße"), ids(search="결제", allWorkspaces=True), ids(search="\ud800")) == (
        ["t1"],
        ["t4", "t2"],
        ["t3"],
    )
    assert ids(WorkDriver(work.workspace.at(tmp_path / "caf\udce9"))) == ["t4"]


def test_a_repeated_create_with_the_same_key_makes_one_task(work):
    assert work.new(idempotencyKey="k") == work.new(idempotencyKey="k") != work.new()


def test_closing_and_reopening_is_no_way_round_an_approval(work):
    work.do(task := work.new(), "add_wait", wait={"kind": "approval", "reason": "Deploy"})
    work.do(task, "close", resolution="cancelled")
    work.do(task, "reopen")
    assert "Deploy" in work.do(task, "start", executor=EXTERNAL)["error"]


def test_a_wait_that_could_never_end_or_would_end_at_once_is_refused(work):
    first, second, third = work.new(), work.new(dependsOnTaskIds=["t1"]), work.new()

    def wait(task, kind, **condition):
        return work.do(task, "add_wait", wait={"kind": kind, "reason": "R", "condition": condition}).get(
            "reason"
        )

    assert [wait(first, "dependency", taskId=each) for each in (first, second, "t9", third)] == [
        "cycle",
        "cycle",
        "invalid_dependency",
        None,
    ]
    assert wait(third, "dependency", taskId=second) == "cycle"
    assert wait(third, "schedule", at=int(time.time()) + 60) == "invalid_input"


def test_cancelling_a_run_is_no_way_round_an_approval(work):
    run = work.start(task := work.new(), EXTERNAL)
    work.do(task, "add_wait", wait={"kind": "approval", "reason": "Deploy"})
    work.cancel(run)
    assert "Deploy" in work.do(task, "start", executor=EXTERNAL)["error"]


def test_only_a_dependency_wait_is_a_need_and_one_that_is_given_up_shows_as_stuck(work):
    task, other = work.new(), work.new()
    work.start(task, EXTERNAL)
    work.do(task, "add_wait", wait={"kind": "external", "reason": "R", "condition": {"taskId": task}})
    assert work.do(
        task, "add_wait", wait={"kind": "dependency", "reason": "R", "condition": {"taskId": other}}
    )["ok"]
    work.do(other, "close", resolution="wont_do")
    assert [need.kind for need in attention.needs(work.workspace.observer.refresh(), time.time())] == [
        "stuck"
    ]


def test_an_undo_that_would_strand_a_waiting_task_is_refused(work):
    first = work.new()
    work.do(first, "close", resolution="done")
    reopened = work.workspace.work.write(lambda tx: command(tx, first, None, Reopen()), "user")
    work.do(work.new(dependsOnTaskIds=[first]), "start", executor=EXTERNAL)
    with pytest.raises(Conflict, match="waits for it"):
        work.workspace.work.undo(reopened.edit)


@pytest.mark.parametrize("key", ["at", "resumeAt", "resumeAtMs", "wakeAt"])
def test_a_timed_wait_ends_at_its_own_time_not_at_another_in_its_condition(work, key):
    now, task = int(time.time() * 1000), work.new()
    others = {"requestedAt": now - 5, "expiresAt": now + 10**9, "when": "later", "createdAt": now // 1000}
    wait = {"kind": "schedule", "reason": "Later", "condition": {**others, key: now + 10**8}}
    work.do(task, "add_wait", wait=wait)
    assert [each["resumeAt"] for each in work.get(task)["waits"]] == [now + 10**8]


def test_a_refused_approval_leaves_the_waits_that_were_not_made_for_the_start(work):
    task, other = work.new(approvalRequired=["deploy"]), work.new()
    work.do(
        task,
        "add_wait",
        wait={"kind": "dependency", "reason": "First", "condition": {"taskId": f"task:{other}"}},
    )
    work.do(task, "start", executor=EXTERNAL)
    work.as_user(task, "resolve_wait", waitId="w2", resolution={"approved": False})
    assert [each["condition"] for each in work.get(task)["waits"]] == [{"taskId": other}]


def test_a_due_time_in_seconds_and_an_unknown_milestone_are_refused(work):
    assert "looks like seconds" in work.use("task", "create", objective="x", dueAt=int(time.time()))["error"]
    assert work.use("task", "list", milestoneId="m9")["reason"] == "not_found"


def test_a_refused_start_takes_along_an_earlier_approval_that_it_asked_for_again(work):
    task = work.new(approvalRequired=["deploy"])
    work.do(task, "add_wait", wait={"kind": "approval", "reason": "mail"})
    work.do(task, "close", resolution="cancelled")
    work.do(task, "reopen")
    work.do(task, "start", executor=EXTERNAL)
    deploy, _ = work.get(task)["waits"]
    work.as_user(task, "resolve_wait", waitId=deploy["id"], resolution={"approved": False})
    assert work.get(task)["waits"] == []


@pytest.mark.parametrize("resolution", [{}, {"approved": "no"}, {"approved": 1}, {"approved": None}, "no"])
def test_an_approval_takes_only_true_or_false(work, resolution):
    task = work.new(approvalRequired=["Deploy"])
    work.do(task, "start", executor=EXTERNAL)
    with pytest.raises(InvalidInput, match="approved"):
        work.as_user(task, "resolve_wait", waitId="w1", resolution=resolution)
    found = work.get(task)
    assert (found["authorityGrants"], found["runs"], len(found["waits"])) == ([], [], 1)
