"""Changes from idea to archive, many at once, in a monorepo, and without Nexus."""

import json

import pytest

from tests.support.dashboard import WIDE, dashboard
from tests.support.judges import verdict
from tests.support.openspec import ADDED, MODIFIED, PROPOSAL, PURPOSE, ask, change, fill, requirement
from tests.support.repository import Repository
from tests.support.work import eventually

TASKS = "## 1. Make\n- [ ] 1.1 Cast\n- [ ] 1.2 Fit\n## 2. Check\n- [ ] 2.1 Listen\n"
DOCUMENTS = {
    "proposal.md": PROPOSAL,
    "specs/bell/spec.md": PURPOSE + ADDED + requirement("Bell"),
    "design.md": "## Decisions\nBrass.\n",
    "tasks.md": TASKS,
}
# It keeps each prompt, writes the documents when asked to, and otherwise ticks the boxes that TICKS names.
STAND_IN = """
from pathlib import Path
with open({log!r}, "a") as log: log.write(json.dumps(prompt) + "\\n")
[folder] = (each for each in Path("openspec/changes").iterdir() if each.name in prompt.splitlines()[0])
if prompt.startswith("# Write"):
    for name, text in {documents!r}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
elif not prompt.startswith(("# Verify", "# Revise")):
    Path("bell.py").write_text("ring = True\\n")
    for number in {ticks!r}:
        (folder / "tasks.md").write_text((folder / "tasks.md").read_text().replace("[ ] " + number, "[x] " + number))
print("Done.")
"""


@pytest.fixture
def agent(work, judge, tmp_path):
    """Sets the stand-in up, with a judge that passes everything. Returns a function that gives its prompts."""
    log = tmp_path / "prompts"

    def set_up(ticks=(), isolation="none"):
        work.agent(STAND_IN.format(log=str(log), documents=DOCUMENTS, ticks=ticks))
        work.configure(f'{judge.settings()}\n[runs]\nisolation = "{isolation}"')
        judge.script = [verdict(*range(9))]
        return lambda: [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    return set_up


def boxes(project, name="tune"):
    return "".join(
        line[3]
        for line in project.bytes(f"openspec/changes/{name}/tasks.md").decode().splitlines()
        if line[:1] == "-"
    )


def adding(name, **options):
    return change(name, ADDED + requirement(name.title()), **options)


@pytest.mark.slow
async def test_from_an_empty_repository_an_idea_is_written_built_verified_and_archived(project, agent):
    Repository(project.root, {"README.md": "Kiln\n"})
    prompts = agent(ticks=("1.1", "1.2", "2.1"), isolation="worktree")
    async with dashboard(project.workspace) as ui:
        await ui.press("5", "n", *"add bell", "tab", *"Ring when cool", "enter")
        assert "add-bell" in ui.cursor and "draft" in ui.cursor
        await ui.press("s")
        await ui.until(lambda: "0/3" in ui.cursor and not ui.browser.scene.snapshot.durable.linked)
        assert "Ring when cool" in prompts()[0] and "## ADDED Requirements" in prompts()[0]
        await ui.press("s")
        await ui.until(lambda: "3/3" in ui.cursor and not ui.browser.scene.snapshot.durable.linked)
        await ui.press("V")
        await ui.sees("Verified at")
        assert "Usual: WHEN used THEN it works" in prompts()[2]
        await ui.press("c", "y")
    assert project.has("bell.py") and ask(project, "list")["changes"] == []
    assert ask(project, "validate", "bell", "--strict")["items"][0]["valid"]


async def test_s_on_an_artifact_asks_for_it_with_the_projects_context_and_rules(project, agent):
    config = "context: We fire stoneware.\nrules:\n  design: [Name the glaze]\n  tasks: [Be brief]\n"
    fill(project, {"config.yaml": config, "changes/tune/proposal.md": PROPOSAL})
    prompts = agent()
    async with dashboard(project.workspace, view="specs") as ui:
        await ui.press("enter", "/", *"design", "enter", "s")
        [prompt] = eventually(prompts)
    assert prompt.startswith("# Write design for tune")
    assert "We fire stoneware." in prompt and "Name the glaze" in prompt and "Be brief" not in prompt


async def test_e_starts_a_missing_document_from_its_template(project, monkeypatch):
    monkeypatch.setenv("EDITOR", "true")
    before = fill(project, {"changes/tune/.openspec.yaml": "schema: spec-driven\n"}).files()
    async with dashboard(project.workspace, view="specs") as ui:
        await ui.press("enter", "e")
        assert project.bytes("openspec/changes/tune/proposal.md").startswith(b"## Why")
        assert "not written yet" in ui.cursor
        await ui.press("j", "e", *"kiln", "enter")
        assert project.has("openspec/changes/tune/specs/kiln/spec.md") and "PROBLEMS" not in ui.screen
        await ui.press("u", "u")
    left = project.files()
    assert left.pop("openspec/changes/tune/.base.json") and left == before


@pytest.mark.parametrize(("key", "after"), [("y", "xx "), ("o", "x  ")])
async def test_what_the_agent_left_unticked_in_a_section_is_for_the_user_to_decide(
    project, agent, key, after
):
    fill(project, change("tune", tasks=TASKS))
    prompts = agent(ticks=("1.1",))
    async with dashboard(project.workspace, view="specs") as ui:
        await ui.press("enter", "/", *"make", "enter", "y")
        assert "Copied change:tune#1" in ui.screen
        await ui.press("s", "1")
        await ui.sees("tune: 1 task was not ticked")
        assert "1.2 Fit" in prompts()[0] and "Listen" not in prompts()[0]
        await ui.press("g", "a")
        assert "[ ] 1.2 Fit" in ui.screen
        await ui.press("enter", key)
        await ui.loses("not ticked")
    assert boxes(project) == after


async def test_comments_on_a_proposal_reach_an_agent_with_their_lines(project, agent):
    fill(project, change("tune"))
    prompts = agent()
    async with dashboard(project.workspace, view="specs") as ui:
        await ui.press("C", "/", *"potters", "enter", "c", *"Which ones?", "enter", "b")
        [prompt] = eventually(prompts)
    assert "proposal.md:2\n   > Potters have asked" in prompt and "Which ones?" in prompt
    assert project.workspace.comments("change:tune").unsent() == []


async def test_thirty_changes_are_archived_in_two_keys_and_come_back_in_one(project):
    fill(project, {name: text for at in range(30) for name, text in adding(f"c{at}").items()})
    fill(project, adding("busy", tasks="- [ ] 1.1 Do\n") | adding("waits"))
    before = fill(
        project, {"changes/waits/.openspec.yaml": "schema: spec-driven\ndepends_on: [busy]\n"}
    ).files()
    async with dashboard(project.workspace, WIDE) as ui:
        await ui.press("c")
        assert "Archive 30 changes?" in ui.screen
        await ui.press("pagedown")
        assert "waits It depends on busy" in ui.prose
        await ui.press("y")
        assert sorted(each["name"] for each in ask(project, "list")["changes"]) == ["busy", "waits"]
        await ui.press("u")
    assert project.files() == before


async def test_a_section_or_marked_tasks_are_ticked_together(project):
    fill(project, change("tune", tasks=TASKS))
    async with dashboard(project.workspace, view="specs") as ui:
        await ui.press("enter", "G", "k", "k", "k", "k", "space", "y")
        assert boxes(project) == "xx "
        await ui.press("u", "/", *"[ ]", "enter", "*", "space", "y")
        assert boxes(project) == "xxx"


@pytest.mark.slow
async def test_s_starts_an_agent_on_each_marked_change(project, agent):
    fill(project, adding("one", tasks=TASKS) | adding("over") | {"changes/idea/proposal.md": PROPOSAL})
    prompts = agent()
    async with dashboard(project.workspace, view="specs") as ui:
        await ui.press("/", *"o", "enter", "escape", "*", "s")
        assert "Start 2 runs?" in ui.screen and "Every task of this change is done" in ui.prose
        await ui.press("y")
        await ui.until(lambda: len(prompts()) == 2)
    assert sorted(each.split("\n")[0] for each in prompts()) == [
        "# Implement one",
        "# Write the documents for idea",
    ]


async def test_each_package_of_a_monorepo_has_its_rows_and_its_own_writes(project):
    for package, tasks in (("api", TASKS), ("web", "- [x] 1.1 Do\n")):
        for name, text in change("tune", PURPOSE + ADDED + requirement("Bell"), tasks).items():
            project.write(f"{package}/openspec/{name}", text)
    async with dashboard(project.workspace) as ui:
        assert "web:tune can be archived" in ui.cursor and "api:tune" in ui.screen
        await ui.press("c", "y", "5")
        assert "CHANGES in api" in ui.screen and "SPECS in web" in ui.screen
        await ui.press("g", "j", "n", *"next", "enter")
        assert "next" in ui.cursor
    assert project.has("web/openspec/changes/next") and project.has("api/openspec/changes/tune")
    assert not project.has("openspec")


async def test_without_nexus_the_first_screen_speaks_of_changes(project):
    fill(project, adding("half", tasks="- [x] 1.1 A\n- [ ] 1.2 B\n") | {"changes/idea/proposal.md": PROPOSAL})
    async with dashboard(project.workspace, WIDE) as ui:
        rows = {row[4:8]: row for row in ui.screen.splitlines()}
        assert "1/2" in rows["half"] and "draft" in rows["idea"] and "docs" in ui.screen
        assert "Nothing needs you" in ui.screen and "2 changes" in ui.screen.splitlines()[0]
        assert "new change" in ui.footer and "plan" not in ui.footer


async def test_doctor_shows_many_like_findings_as_one_row(project):
    soft = "".join(requirement(f"R{at}", "It might.") for at in range(200))
    fill(project, change("tune", ADDED + soft) | change("odd", MODIFIED + requirement("Nothing")))
    async with dashboard(project.workspace, view="doctor") as ui:
        assert "odd: Archive will refuse" in ui.cursor and "200 × Requirement not normative" in ui.screen
        await ui.press("j", "enter", "G")
        assert "“R199”" in ui.cursor
        await ui.press("escape", "/", *"R42”")
        assert "“R42”" in ui.cursor
