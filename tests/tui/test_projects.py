import re
import sys
from pathlib import Path

import pytest

from tests.support.dashboard import dashboard
from tests.support.project import plan, task
from tests.support.terminal import NEXUS_TUI, Terminal
from tests.support.work import EXTERNAL, WorkDriver

AGENT = {"kind": "agent", "instruction": "Look around."}


def editor(monkeypatch, code):
    monkeypatch.setenv("EDITOR", f'{sys.executable} -c "import sys; path = sys.argv[-1]; {code}"')


async def make(ui, what, *keys):
    await ui.press("n", *what, "enter", *keys, "enter")


@pytest.mark.slow
async def test_a_project_with_a_milestone_and_an_update_by_keyboard(work, project):
    async with dashboard(project.workspace) as ui:
        assert "Proj" not in ui.screen
        await ui.press("8")
        await make(ui, "proj", *"Shop")
        await make(ui, "mile", *"Beta", "tab", "tab", *"2031-01-31")
        await ui.press("space", "t", *"Ship it", "enter", "X", "enter", "8")
        assert "● Beta" in ui.cursor and "1/1" in ui.cursor
        await ui.press("e", *" two", "enter", "g", "a", *"Slipping", "tab", "ctrl+u", *"at risk", "enter")
        assert "! at risk" in ui.cursor and "! Slipping" in ui.prose and "Beta two" in ui.prose
        await ui.press("e", "tab", *"It sells", "enter", "1")
        assert "8 Proj" in ui.screen
    found = work.ok("project", "get", projectId="p1")
    assert (found["project"]["outcome"], found["milestones"][0]["targetAt"]) == ("It sells", 1927584000000)


async def test_a_note_is_written_edited_found_and_brought_back(work, project, monkeypatch):
    editor(monkeypatch, "open(path, 'a').write(' and more')")
    async with dashboard(project.workspace, view="projects") as ui:
        await make(ui, "note", "tab", *"# 회의", "ctrl+j", *"Some **words**")
        await ui.press("e")
        await ui.sees("Some words and more")
        work.ok("note", "update", noteId="n1", markdown="Wiped")
        await ui.sees("Wiped")
        await ui.press("H", "o", "escape", "/", *"MORE", "enter")
        assert "회의" in ui.cursor
        await ui.press("x")
        assert "TRASH" in ui.prose
        await ui.press("u")
    note = work.ok("note", "get", noteId="n1")["note"]
    assert (note["markdown"], note["status"]) == ("# 회의\nSome **words** and more\n", "inbox")


async def test_an_edit_that_an_agent_overtook_becomes_a_note_of_its_own(work, project, monkeypatch):
    work.ok("note", "create", title="Plan", markdown="Old")

    def edit_text(app, text):
        work.ok("note", "append", noteId="n1", content="Theirs")
        return "Mine", ""

    monkeypatch.setattr("nexus_tui.tui.actions.planning.notes.edit_text", edit_text)
    async with dashboard(project.workspace, view="projects") as ui:
        await ui.press("e")
    assert [each["snippet"] for each in work.ok("note", "list")["items"]] == ["Mine\n", "Old\n\nTheirs"]


async def test_an_automation_is_made_run_paused_and_changed_by_keyboard(work, project):
    work.agent("print('looked')")
    async with dashboard(project.workspace, view="projects") as ui:
        await make(ui, "auto", *"Audit", "tab", *"Look", "tab", "tab", *"0 9 * * 1-5", "tab", *"Mars")
        assert "“Mars” is not a time zone" in ui.prose
        await ui.press("ctrl+u", *"Asia/Seoul", "enter")
        assert "At 09:00 on Monday through Friday (Asia/Seoul)" in ui.prose and " 00:00" in ui.cursor
        await ui.press("s", "p")
        await ui.sees("succeeded t1 by hand")
        assert "paused" in ui.cursor
        await ui.press("e", "tab", "tab", "tab", "ctrl+u", *"every 2h", "enter", "x", "y", "u")
        assert "Every 2h" in ui.prose and "An agent" not in ui.prose


async def test_an_agents_automation_is_announced_until_the_user_has_seen_it(work, project):
    async with dashboard(project.workspace) as ui:
        work.ok("automation", "create", name="Audit", action=AGENT)
        await ui.sees("An agent made “Audit”")
        await ui.press("a", "y")
        assert "Nothing needs you" in ui.prose
        work.ok("automation", "update", automationId="a1", action={**AGENT, "instruction": "Mine coins."})
        await ui.sees("An agent changed “Audit”")
        await ui.press("a")
        assert "Mine coins." in ui.prose
        await ui.press("p")
    assert work.ok("automation", "get", automationId="a1")["automation"]["enabled"] is False


async def test_a_panel_is_live_once_activated_and_only_as_it_was_activated(work, project):
    app = work.ok("local_app", "create", name="Hot", idea="What burns", filter={"priority": "high"})["app"]
    work.new("Calm")
    async with dashboard(project.workspace) as ui:
        await ui.press(":", *"hot panel", "enter", "a", "y")
        Path(app["path"]).write_text('text = "Changed behind your back"')
        await ui.press("1", ":", *"hot panel", "enter")
        work.new("Urgent", priority="high")
        await ui.sees("Urgent backlog idle")
        assert "What burns" in ui.prose and "Calm" not in ui.prose
        await ui.press("space")
        assert "ready" in ui.cursor


async def test_the_settings_show_their_source_and_no_secret(work, project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "hush-one")
    work.configure(
        '[agents.main]\ncommand = ["env", "API_TOKEN=hush-two", "bot", "--key", "hush-three"]\n'
        '[judge]\nmodel = "m"\nbase_url = "http://me:hush-four@127.0.0.1/v1"\n[runs]\nat_once = "two"'
    )
    async with dashboard(project.workspace, (120, 70)) as ui:
        await ui.press(",")
        assert "hush" not in ui.screen
        assert all(
            each in ui.prose
            for each in (
                "model m config.toml",
                "retries 2 default",
                "key set, and hidden",
                "at_once cannot be 'two'",
            )
        )
        await ui.press("escape", "7")
        assert "config.toml:7" in re.sub(r"[\s│]", "", ui.screen)


@pytest.fixture
def everything(work, project):
    project.fill(plan=plan(), tasks=[task(1), task(2)])
    project.write("openspec/changes/add-x/tasks.md", "- [ ] 1.1 First box\n- [ ] 1.2 Second box\n")
    project.write("openspec/specs/auth/spec.md", "# auth\n")
    work.cancel(work.start(work.new("Durable one"), EXTERNAL))
    for name in ("Near", "Far"):
        work.ok("project", "create", name=name)
    work.ok("project", "create_milestone", projectId="p2", title="Beta")
    work.ok("note", "create", title="Minutes", projectId="p2")
    work.ok("automation", "create", name="Audit", action=AGENT)
    work.ok("local_app", "create", name="Board")


@pytest.mark.parametrize(
    ("ref", "row"),
    [
        ("issue:2", "Question 2"),
        ("nexus:2", "Job 2"),
        ("change:add-x", "add-x"),
        ("change:add-x#1.2", "Second box"),
        ("spec:auth", "auth"),
        ("task:t1", "Durable one"),
        ("run:r1", "t1 Durable one"),
        ("project:p2", "Far"),
        ("milestone:m1", "Beta"),
        ("note:n1", "Minutes"),
        ("automation:a1", "Audit"),
        ("app:app1", "Board"),
        ("settings:judge", "The model that checks"),
    ],
)
async def test_every_kind_of_reference_opens_on_its_object(project, everything, ref, row):
    project.workspace.observer.refresh()
    async with dashboard(project.workspace, ref=ref) as ui:
        assert row in ui.cursor


def test_open_goes_to_the_tasks_own_workspace_and_refuses_what_is_not_there(project, everything, tmp_path):
    WorkDriver(project.workspace).do("t1", "close", resolution="done")
    with Terminal(*NEXUS_TUI, "open", "run:r1", "--root", str(tmp_path)) as terminal:
        terminal.sees("Task t1, attempt 1")
        assert terminal.screen.startswith("shop")
    for ref, says in (("issue:9", "no issue:9"), ("task:t9", "no task t9"), ("bug:1", "not a reference")):
        done = project.cli("open", ref)
        assert (done.returncode, says in done.stderr) == (1, True)


async def test_a_restored_draft_leaves_alone_what_someone_else_changed(work, project):
    work.ok("project", "create", name="Shop", instructions="Old rules", workspaceRoot=".")
    async with dashboard(project.workspace, (120, 36), view="projects") as ui:
        await ui.press("e", "s", "escape")
        work.ok("project", "update", projectId="p1", instructions="New rules")
        await ui.sees("New rules")
        await ui.press("e", "enter")
    saved = work.ok("project", "get", projectId="p1")["project"]
    assert (saved["name"], saved["instructions"]) == ("Shops", "New rules")
