import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from nexus_tui.core.needs.doctor import diagnose
from tests.support.work import EXTERNAL, WorkDriver


def sql(path, *statements):
    with closing(sqlite3.connect(path)) as connection, connection:
        return [connection.execute(statement).fetchall() for statement in statements][-1]


def test_looking_and_rehearsing_make_no_database(work):
    work.ok("task", "list")
    assert work.ok("task", "create", dry=True, objective="A")["action"] == "create_task"
    work.workspace.observer.refresh()
    assert not work.home.database.exists()
    work.new()
    assert (sql(work.home.database, "PRAGMA journal_mode"), work.home.database.stat().st_mode & 0o777) == (
        [("wal",)],
        0o600,
    )


@pytest.mark.parametrize(
    ("spoil", "says", "code"),
    [
        (lambda path: sql(path, "PRAGMA user_version = 99"), "newer nexus-tui", "work_foreign"),
        (lambda path: sql(path, "PRAGMA application_id = 7"), "another program's", "work_foreign"),
        (lambda path: path.write_bytes(b"not a database" * 99), "is damaged", "work_damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "is damaged", "work_damaged"),
    ],
)
def test_a_database_that_is_not_ours_to_use_is_refused_and_not_touched(work, project, spoil, says, code):
    work.new()
    work.workspace.work.ledger.database.close()
    spoil(work.home.database)
    before = {path.name: path.read_bytes() for path in work.home.data.glob("work.db*")}
    fresh = WorkDriver(project.open())
    for result in (fresh.use("task", "create", objective="B"), fresh.use("task", "list")):
        assert (result["ok"], says in result["error"], "work.db" in result["error"]) == (False, True, True)
    assert [finding.code for finding in diagnose(fresh.workspace.observer.refresh())] == [code]
    assert {path.name: path.read_bytes() for path in work.home.data.glob("work.db*")} == before


def test_an_upgrade_by_another_process_stops_our_writes(work):
    work.new()
    sql(work.home.database, "PRAGMA user_version = 99")
    assert "newer" in work.use("task", "create", objective="B")["error"]
    assert sql(work.home.database, "SELECT count(*) FROM tasks") == [(1,)]


def test_a_held_lock_is_a_clear_error(work, project, monkeypatch):
    work.new()
    monkeypatch.setattr("nexus_tui.core.work.store.database.WAIT_SECONDS", 0.05)
    with closing(sqlite3.connect(work.home.database)) as other:
        other.execute("BEGIN IMMEDIATE")
        fresh = WorkDriver(project.open())
        assert "is locked by another program" in fresh.use("task", "create", objective="B")["error"]
        assert fresh.ok("task", "list")["total"] == 1


def test_a_receipt_cannot_be_changed_even_by_a_bug(work):
    work.cancel(work.start(work.new(), EXTERNAL))
    with pytest.raises(sqlite3.IntegrityError):
        sql(work.home.database, "UPDATE receipts SET body = '{}'")


def test_a_damaged_row_costs_only_that_task(work):
    work.new("Sound")
    work.ok(
        "task", "update_dependencies", taskId="t1", expectedVersion=1, dependsOnTaskIds=[work.new("Spoilt")]
    )
    sql(work.home.database, "UPDATE tasks SET body = json_remove(body, '$.contract') WHERE id = 't2'")
    snapshot = work.workspace.observer.refresh()
    assert [card.title for card in snapshot.durable.board.tasks] == ["Sound"]
    assert [finding.message for finding in diagnose(snapshot)] == ["work.db holds a damaged task, t2"]


def test_a_reader_follows_a_database_that_is_deleted_and_made_again(work):
    work.new("Old")
    work.workspace.observer.refresh()
    for path in work.home.data.glob("work.db*"):
        path.unlink()
    work.new("New")
    assert [card.title for card in work.workspace.observer.refresh().durable.board.tasks] == ["New"]


def test_read_only_refuses_a_write_but_still_reads(work, project):
    work.new()
    looker = WorkDriver(project.open(readonly=True))
    assert "read-only" in looker.use("task", "create", objective="B")["error"]
    assert looker.ok("task", "list")["total"] == 1


WRITER = """
import sys
from pathlib import Path
from nexus_tui.core.workspace import Workspace
from nexus_tui.tools.table import call
from nexus_tui.tools.work import use
print(flush=True), input()
for _ in range(int(sys.argv[1])):
    workspace = Workspace(Path.cwd())
    for command, args in (("list", {}), ("create", {"objective": "A"})):
        result = call(workspace, "xopc_use", {"mode": "task", "command": command, "args": args}).result
        assert result["ok"], result
    workspace.work.ledger.database.close()
"""


def test_processes_that_make_open_and_close_the_database_at_once_lose_nothing(work):
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, "15"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        for _ in range(6)
    ]
    assert all(writer.stdout.readline() for writer in writers)
    for writer in writers:
        with writer.stdin:
            writer.stdin.write(b"\n")
    assert [writer.wait() for writer in writers] == [0] * 6
    assert work.ok("task", "list", allWorkspaces=True)["total"] == 90
