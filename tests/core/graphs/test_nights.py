"""Whole graph runs, with real git, real supervisors and a shell script for an agent."""

import json
import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from nexus_tui.core.base import log
from nexus_tui.core.graphs.plan import GraphRequest
from tests.support.judges import verdict
from tests.support.night import states
from tests.support.patience import PATIENCE_SECONDS
from tests.support.project import TASKS, issue, plan, task
from tests.support.work import eventually

BY_CHECK = ("run", "--all", "--accept", "check")
NO_BAD_FILE = 'if test -e bad; then echo "FAILED: $(cat bad)"; exit 1; fi'


def claude_says(**result):
    return f"echo '{json.dumps({'type': 'result', 'result': 'Done', **result})}'"


def test_a_supervisor_lands_its_own_result_however_often_others_look_for_work(make_night, project):
    night = make_night()
    project.fill(tasks=[task(1)])
    with night.spawn(*BY_CHECK) as running:
        eventually(lambda: night.workspace.work.serve() or running.poll() is not None)
    started = [line for line in Path(log.location()).read_text().splitlines() if " starting " in line]
    assert night.commits == ["Job 1"]
    assert [line.split()[-2] for line in started] == ["r1"]


def test_a_graph_lands_in_order_and_a_failure_blocks_only_its_dependents(make_night, project):
    night = make_night(check=NO_BAD_FILE)
    decided = plan(issue(1, "Which store?", status="decided", decision="Use SQLite"))
    project.fill(plan=decided, tasks=[task(1), task(2, [1]), task(3), task(4, [3])])
    night.script(2, 'cp 1.txt 2.txt; if test $tries = 1; then echo "no cart" > bad; else rm bad; fi')
    night.script(3, "echo same > bad")
    night.repository.write({"README": "My own edit\n"})
    status, result = night.cli(*BY_CHECK)

    assert (status, states(result)) == (
        1,
        {
            "nexus:1": ("landed", 1),
            "nexus:2": ("landed", 2),
            "nexus:3": ("failed", 2),
            "nexus:4": ("blocked", 0),
        },
    )
    assert [each.get("reason") for each in result["tasks"][2:]] == [
        "The check failed: FAILED: same. The last attempt changed nothing",
        "It needs task 3, which failed",
    ]
    assert result["tasks"][1]["commit"] == night.repository.git("rev-parse", "HEAD")
    assert "costUsd" not in result
    assert (night.commits, night.repository.read("README")) == (["Job 1", "Job 2"], "My own edit\n")
    assert night.statuses == ["completed", "completed", "in_progress", "pending"]
    assert "Use SQLite" in night.prompt(2) and "Wrote 1.txt" in night.prompt(2)
    assert "FAILED: no cart" in night.prompt(2, 2) and "succeeded" not in night.prompt(2, 2)
    assert [each["title"] for each in night.get("t3")["dependencies"]] == ["Job 1"]

    told = project.cli("report").stdout
    assert "Landed (2)" in told and f"  {result['tasks'][0]['commit'][:7]} nexus:1 Job 1 (" in told
    assert "Failed (1)\n  nexus:3 Job 3 (2 attempts)\n    The check failed: FAILED: same" in told
    assert "Not done (1)\n  nexus:4" in told and "cost unknown" in told
    assert night.graphs.current().seen


@pytest.mark.slow
def test_a_review_holds_up_its_dependents_which_go_on_once_it_is_accepted(night, project):
    night.configure(f'[notify]\ncommand = ["sh", "-c", "cat >> {night.notes}/told"]')
    project.fill(tasks=[task(1), task(2, [1])])
    status, result = night.cli("run", "--all")
    assert (status, states(result)) == (1, {"nexus:1": ("review", 1), "nexus:2": ("blocked", 0)})
    night.workspace.notify(wait=True)
    # A supervisor may be the one that tells of it.
    eventually(lambda: (night.notes / "told").exists() and (night.notes / "told").read_text().count("\n") > 1)
    told = [json.loads(line) for line in (night.notes / "told").read_text().splitlines()]
    assert sorted(each["text"] for each in told) == [
        "shop: 0/2 landed · 1 to review · 1 blocked",
        "shop: Review: Job 1",
    ]

    night.workspace.work.landing.accept("t1")
    eventually(lambda: states(night.graphs.current())["nexus:2"] == ("review", 1))
    assert night.commits == ["Job 1"]


@pytest.mark.slow
def test_the_judge_accepts_sends_back_and_asks(night, project, judge):
    night.configure(judge.settings())
    project.fill(tasks=[task(1, acceptance="It is red"), task(2, [1], acceptance="It is round")])
    night.script(1, "echo $tries > 1.txt; echo Painted")
    judge.script = [
        verdict(reasons=["It is blue."]),
        verdict(0),
        verdict(needsUser=True, nextAction="How big?"),
    ]
    status, result = night.cli("run", "--all")
    assert (status, states(result)) == (1, {"nexus:1": ("landed", 2), "nexus:2": ("waiting", 1)})
    assert "It is blue." in night.prompt(1, 2)
    assert result["tasks"][1]["reason"] == "How big?"


@pytest.mark.slow
def test_a_rate_limit_costs_no_attempt_and_the_budget_stops_the_rest(make_night, project):
    night = make_night(agent_settings='preset = "claude"')
    night.configure(f'[notify]\ncommand = ["sh", "-c", "cat >> {night.notes}/told"]')
    project.fill(tasks=[task(1), task(2), task(3, [1])])
    limit = {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": "RESET"}}
    announce = json.dumps(limit).replace('"RESET"', "'$reset'")
    night.script(
        1,
        f"""if test $tries = 1; then
            await begun; reset=$(($(date +%s) + 4)); echo $reset > "$notes/reset"
            echo '{announce}'; {claude_says(is_error=True, api_error_status=429)}; exit 1
        fi
        date +%s > 1.txt; {claude_says(total_cost_usd=1.5)}""",
    )
    night.script(2, 'echo draft > 2.txt; touch "$notes/begun"; await never')
    status, result = night.cli(*BY_CHECK, "--budget", "1", "--attempts", "1")
    assert (status, result["costUsd"], result["reason"]) == (1, 1.5, "The budget of $1.00 is spent")
    assert [each["state"] for each in result["tasks"]] == ["landed", "stopped", "stopped"]
    assert night.started.count("1") == 2
    assert '"failed"' not in (night.notes / "told").read_text()
    assert night.run("r3")["run"]["createdAt"] >= int((night.notes / "reset").read_text()) * 1000
    assert [each.path for each in night.workspace.work.task("t2").state.result.files] == ["2.txt"]


@pytest.mark.slow
def test_ctrl_c_keeps_the_work_and_resuming_costs_no_attempt(night, project):
    project.fill(tasks=[task(1), task(2, [1])])
    night.script(1, 'echo $tries >> 1.txt; touch "$notes/begun"; test $tries = 2 || await never')
    running = night.spawn(*BY_CHECK, "--attempts", "1")
    eventually((night.notes / "begun").exists)
    os.killpg(running.pid, signal.SIGINT)
    assert "You stopped it. The work is kept" in running.communicate(timeout=PATIENCE_SECONDS)[0]
    assert (running.returncode, night.commits) == (1, [])
    assert night.cli("run", "--resume")[0] == 0
    assert (night.commits, night.repository.read("1.txt")) == (["Job 1", "Job 2"], "1\n2\n")


@pytest.mark.slow
def test_after_a_reboot_it_is_interrupted_and_the_same_command_carries_on(night, project):
    project.fill(tasks=[task(1), task(2, [1])])
    night.script(1, 'echo $tries >> 1.txt; echo $$ > "$notes/pid"; test $tries = 2 || await never')
    assert night.cli(*BY_CHECK, "--attempts", "1", "--detach")[0] == 0
    agent = int(eventually(lambda: (night.notes / "pid").exists() and (night.notes / "pid").read_text()))
    driver = eventually(lambda: [pid for pid in night.holders("drivers") if os.path.exists(f"/proc/{pid}")])
    for pid in (*driver, *night.holders("leases"), agent):
        with suppress(ProcessLookupError):  # The agent goes with its supervisor.
            os.kill(pid, signal.SIGKILL)
    eventually(lambda: night.workspace.observer.refresh("work").work.graph_interrupted)
    report = night.cli("report")[1]
    assert (report["graph"]["state"], report["tasks"][0]["state"]) == ("interrupted", "stopped")
    status, result = night.cli("run", "--all")
    assert (status, states(result)) == (0, {"nexus:1": ("landed", 1), "nexus:2": ("landed", 1)})
    assert night.repository.read("1.txt") == "1\n2\n"


@pytest.mark.slow
def test_it_is_paused_widened_and_given_new_tasks_while_it_runs(night, project):
    project.fill(tasks=[task(1), task(2), task(3)])
    night.script("any", 'await "go$name"; echo $name > $name.txt')
    night.graphs.start(night.graphs.plan(GraphRequest(jobs=1, accept="check")))
    eventually(lambda: night.started == ["1"])
    night.graphs.pause()
    night.release("go1")
    eventually(lambda: night.graphs.current().landed == 1 and night.statuses[0] == "completed")
    assert states(night.graphs.current())["nexus:2"] == ("pending", 0)
    night.graphs.set_slots(2)
    project.fill(tasks=[task(1, status="completed"), task(2, title="Renamed 2"), task(4, [1])])
    night.graphs.resume()
    night.as_user(night.new("Durable 5"), "mark_ready")
    night.release("go5")
    eventually(lambda: {"2", "4"} <= set(night.started))
    night.release("go2")
    night.release("go4")
    assert night.rests().state == "finished"
    assert sorted(night.commits) == ["Durable 5", "Job 1", "Job 4", "Renamed 2"]


@pytest.mark.slow
def test_a_change_lands_section_by_section_with_its_boxes_ticked(night):
    boxes = "## 1. The form\n- [ ] 1.1 Draw it\n\n## 2. The wiring\n- [ ] 2.1 Wire it\n"
    night.repository.commit({"openspec/changes/login/tasks.md": boxes}, "Plan")
    night.script("any", "echo x >> code")
    assert night.cli("run", "change:login", "--accept", "check")[0] == 0
    assert (len(night.commits), night.repository.read("code")) == (3, "x\nx\n")
    assert night.repository.read("openspec/changes/login/tasks.md") == boxes.replace("[ ]", "[x]")


@pytest.mark.slow
def test_outside_git_tasks_run_in_place_and_like_failures_stop_the_graph(make_night, project):
    night = make_night(git=False)
    project.fill(tasks=[task(number) for number in range(1, 6)])
    night.script(1, "touch here")
    night.script("any", "echo 'Invalid API key' >&2; exit 1")
    done = project.cli(*BY_CHECK, "--attempts", "1", "--jobs", "4")
    assert "the agents work in your own folder, one at a time" in done.stdout
    assert "3 tasks failed in the same way" in done.stdout and "Invalid API key" in done.stdout
    assert (done.returncode, night.started, project.has("here")) == (1, ["1", "2", "3", "4"], True)


def test_a_deadline_that_has_passed_starts_nothing(night, project):
    project.fill(tasks=[task(1)])
    graph = night.graphs.start(night.graphs.plan(GraphRequest(seconds=0)))
    assert (graph.state, graph.stop_reason, graph.deadline <= time.time() * 1000) == (
        "stopped",
        "The time is up",
        True,
    )
    assert night.ok("task_run", "list")["total"] == 0


@pytest.mark.slow
def test_a_change_that_is_not_on_the_users_branch_is_waited_for(night):
    night.repository.git("branch", "older")
    night.repository.commit(
        {"openspec/changes/login/tasks.md": "## 1. A\n- [ ] a\n## 2. B\n- [ ] b\n"}, "Plan"
    )
    night.script("any", 'touch "$notes/begun"; await switched; echo x >> code')
    night.graphs.start(night.graphs.plan(GraphRequest(("change:login",), accept="check")))
    eventually((night.notes / "begun").exists)
    night.repository.git("switch", "older")
    night.release("switched")
    graph = night.rests()
    assert (graph.state, graph.entries[1].reason) == ("waiting", "The change login is not in your folder now")
    night.repository.git("switch", "main")
    night.project.open().serve()
    assert (night.rests().state, night.repository.read("code")) == ("finished", "x\nx\n")


def test_a_damaged_task_file_starts_nothing_and_drops_nothing(night, project):
    project.fill(tasks=[task(1)])
    plan = night.graphs.plan(GraphRequest())
    project.write(TASKS, '{"tasks": [')
    graph = night.graphs.start(plan)
    assert (graph.state, graph.entries[0].reason) == ("waiting", "tasks.json is cut short at line 1")


@pytest.mark.slow
def test_no_supervisor_stays_after_a_graph_run(make_night, project):
    night = make_night()
    project.fill(tasks=[task(1), task(2, [1])])
    night.script("any", 'echo $PPID >> "$notes/supervisors"; touch $name.txt')
    assert night.cli(*BY_CHECK)[0] == 0
    supervisors = set(map(int, (night.notes / "supervisors").read_text().split()))
    assert len(night.commits) == 2

    def alive():
        found = (each for each in psutil.process_iter(["status"]) if each.pid in supervisors)
        return [each for each in found if each.info["status"] != psutil.STATUS_ZOMBIE]

    assert eventually(lambda: not alive())


def test_commands_that_planned_at_the_same_moment_join_one_run(night, project):
    project.fill(tasks=[task(1), task(2)])
    night.script("any", "await go; touch $name.txt")
    plans = [night.graphs.plan(GraphRequest(accept="check")) for _ in range(2)]
    assert [night.graphs.start(plan).id for plan in plans] == ["gr1", "gr1"]


@pytest.mark.slow
def test_a_fallback_does_the_work_of_an_agent_that_is_out_of_credits(make_night, project):
    night = make_night(agent="spare")
    failure = json.dumps({"type": "turn.failed", "error": {"message": "Your workspace is out of credits."}})
    command = json.dumps(["sh", "-c", f"echo '{failure}'; exit 1"])
    night.configure(f'[agents.main]\npreset = "codex"\ncommand = {command}\nfallback = "spare"')
    project.fill(tasks=[task(1)])
    assert states(night.cli(*BY_CHECK, "--attempts", "1")[1]) == {"nexus:1": ("landed", 1)}


@pytest.mark.slow
def test_a_task_waits_for_its_decision_and_deciding_starts_it(night, project):
    project.fill(plan=plan(issue(1, title="Cookie or header?")), tasks=[task(1, plan_issue=1), task(2, [1])])
    waiting, blocked = night.cli(*BY_CHECK)[1]["tasks"]
    assert (waiting["state"], blocked["state"], night.started) == ("waiting", "blocked", [])
    assert waiting["reason"] == "It waits for your decision on issue 1: Cookie or header?"
    project.cli("call", "plan_decide", json.dumps({"issue_id": 1, "decision": "A signed cookie"}))
    eventually(lambda: night.statuses == ["completed"] * 2)
    assert "A signed cookie" in night.prompt("1")


@pytest.mark.slow
def test_conflicts_cost_no_attempt_and_no_task_loses_twice(night, project):
    project.fill(tasks=[task(number) for number in (1, 2, 3)])
    all_started = 'until test $(grep -c . "$notes/started") -ge 3; do sleep 0.05; done; echo $name >> README'
    resolve = "grep -v '^[<=>]' README > both; mv both README"
    night.script("any", f"if test $tries = 1; then {all_started}; else {resolve}; fi")
    assert set(states(night.cli(*BY_CHECK, "--attempts", "1")[1]).values()) == {("landed", 1)}
    assert (len(night.started), sorted(night.repository.read("README").split())) == (
        5,
        ["1", "2", "3", "Shop"],
    )


@pytest.mark.slow
def test_a_base_that_fails_is_said_first_and_earns_no_retry(make_night, project):
    night = make_night(check="echo FAILED test_clock; echo 1 failed; false")
    project.fill(tasks=[task(1)])
    night.script("1", "await go; echo $tries > work")
    night.graphs.start(night.graphs.plan(GraphRequest(accept="check")))
    eventually(lambda: night.graphs.current().base_checked)
    night.release("go")
    (entry,) = night.rests().entries
    assert (entry.attempts, entry.reason) == (1, "The check fails as it does without this work: test_clock")
    assert (
        project.cli("report").stdout.splitlines()[1] == "The check failed on main before any task: test_clock"
    )


@pytest.mark.slow
def test_a_task_that_the_judge_passes_with_no_change_is_not_said_to_have_landed(night, project, judge):
    night.configure(judge.settings())
    judge.script = [verdict(0)]
    project.fill(tasks=[task(number, acceptance="It works") for number in (1, 2)])
    night.script("1", "touch code; echo Done")
    night.script("2", "echo It was there already")
    assert night.cli("run", "--all", "--accept", "judge")[0] == 0
    said = project.cli("report").stdout
    assert "1/2 landed · 1 with no changes" in said and "Done with no changes (1)\n  nexus:2 Job 2" in said
    assert json.loads(project.cli("report", "--json").stdout)["graph"]["landed"] == 2
