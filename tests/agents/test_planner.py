import json
import re

from tests.agents.model import Use
from tests.agents.programs import PROGRAMS, needs_agents
from tests.agents.test_read_only import name, reads, writes  # noqa: F401
from tests.support.planner import CARDS, drafted, outline
from tests.support.project import TASKS

pytestmark = needs_agents


def test_it_drafts_a_plan_and_can_neither_write_nor_run(name, project, model):  # noqa: F811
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
