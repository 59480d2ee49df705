import shutil

import pytest

from nexus_tui.core.sources.openspec import briefs
from tests.support.drift import BASE, KILN, REBASED, STALE, THEIRS, Team, archive, modifying, with_lid
from tests.support.openspec import MODIFIED, ask, change, fill, requirement, run
from tests.support.rebasing import DELTA, rebase, resolve

RECORD, CLASH = "openspec/changes/tune/.base.json", BASE.replace("80", "70")


def make(project):
    ask(project, "new", "change", "tune")


def start_its_delta(project):
    fill(project, {"changes/tune/proposal.md": "## Why\n"}).workspace.changes.start_document(
        "tune", "specs", "kiln"
    )


def brief_an_agent(project):
    fill(project, {"changes/tune/proposal.md": "## Why\n"})
    project.workspace.sources.changes.original("tune", briefs.write)


def rebase_it(project):
    assert not rebase(fill(project, modifying("tune", CLASH, created=False)))["rebase"]["changed"]


@pytest.mark.parametrize(
    ("record", "way"),
    [
        (make, "squash"),
        (make, "shallow"),
        (start_its_delta, "squash"),
        (brief_an_agent, "squash"),
        (rebase_it, "shallow"),
    ],
)
def test_a_record_shows_drift_that_words_and_dates_cannot(project, monkeypatch, record, way):
    team = Team(project, monkeypatch, "by hand")
    record(project)
    team.stale = modifying("tune", CLASH, created=False) | {"changes/tune/.base.json": project.bytes(RECORD)}
    shutil.rmtree(project.root / "openspec/changes/tune")
    (drift,) = archive(getattr(team, way)(), "tune")["drift"]
    has_text = way == "squash" or record is rebase_it
    assert drift["base"] == (requirement("Lid", BASE).strip() if has_text else None)


def test_a_record_spares_a_shallow_clone_the_question(project, monkeypatch):
    team = Team(project, monkeypatch, "by hand")
    team.stale = modifying("tune", REBASED)
    rebase(team.squash())
    team.commit(6)
    assert archive(team.shallow_clone(), "tune")["archive"]


def test_outside_git_a_record_shows_an_edit_by_hand(project):
    make(fill(project, with_lid(BASE)))
    fill(project, with_lid(THEIRS) | change("tune", MODIFIED + requirement("Lid", STALE)))
    assert "has changed since this change was begun" in archive(project, "tune")["drift"][0]["source"]


def test_edits_that_the_author_saw_after_the_change_was_made_are_no_drift(project):
    make(fill(project, with_lid(BASE)))
    archive(fill(project, modifying("cooler", THEIRS)), "cooler")
    assert archive(fill(project, modifying("tune", REBASED, created=False)), "tune")["archive"]


def test_a_delta_that_git_puts_back_does_not_keep_the_record_of_its_rebase(project, monkeypatch):
    resolve(Team(project, monkeypatch).squash(), "spec")
    project.git("checkout", "--", DELTA)
    assert project.has(RECORD) and archive(project, "tune")["drift"]


def test_the_note_that_an_earlier_release_wrote_still_counts(project, monkeypatch):
    Team(project, monkeypatch).squash()
    project.write(DELTA, b"<!-- rebased onto 181dd233 -->\n\n" + project.bytes(DELTA))
    assert archive(project, "tune")["archive"]


@pytest.mark.parametrize(
    "text", ["<<<<<<< HEAD\n", "[]", '{"version": 1, "fingerprints": {"kiln": 1}, "texts": {}}']
)
def test_a_damaged_record_is_named_and_stops_the_archive_until_a_rebase(project, text):
    fill(project, with_lid(BASE) | modifying("tune", CLASH)).write(RECORD, text)
    assert ".base.json" in run(project.root, "validate", "tune")[1] and archive(project, "tune")["drift"]
    resolve(project, "change")
    assert archive(project, "tune")["archive"] and CLASH in project.bytes(KILN).decode()


def test_undoing_an_archive_that_allowed_drift_brings_the_drift_back(project, monkeypatch):
    before, changes = Team(project, monkeypatch).squash().files(), project.workspace.changes
    changes.undo(changes.archive(changes.plan_archive("tune"), allow_drift=True).edit)
    assert project.files() == before
