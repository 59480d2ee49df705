import json
import os
import re
import signal
import sys

import psutil
import pytest

from nexus_tui.core.needs import attention
from nexus_tui.core.work.store import leases
from tests.support.judges import verdict
from tests.support.work import eventually, is_alive

pytestmark = pytest.mark.slow

LINGERS = """
child = subprocess.Popen(["sh", "-c", "trap '' TERM; sleep 300"])
print("pids", os.getppid(), os.getpid(), child.pid)
time.sleep(300)
"""


def pids(work, run):
    """Of the supervisor, the agent and the agent's child."""
    return [
        int(word) for word in eventually(lambda: work.log(run).endswith("\n") and work.log(run)).split()[1:]
    ]


def test_an_agent_gets_its_prompt_in_the_workspace_and_leaves_a_receipt(work, project):
    work.agent(
        "open('prompt', 'w').write(prompt); print('\\x1b[1mall done\\x1b[0m'); print('hm', file=sys.stderr)"
    )
    task = work.new("Fix $(touch pwned) it", ["It works"], constraints=["No new deps"])
    work.ok("task", "add_context", taskId=task, targetKind="file", targetId="/spec.md", role="input")
    found = work.ended(run := work.start(task))
    assert (found["receipt"]["summary"], sorted(work.log(run).split("\n"))) == (
        "all done",
        ["", "all done", "hm"],
    )
    assert [each["type"] for each in found["events"]] == [
        "run.queued",
        "run.running",
        "run.verifying",
        "run.succeeded",
    ]
    assert all(
        part in project.bytes("prompt").decode()
        for part in ("$(touch pwned)", "It works", "No new deps", "/spec.md")
    )
    assert list(project.files()) == ["prompt"]


@pytest.mark.parametrize(
    ("settings", "code", "says"),
    [
        (
            'command = ["sh", "-c", "echo no credit >&2; exit 3"]',
            "agent_failed",
            "sh ended with status 3: no credit",
        ),
        ('command = ["no-such-agent"]', "agent_unavailable", "no-such-agent is not on PATH"),
        ('command = ["sleep", "300"]\ntimeout_minutes = 0.005', "timeout", "sleep ran for over 0.3 s"),
    ],
)
def test_a_failure_is_named(work, settings, code, says):
    work.configure(f"[agents.main]\n{settings}")
    found = work.ended(work.start(task := work.new("x" * 300_000)))
    assert (found["run"]["status"], found["run"]["terminalCode"], found["receipt"]["summary"]) == (
        "failed",
        code,
        says,
    )
    assert [each["kind"] for each in work.get(task)["attention"]] == ["run_failed"]


def test_a_cancel_ends_the_whole_process_group(work):
    work.agent(LINGERS)
    started = pids(work, run := work.start(work.new()))
    assert work.cancel(run)["receipt"]["completionVerdict"] == "not_achieved"
    eventually(lambda: not any(map(is_alive, started)))


@pytest.mark.parametrize("how", ["cancel", "time-out"])
def test_an_agent_that_is_cut_short_takes_along_a_command_in_a_group_of_its_own(work, project, how):
    command = "trap 'echo tidied > tidied' TERM; echo pids $$; while :; do sleep 0.05; done 2>/dev/null"
    work.agent(
        f"subprocess.run(['sh', '-c', {command!r}], start_new_session=True)",
        more="timeout_minutes = 0.03" * (how == "time-out"),
    )
    (started,) = pids(work, run := work.start(work.new()))
    if how == "cancel":
        work.cancel(run)
    eventually(lambda: not is_alive(started))
    assert project.bytes("tidied") == b"tidied\n"


def test_a_cancel_spares_a_run_whose_supervisor_the_agents_process_started(work, project):
    work.configure("[runs]\nat_once = 2")
    work.agent(LINGERS, "second")
    work.agent("""
        from pathlib import Path
        from nexus_tui.core.workspace import Workspace
        from nexus_tui.core.work.tasks.requests import NewTask, Start
        work = Workspace(Path.cwd()).work
        task = work.create_task(NewTask(objective="More")).value.task
        work.command(task.id, None, Start.parse({"executor": {"kind": "agent", "agentId": "second"}}))
        print("pids", os.getppid())
        time.sleep(300)
    """)
    (supervisor,) = pids(work, first := work.start(work.new()))
    second = pids(work, "r2")
    work.cancel(first)
    eventually(lambda: not is_alive(supervisor))
    assert all(map(is_alive, second))


def test_a_killed_supervisor_gives_a_failed_run_and_takes_its_agent_along(work, project):
    work.agent(LINGERS)
    started = pids(work, run := work.start(work.new()))
    os.kill(started[0], signal.SIGKILL)
    eventually(lambda: not any(map(is_alive, started)))
    looking = project.open(readonly=True).observer.refresh()
    assert [need.kind for need in attention.needs(looking, 0)] == ["failed"]
    assert work.run(run)["run"]["terminalCode"] == "execution_interrupted"


def test_heartbeats_keep_the_version_and_their_end_fails_the_run(work, monkeypatch):
    work.agent(LINGERS)
    started = pids(work, run := work.start(work.new()))
    (lease,) = (work.home.data / "leases").iterdir()
    beat, version = lease.read_bytes(), work.run(run)["run"]["version"]
    eventually(lambda: lease.read_bytes() != beat)
    assert work.run(run)["run"]["version"] == version
    os.kill(started[0], signal.SIGSTOP)
    monkeypatch.setattr(leases, "SILENT_SECONDS", 0.3)
    assert work.ended(run)["run"]["terminalCode"] == "execution_interrupted"
    os.kill(started[0], signal.SIGCONT)
    eventually(lambda: not any(map(is_alive, started)))


def test_runs_of_one_workspace_take_turns_with_nobody_watching(work, project):
    work.agent("""
        open("order", "a").write("(" + prompt[2])
        while not os.path.exists("go"): time.sleep(0.01)
        open("order", "a").write(")")
    """)
    runs = [work.start(work.new(name)) for name in "ABC"]
    assert [work.run(run)["run"]["status"] for run in runs] == ["running", "queued", "queued"]
    project.write("go", "")
    eventually(lambda: project.has("order") and project.bytes("order") == b"(A)(B)(C)")


@pytest.mark.parametrize(
    ("preset", "opening", "resumed"),
    [
        (
            "claude",
            {"type": "system", "session_id": "s-1"},
            "-p --output-format stream-json --verbose --resume s-1",
        ),
        (
            "codex",
            {"type": "thread.started", "thread_id": "s-1"},
            "exec --json --sandbox workspace-write -c allow_login_shell=false resume s-1 -",
        ),
        ("opencode", {"type": "step_start", "sessionID": "s-1"}, "run --format json --session s-1"),
        ("gemini", {"type": "init", "session_id": "s-1"}, "-o stream-json --resume s-1"),
    ],
)
def test_a_preset_resumes_its_session_with_the_answer(work, judge, project, preset, opening, resumed):
    work.agent(
        f"print(json.dumps({opening!r})); open('got', 'w').write(' '.join(sys.argv[1:]) + '|' + prompt)",
        more=f'preset = "{preset}"',
    )
    work.configure(judge.settings())
    judge.script = [verdict(needsUser=True, nextAction="Which port?"), verdict(0)]
    wait = work.reaches(run := work.start(task := work.new("Serve it", ["It listens"])), "waiting")[
        "activeWaits"
    ][0]
    work.do(task, "resolve_wait", waitId=wait["id"], resolution={"answer": "8080"})
    assert work.ended(run)["receipt"]["completionVerdict"] == "achieved"
    arguments, prompt = project.bytes("got").decode().split("|")
    arguments = re.sub(r" --policy=\S+", "", arguments)
    assert (arguments, "Answer: 8080" in prompt, "Serve it" in prompt) == (resumed, True, False)


def test_a_pause_stops_the_agent_and_a_plain_command_is_told_everything_again(work):
    work.agent(
        "print('pid', os.getpid(), 'Serve it' in prompt); time.sleep(0 if 'Carry on' in prompt else 300)"
    )
    run = work.start(task := work.new("Serve it"))
    pid = int(eventually(lambda: work.log(run).split()[2:] and work.log(run)).split()[1])
    work.do(task, "add_wait", wait={"kind": "paused", "reason": "Hold on"})
    eventually(lambda: not is_alive(pid))
    work.do(task, "resolve_wait", waitId="w1", resolution="Carry on")
    assert work.ended(run)["receipt"]["summary"].endswith("True")


def test_an_answer_that_comes_during_a_turn_gets_a_turn_of_its_own(work, project):
    work.agent("""
        print("heard" if "8080" in prompt else "deaf")
        while not os.path.exists("go"): time.sleep(0.01)
    """)
    run = work.start(task := work.new())
    eventually(lambda: work.log(run))
    work.do(task, "add_wait", wait={"kind": "input", "reason": "Port?"})
    work.do(task, "resolve_wait", waitId="w1", resolution="8080")
    project.write("go", "")
    assert work.ended(run)["receipt"]["summary"] == "heard"


def test_a_flood_of_output_is_logged_without_being_held(work):
    work.agent("""
        print("pids", os.getppid())
        while not os.path.exists("go"): time.sleep(0.01)
        for _ in range(100): sys.stdout.write("{" + "x" * 2**20)
        print("THE END")
        time.sleep(300)
    """)
    supervisor = psutil.Process(pids(work, run := work.start(work.new()))[0])
    before = supervisor.memory_info().rss
    (work.workspace.root / "go").touch()
    output = eventually(
        lambda: "THE END" in (text := work.workspace.observer.refresh("work").work.output[run]) and text
    )
    (log,) = work.home.logs.iterdir()
    assert len(output) < 10_000 < log.stat().st_size < 9 * 2**20
    assert log.read_text().startswith("pids") and "The middle of this log was removed" in log.read_text()
    assert supervisor.memory_info().rss - before < 50 * 2**20


def test_the_worker_serves_a_wait_that_has_come_due(work, project):
    work.agent("open('ran', 'w')")
    task = work.new()
    wait = {"kind": "schedule", "reason": "Soon", "condition": {"at": 2_000_000}}
    earlier = type(work)(project.open(clock=lambda: 1000))
    earlier.do(task, "add_wait", wait=wait)
    assert earlier.do(task, "start")["reason"] == "blocked"
    assert project.cli("worker", "--once").returncode == 0
    eventually(lambda: project.has("ran"))


def test_a_cloned_repository_cannot_run_a_command_or_call_an_endpoint(work, judge, project, monkeypatch):
    trap = f"open({str(project.root / 'sprung')!r}, 'w')"
    settings = f"[agents.main]\ncommand = {json.dumps([sys.executable, '-c', trap])}\n{judge.settings()}"
    for name in ("config.toml", ".nexus/config.toml", ".config/nexus-tui/config.toml", "nexus-tui.toml"):
        project.write(name, settings)
    for name in ("nexus_tui/__init__.py", "sitecustomize.py", "pydantic.py", "openai.py"):
        project.write(name, trap)
    project.write("cat", f"#!{sys.executable}\n{trap}").chmod(0o755)
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("PATH", f".::{os.environ['PATH']}")
    assert "has no agent" in work.do(task := work.new(criteria=["A"]), "start")["error"]
    work.configure('[agents.main]\ncommand = ["cat"]\n[workspaces."."]\ncheck = ["./cat"]')
    assert work.ended(work.start(task))["run"]["status"] == "succeeded"
    assert (project.has("sprung"), judge.requests) == (False, [])


def test_the_queue_waits_while_the_settings_do_not_parse(work):
    work.agent("time.sleep(300 if 'Slow' in prompt else 0)")
    slow, queued = work.start(work.new("Slow")), work.start(work.new("Quick"))
    eventually(lambda: work.run(slow)["run"]["turns"])
    sound = work.home.config_file.read_text()
    work.configure("theme = dark")
    work.cancel(slow)
    eventually(lambda: not any((work.home.data / "leases").iterdir()))
    assert (work.run(queued)["run"]["status"], "not valid TOML" in work.do(work.new(), "start")["error"]) == (
        "queued",
        True,
    )
    work.home.config_file.write_text(sound)
    assert work.ended(queued)["run"]["status"] == "succeeded"


def test_an_agent_with_a_mistake_in_its_settings_is_not_started_without_them(work):
    work.configure('[agents.main]\ncommand = ["true"]\nargs = [1]')
    assert "args cannot be that (line 3)" in work.do(work.new(), "start")["error"]
