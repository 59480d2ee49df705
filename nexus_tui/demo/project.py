"""Builds the demo project through the same services that agents use."""

import os
import shlex
import shutil
import sys
from pathlib import Path

from nexus_tui.core.base.git import Git
from nexus_tui.core.base.home import Home
from nexus_tui.core.nexus.models import Owner, Result
from nexus_tui.core.nexus.tasks import NewTask
from nexus_tui.core.workspace import Workspace
from nexus_tui.demo import shop, story
from nexus_tui.demo.runs import add_project, configure

_MINUTE, _DAY = 60, 86400
_GIT_SETTINGS = f"""\
[user]
name = Demo
email = demo@shop.example
[commit]
gpgSign = false
[core]
hooksPath = {os.devnull}
excludesFile = {os.devnull}
autocrlf = false
[maintenance]
auto = false
"""


def tell(workspace: Workspace, told: story.Story) -> None:
    """Starts the story's plan and adds its tasks."""
    workspace.cycles.start_plan(told.topic, [question.title for question in told.questions], told.research)
    for number, question in enumerate(told.questions, 1):
        for role, summary in question.positions.items():
            workspace.plans.add_position(number, role, summary)
        if question.decision:
            workspace.plans.decide(number, question.decision)
    ids: list[int | str] = []
    for job in told.jobs:
        needs = [ids[number - 1] for number in job.needs]
        new = NewTask(
            job.title, "", needs, acceptance=job.acceptance, plan_issue=job.issue, owner=Owner(job.owner)
        )
        ids.append(workspace.tasks.add(new).value.id)


def _make_repository(root: Path, committed_at: float) -> None:
    """The user's own identity, hooks and signing key must have no part in the demo's commits."""
    script = f"exec {shlex.quote(sys.executable)} -B check.py\n"
    for name, text in {**shop.FILES, "check.sh": script}.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text, "utf-8")
    if shutil.which("git") is None:
        return
    Git(root).run("init", "--quiet", "--template=", "--initial-branch=main")
    with open(root / ".git/config", "a", encoding="utf-8") as config:
        config.write(_GIT_SETTINGS)
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{committed_at:.0f} +0000")
    Git(root).run("add", "--", ".", ":!openspec/changes/add-token-sessions")
    Git(root, dates).run("commit", "--quiet", "--message=Open the shop")


def build(folder: Path, now: float, beat_seconds: float = 0.6) -> tuple[Path, Home]:
    """Makes the project and a home of its own in `folder`, as they would be at `now`.

    The stand-in agent pauses for `beat_seconds` after each line of its output.
    """
    root, home = folder / "shop", Home.at(folder / "home")
    shutil.copytree(Path(__file__).parent / "files", root / "openspec", copy_function=shutil.copyfile)
    for path in (root / "openspec", *(root / "openspec").rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
        written = now - (25 * _MINUTE if "add-token-sessions" in path.parts else 2 * _DAY)
        os.utime(path, (written, written))

    _make_repository(root, now - 2 * _DAY)
    configure(home, root, beat_seconds)
    moment = now
    workspace = Workspace(root, home=home, clock=lambda: moment)
    for days, earlier in zip((9, 3), story.EARLIER, strict=True):
        moment = now - days * _DAY
        tell(workspace, earlier)
        for number, job in enumerate(earlier.jobs, 1):
            workspace.tasks.set_status(number, "completed", result=Result("success", job.acceptance))
        workspace.cycles.close()

    moment = now - 58 * _MINUTE
    tell(workspace, story.CURRENT)
    os.utime(workspace.artifacts.write("sign-in-today.md", story.FINDINGS), (moment, moment))
    workspace.tasks.set_status(
        1, "completed", result=Result("success", "Three entry points.", ("sign-in-today.md",))
    )
    workspace.observer.refresh()
    # The observer watches each step, so that the dashboard opens with ages and news.
    moment = now - 41 * _MINUTE
    workspace.tasks.set_status(4, "in_progress")
    workspace.tasks.set_status(2, "in_progress")
    workspace.observer.refresh("state")
    moment = now - 6 * _MINUTE
    workspace.tasks.set_status(3, "in_progress")
    workspace.observer.refresh("state")
    workspace.observer.mark_looked()
    moment = now - 3 * _MINUTE
    workspace.tasks.set_status(
        2, "completed", result=Result("success", "Old hashes are upgraded at sign-in.")
    )
    workspace.observer.refresh("state")
    workspace.observer.save_activity()
    add_project(workspace)
    workspace.rehearsal(["scripted"]).take_as_passed()
    return root, home
