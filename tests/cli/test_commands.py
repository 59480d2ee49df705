import json
import os
import subprocess
import sys

import pytest

from tests.support.project import HISTORY, PLAN, issue, plan, task


def test_status_is_one_line(project):
    assert project.cli("status").stdout == "nothing needs you\n"
    project.fill(
        plan=plan(), tasks=[task(1, status="completed"), task(2, [1]), task(3, status="in_progress")]
    )
    assert project.cli("status").stdout == "2 to decide · 1 working · 1 ready · 1/3 done\n"


def test_status_json_lists_each_need_and_writes_nothing(project, tmp_path):
    before = project.fill(plan=plan(issue(1)), tasks=[task(1, owner="dev")]).files()
    status = json.loads(project.cli("--root", str(project.root), "status", "--json", cwd=tmp_path).stdout)
    assert status["needs_you"] == [
        {
            "kind": "decide",
            "title": "Question 1",
            "ref": "issue:1",
            "since": "2026-03-01T10:00:00.000Z",
            "root": str(project.root),
        }
    ]
    assert status["ready"] == [{"ref": "nexus:1", "title": "Job 1", "owner": "dev"}]
    assert project.files() == before


def test_damage_never_looks_like_calm(project):
    project.write(HISTORY, '{"cycles": [')
    assert project.cli("status").stdout == "1 at risk\n"


def test_doctor_fails_only_under_strict_and_only_for_errors(project):
    project.fill(tasks=[task(1, [9])])
    assert project.cli("doctor", "--strict").returncode == 0
    project.write(PLAN, "{\n")
    result = project.cli("doctor", "--json")
    worst = json.loads(result.stdout)["status"][0]
    assert (result.returncode, list(worst)) == (
        0,
        ["severity", "code", "message", "target", "fix", "file", "line"],
    )
    assert (worst["code"], worst["file"]) == ("plan_damaged", str(project.root / PLAN))
    assert project.cli("doctor", "--strict").returncode == 1


@pytest.mark.parametrize("encoding", ["utf-8", "ascii"])
def test_printed_text_cannot_steer_the_terminal(project, encoding):
    title = "가\x1b]0;x\x07\x9b\x7f\u202e\ud800"
    project.fill(plan=plan(issue(1, title)), tasks=[task(1, [title])])
    env = {**os.environ, "PYTHONIOENCODING": encoding}
    outputs = [
        project.cli(*args, env=env).stdout
        for args in (["doctor"], ["doctor", "--json"], ["status", "--json"])
    ]
    assert all(output and not set(output) & set(title[1:]) - set("]0;x") for output in outputs)
    assert json.loads(outputs[2])["needs_you"][0]["title"] == title


def test_without_a_terminal_the_dashboard_points_to_status(project):
    result = project.cli()
    assert (result.returncode, "nexus-tui status" in result.stderr) == (1, True)


def test_a_missing_root_is_a_clear_error(project):
    result = project.cli("status", "--root", "nowhere")
    assert (result.returncode, result.stderr) == (1, f"nexus-tui: {project.root}/nowhere is not a folder\n")


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("main(['status'])", "textual rich watchfiles pydantic mcp"),
        ("main(['doctor'])", "textual rich watchfiles pydantic mcp"),
        ("main(['call', 'plan_status'])", "textual rich watchfiles mcp"),
        ("import nexus_tui.cli.supervisor, nexus_tui.core.sources.service", "textual rich mcp yaml openai"),
        (
            "import nexus_tui.tui.app",
            "pydantic mcp yaml openai sqlite3 watchfiles textual.widgets._text_area",
        ),
    ],
)
def test_an_entry_point_imports_only_what_it_needs(code, unwanted):
    script = f"import sys; from nexus_tui.cli.main import main; {code}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "nexus_tui.core.workspace" in loaded
    assert not set(unwanted.split()) & set(loaded)


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        ("st", "status"),
        ("--view ru", "runs"),
        ("openspec val", "validate"),
        ("doctor --f", "--fix"),
        ("call plan_d", "plan_decide"),
    ],
)
def test_bash_completes_commands_and_their_options(project, words, offered):
    script = project.write("completion.bash", project.cli("completion", "bash").stdout)
    ask = f"source {script}; COMP_WORDS=(nexus-tui {words}); COMP_CWORD={len(words.split())}"
    ask += "; _shtab_nexus_tui; echo $COMPREPLY"
    assert subprocess.run(
        ["bash", "-c", ask], capture_output=True, text=True, check=False
    ).stdout.split() == [offered]


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_get_a_script_too(project, shell):
    assert "validate" in project.cli("completion", shell).stdout


@pytest.mark.parametrize(
    ("words", "status"),
    [("--demo call task_close", 2), ("--readonly openspec context --code-workspace x --force", 1)],
)
def test_demo_and_readonly_keep_a_command_from_writing_to_the_project(project, words, status):
    project.fill(tasks=[task(1)]).write("openspec/changes/a/tasks.md", "")
    before = project.files()
    assert (project.cli(*words.split()).returncode, project.files()) == (status, before)
