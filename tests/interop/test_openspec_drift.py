"""Drift that the real `openspec` causes, and deltas that it must accept after our rebase."""

import json

import pytest

from tests.interop.oracle import theirs
from tests.support import corpus
from tests.support.drift import BASE, KILN, REBASED, STALE, THEIRS, archive, modifying, with_lid
from tests.support.openspec import MODIFIED, ask, change, fill, spec
from tests.support.rebasing import DARK, HOT, JAM, lid, resolve
from tests.support.upstream import MISSING

pytestmark = [pytest.mark.slow, pytest.mark.skipif(bool(MISSING), reason=str(MISSING))]


def test_a_squashed_change_is_stopped_and_rebased_after_the_real_archive(project):
    fill(project, with_lid(BASE) | modifying("cooler", THEIRS, created=False)).git("init", "-q")
    project.commit()
    assert theirs(project.root, "archive", "cooler", "--yes")[0] == 0
    project.commit()
    fill(project, modifying("tune", STALE, created=False)).commit()
    assert archive(project, "tune")["status"][0]["code"] == "archive_spec_drift"
    resolve(project, "both")
    assert theirs(project.root, "archive", "tune", "--yes")[0] == 0
    assert REBASED in project.bytes(KILN).decode()


def test_the_real_program_accepts_a_scenario_that_is_removed_and_one_that_is_renamed(project):
    new = lid(HOT.replace("Hot", "Very hot"), DARK)
    fill(project, {"specs/kiln/spec.md": spec(lid(HOT, JAM, DARK))} | change("tune", MODIFIED + new))
    resolve(project, "change")
    assert theirs(project.root, "validate", "tune", "--strict")[0] == 0
    assert theirs(project.root, "archive", "tune", "--yes")[0] == 0
    assert project.bytes(KILN).decode().split() == spec(new).split()


@pytest.mark.parametrize("root", corpus.each("openspec/busy"))
def test_real_changes_that_fell_behind_are_valid_after_the_likeliest_answers(project, root):
    corpus.copy_writable(root / "openspec", project.root / "openspec")
    behind = [each["id"] for each in ask(project, "validate", "--changes")["items"] if not each["valid"]]
    changes = project.workspace.changes
    for plan in changes.plan_rebases(behind):
        answers = {}
        while plan.conflicts:
            answers |= {each.id: next(iter(each.sides.values())) for each in plan.conflicts}
            plan = changes.plan_rebase(plan.name, answers)
        changes.rebase(plan)
    report = json.loads(theirs(project.root, "validate", "--changes", "--json")[1])
    assert behind and all(each["valid"] for each in report["items"])
    assert not any(plan.changed or plan.conflicts for plan in changes.plan_rebases(behind))
