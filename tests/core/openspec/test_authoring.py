import os

import pytest

from nexus_tui.core.base.disk.yamlfile import dump_yaml, parse_yaml
from nexus_tui.core.openspec.registry import read_registry, registry_path
from tests.support.openspec import ask, change, fill
from tests.support.terminal import NEXUS_TUI, Terminal
from tests.support.tools import tool

TASKS = "openspec/changes/tune/tasks.md"


@pytest.mark.parametrize(
    ("before", "task", "done", "after"),
    [
        ("\ufeff- [ ] 1.1 a\r\n- [ ] 1.2 [ ] b", "1.1", True, "\ufeff- [x] 1.1 a\r\n- [ ] 1.2 [ ] b"),
        ("- [ ] a\r\t* [~] b\n", "2", True, "- [ ] a\r\t* [x] b\n"),
        ("1. [] 할 일", "할 일", True, "1. [x] 할 일"),
        ("- [ X ] **2.1** a", "2.1", False, "- [   ] **2.1** a"),
        ("- [X] a", "a", True, "- [X] a"),
    ],
)
def test_ticking_changes_one_character(project, before, task, done, after):
    result = tool(
        fill(project, change("tune", tasks=before)),
        "openspec_check_task",
        change="tune",
        task=task,
        done=done,
    )
    assert (project.bytes(TASKS).decode(), result["changed"]) == (after, before != after)


@pytest.mark.parametrize(
    ("tasks", "words"),
    [("- [ ] 1.1 a\n- [ ] 1.1 b", "lines 1, 2"), ("- [ ] b", "no task"), (b"- [ ] 1.1 \xe9", "UTF-8")],
)
def test_an_unclear_task_is_not_ticked(project, tasks, words):
    before = fill(project, change("tune", tasks=tasks)).files()
    assert words in tool(project, "openspec_check_task", change="tune", task="1.1")["status"][0]["message"]
    assert project.files() == before


@pytest.mark.parametrize(
    "text", ["yes", "true", "1", "a: b", "# c", "x ", "https://a.b/c", "줄\n바꿈\x85", "", "null"]
)
def test_written_yaml_reads_back_the_same(text):
    assert parse_yaml(None, dump_yaml({"a": {text: text}})) == {"a": {text: text}}


@pytest.mark.parametrize("name", ["../up", "Upper", "a--b", "archive", "tune"])
def test_a_bad_name_makes_no_change(project, name):
    before = fill(project, change("tune")).files()
    assert tool(project, "openspec_new_change", name=name)["change"] is None
    assert project.files() == before


@pytest.fixture
def store(project):
    path = project.root.parent / "team"
    assert ask(project, "store", "setup", "team", "--path", str(path), "--no-init-git")["status"] == []
    assert registry_path().stat().st_mode & 0o777 == 0o600
    return path


@pytest.mark.parametrize("doubt", ["no identity", "other id", "link", "linked identity", "holds a store"])
def test_remove_deletes_only_a_folder_that_proves_to_be_the_store(project, store, doubt):
    identity, aside = store / ".openspec-store/store.yaml", store.with_name("aside")
    if doubt == "holds a store":
        ask(project, "store", "setup", "inner", "--path", str(store / "inner"), "--no-init-git")
    elif doubt == "other id":
        identity.write_text("version: 1\nid: other")
    else:
        moved = store if doubt == "link" else identity
        moved.rename(aside)
        if doubt != "no identity":
            moved.symlink_to(aside)
    assert ask(project, "store", "remove", "team", "--yes")["store"] is None
    assert (store / "openspec/config.yaml").exists() and "team" in read_registry()


@pytest.mark.parametrize(("answer", "status"), [("y\r", 0), ("\r", 1), ("\x04", 130)])
def test_remove_asks_a_person(project, store, answer, status):
    with Terminal(*NEXUS_TUI, "openspec", "store", "remove", "team") as terminal:
        terminal.sees("[y/N]")
        terminal.type(answer)
        assert (terminal.exit_status(), store.exists()) == (status, status != 0)


def test_a_setup_that_fails_leaves_nothing(project, monkeypatch):
    monkeypatch.setenv("PATH", os.devnull)
    result = ask(project, "store", "setup", "team", "--path", str(project.root / "team"))
    assert result["status"][0]["code"] == "store_git_init_failed"
    assert not project.has("team") and read_registry() == {}


def test_a_setup_that_git_refuses_gives_gits_reason(project, tmp_path, monkeypatch):
    hook = tmp_path / "hooks/pre-commit"
    hook.parent.mkdir()
    hook.write_text("#!/bin/sh\necho 'Sign your work' >&2; exit 1")
    hook.chmod(0o755)
    (tmp_path / "git").write_text(
        f"[user]\nname = A\nemail = a@example.com\n[core]\nhooksPath = {hook.parent}"
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "git"))
    (problem,) = ask(project, "store", "setup", "team", "--path", str(project.root / "team"))["status"]
    assert (problem["code"], "Sign your work" in problem["message"]) == ("store_git_commit_failed", True)


def test_a_busy_or_damaged_registry_is_not_written(project, store, short_wait):
    lock = project.write(f"{registry_path()}.lock", "")
    assert ask(project, "store", "unregister", "team")["status"][0]["code"] == "store_registry_busy"
    lock.unlink()
    registry_path().write_text("version: 1\nstores: {}\nmore: 1")
    assert ask(project, "store", "register", str(store))["status"][0]["code"] == "invalid_store_registry"
    assert registry_path().read_text().endswith("more: 1")


@pytest.mark.parametrize(
    ("task", "line"), [("2", None), ("2.", 3), ("1", 1), ("2.1", 4), ("2.2", 5), ("5", 5)]
)
def test_a_number_that_is_also_another_tasks_place_is_refused(project, task, line):
    tasks = "- [ ] 1. Build\n  - [ ] 1.1 Schema\n- [ ] 2. Deploy\n- [ ] **2.1** Bold\n- [ ] 2.2: Colon\n"
    result = tool(fill(project, change("tune", tasks=tasks)), "openspec_check_task", change="tune", task=task)
    assert (result["task"] or {}).get("line") == line


def test_under_a_schema_without_deltas_a_new_change_is_valid(project):
    artifact = "{id: tasks, generates: tasks.md, description: t, template: tasks.md, requires: []}"
    fill(project, {"schemas/light/schema.yaml": f"name: light\nversion: 1\nartifacts: [{artifact}]\n"})
    assert ask(project, "new", "change", "tidy", "--schema", "light")["change"]
    assert ask(project, "validate", "tidy", "--strict")["items"][0]["valid"]
