"""A stand-in planner that gives prepared answers, and the drafts that tests start from."""

import json

from nexus_tui.core.plan_drafts.answers import read_outline

_AGENT = """
from pathlib import Path
notes = Path({notes!r})
turn = len(list(notes.glob("prompt*")))
(notes / "folder").write_text(json.dumps([os.getcwd(), os.getpid(), sorted(os.listdir())]))
(notes / f"prompt{{turn}}").write_text(prompt)
Path("scribble").write_text("A plain command cannot be kept from writing.")
read = {{"type": "tool_use", "name": "Read", "input": {{"file_path": os.getcwd() + "/shop.py"}}}}
print(json.dumps({{"type": "assistant", "message": {{"content": [read]}}}}))
while (notes / "hold").exists():
    time.sleep(0.02)
answers = json.loads((notes / "answers").read_text())
print(json.dumps({{"type": "result", "result": answers[min(turn, len(answers) - 1)], "total_cost_usd": 0.25}}))
"""


def drafted(key, *needs, **more):
    return {"key": key, "title": f"Add {key}", "criteria": [f"{key} works"], "needs": list(needs), **more}


def outline(*tasks, **more):
    return {"topic": "Gift cards", "tasks": list(tasks), **more}


EXPIRY = {"key": "q", "title": "Do cards expire?", "options": ["Never", "After a year"]}
CARDS = outline(
    drafted("store", files=["shop.py"], context="Beside the orders."),
    drafted("sale", "store"),
    drafted("expiry", "store", question="q"),
    drafted("docs", "sale", "expiry"),
    questions=[EXPIRY],
)


def keep_draft(workspace, answer=CARDS, draft=None):
    """Stores a draft as if a planner had given this answer."""
    draft = draft or workspace.plan_drafts.from_idea("Sell gift cards")
    read = read_outline(answer, draft)
    return workspace.plan_drafts.keep(draft.but(topic=read.topic, questions=read.questions, tasks=read.tasks))


class Planner:
    def __init__(self, work, *answers, name="main"):
        self.notes = work.workspace.root.parent / "planner"
        self.notes.mkdir()
        self.answers(*answers)
        work.agent(_AGENT.format(notes=str(self.notes)), name, 'preset = "claude"')

    def answers(self, *answers):
        texts = [
            each if isinstance(each, str) else f"So:\n```json\n{json.dumps(each)}\n```" for each in answers
        ]
        (self.notes / "answers").write_text(json.dumps(texts))

    def hold(self):
        (self.notes / "hold").touch()

    def release(self):
        (self.notes / "hold").unlink()

    @property
    def prompts(self):
        return [path.read_text() for path in sorted(self.notes.glob("prompt*"))]

    @property
    def place(self):
        """Its folder, its process, and the files that it found."""
        return json.loads((self.notes / "folder").read_text())
