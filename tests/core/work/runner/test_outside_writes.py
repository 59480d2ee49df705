import json
from pathlib import Path

import pytest

from tests.support.judges import verdict


def reports(*paths):
    """An agent that says, in Claude Code's events, that it has written these."""
    for path in paths:
        use = {"type": "tool_use", "id": "c", "name": "Write", "input": {"file_path": str(path)}}
        yield {"type": "assistant", "message": {"content": [use]}}
        yield {"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "c"}]}}


@pytest.mark.parametrize("in_git", [True, False])
@pytest.mark.parametrize("strays", [False, True])
def test_a_write_outside_the_folder_holds_the_task(project, work, judge, strays, in_git):
    if in_git:
        project.git("init", "-q")
    (project.root / "link").symlink_to(Path.home())
    harmless = ["/tmp/a-scratch-file", "~/.claude/plans/plan.md", "~/cache/file", *map(str, range(300))]
    events = "\n".join(map(json.dumps, reports(*harmless, *(["link/.bashrc"] if strays else []))))
    work.agent(f"open('made', 'w'); print({events!r})", more='preset = "claude"')
    work.configure(f'[workspaces."{project.root}"]\nwritable = ["~/cache"]\n{judge.settings()}')
    judge.script = [verdict(0)]
    ended = work.ended(work.start(task := work.new("Make it", ["It is made"])))
    assert work.get(task)["task"]["phase"] == ("review" if strays else "closed")
    named = [each["summary"] for each in ended["events"] if "outside" in each["summary"]]
    assert named == (
        [f"Its agent wrote outside its folder: {Path.home().resolve()}/.bashrc"] if strays else []
    )
