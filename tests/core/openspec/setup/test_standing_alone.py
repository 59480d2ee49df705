import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from nexus_tui.cli.openspec.command import _parse
from nexus_tui.core.openspec.setup import skill_files
from tests.support.openspec import BASE, MODIFIED, PROPOSAL, ask, change, fill, requirement, run

APPLY = ".claude/skills/spec-apply/SKILL.md"


def states(answer):
    return {each["path"]: each["state"] for each in answer["skills"]}


def test_init_makes_a_root_and_four_skills_for_each_agent_and_a_second_changes_nothing(project):
    assert list(states(ask(project, "init", "--tools", "all")).values()) == ["created"] * 16
    assert ask(project, "doctor")["root"]["healthy"] and project.has("openspec/changes/archive/.gitkeep")
    before, again = project.files(), ask(project, "init", "--tools", "all")
    assert (again["created"], set(states(again).values()), project.files()) == ([], {"current"}, before)


def test_init_without_tools_serves_the_agents_that_the_project_uses(project):
    project.write("GEMINI.md", "")
    assert {each["agent"] for each in ask(project, "init")["skills"]} == {"gemini"}


@pytest.mark.parametrize("tools", ["claude,cursor", "", "all,claude"])
def test_an_unknown_agent_is_refused_before_anything_is_written(project, tools):
    assert ask(project, "init", "--tools", tools)["status"][0]["code"] == "unknown_tool"
    assert project.files() == {}


def test_init_keeps_a_pointer_to_a_store_working(project):
    project.write("openspec/config.yaml", "store: plans\n")
    assert ask(project, "init", "--tools", "none")["created"] == []
    assert not project.has("openspec/specs")


def test_update_replaces_only_our_own_unedited_skills(project, tmp_path, monkeypatch):
    theirs = {
        ".claude/skills/openspec-propose/SKILL.md": b"Theirs",
        ".claude/skills/spec-verify/SKILL.md": b"Mine",
    }
    for name, text in theirs.items():
        project.write(name, text)
    ask(project, "init", "--tools", "claude")
    edited = project.write(APPLY, project.bytes(APPLY) + b"Also lint.\n").read_bytes()
    windows = ".claude/skills/spec-archive/SKILL.md"
    project.write(windows, project.bytes(windows).replace(b"\n", b"\r\n"))
    for skill in skill_files.SKILLS:
        (tmp_path / f"{skill}.md").write_text("A newer release\n")
    monkeypatch.setattr(skill_files, "_TEXTS", tmp_path)
    assert list(states(ask(project, "update")).values()) == ["updated", "edited", "foreign", "updated"]
    assert project.bytes(APPLY) == edited
    assert states(ask(project, "update", "--force"))[APPLY] == "updated"
    assert {name: project.bytes(name) for name in theirs} == theirs


def test_no_skill_is_written_through_a_link_that_leaves_the_project(project, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (project.root / ".claude").symlink_to(outside)
    status, out, _ = run(project.root, "init", "--tools", "claude,codex")
    assert (status, list(outside.iterdir())) == (1, [])
    assert "4 failed" in out and "4 installed" in out


@pytest.mark.parametrize("skill", skill_files.SKILLS)
def test_every_command_in_a_skill_exists(skill):
    text = (skill_files._TEXTS / f"{skill}.md").read_text()
    assert text.startswith(f"---\nname: {skill}\ndescription: ")
    lines = re.findall(r"`nexus-tui openspec ([^`]+)`", text)
    assert lines and all(_parse(shlex.split(line))[0].words.split()[0] == line.split()[0] for line in lines)


def test_under_the_name_openspec_it_is_that_command(project, tmp_path):
    fill(project, change("tune"))
    (link := tmp_path / "openspec").symlink_to(Path(sys.executable).with_name("nexus-tui"))

    def call(*words):
        return subprocess.run([link, *words], cwd=project.root, capture_output=True, text=True, check=False)

    assert re.fullmatch(r"1\.13\.2\+nexus-tui\.[\d.]+\n", call("--version").stdout)
    assert json.loads(call("status", "--change", "tune", "--json").stdout)["changeName"] == "tune"


def test_a_command_that_we_lack_says_so(project):
    status, _, err = run(project.root, "workset", "list")
    assert status == 1 and "does not have the `openspec workset` command" in err


def test_show_prints_the_markdown(project):
    delta = MODIFIED + requirement("Lid", "It SHALL lock.")
    fill(project, {**change("tune", delta), "changes/bare/specs/kiln/spec.md": delta})

    def shown(words):
        return run(project.root, "show", *words.split())[1]

    assert shown("kiln") == BASE["specs/kiln/spec.md"] + "\n"
    assert shown("kiln -r 2").strip() == requirement("Fan").strip()
    assert "Requirement: Fan" in shown("kiln --no-scenarios") and "Scenario" not in shown(
        "kiln --no-scenarios"
    )
    assert shown("tune") == PROPOSAL + "\n"
    assert delta in shown("tune --deltas-only") and delta in shown("bare")
    assert "### Requirement: Lid\n" in shown("tune --diff") and "-It SHALL work.\n+It SHALL lock." in shown(
        "tune --diff"
    )
