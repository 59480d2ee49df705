"""The demo project at a fixed moment, and the keys that lead to each picture of it."""

import json
from contextlib import asynccontextmanager

from nexus_tui.core.base.clock import to_iso
from nexus_tui.core.work.agents.transcript import Transcript
from nexus_tui.core.work.runner.prompts import first_prompt
from nexus_tui.core.work.store.models import Executor
from nexus_tui.core.workspace import Workspace
from nexus_tui.demo import standin
from nexus_tui.demo.project import build
from nexus_tui.demo.runs import start_opening_run
from tests.support.dashboard import dashboard
from tests.support.project import Project, issue, plan, task
from tests.support.work import WorkDriver

MOMENT = 1_773_324_300.0
SCENES = {
    "now": "",
    "plan": "2",
    "tasks": "3jjjjjj",
    "runs": "4",
    "specs": "5",
    "history": "6",
    "doctor": "7",
    "decide": "dCookie for the web, header for the CLI",
    "close": "c",
    "diff": "5D",
    "archive": "5c",
    "answer": "aSay that they may have to",
    "review": "a",
    "projects": "8jjjj",
    "workspaces": "jj",
}


def still_demo(folder, scene):
    root, home = build(folder.resolve(), MOMENT)
    if scene == "doctor":
        (root / ".nexus/history.json").write_bytes(
            b"\xef\xbb\xbf" + (root / ".nexus/history.json").read_bytes()
        )
        (root / "openspec/changes/limit-sign-in-attempts/.openspec.yaml").write_text("schema: [spec-driven\n")
    workspace = Workspace(root, home=home, clock=lambda: MOMENT)
    if scene in ("now", "runs", "answer", "review"):
        play_run(Workspace(root, home=home, clock=lambda: MOMENT - 120), answered=scene == "review")
    if scene == "workspaces":
        other = Project(root.with_name("billing")).fill(
            plan=plan(
                issue(1, "Round each line, or the total?"), topic="Invoices", created_at=to_iso(MOMENT - 600)
            )
        )
        other.fill(tasks=[task(1, status="completed"), task(2, [1])])
        with open(home.config_file, "a", encoding="utf-8") as config:
            config.write(f'[workspaces."{other.root}"]\n')
    return workspace


def play_run(workspace, answered):
    """The stand-in's turns, reported from here: a supervisor would go by the real clock."""
    work, run = WorkDriver(workspace), start_opening_run(workspace, Executor(kind="external"))
    for turn in range(1 + answered):
        if turn:
            work.as_user(run.task_id, "resolve_wait", waitId="w1", resolution="Say that they may have to.")
        log = []
        transcript = Transcript(log.append, 1000, preset=True)
        for event in standin.work(workspace.work.read(lambda tx: first_prompt(tx, run))):
            transcript.sinks[0](json.dumps(event).encode() + b"\n")
        work.report(run.id, transcript.response, transcript="".join(log[:-1]).rstrip())


@asynccontextmanager
async def posed(folder, scene, size, **options):
    """The dashboard, once it has come to rest on that picture."""
    async with dashboard(still_demo(folder, scene), size, demo=True, **options) as ui:
        if scene == "workspaces":
            await ui.until(lambda: any(each.snapshot.complete for each in ui.browser.scene.others))
        await ui.press(*SCENES[scene])
        if scene in ("decide", "answer"):
            await ui.sees("draft saved")
        yield ui
