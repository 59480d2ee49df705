"""A project folder that a test fills, reads and compares."""

import json
import os
import subprocess
import sys
import time

from nexus_tui.core.workspace import Workspace

PLAN, TASKS, HISTORY = ".nexus/state/plan.json", ".nexus/state/tasks.json", ".nexus/history.json"
THEN = "2026-03-01T10:00:00.000Z"


def issue(number, title=None, **more):
    return {"id": number, "title": title or f"Question {number}", "status": "pending", **more}


def plan(*issues, **more):
    issues = issues or (issue(1), issue(2))
    return {"id": 1, "topic": "Sign-in", "issues": list(issues), "created_at": THEN, **more}


def task(number, deps=(), status="pending", **more):
    made = {"id": number, "title": f"Job {number}", "context": "", "status": status, "deps": list(deps)}
    return {**made, "created_at": THEN, **more}


def cycle(day, topic=None, **more):
    when = f"2026-02-{day:02}T10:00:00.000Z"
    archived = plan(id=day, topic=topic or f"Topic {day}", created_at=when)
    return {
        "completed_at": when,
        "branch": "main",
        "plan": archived,
        "tasks": [task(1, status="completed")],
        **more,
    }


def as_json(value):
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


class Project:
    def __init__(self, root):
        root.mkdir(parents=True)
        self.root = root.resolve()
        self.workspace = self.open()

    def open(self, **options):
        return Workspace(self.root, **options)

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = as_json(content)
        data = content if isinstance(content, bytes) else content.encode(errors="backslashreplace")
        (staged := path.with_name(".staged")).write_bytes(data)
        staged.replace(path)
        return path

    def fill(self, *, plan=None, tasks=None, cycles=None):
        if plan is not None:
            self.write(PLAN, plan)
        if tasks is not None:
            self.write(TASKS, {"tasks": tasks})
        if cycles is not None:
            self.write(HISTORY, {"cycles": cycles})
        return self

    def json(self, name):
        return json.loads((self.root / name).read_bytes())

    def bytes(self, name):
        return (self.root / name).read_bytes()

    def has(self, name):
        return (self.root / name).exists()

    def files(self):
        found = (path for path in self.root.rglob("*") if path.is_file())
        return {str(path.relative_to(self.root)): path.read_bytes() for path in found}

    def age(self, name, seconds):
        then = time.time() - seconds
        os.utime(self.root / name, (then, then))

    def git(self, *args):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", *args]
        return subprocess.run(
            command, cwd=self.root, check=True, capture_output=True, text=True
        ).stdout.strip()

    def commit(self, message="Save"):
        self.git("add", "-Af")
        self.git("commit", "-q", "--allow-empty", "-m", message)

    def cli(self, *args, **options):
        command = [sys.executable, "-m", "nexus_tui", *args]
        options = {"cwd": self.root, "input": "", **options}
        return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False, **options)
