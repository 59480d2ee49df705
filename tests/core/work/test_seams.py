"""Mistakes at the seams of durable work are caught before they reach the database."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.work.store.models import Task

TOP = Path(__file__).parents[3]
PREAMBLE = """
from nexus_tui.core.work.store.models import Run, Task, Turn
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import results, runs
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.checkouts.pool import Pool
from nexus_tui.core.sessions.models import Session
from nexus_tui.core.work.service import Work
from nexus_tui.core.work.tasks.state import TaskState

def use(tx: Transaction, task: Task, run: Run, state: TaskState,
        result: Result, pool: Pool, session: Session, work: Work) -> None:
"""
# Each line, with the mistake in it and then corrected.
LINES = (
    ('tx.revise(task, phase="{}")', "reveiw", "review"),
    ('task.but(phase="{}")', "reveiw", "review"),
    ("run.but({}=1)", "turnz", "turns"),
    ("run.but(turns={})", '"1"', "1"),
    ('tx.add(Turn, {}="Done")', "transcript", "response"),
    ('runs.move(tx, run, "running", "Started", {}=1)', "turnz", "turns"),
    ('print(state.operational_state == "{}")', "faild", "failed"),
    ('print(run.status in ("failed", "{}"))', "canceled", "cancelled"),
    ('print(run.terminal_code == "{}")', "rate_limted", "rate_limited"),
    ('runs.abandon(tx, run, "failed", "{}", "Late")', "timout", "timeout"),
    ('runs.record(tx, run, "{}", "Sent")', "message.send", "message.sent"),
    ('print(session.agent == "{}")', "codx", "codex"),
    ('print(session.agent in ("claude", "{}"))', "codx", "codex"),
    ("work.run({})", "1", '"r1"'),
    ('tx.all(Run, {}="t1")', "task", "task_id"),
    ('tx.last(Task, {}="Cart")', "title", "origin"),
    ('tx.count(Task, phase="{}")', "clsoed", "closed"),
    ('results.move(tx, result, "open", {}=None)', "comit", "commit"),
    ("pool.update(result, {}=None)", "comit", "commit"),
)


@pytest.mark.slow
def test_mypy_refuses_each_mistake_and_accepts_its_correction(tmp_path):
    pytest.importorskip("mypy")
    lines = [line.format(word) for line, *words in LINES for word in words]
    (snippet := tmp_path / "snippet.py").write_text(PREAMBLE + "".join(f"    {line}\n" for line in lines))
    said = subprocess.run([sys.executable, "-m", "mypy", snippet], cwd=TOP, capture_output=True, text=True)
    first = PREAMBLE.count("\n") + 1
    refused = {lines[int(number) - first] for number in re.findall(r"snippet.py:(\d+): error", said.stdout)}
    assert refused == set(lines[::2]), said


def test_a_record_that_could_not_be_read_back_is_not_stored(work):
    task = work.new()
    with pytest.raises(InvalidInput, match="The task t1 was not stored: phase"):
        work.workspace.work.write(lambda tx: tx.revise(tx.get(Task, task), phase="reveiw"))
    with pytest.raises(TypeError, match="Task has no field phaze"):
        work.workspace.work.write(lambda tx: tx.revise(tx.get(Task, task), phaze="review"))
    assert [each["phase"] for each in work.ok("task", "list")["items"]] == ["backlog"]


def test_no_door_opens_a_transaction():
    """import-linter cannot see this, because a lambda needs no import."""
    doors = (
        path for name in ("cli", "demo", "tools", "tui") for path in (TOP / "nexus_tui" / name).rglob("*.py")
    )
    opening = re.compile(r"\b(work\.(read|write|rehearse)|ledger\.(reading|writing|transaction|patiently))\b")
    assert [path.name for path in doors if opening.search(path.read_text("utf-8"))] == []
