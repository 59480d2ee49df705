"""`validate --changed` on a branch where some other program has archived changes."""

import pytest

from tests.support.drift import BASE, REBASED, STALE, THEIRS, Team, archive, modifying, with_lid
from tests.support.openspec import REMOVED, ask, change, fill, requirement, spec
from tests.support.rebasing import resolve


def archive_blindly(project, name, text):
    changes = project.root / "openspec/changes"
    (changes / "archive").mkdir(exist_ok=True)
    (changes / name).rename(changes / f"archive/2026-03-08-{name}")
    fill(project, with_lid(text) if text else {"specs/kiln/spec.md": spec(requirement("Fan"))})


def undone(project):
    items = ask(project, "validate", "--changed")["items"]
    found = [issue["message"] for each in items for issue in each["issues"] if issue["level"] == "ERROR"]
    assert all(each["valid"] for each in items) == (not found)
    return " ".join(found)


def on_a_branch(project, monkeypatch, stale=None):
    team = Team(project, monkeypatch)
    team.stale = stale or team.stale
    team.merge().git("checkout", "-qb", "pr")
    return team


@pytest.mark.parametrize("committed", [True, False])
@pytest.mark.parametrize("text", [STALE, BASE.replace("80", "70"), None])
def test_an_archive_that_undid_an_edit_fails(project, monkeypatch, text, committed):
    stale = (
        modifying("tune", text, created=False) if text else change("tune", REMOVED + "### Requirement: Lid\n")
    )
    team = on_a_branch(project, monkeypatch, stale)
    archive_blindly(project, "tune", text)
    if committed:
        team.commit(8)
    assert "2026-03-08-tune undid an edit: “Lid” is also changed by 2026-03-04-cooler" in undone(project)
    fill(project, with_lid(REBASED))
    assert not undone(project)


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize(("text", "fails"), [(STALE, True), (REBASED, False)])
def test_two_archives_on_one_branch_are_compared(project, monkeypatch, together, text, fails):
    team = Team(project, monkeypatch)
    fill(project, modifying("cooler", THEIRS) | modifying("tune", text))
    team.commit(2)
    project.git("checkout", "-qb", "pr")
    archive_blindly(project, "cooler", THEIRS)
    if not together:
        team.commit(8)
    archive_blindly(project, "tune", text)
    team.commit(9)
    assert ("tune undid" in undone(project), "cooler undid" in undone(project)) == (fails, False)


def test_a_spec_that_was_merged_before_the_archive_is_compared_too(project, monkeypatch):
    team = on_a_branch(project, monkeypatch)
    fill(project, with_lid(STALE))
    team.commit(7)
    archive_blindly(project, "tune", STALE)
    assert "tune undid" in undone(project)


@pytest.mark.parametrize("how", ["rebase", "--allow-drift", "--skip-specs"])
def test_an_archive_that_was_confirmed_or_merged_nothing_passes(project, monkeypatch, how):
    team = on_a_branch(project, monkeypatch)
    if how == "rebase":
        resolve(project, "change")
        archive_blindly(project, "tune", STALE)
    else:
        assert archive(project, "tune", how)["archive"]
    team.commit(8)
    assert not undone(project)
