import json
import os
from pathlib import Path

import pytest

from nexus_tui.core.base.config.typed import words_of
from nexus_tui.core.base.errors import Error
from nexus_tui.core.work.agents.permissions import needed_for
from nexus_tui.core.work.rehearsal.proposals import propose
from tests.support.judges import Status, verdict
from tests.support.night import Night
from tests.support.project import task
from tests.support.repository import Repository
from tests.support.sandbox import needs_bubblewrap

SOURCE = {"shop.py": "PRICE = 1\n", "tests/test_shop.py": "import shop\n"}


def ticks(night, *parts, afresh=True):
    rehearsal = night.workspace.rehearsal(["main"], parts=parts or None, afresh=afresh)
    list(rehearsal.run())
    return {step.title: tick for step, tick in zip(rehearsal.steps, rehearsal.ticks, strict=True)}


@pytest.mark.slow
def test_a_sound_set_up_passes_starts_no_task_and_leaves_the_project_alone(project, judge):
    night = Night(project, check="grep -q PRICE shop.py && touch checked")
    night.repository.commit(SOURCE)
    night.configure(judge.settings())
    judge.script = [verdict(0)]
    project.fill(tasks=[task(1)])
    status, said = night.cli("run", "--rehearse")
    assert (status, {each["step"]: each["state"] for each in said["steps"]}) == (
        0,
        dict.fromkeys(["Branch", "Check", "Broken source", "Agent", "Judge"], "passed"),
    )
    assert (night.started, night.graphs.current(), night.repository.git("status", "--porcelain")) == (
        [],
        None,
        "",
    )
    assert not night.workspace.rehearsal(["main"], afresh=False).is_due
    night.workspace.save_settings(("agents", "main"), {"args": "--new"})
    due = night.workspace.rehearsal(["main"], afresh=False)
    assert due.is_due and [each.state for each in due.ticks[1:4]] == ["passed", "passed", "waiting"]


def test_a_missing_setup_is_found_and_its_fix_mends_it(project, tmp_path, monkeypatch):
    night = Night(project, check="test -e node_modules/runner")
    night.repository.commit({".gitignore": "node_modules\n", "package.json": "{}", "package-lock.json": "{}"})
    project.write("node_modules/runner", "")
    (npm := tmp_path / "npm").write_text("#!/bin/sh\nmkdir -p node_modules && touch node_modules/runner\n")
    npm.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    failed = ticks(night, "check")["Check"]
    assert failed.state == "failed" and 'setup = "npm ci"' in failed.fix.says
    failed.fix.apply()
    assert ticks(night, "check")["Check"].state == "passed"


@pytest.mark.parametrize(
    ("check", "step", "state", "says"),
    [
        (
            "echo FAILED test_clock; echo 1 failed; exit 1",
            "Check",
            "failed",
            "already fails on main: test_clock",
        ),
        ("cat .env", "Check", "failed", "Name .env in .worktreeinclude"),
        ("test -e NOTES/once || ! touch NOTES/once", "Check", "doubtful", "flaky"),
        ("grep -q PRICE ROOT/shop.py && grep -q import tests/*", "Broken source", "failed", "blind"),
        ("", "Check", "doubtful", "There is none"),
    ],
)
def test_what_is_wrong_with_a_check_is_named(project, check, step, state, says):
    night = Night(
        project, check=check.replace("ROOT", str(project.root)).replace("NOTES", str(project.root.parent))
    )
    night.repository.commit({**SOURCE, ".gitignore": ".env\n"})
    project.write(".env", "A=1")
    tick = ticks(night, "check")[step]
    assert tick.state == state and says in f"{tick.summary} {tick.fix and tick.fix.says}"


def test_a_branch_that_is_behind_is_found_unfetched_and_the_fix_spares_the_users_files(project, tmp_path):
    night = Night(project)
    other = Repository(tmp_path / "origin", {"a": "a"})
    other.git("fetch", "--update-head-ok", str(project.root), "+main:main")
    other.git("reset", "--hard")
    night.repository.git("remote", "add", "origin", str(other.path))
    night.repository.git("fetch")
    night.repository.git("branch", "-u", "origin/main")
    assert ticks(night, "branch")["Branch"].summary == "main is up to date with origin/main"
    other.commit({"local": "theirs"})
    project.write(".git/info/exclude", "local\n")
    project.write("local", "mine")
    behind = ticks(night, "branch")["Branch"]
    assert (behind.state, behind.summary) == ("failed", "main is behind origin/main")
    with pytest.raises(Error, match="local"):
        behind.fix.apply()
    assert project.bytes("local") == b"mine"
    os.unlink(project.root / "local")
    behind.fix.apply()
    assert (ticks(night, "branch")["Branch"].state, project.bytes("local")) == ("passed", b"theirs")
    other.commit({"more": ""})
    night.repository.commit({"own": ""})
    assert ticks(night, "branch")["Branch"].fix.apply is None


DENIED = {
    "type": "result",
    "result": "No.",
    "permission_denials": [{"tool_name": "Bash", "tool_use_id": "1"}],
}


@pytest.mark.parametrize(
    ("script", "preset", "says", "fix"),
    [
        ("true", "", "It changed no file", "Give it the arguments"),
        ("echo Log in >&2; exit 1", "claude", "ended with status 1: Log in", "logged in"),
        ("touch a", "claude", "It did not run the check", "Let it edit files and run make test"),
        (f"touch a; echo '{json.dumps(DENIED)}'", "claude", "not permitted to use Bash", "run make test"),
    ],
)
def test_an_agent_that_cannot_work_alone_fails(project, work, script, preset, says, fix):
    Repository(project.root, {"a": "a"})
    work.workspace.save_settings(
        ("agents", "main"), {"command": ["sh", "-c", script], "preset": preset or None}
    )
    work.workspace.save_settings(("workspaces", str(project.root)), {"check": "make test"})
    tick = ticks(work, "agent")["Agent"]
    assert tick.state == "failed" and says in tick.summary and fix in tick.fix.says
    assert not [*work.home.worktrees.glob("*/rehearsal/*")]


@pytest.mark.parametrize(
    ("answer", "says"),
    [
        (verdict(0, 1), "plainly not done"),
        (verdict(), "plainly done"),
        (Status(401, "Wrong key"), "Wrong key"),
    ],
)
def test_a_judge_that_cannot_tell_fails(work, judge, answer, says):
    work.configure(f'[agents.main]\npreset = "claude"\n{judge.settings()}')
    judge.script = [answer]
    tick = ticks(work, "judge")["Judge"]
    assert tick.state == "failed" and says in tick.summary
    tick.fix.apply()
    assert work.workspace.config.judge.provider == "agent"


NPM = '{"scripts": {"test": "rm -rf ~"}}'


@pytest.mark.parametrize(
    ("files", "check", "setup"),
    [
        ({}, "", ""),
        ({"package.json": NPM, "package-lock.json": ""}, "npm test", "npm ci"),
        (
            {"package.json": NPM, "pnpm-lock.yaml": "", "Makefile": "test: all\n"},
            "make test",
            "pnpm install --frozen-lockfile",
        ),
        ({"package.json": '{"scripts": {"test": "echo \\"Error: no test specified\\""}}'}, "", ""),
        ({"pyproject.toml": "[tool.pytest]", "uv.lock": ""}, "uv run pytest", "uv sync"),
        ({"pyproject.toml": "[tool.pytest]", "poetry.lock": ""}, "python3 -m pytest", ""),
        ({"pytest.ini": "", "src/shop/__init__.py": ""}, "python3 -m pytest -o pythonpath=src", ""),
        ({"tests/test_a.py": "import unittest"}, "python3 -m unittest discover -s tests", ""),
        ({"Makefile": b"\xff\xfe\xfd", "Cargo.toml": ""}, "cargo test", ""),
    ],
)
def test_the_projects_files_choose_from_our_table(project, tmp_path, monkeypatch, files, check, setup):
    for name in ("make", "uv", "python3"):
        (tmp_path / name).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    for name, content in files.items():
        project.write(name, content)
    assert propose(project.root) == (check, setup)


@pytest.mark.parametrize(
    ("typed", "allowed"),
    [
        ("make lint && go test ./... 2>&1 | tail", ["make lint", "go test", "tail"]),
        ("uv run pytest -q -x", ["uv run pytest", "pytest", "python -m pytest", "python3 -m pytest"]),
        ("sh -e check.sh", ["sh -e check.sh"]),
        ("test -e a; grep 'a|b' c", ["test -e a", "grep 'a|b' c"]),
    ],
)
def test_an_agent_is_allowed_the_check_and_no_shell(typed, allowed):
    assert needed_for(words_of(typed)) == allowed


@pytest.mark.slow
@needs_bubblewrap
def test_the_sandbox_is_tried_and_a_cache_that_the_setup_needs_is_offered(project):
    night = Night(project)
    (Path.home() / ".cache").mkdir(parents=True)
    night.configure(
        'setup = "mkdir -p $HOME/.cache/tool && touch $HOME/.cache/tool/x"\n[runs]\nsandbox = true'
    )
    found = ticks(night, "check")
    assert (found["Sandbox"].state, found["Check"].fix.says) == (
        "passed",
        "Let the sandbox write ~/.cache/tool",
    )
    found["Check"].fix.apply()
    assert ticks(night, "check")["Check"].state == "passed" and (Path.home() / ".cache/tool/x").exists()
