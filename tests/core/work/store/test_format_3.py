"""A project and a data folder as 0.2.0 left them: a graph run at rest, unlanded work in linked worktrees, comments."""

import base64
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from nexus_tui.cli.main import main
from nexus_tui.core.base.text import digest
from nexus_tui.core.work.store.schema import MIGRATIONS
from nexus_tui.core.workspace import Workspace
from tests.support.repository import Repository, write_files
from tests.support.work import WorkDriver, eventually

FORMATS = Path(__file__).parent / "formats"


class Released(Repository):
    def __init__(self, folder, capsys):
        self.folder, self.path, self._capsys = folder, folder / "shop", capsys
        stored = json.loads(self.moved("3.folder.json"))
        write_files(
            folder,
            {
                name: each if isinstance(each, str) else base64.b64decode(each["base64"])
                for name, each in stored.items()
            },
        )
        with closing(sqlite3.connect(folder / "data/work.db")) as connection:
            connection.executescript(self.moved("3.sql"))
        self.work = WorkDriver(Workspace(self.path))

    def moved(self, name):
        """Folders in the data folder are named after the project's path."""
        text = (FORMATS / name).read_text("utf-8")
        for end in ("shop", "shop/.git"):
            text = text.replace(digest(f"/code/{end}"), digest(str(self.folder / end)))
        return text.replace("/code/", f"{self.folder}/")

    def command(self, *words):
        status = main(["--root", str(self.path), *words])
        return status, "".join(self._capsys.readouterr())


@pytest.fixture
def released(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("NEXUS_TUI_HOME", str(tmp_path / "data"))
    released = Released(tmp_path, capsys)
    yield released
    released.work.stop()


def holds(found, stored):
    """Whether everything that was stored is there. A later release may say more."""
    if isinstance(stored, dict):
        return all(key in found and holds(found[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(found) == len(stored) and all(map(holds, found, stored))
    return found == stored


def test_its_records_comments_and_graph_run_are_all_there(released):
    work, workspace = released.work, released.work.workspace
    before = work.home.database.read_bytes()
    assert len(workspace.observer.refresh().durable.board.tasks) == 4
    assert work.home.database.read_bytes() == before
    for task, stored in json.loads(released.moved("3.json")).items():
        assert holds(work.get(task), stored), task

    work.ok("note", "create", title="This migrates it")
    assert workspace.work.read(lambda tx: tx.rows("PRAGMA user_version")) == [(len(MIGRATIONS),)]
    (comment,) = workspace.comments_on(workspace.work.landing.state("t1").result).unsent()
    assert (comment.place, comment.text) == ("coupons.py:1", "쿠폰 codes should be a set")
    assert "Done." in work.log("r1")
    report = json.loads(released.command("report", "--json", "--since", "9999d")[1])
    assert report["graph"]["state"] == "waiting"
    assert {each["ref"]: each["state"] for each in report["tasks"]} == {
        "nexus:1": "landed",
        "nexus:2": "review",
        "nexus:3": "blocked",
        "nexus:4": "review",
        "nexus:5": "stopped",
    }


def test_its_unlanded_work_lands_and_its_graph_run_goes_on(released):
    (released.folder / "agent.sh").write_text("cat coupons.py > shown.py")
    # This edit was made by hand in the worktree, after the last snapshot.
    assert "+paper = 2" in released.command("diff", "nexus:4")[1]
    assert released.command("discard", "task:t4", "--undo")[0] == 0
    assert "+text = 1" in released.command("diff", "nexus:5")[1]

    status, said = released.command("accept", "nexus:2")
    assert status == 0, said
    assert released.git("show", "main:coupons.py") == "codes = []"
    eventually(lambda: "+codes = []" in released.command("diff", "nexus:3")[1])
