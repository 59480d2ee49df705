"""The corpus's hard cases, each with what its `right` says."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from nexus_tui.core.needs.doctor import diagnose
from tests.support import corpus


def archived(*present, absent=(), warns=None):
    def check(status, out, spec, changed):
        told = " ".join(out["archive"].get("warnings", []))
        return (
            status == 0
            and all(each in spec for each in present)
            and not any(each in spec for each in absent)
            and (warns or "") in told
        )

    return check


def refused(code):
    return lambda status, out, spec, changed: (status, out["status"][0]["code"], changed) == (1, code, False)


def invalid(status, out, spec, changed):
    return status == 1 and not out["items"][0]["valid"]


def counts(done, total):
    return lambda status, out, spec, changed: (
        [(c["completedTasks"], c["totalTasks"]) for c in out["changes"]] == [(done, total)]
    )


RIGHT = {
    "archive-all-or-nothing": refused("archive_spec_update_failed"),
    "archive-keeps-purpose": archived("## Purpose", absent=["TBD"]),
    "archive-local-date": lambda s, out, *_: out["archive"]["archivedAs"].startswith(
        f"{datetime.now(UTC) - timedelta(hours=12):%Y-%m-%d}"
    ),
    "archive-nested-spec": archived("# studio/wheel Specification"),
    "archive-stale-lock": archived(),
    "archive-target-exists": refused("archive_target_exists"),
    "bom-delta": lambda s, out, *_: out["archive"]["totals"]["added"] == 1,
    "bom-preserved": archived("\ufeff# kiln", "Requirement: Bell"),
    "commented-removal": archived("Requirement: Venting", warns="Venting"),
    "divider-heading": lambda s, out, *_: out["archive"]["totals"]["added"] == 2,
    "fenced-requirement": lambda s, out, spec, _: (
        out["archive"]["totals"]["added"] == 1 and spec.count("```") == 2
    ),
    "hidden-main-requirement": invalid,
    "modified-drops-notes": archived("> Insurer rule 12", "60 C"),
    "modified-drops-scenario": invalid,
    "modified-missing-target": invalid,
    "parallel-overlap-unseen": lambda s, out, *_: (
        s == 0
        and all("Lid lock” is also changed by" in each["issues"][0]["message"] for each in out["items"])
    ),
    "parallel-scenario-drop": refused("archive_spec_update_failed"),
    "parallel-text-revert": refused("archive_spec_drift"),
    "show-without-proposal": lambda s, out, *_: out["deltaCount"] == 1,
    **dict.fromkeys(
        ["tasks-in-comment", "tasks-in-fence", "tasks-indented", "tasks-tilde-marker"], counts(1, 2)
    ),
    "tasks-word-marker": counts(1, 1),
}


@pytest.mark.parametrize("path", corpus.each("openspec-cases/*/case.json"))
def test_case(project, monkeypatch, path):
    case = json.loads(path.read_text())
    corpus.copy_writable(path.parent / "openspec", project.root / "openspec")
    for name, value in case.get("env", {}).items():
        monkeypatch.setenv(name, value)
    for name in project.files():
        project.age(name, 60)
    for words in case.get("before", []):
        assert project.cli("openspec", *words).returncode == 0
    before = project.files()
    done = project.cli("openspec", *case["args"])
    specs = "".join(
        data.decode() for name, data in project.files().items() if name.startswith("openspec/specs/")
    )
    assert RIGHT[path.parent.name](
        done.returncode, json.loads(done.stdout), specs, project.files() != before
    ), done.stdout
    if "doctor warns" in case["right"]:
        assert any(
            each.code.startswith("task_") and each.line
            for each in diagnose(project.workspace.observer.refresh())
        )
