"""Drift that the real `openspec` causes, and deltas that it must accept after our rebase."""

import json

import pytest

from tests.interop.oracle import theirs
from tests.support import corpus
from tests.support.drift import BASE, KILN, REBASED, STALE, THEIRS, archive, modifying, with_lid
from tests.support.openspec import ask, fill
from tests.support.upstream import MISSING

pytestmark = [pytest.mark.slow, pytest.mark.skipif(bool(MISSING), reason=str(MISSING))]


def test_a_squashed_change_is_stopped_and_rebased_after_the_real_archive(project):
    fill(project, with_lid(BASE) | modifying("cooler", THEIRS, created=False)).git("init", "-q")
    project.commit()
    assert theirs(project.root, "archive", "cooler", "--yes")[0] == 0
    project.commit()
    fill(project, modifying("tune", STALE, created=False)).commit()
    assert archive(project, "tune")["status"][0]["code"] == "archive_spec_drift"
    assert ask(project, "rebase", "tune", "--yes")["rebase"]["changed"]
    assert theirs(project.root, "archive", "tune", "--yes")[0] == 0
    assert REBASED in project.bytes(KILN).decode()


@pytest.mark.parametrize("root", corpus.each("openspec/busy"))
def test_most_real_changes_that_fell_behind_become_valid(project, root):
    def invalid(report):
        return [each["id"] for each in report["items"] if not each["valid"]]

    corpus.copy_writable(root / "openspec", project.root / "openspec")
    before, changes = invalid(ask(project, "validate", "--changes")), project.workspace.changes
    plans = changes.plan_rebases(before)
    for plan in plans:
        if not plan.conflicts:
            changes.rebase(plan)
    left = invalid(json.loads(theirs(project.root, "validate", "--changes", "--json")[1]))
    assert left == [plan.name for plan in plans if plan.conflicts] and len(before) - len(left) >= 15
    assert not any(plan.changed and not plan.conflicts for plan in changes.plan_rebases(before))
