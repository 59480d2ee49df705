import pytest

from nexus_tui.core.base.text import HARMFUL
from tests.support.dashboard import dashboard
from tests.support.project import cycle, issue, plan, task

MARKUP = "[WIP] a [/x] [@click=app.quit]"
NASTY = MARKUP + "\x1b]0;t\x07\x1b[2J\x9b\u202e\ud800"
TOURS = {
    "now": ["j"] * 7,
    "plan": [
        "enter",
        "escape",
        "d",
        "escape",
        "R",
        "escape",
        "x",
        "escape",
        "n",
        "escape",
        "N",
        "escape",
        "G",
        "enter",
    ],
    "tasks": [
        "enter",
        "escape",
        "c",
        "escape",
        "n",
        "escape",
        "space",
        "u",
        "j",
        "Y",
        ":",
        "pagedown",
        "pagedown",
    ],
    "runs": ["j"] * 4,
    "specs": ["enter", "G", "enter", "escape", "escape", "G", "enter", "G"],
    "history": ["/", "W", "I", "P", "enter", "enter", "j", "G", "y"],
    "doctor": ["j"],
}


@pytest.mark.parametrize("view", TOURS)
async def test_markup_escapes_and_surrogates_are_shown_as_text(project, view):
    said = [{"role": NASTY, "summary": NASTY}]
    nasty_plan = plan(
        issue(1, NASTY, analysis=said), issue(NASTY, NASTY, status=NASTY, decision=NASTY), topic=NASTY
    )
    result = {"outcome": NASTY, "summary": NASTY, "artifacts": [NASTY]}
    tasks = [
        task(1, [NASTY], "in_progress", title=NASTY, owner=NASTY, context=NASTY, plan_issue=1),
        task(2, [1], NASTY, title=NASTY, result=result),
    ]
    project.fill(plan=nasty_plan, tasks=tasks, cycles=[cycle(1, NASTY, branch=NASTY, tasks=tasks)])
    project.write(".nexus/state/h/agent-tracker.json", [{"agent_name": NASTY, "status": NASTY}])
    text, name = NASTY[:-1] + " &#27;[2J &#x202e;", "[b]\x1b[2J"
    project.write(f".nexus/state/artifacts/{name}.md", text)
    project.write(f"openspec/changes/{name}/tasks.md", f"## {text}\n- [ ] {text}")
    project.write(f"openspec/specs/{name}/spec.md", f"## Requirements\n### Requirement: {text}\n{text}")
    async with dashboard(project.workspace, (120, 70), view=view) as ui:
        for key in ["r", *TOURS[view]]:
            await ui.press(key)
            assert not HARMFUL.search(ui.screen + ui.app.clipboard), key
            assert "[WIP] a [/x]" in ui.screen, key
