"""The sandbox around a stand-in agent. It probes only the test's own files."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from nexus_tui.core.base.config.settings import AgentConfig, Config, RunsConfig
from nexus_tui.core.work.sandbox.agent_state import state_of
from nexus_tui.core.work.sandbox.bubblewrap import NoSandbox, wrapper
from nexus_tui.core.work.sandbox.permissions import for_sandbox
from nexus_tui.tools.confined import answer
from tests.support.project import TASKS
from tests.support.sandbox import Probe, needs_bubblewrap
from tests.support.work import EXTERNAL


@pytest.mark.slow
@needs_bubblewrap
def test_an_agent_writes_only_its_folder_and_reaches_the_tools(project, work):
    probe, cache = Probe(project, work), Path.home() / "cache"
    add = json.dumps({"title": "An idea", "context": "From inside"})
    script = f"""cat > /dev/null; {probe.script}; echo kept > {cache}/file
        {sys.executable} -m nexus_tui call task_add '{add}'; {sys.executable} -m nexus_tui accept task:t1 2>&1; true"""
    work.configure(f"[agents.main]\ncommand = {json.dumps(['sh', '-c', script])}")
    work.configure(f'[runs]\nsandbox = true\n[workspaces."{project.root}"]\nwritable = ["~/cache"]')
    ended = work.ended(work.start(work.new()))
    assert ended["run"]["status"] == "succeeded", work.log("r1")
    probe.assert_held(work.log("r1"))
    assert [each["path"] for each in ended["diff"]["files"]] == ["made"]
    assert (cache / "file").read_text() == "kept\n"
    assert [each["title"] for each in project.json(TASKS)["tasks"]] == ["An idea"]
    assert "Inside the sandbox, nexus-tui has only" in work.log("r1")


@pytest.mark.parametrize(
    ("setting", "bwrap", "said"),
    [
        ("sandbox = true", None, "apt install bubblewrap"),
        ("sandbox = true", "echo 'setting up uid map: Permission denied' >&2; exit 1", "AppArmor"),
        ('sandbox = "yes"', None, "sandbox cannot be"),
    ],
)
@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is for Linux")
def test_nothing_runs_unconfined_when_a_sandbox_was_asked_for(
    project, work, tmp_path, monkeypatch, setting, bwrap, said
):
    (programs := tmp_path / "bin").mkdir()
    if bwrap:
        (programs / "bwrap").write_text(f"#!/bin/sh\n{bwrap}\n")
        (programs / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(programs))
    work.agent("open('ran', 'w')")
    work.configure(f"[runs]\n{setting}")
    assert said in work.ended(work.start(work.new()))["run"]["terminalMessage"]
    assert not project.has("ran")


def test_the_relay_leaves_decisions_to_the_user(project, work):
    own, other = work.new("Mine"), work.new("Another")
    run = work.start(own, EXTERNAL)

    def allowed(tool, **arguments):
        request = {"profile": "default", "tool": tool, "arguments": arguments}
        return "left to the user" not in json.dumps(answer(project.workspace, run, request).result)

    def commands(task, kind, **given):
        args = {"taskId": task, "expectedVersion": work.get(task)["task"]["version"], "type": kind}
        return allowed("xopc_use", mode="task", command="command", args=args | {"commandArgs": given})

    question = {"kind": "input", "reason": "Which colour?"}
    assert commands(own, "add_wait", wait=question) and not commands(other, "add_wait", wait=question)
    (wait,) = work.get(own)["waits"]
    assert not commands(own, "resolve_wait", waitId=wait["id"], resolution="Blue")
    assert not commands(own, "close", resolution="done") and not commands(other, "start")
    assert not allowed("run_report", runId=run, response="Done")
    assert not allowed("plan_decide", issue_id=1, decision="Mine") and not allowed("task_close")
    assert not allowed("task_update", id=1, status="completed")
    assert not allowed("xopc_use", mode="automation", command="run", args={"id": "a1"})
    assert allowed("task_list") and allowed("xopc_use", mode="task", command="list")
    assert work.get(own)["waits"] == [wait]
    request = {"profile": "default", "tool": "openspec_new_change", "arguments": {"name": "outside"}}
    assert "Unknown tool" in answer(project.workspace, run, request).result["error"]


@needs_bubblewrap
def test_a_folder_that_has_lost_its_git_does_not_make_an_outer_repository_writable(project, work, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (folder := work.home.worktrees / "shop/1").mkdir(parents=True)
    words = wrapper(Config(runs=RunsConfig(sandbox=True)), work.home, project.root, folder, ())
    subprocess.run([*words, "touch", "inside", project.root / "outside"], cwd=folder, capture_output=True)
    assert (os.listdir(folder), project.has("outside")) == (["inside"], False)


def test_an_agents_settings_stay_read_only_even_if_it_has_none_yet():
    (own := Path.home() / ".claude").mkdir(parents=True)
    for name in ("statusline.sh", ".credentials.json"):
        (own / name).write_text("mine")
    (folder,), settings = state_of(AgentConfig(preset="claude"))
    assert folder.samefile(own) and {"statusline.sh", "settings.json", "hooks"} <= {
        *map(os.path.basename, settings)
    }
    assert folder / ".credentials.json" not in settings


def test_on_macos_an_agent_keeps_its_own_sandbox_or_is_refused(monkeypatch):
    codex = AgentConfig(preset="codex", args=("-s", "read-only", "-m", "big"))
    monkeypatch.setattr(sys, "platform", "linux")
    assert for_sandbox(codex).args == ("-m", "big", "--sandbox", "danger-full-access")
    monkeypatch.setattr(sys, "platform", "darwin")
    assert for_sandbox(codex).args == ("-m", "big", "--sandbox", "workspace-write")
    with pytest.raises(NoSandbox):
        for_sandbox(AgentConfig(preset="opencode"))
