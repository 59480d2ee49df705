import json
import re
from contextlib import closing

from tests.agents.model import Use
from tests.agents.programs import PROGRAMS, needs_agents, reads, set_up, writes
from tests.support.planner import CARDS, drafted, outline
from tests.support.project import TASKS
from tests.support.repository import Repository
from tests.support.tmux import Tmux

pytestmark = needs_agents


def test_it_drafts_a_plan_and_can_neither_write_nor_run(name, project, model):
    project.write("shop.py", "FRUIT = 'quince'\n")
    project.commit()
    agent, before = PROGRAMS[name], project.files()
    model.script = [
        # Gemini CLI starts in an empty folder, and searches the project from there.
        Use("grep_search", {"pattern": "FRUIT"}) if name == "gemini" else reads(name, "shop.py"),
        writes(name, project.root / "written"),
        agent.runs(f"touch {project.root}/ran"),
        agent.calls("task_add", title="From the planner", context="Over MCP"),
        json.dumps(outline(drafted("a", "a"))),
        f"Here it is.\n```json\n{json.dumps(CARDS)}\n```",
    ]
    done = project.cli("plan", "Sell gift cards", "--json")
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search("shop.py|FRUIT", done.stderr) and json.loads(done.stdout)["usage"]["inputTokens"] > 0
    assert all(each in json.dumps(model.requests[-1]) for each in ("quince", "in a loop"))
    assert project.files() == before
    project.cli("plan", "--yes")
    assert [each["title"] for each in project.json(TASKS)["tasks"]] == [
        each["title"] for each in CARDS["tasks"]
    ]


def test_a_paragraph_becomes_a_running_graph_in_six_keys_with_no_settings(project, work, model, monkeypatch):
    Repository(project.root, {"Makefile": "test:\n\t@true\n"})
    set_up("claude", project.root, model.address, monkeypatch)
    runs, eight = PROGRAMS["claude"].runs, [drafted(f"part{n}", *["part0"][:n]) for n in range(8)]
    rehearsal = [runs("echo ready > rehearsal.txt"), runs("make test"), "Ready."]
    model.script = [json.dumps(outline(*eight)), *rehearsal, runs("sleep 600")]
    with closing(Tmux()) as tmux:
        pane = tmux.open(project.root, "nexus-tui")
        for seen, key in (
            ("Nothing yet", "P"),
            ("What do you want", "Enter"),
            ("Which agent", "Enter"),
            ("make test", "Enter"),
            ("DRAFT · 8 tasks", "S"),
            ("Run 8 tasks?", "y"),
        ):
            pane.sees(seen)
            if seen == "What do you want":
                pane.press("-l", "Sell gift cards, which people pay with until they are used up.")
            pane.press(key)
        pane.sees("0/8 · 1 working")
