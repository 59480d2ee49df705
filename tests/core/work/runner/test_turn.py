"""Good work is not failed by what goes wrong around it."""

import json
import shutil
import sqlite3
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from nexus_tui.core.base.errors import Error, WriteFailed
from nexus_tui.core.work.agents import processes
from nexus_tui.core.work.checkouts import full_disk, snapshots
from nexus_tui.core.work.runner import turn
from nexus_tui.core.work.runner.watch import Watch
from nexus_tui.core.work.store import database, logs
from nexus_tui.core.work.store.models import Run
from tests.support.judges import verdict
from tests.support.landing import Shop
from tests.support.patience import PATIENCE_SECONDS
from tests.support.tools import our_server
from tests.support.work import EXTERNAL, eventually, is_alive

UNTIL_GO = "\nprint('ready')\nwhile not os.path.exists('go'): time.sleep(0.01)\n"
CLAUDE = 'preset = "claude"'


def printing(*events):
    return "".join(f"print(json.dumps({event!r}))\n" for event in events)


def test_a_turn_that_ends_while_the_database_is_locked_is_kept(work, project, in_process, monkeypatch):
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.05)
    tries, transaction = [], database.Database.transaction
    work.agent(UNTIL_GO + "print('All done')")
    run = work.start(work.new())
    eventually(lambda: work.log(run))
    monkeypatch.setattr(
        database.Database, "transaction", lambda *given: tries.append(given[1]) or transaction(*given)
    )
    with closing(sqlite3.connect(work.home.database, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        project.write("go", "")
        eventually(lambda: tries.count("write") > 3)
    ended = eventually(
        lambda: work.workspace.work.read(lambda tx: (r := tx.get(Run, run)).completed_at and r)
    )
    assert (ended.status, work.run(run)["receipt"]["summary"]) == ("succeeded", "ready\nAll done")


def test_a_full_disk_costs_the_log_but_neither_the_result_nor_its_evidence(
    work, judge, in_process, monkeypatch
):
    failures, keep_turn = [WriteFailed("database or disk is full")] * 3, turn.keep_turn

    def keep_when_there_is_room(*given):
        if failures:
            raise failures.pop()
        keep_turn(*given)

    monkeypatch.setattr(turn, "keep_turn", keep_when_there_is_room)
    monkeypatch.setattr(logs, "append", lambda *_: None)
    work.agent("print('12 tests passed', file=sys.stderr)")
    work.configure(judge.settings())
    judge.script = [verdict(0)]
    assert work.ended(work.start(work.new(criteria=["A"])))["receipt"]["completionVerdict"] == "achieved"
    assert "12 tests passed" in judge.material


def test_a_snapshot_waits_until_the_disk_has_room(tmp_path, monkeypatch):
    shop, take, free = Shop(tmp_path, monkeypatch), snapshots.take, [0] * 6

    def take_if_there_is_room(*given, **options):
        if free and shop.prompt.exists():
            raise Error("git add failed: unable to write a new object")
        return take(*given, **options)

    monkeypatch.setattr(snapshots, "take", take_if_there_is_room)
    monkeypatch.setattr(full_disk, "_LOOK_SECONDS", 0)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free.pop() if free else 2**30))
    task = shop.run("echo new > made")
    assert (shop.state(task).run.status, shop.changed(task), free) == ("succeeded", {"made": "added"}, [])


@pytest.mark.parametrize(("failed", "status"), [(False, "succeeded"), (True, "failed")])
def test_an_agent_that_stays_after_its_result_is_ended(work, in_process, monkeypatch, failed, status):
    monkeypatch.setattr(processes, "LINGER_SECONDS", 0.2)
    work.agent(
        printing({"type": "result", "result": "Last words", "is_error": failed}) + "time.sleep(300)",
        more=CLAUDE,
    )
    ended = work.ended(work.start(work.new()))
    assert (ended["run"]["status"], ended["receipt"]["summary"]) == (status, "Last words")


def test_opencode_has_succeeded_if_it_went_on_after_an_overflow(work, in_process):
    events = (
        {"type": "error", "sessionID": "s", "error": {"name": "ContextOverflowError"}},
        {"type": "text", "part": {"text": "Done."}},
        {"type": "step_finish", "part": {"reason": "stop"}},
    )
    work.agent(printing(*events) + "sys.exit(1)", more='preset = "opencode"')
    assert work.ended(work.start(work.new()))["receipt"]["summary"] == "Done."


def test_the_time_limit_stands_still_while_an_approval_waits(work, project, in_process, monkeypatch):
    looks, must_stop, real = [], Watch.must_stop, processes.time.monotonic
    monkeypatch.setattr(Watch, "must_stop", lambda self: looks.append(self) or must_stop(self))
    work.agent(UNTIL_GO, more="timeout_minutes = 0.5")
    run = work.start(task := work.new())
    eventually(lambda: work.log(run))
    work.do(task, "add_wait", wait={"kind": "approval", "reason": "Deploy"})
    eventually(lambda: looks and looks[-1].waits_for_the_user())
    clock = type("Clock", (), {"monotonic": lambda: real() + 3600, "sleep": processes.time.sleep})
    monkeypatch.setattr(processes, "time", clock)
    seen = len(looks)
    eventually(lambda: len(looks) > seen + 2)
    project.write("go", "")
    work.as_user(task, "resolve_wait", waitId="w1", resolution={"approved": True})
    assert work.ended(run)["run"]["status"] == "succeeded"


def test_a_time_out_ends_and_names_a_command_that_has_detached(tmp_path):
    script = "(setsid sleep 300 & echo $! > pid); exec sleep 300"
    ending = processes.run_program(
        ["sh", "-c", script],
        tmp_path,
        "",
        (print, print),
        seconds=0.2,
        stop=lambda: False,
        waiting=lambda: not (tmp_path / "pid").exists(),
    )
    pid = int((tmp_path / "pid").read_text())
    assert f"(process {pid}), which was ended too" in ending.problem
    eventually(lambda: not is_alive(pid))


def test_cost_shows_while_the_agent_works_and_a_resume_is_not_counted_twice(work, judge, project, in_process):
    step = {"type": "assistant", "session_id": "s", "message": {"content": [], "usage": {"input_tokens": 70}}}
    work.agent(
        printing(step)
        + UNTIL_GO
        + "n = 3 if '--resume' in sys.argv else 1\n"
        + "models = {'m': {'inputTokens': n * 100}}\n"
        + "print(json.dumps({'type': 'result', 'total_cost_usd': n / 4, 'modelUsage': models}))",
        more=CLAUDE,
    )
    work.configure(judge.settings())
    judge.script = [verdict(needsUser=True), verdict(0)]
    run = work.start(task := work.new(criteria=["A"]))
    eventually(lambda: work.run(run)["run"].get("turnUsage") == [{"inputTokens": 70}])
    assert work.run(run)["run"]["version"] == 2
    project.write("go", "")
    work.reaches(run, "waiting")
    work.do(task, "resolve_wait", waitId="w1", resolution="Yes")
    turns = work.ended(run)["run"]["turnUsage"]
    assert turns == [{"inputTokens": 100, "costUsd": 0.25}, {"inputTokens": 200, "costUsd": 0.5}]
    usage = work.workspace.work.read(lambda tx: tx.get(Run, run)).usage
    assert (usage.cost_usd, usage.at_least) == (0.75, True)


def test_a_usage_limit_is_told_from_other_failures_with_its_reset_time(work, in_process):
    state = "{'status': 'rejected', 'resetsAt': (int(time.time()) // 3600 + 2) * 3600}"
    work.agent(
        f"print(json.dumps({{'type': 'rate_limit_event', 'rate_limit_info': {state}}}))\n"
        + printing({"type": "result", "is_error": True, "result": "You have hit your limit"}),
        more=CLAUDE,
    )
    run = work.ended(work.start(work.new()))["run"]
    assert (run["terminalCode"], run["limitResetsAt"] % 3_600_000) == ("rate_limited", 0)
    assert run["limitResetsAt"] > run["completedAt"]


@pytest.mark.slow
def test_a_review_sends_progress_outlives_its_server_and_answers_a_repeated_call(work, judge, project):
    work.configure(judge.settings())
    judge.script = [judge.held(verdict(0))]
    run = work.start(work.new(criteria=["A"]), EXTERNAL)
    with our_server(project.root) as server:
        call = {"name": "run_report", "arguments": {"runId": run, "response": "Done."}}
        server.send(
            {"id": "slow", "method": "tools/call", "params": call | {"_meta": {"progressToken": "p"}}}
        )
        progress = json.loads(server.process.stdout.readline())
        assert (progress["method"], progress["params"]["progressToken"]) == ("notifications/progress", "p")
        assert judge.asked.wait(PATIENCE_SECONDS)
    assert work.report(run, "Something else")["reason"] == "invalid_transition"
    threading.Timer(0.1, judge.released.set).start()
    first, second = work.report(run), work.report(run)
    assert (first["receipt"]["completionVerdict"], second, len(judge.requests)) == ("achieved", first, 1)


def test_a_repeated_report_is_told_the_question_that_its_review_asked(work, judge):
    work.configure(judge.settings())
    judge.script = [verdict(needsUser=True, nextAction="Which port?")]
    work.report(run := work.start(work.new(criteria=["A"]), EXTERNAL))
    assert "waits for the user (w1): Which port?" in work.report(run)["error"]
