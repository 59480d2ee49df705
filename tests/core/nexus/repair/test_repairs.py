import json
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nexus_tui.cli.main import main
from nexus_tui.core import user_writes
from nexus_tui.core.base.errors import Conflict, WriteFailed
from nexus_tui.core.needs.doctor import diagnose
from nexus_tui.core.nexus.repair.salvage import salvage
from tests.support import corpus
from tests.support.dashboard import dashboard
from tests.support.project import HISTORY, PLAN, TASKS, as_json, cycle, plan, task


@pytest.fixture
def fix(project, capsys):
    def run(*options):
        status = main(["doctor", "--fix", "--json", "--root", str(project.root), *options])
        return status, json.loads(capsys.readouterr().out)

    return run


def conflict(project, base, ours, theirs, style="merge"):
    """A real conflict, made by git."""
    sides = [
        project.write(f"../{name}", {"cycles": cycles})
        for name, cycles in zip("obt", (ours, base, theirs), strict=True)
    ]
    options = {"merge": [], "diff3": ["--diff3"], "zdiff3": ["--zdiff3"]}[style]
    merged = subprocess.run(["git", "merge-file", "-p", *options, *sides], capture_output=True, check=False)
    assert merged.returncode > 0
    return project.write(HISTORY, merged.stdout)


@pytest.mark.parametrize("style", ["merge", "diff3", "zdiff3"])
def test_a_merge_conflict_keeps_both_sides_once_each_in_time_order(project, fix, style):
    base = [cycle(1), cycle(2)]
    damaged = conflict(
        project, base, [*base, cycle(3), cycle(6), cycle(7)], [*base, cycle(4), cycle(6)], style
    ).read_bytes()
    status, report = fix()
    assert (status, report["status"]) == (0, [])
    assert project.bytes(HISTORY).decode() == as_json({"cycles": [cycle(day) for day in (1, 2, 3, 4, 6, 7)]})
    assert Path(report["repairs"][0]["backup"], HISTORY).read_bytes() == damaged


@pytest.mark.parametrize("history", corpus.each("nexus/*/history.json"))
def test_a_conflict_in_a_real_history_is_mended_whole(project, history):
    cycles = json.loads(history.read_bytes())["cycles"]
    path = conflict(project, cycles[:-6], cycles[:-6] + cycles[-6::2], cycles[:-6] + cycles[-5::2])
    mended = json.loads(salvage(path, path.read_bytes()).data)["cycles"]
    assert mended == sorted(cycles, key=lambda each: each["completed_at"])


ONE, TWO, THREE = (json.dumps(cycle(day)) for day in (1, 2, 3))


@pytest.mark.parametrize(
    ("body", "days"),
    [
        (f"<<<<<<< HEAD\n{ONE},\n{TWO}", [1, 2]),
        (f"{ONE},\n=======\n{TWO}", [1, 2]),
        (f"{ONE}\n>>>>>>> b", [1]),
        (f"{ONE}\n=======\n{TWO}", [1, 2]),
        (f"<<<<<<< a\r\n{TWO}\r\n=======\r\n{ONE}\r\n>>>>>>> b\r", [1, 2]),
        (f"{ONE},\n<<<<<<< a\n{TWO}\n=======\n>>>>>>> b", [1, 2]),
        (f"<<<<<<< a\n<<<<<<< a\n{ONE}\n=======\n{THREE}\n>>>>>>> b\n=======\n{TWO}\n>>>>>>> c", [1, 2, 3]),
    ],
    ids=range(7),
)
def test_stray_and_nested_markers_are_mended(project, fix, body, days):
    project.write(HISTORY, f'{{"schema_version": "0.5", "cycles": [\n{body}\n]}}\n')
    fix()
    assert project.json(HISTORY) == {"schema_version": "0.5", "cycles": [cycle(day) for day in days]}


WHOLE = as_json(
    {"schema_version": "0.5", "cycles": [cycle(day, "결제 😀 \\ \x01", n=-1.5, ok=True) for day in (1, 2, 3)]}
).encode()


@given(st.integers(WHOLE.index(b"[") + 1, len(WHOLE) - 2), st.sampled_from([b"", b"\0" * 40]))
def test_a_history_cut_anywhere_keeps_every_whole_cycle(cut, padding):
    kept = json.loads(salvage(Path("history.json"), WHOLE[:cut] + padding).data)
    assert kept == {
        "schema_version": "0.5",
        "cycles": json.loads(WHOLE)["cycles"][: WHOLE[:cut].count(b"\n    }")],
    }


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (HISTORY, '{"entries": [1, '),
        (HISTORY, '{"entries": []}'),
        (HISTORY, f'{{"cycles": [{ONE}, {{"a": oops}}, {TWO}]}}'),
        (HISTORY, '{"cycles": [{\n"branch": "a",\n=======\n"branch": "b"\n}]}'),
        (HISTORY, f'{{"cycles": [{ONE}]}}{{"cycles": [{TWO}]}}'),
        (PLAN, '{"issues": [{"id": 1}, '),
    ],
    ids=range(6),
)
def test_what_cannot_be_mended_safely_is_left_alone(project, fix, name, content):
    project.write(name, content)
    _, report = fix()
    assert (report["repairs"], len(report["status"])) == ([], 1)
    assert project.bytes(name).decode() == content


def test_one_run_mends_every_kind_and_a_dry_run_none(project, fix):
    last = cycle(2)
    cycles = [cycle(1), {**cycle(1), "completed_at": "2026-02-01T11:00:00Z"}, last]
    project.write(HISTORY, "\ufeff" + as_json({"cycles": cycles}))
    project.write(PLAN, as_json(last["plan"]).encode("utf-16"))
    project.fill(tasks=last["tasks"])
    project.write(".nexus/state/artifacts/notes.tmp.1", "mine")
    for name in (
        f"{HISTORY}.lock",
        f"{TASKS}.tmp.7.1700000000000.ab-cd",
        ".nexus/state/artifacts/a.md.tmp.7.0123456789ab",
    ):
        project.write(name, "")
    for name in (before := project.files()):
        project.age(name, 60)
    assert len(fix("--dry-run")[1]["repairs"]) == 7 and project.files() == before
    status, report = fix()
    assert (status, report["status"], len(report["repairs"])) == (0, [], 7)
    assert project.files() == {
        HISTORY: as_json({"cycles": [cycle(1), last]}).encode(),
        ".nexus/state/artifacts/notes.tmp.1": b"mine",
    }


def test_cycles_that_only_look_alike_are_not_duplicates(project):
    empty = {"completed_at": "2026-01-01T00:00:00Z", "branch": "main", "plan": None, "tasks": []}
    grown = {**cycle(1), "tasks": [task(1), task(2)]}
    project.fill(cycles=[empty, {**empty, "completed_at": "2026-01-02T00:00:00Z"}, cycle(1), grown])
    assert diagnose(project.workspace.observer.refresh()) == []


def test_a_repair_needs_its_backup_and_an_unchanged_file(project, tmp_path):
    workspace = project.workspace
    project.write(HISTORY, WHOLE[:-50])
    repair = user_writes.plan_repair(workspace, diagnose(workspace.observer.refresh())[0])
    workspace.home.data.write_text("in the way")
    with pytest.raises(WriteFailed):
        user_writes.repair(workspace, repair)
    assert project.bytes(HISTORY) == WHOLE[:-50]
    workspace.home.data.unlink()
    project.write(HISTORY, WHOLE)
    with pytest.raises(Conflict):
        user_writes.repair(workspace, repair)
    assert project.bytes(HISTORY) == WHOLE


async def test_now_leads_with_the_conflict_and_f_mends_it(project):
    conflict(project.fill(plan=plan()), [cycle(1)], [cycle(1), cycle(2)], [cycle(1), cycle(3)])
    async with dashboard(project.workspace) as ui:
        await ui.press("g")
        assert "URGENT history.json has a git merge conflict" in ui.cursor and "F fix" in ui.footer
        await ui.press("F")
        assert "Unite both sides of the conflict in history.json: 3 whole plans" in ui.prose
        await ui.press("y")
        assert "URGENT" not in ui.screen and "The backup is in" in ui.screen
    assert project.json(HISTORY)["cycles"] == [cycle(1), cycle(2), cycle(3)]


def test_an_empty_history_no_longer_blocks_a_close(project, fix):
    project.write(HISTORY, "")
    fix()
    assert project.workspace.cycles.close().value.total_cycles == 1


def test_cycles_that_the_server_overwrote_under_a_dashboard_are_put_back(project, fix):
    observer = project.fill(cycles=[cycle(1), cycle(2)]).workspace.observer
    observer.refresh()
    for content in ("<<<<<<< HEAD\n", {"cycles": [cycle(3)]}):
        project.write(HISTORY, content)
        observer.refresh()
    assert [(each.code, each.urgent) for each in diagnose(observer.latest)] == [("history_overwritten", True)]
    assert fix()[1]["status"] == []
    assert project.json(HISTORY)["cycles"] == [cycle(1), cycle(2), cycle(3)]


def test_switching_to_a_branch_with_one_cycle_is_not_a_loss(project):
    observer = project.fill(cycles=[cycle(1), cycle(2)]).workspace.observer
    observer.refresh()
    assert diagnose(project.fill(cycles=[cycle(3)]) and observer.refresh()) == []


@pytest.mark.parametrize("kept", [0, 0.5])
@pytest.mark.parametrize("by", ["key", "command"])
async def test_mending_a_cut_brings_back_the_cycles_that_a_dashboard_had_read(project, kept, by):
    cycles = [cycle(n) for n in range(1, 6)]
    whole = project.fill(cycles=cycles).bytes(HISTORY)
    async with dashboard(project.workspace) as ui:
        project.write(HISTORY, whole[: int(len(whole) * kept)])
        await ui.sees("URGENT")
        assert "✗ stale" in ui.screen
        if by == "command":
            project.cli("doctor", "--fix")
            await ui.sees("was overwritten")
        await ui.press("g", "F", "y")
    assert project.json(HISTORY)["cycles"] == cycles


def test_a_cut_in_another_history_gets_none_of_the_cycles_seen(project):
    seen = project.fill(cycles=[cycle(1), cycle(2), cycle(3)]).workspace.observer.refresh().cycles
    cut = json.dumps({"cycles": [cycle(7), cycle(8)]})[:-20].encode()
    assert json.loads(salvage(Path("history.json"), cut, seen).data) == {"cycles": [cycle(7)]}


def test_the_last_line_tells_of_repairs_above_other_findings(project):
    project.fill(tasks=[task(1, [9])]).write(HISTORY, "")
    assert project.cli("doctor", "--fix").stdout.splitlines()[-1].startswith("Made 1 of 1 repair")


@pytest.mark.parametrize(("then", "kept"), [("delete", 2), ("switch", 1)])
def test_an_emptied_history_comes_back_if_it_is_deleted_but_not_on_another_branch(project, fix, then, kept):
    project.git("init", "-qb", "base")
    project.fill(cycles=[cycle(1)]).commit()
    project.git("checkout", "-qb", "ahead")
    observer = project.fill(cycles=[cycle(1), cycle(2)]).workspace.observer
    observer.refresh()
    emptied = project.write(HISTORY, "")
    observer.refresh()
    if then == "delete":
        emptied.unlink()
    else:
        project.git("checkout", "-qf", "base")
    observer.refresh()
    assert (fix()[1]["status"], len(project.json(HISTORY)["cycles"])) == ([], kept)
