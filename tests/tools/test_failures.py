"""A killed writer, a full disk, a read-only folder and a held lock lose nothing."""

import ctypes
import itertools
import json
import os
import resource
import subprocess
import sys

import pytest

from nexus_tui.cli.main import main
from tests.support.project import HISTORY, PLAN, TASKS, Project, cycle, plan, task
from tests.support.tools import tool

DYING = os.path.join(os.path.dirname(__file__), "../support/dying.py")
CALLS = {
    "task_close": {},
    "plan_start": {"topic": "Next", "issues": ["A"], "research_summary": "R"},
    "plan_decide": {"issue_id": 1, "decision": "D"},
    "task_add": {"title": "T", "context": "C"},
}
OLD_PLAN, OLD_TASKS, OLD_CYCLES = plan(), [task(1), task(2, [1])], [cycle(day) for day in range(2, 9)]


def filled(project):
    return project.fill(plan=OLD_PLAN, tasks=OLD_TASKS, cycles=OLD_CYCLES)


def copies(project):
    """How often the old plan and the old tasks exist, live or archived. Every file must parse."""
    cycles = project.json(HISTORY)["cycles"]
    assert cycles[: len(OLD_CYCLES)] == OLD_CYCLES
    plans = [each["plan"] for each in cycles] + ([project.json(PLAN)] if project.has(PLAN) else [])
    lists = [each["tasks"] for each in cycles] + (
        [project.json(TASKS)["tasks"]] if project.has(TASKS) else []
    )
    return plans.count(OLD_PLAN), lists.count(OLD_TASKS)


@pytest.mark.parametrize("name", ["task_close", "plan_start"])
@pytest.mark.slow
def test_a_writer_killed_at_any_step_loses_nothing(tmp_path, name):
    states = set()
    for step in itertools.count():
        project = filled(Project(tmp_path / str(step)))
        command = [sys.executable, DYING, str(step), "call", name, json.dumps(CALLS[name])]
        if subprocess.run(command, cwd=project.root, capture_output=True, check=False).returncode == 0:
            break
        states.add(copies(project))
        assert min(copies(project)) >= 1
        for file in project.files():
            project.age(file, 60)
        # Either way of recovering must do: the repair, or simply calling again.
        if step % 2:
            assert "error" not in tool(project, name, **CALLS[name])
            assert copies(project) == (1, 1)
        assert main(["doctor", "--fix", "--root", str(project.root)]) == 0
        assert copies(project) == (1, 1)
        assert set(project.files()) <= {PLAN, TASKS, HISTORY}
    assert (2, 2 if name == "task_close" else 1) in states


def full_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))


def without_root_powers():
    if os.geteuid() == 0:
        drop_capability, override_permissions = 24, 1
        ctypes.CDLL(None).prctl(drop_capability, override_permissions, 0, 0, 0)


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize(
    ("limit", "cause"), [(full_disk, "File too large"), (without_root_powers, "Permission denied")]
)
def test_a_refused_write_is_a_clear_error_and_changes_nothing(project, name, limit, cause):
    before = filled(project).files()
    if limit is without_root_powers:
        (project.root / ".nexus/state").chmod(0o555)
    env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    done = project.cli("call", name, json.dumps(CALLS[name]), preexec_fn=limit, env=env)
    (project.root / ".nexus/state").chmod(0o755)
    error = json.loads(done.stdout)["error"]
    assert error.startswith(f"Cannot write {project.root}/.nexus/") and error.endswith(f".json: {cause}")
    assert (done.returncode, project.files()) == (1, before)


@pytest.mark.parametrize(
    ("name", "file"),
    [
        *(("task_close", each) for each in (PLAN, TASKS, HISTORY)),
        ("plan_start", HISTORY),
        ("task_add", TASKS),
    ],
)
def test_a_held_lock_is_a_clear_error_and_changes_nothing(project, short_wait, name, file):
    filled(project).write(f"{file}.lock", "")
    before = project.files()
    assert f"{file} is locked by another program" in tool(project, name, **CALLS[name])["error"]
    assert project.files() == before
