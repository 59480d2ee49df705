"""The demo project at a fixed moment, and the keys that lead to each picture of it."""

import time
from contextlib import asynccontextmanager, nullcontext
from unittest.mock import patch

from nexus_tui.core.base.clock import to_iso
from nexus_tui.core.base.git import Git
from nexus_tui.core.sessions.events import READERS
from nexus_tui.core.sessions.models import Session
from nexus_tui.core.sessions.store import SessionStore
from nexus_tui.core.work.runner import runner
from nexus_tui.core.work.runner.supervisor import supervise
from nexus_tui.core.workspace import Workspace
from nexus_tui.demo import idea
from nexus_tui.demo.project import build
from nexus_tui.demo.runs import start_opening_run
from tests.support.dashboard import dashboard
from tests.support.planner import keep_draft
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
    "code": [*"aDGkcLink to the notes, not to the help", "enter"],
    "graph": "S",
    "projects": "8jjjj",
    "workspaces": "jj",
}
# Only the manual shows these. Each has its keys, and words that prove that they led to the right screen.
GUIDE_SCENES = {
    "next-pane": ("g", "? Permit"),
    "draft": ([*"/Gift", "enter", "enter", "j", "j", "j"], "longest chain"),
    "permit": ("ga", "y allow"),
    "rebase": ("5b", "Signed out elsewhere"),
    "spec-history": ([*"5/auth", "enter", *"GH"], "Let customers sign out"),
    "damaged": ("g", "URGENT"),
}


def still_demo(folder, scene):
    root, home = build(folder.resolve(), MOMENT, beat_seconds=0)
    if scene == "doctor":
        (root / ".nexus/history.json").write_bytes(
            b"\xef\xbb\xbf" + (root / ".nexus/history.json").read_bytes()
        )
        (root / "openspec/changes/limit-sign-in-attempts/.openspec.yaml").write_text("schema: [spec-driven\n")
    workspace = Workspace(root, home=home, clock=lambda: MOMENT)
    if scene == "draft":
        keep_draft(workspace, idea.CARDS, workspace.plan_drafts.from_idea(idea.IDEA))
    if scene == "damaged":
        history = root / ".nexus/history.json"
        history.write_text(
            f"<<<<<<< HEAD\n{history.read_text()}=======\n{history.read_text()}>>>>>>> search\n"
        )
    if scene in ("rebase", "spec-history"):
        commit_a_new_scenario(root)
    if scene in ("now", "runs", "answer", "review", "code"):
        play_run(Workspace(root, home=home, clock=lambda: MOMENT - 120), answered=scene in ("review", "code"))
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


def commit_a_new_scenario(root):
    with open(root / "openspec/specs/auth/spec.md", "a", encoding="utf-8") as spec:
        spec.write("\n#### Scenario: Signed out elsewhere\n- **WHEN** the customer signs out on any device\n")
        spec.write("- **THEN** every session ends\n")
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{MOMENT - 600:.0f} +0000")
    Git(root, dates).run("commit", "--quiet", "--all", "--message=Let customers sign out everywhere")


def seat_agents_next_door(workspace):
    """Two agents in other panes. Returns the ticket of the one that asks for permission."""
    store, folder = SessionStore(workspace.home.data), str(workspace.root)
    seated = Session(folder=folder, since=MOMENT - 240, updated=time.time())
    working = seated._replace(agent="codex", id="2", state="working", doing="Edit shop/search.py")
    store.change(working.key, lambda _: working)
    edit = {"file_path": f"{folder}/shop/messages.py", "old_string": "your session has ended"}
    asked = {"tool_name": "Edit", "tool_input": {**edit, "new_string": "please sign in again"}}
    event = READERS["claude"]({"hook_event_name": "PermissionRequest", **asked}, folder)
    return store.post(seated._replace(agent="claude", id="1"), event.request)


def play_run(workspace, answered):
    """The opening run, supervised from here: a detached supervisor would go by the real clock."""
    started = []
    with patch.object(runner, "start_supervisor", lambda _, *run: started.append(run)):
        run = start_opening_run(workspace)
        for turn in range(1 + answered):
            if turn:
                answer = "Say that they may have to."
                WorkDriver(workspace).as_user(run.task_id, "resolve_wait", waitId="w1", resolution=answer)
            with started.pop()[1]:
                supervise(workspace.work.ledger, run.id, workspace.work.task_lists)


@asynccontextmanager
async def posed(folder, scene, size, **options):
    """The dashboard, once it has come to rest on that picture."""
    workspace = still_demo(folder, scene)
    keys, proof = GUIDE_SCENES.get(scene) or (SCENES[scene], "text kept" * (scene in ("decide", "answer")))
    with seat_agents_next_door(workspace) if scene in ("next-pane", "permit") else nullcontext():
        async with dashboard(workspace, size, demo=True, **options) as ui:
            if scene == "workspaces":
                await ui.until(lambda: any(each.snapshot.complete for each in ui.browser.scene.others))
            await ui.press(*keys)
            await ui.sees(proof)
            yield ui
