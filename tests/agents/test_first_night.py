"""With each real agent, a new user goes from no settings to a landed graph by keystroke."""

import json
import os
from pathlib import Path

import pytest

from nexus_tui.core.work.rehearsal.agent import FILE
from tests.agents.model import Use
from tests.agents.programs import PROGRAMS, needs_agents, set_up
from tests.support.dashboard import dashboard
from tests.support.judges import verdict
from tests.support.project import task
from tests.support.repository import Repository
from tests.support.sandbox import needs_bubblewrap

pytestmark = needs_agents

FILES = {
    ".gitignore": ".nexus/\n__pycache__/\n.pytest_cache/\n",
    "pytest.ini": "[pytest]\npythonpath = .\n",
    "shop.py": "PRICE = 1\n",
    "tests/test_shop.py": "import shop\n\n\ndef test_price():\n    assert shop.PRICE\n",
}
CHECK = "python3 -m pytest"


def writes(name, path):
    """With its own tool for editing, which has a permission of its own."""
    if name == "codex":
        return PROGRAMS[name].runs(f"echo ready > {path}")
    tool, key = {
        "claude": ("Write", "file_path"),
        "gemini": ("write_file", "file_path"),
        "opencode": ("write", "filePath"),
    }[name]
    return Use(tool, {key: path, "content": "ready\n"})


def judges(name):
    rest = dict.fromkeys(("nextAction", "recommendation", "uncertainty"), "")
    whole = verdict(0, needsUser=False, rejectedAlternatives=[], confidence=1, **rest)
    return [Use("StructuredOutput", json.loads(whole)) if name == "claude" else whole]


@pytest.fixture
def shop(project, model, monkeypatch, name):
    set_up(name, project.root, model.address, monkeypatch)
    if name == "opencode":
        # By default it asks for nothing.
        own = Path(os.environ["XDG_CONFIG_HOME"], "opencode/opencode.json")
        own.write_text(
            json.dumps(json.loads(own.read_text()) | {"permission": {"bash": "ask", "edit": "ask"}})
        )
    project.fill(tasks=[task(n, [n - 1] if n > 1 else [], acceptance="The file is there") for n in (1, 2, 3)])
    return Repository(project.root, FILES)


@pytest.mark.parametrize(
    ("name", "sandbox"),
    [*((name, False) for name in PROGRAMS), pytest.param("claude", True, marks=needs_bubblewrap)],
)
async def test_from_no_settings_to_a_landed_graph(project, work, model, shop, name, sandbox):
    def runs(command):
        # Codex goes on without the result of a command that is slow to end.
        use = PROGRAMS[name].runs(command)
        return use._replace(given=use.given | {"yield_time_ms": 30_000}) if name == "codex" else use

    model.script = [writes(name, FILE), runs(CHECK), "Ready.", *judges(name)]
    for number in (1, 2, 3):
        stray = (
            [runs('python3 -c \'open("stray", "w")\'')]
            if number == 2 and name != "codex" and not sandbox
            else []
        )
        model.script += [
            *stray,
            writes(name, f"{number}.txt"),
            runs("pytest -q tests"),
            "Done.",
            *judges(name),
        ]
    async with dashboard(project.workspace) as ui:
        await ui.press("S", *name)
        await ui.press(*(["down"] if "sandbox" in ui.cursor and not sandbox else []), "enter")
        assert project.workspace.config.runs.sandbox == sandbox
        assert CHECK in ui.prose
        await ui.press("enter", "J")
        await ui.pilot.press("y")
        await ui.until(lambda: "start anyway" in ui.prose or "Rehears" not in ui.prose)
        assert "✗" not in ui.screen, ui.screen
        await ui.until(lambda: (graph := work.workspace.graphs.current()) and not graph.driven)
    graph = work.workspace.graphs.current()
    assert [(each.state, each.attempts, each.reason) for each in graph.entries] == [("landed", 1, None)] * 3
    assert shop.git("diff", "--name-only", f"{graph.branch}~3", graph.branch).split() == [
        "1.txt",
        "2.txt",
        "3.txt",
    ]
    # Only an agent's own, quiet run prints this at the start of a line.
    assert sum("\\n1 passed in" in json.dumps(each) for each in model.requests) >= 3


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("name", ["claude", "gemini", "opencode"])
def test_the_rehearsal_finds_an_agent_that_would_ask_and_its_fix_works(project, model, shop, name, live):
    workspace = project.workspace
    workspace.save_settings(("agents", "main"), {"preset": name, "live": live})
    workspace.save_settings(("workspaces", str(project.root)), {"check": CHECK})

    def rehearse():
        model.script = [writes(name, FILE), PROGRAMS[name].runs(CHECK), "Ready."]
        rehearsal = workspace.rehearsal(["main"], parts=["agent"])
        list(rehearsal.run())
        return rehearsal.ticks[0]

    failed = rehearse()
    assert failed.state == "failed" and ("stop to ask" in failed.summary) == live, failed
    failed.fix.apply()
    assert (tick := rehearse()).state == "passed" and "1 passed" in tick.output, tick


@pytest.mark.parametrize("name", ["gemini"])
def test_a_folder_that_gemini_does_not_trust_is_found_and_trusted(project, model, shop, name):
    (Path.home() / ".gemini/trustedFolders.json").unlink()
    project.workspace.save_settings(("agents", "main"), {"preset": name, "may_edit": True})
    for state in ("failed", "passed"):
        model.script = [writes(name, FILE), "Ready."]
        rehearsal = project.workspace.rehearsal(["main"], parts=["agent"])
        list(rehearsal.run())
        tick = rehearsal.ticks[0]
        assert tick.state == state, tick
        if tick.fix:
            tick.fix.apply()
