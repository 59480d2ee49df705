"""What earlier releases stored still opens."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from nexus_tui.core import user_writes
from nexus_tui.core.work.store.schema import MIGRATIONS
from nexus_tui.core.workspace import Workspace
from tests.support.project import TASKS
from tests.support.work import WorkDriver

FORMATS = Path(__file__).parent / "formats"
THEN = 1773324300


@pytest.mark.parametrize("version", [1, 2])
def test_a_database_of_each_earlier_format_opens_whole(work, version):
    work.home.data.mkdir()
    with closing(sqlite3.connect(work.home.database)) as connection:
        connection.executescript((FORMATS / f"{version}.sql").read_text("utf-8"))
    expected, before = (
        json.loads((FORMATS / f"{version}.json").read_text("utf-8")),
        work.home.database.read_bytes(),
    )
    old = WorkDriver(Workspace(Path("/code/shop"), clock=lambda: 1773324300))

    def tasks():
        return {each: {key: old.get(each)[key] for key in expected[each]} for each in expected}

    assert (tasks(), work.home.database.read_bytes()) == (expected, before)
    old.ok("note", "create", title="This migrates it")
    assert tasks() == expected
    assert old.workspace.work.read(lambda tx: tx.rows("PRAGMA user_version")) == [(len(MIGRATIONS),)]
    old.do("t2", "close", resolution="done")
    assert (old.get("t3")["runs"][0]["id"], old.new()) == ("r4", "t4")


@pytest.fixture
def released(work, project):
    """A project and a data folder as the first release left them, with `work.db` in format 2."""

    def moved(name):
        return (FORMATS / name).read_text("utf-8").replace("/code/shop", str(project.root))

    stored = json.loads(moved("2.folder.json"))
    for name, text in stored["project"].items():
        project.write(name, text)
    for name, text in stored["workspace"].items():
        path = work.home.folder_for(project.root) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    with closing(sqlite3.connect(work.home.database)) as connection:
        connection.executescript(moved("2.sql"))
    return stored


def test_a_released_data_folder_keeps_its_records_drafts_activity_and_undo(released, project):
    workspace = project.open(clock=lambda: THEN)
    work = WorkDriver(workspace)
    work.new("This migrates it")
    for mode, command, args, result in released["calls"]:
        found = work.ok(mode, command, **args)
        assert {key: found[key] for key in result} == result

    assert workspace.drafts.all["issue:1"].text == "쿠키를 쓴다\nfor now"
    events = workspace.observer.refresh("state").activity.events
    assert [(each.text, each.mine) for each in events] == [("3 done: Job 3", False), ("2 done: Job 2", True)]

    for label in ("renamed a note", "ticked 1.1", "completed task 2"):
        step = workspace.journal.latest()
        assert step.label == label
        user_writes.undo(workspace, step)
    assert work.ok("note", "get", noteId="n1")["note"]["title"] == "Ideas"
    assert b"- [ ] 1.1" in project.bytes("openspec/changes/add-login/tasks.md")
    assert project.json(TASKS)["tasks"][1]["status"] == "pending"
