import pytest

from nexus_tui.core.needs.doctor import diagnose
from nexus_tui.core.openspec.history.undoing import undoes
from tests.support.drift import BASE, KILN, REBASED, STALE, THEIRS, Team, archive, modifying, with_lid
from tests.support.openspec import (
    ADDED,
    MODIFIED,
    REMOVED,
    RENAMED,
    ask,
    change,
    fill,
    rename,
    requirement,
    run,
    spec,
)
from tests.support.project import Project


@pytest.mark.parametrize(
    ("base", "theirs", "ours", "undone"),
    [
        (BASE, THEIRS, STALE, True),
        (BASE, THEIRS, BASE.replace("80", "70"), True),
        (BASE, THEIRS, REBASED, False),
        (BASE, THEIRS, THEIRS.replace("above", "over").replace(" the ", "\nthe "), False),
        (BASE, BASE, STALE, False),
        (BASE, f"{BASE} It MUST log.", STALE, True),
        (f"{BASE} It MUST log.", BASE, f"{STALE} It MUST log.", True),
        (f"{BASE} It MUST log.", BASE, STALE, False),
        (
            "Allow admins and guests to read.",
            "Allow admins to read.",
            "Allow admins and guests to view.",
            True,
        ),
        (
            "SHALL log reads. SHALL NOT log keys.",
            "SHALL NOT log reads. SHALL NOT log keys.",
            "SHALL log reads. SHALL NOT log ids.",
            True,
        ),
        (
            "S: status is 200. T: status is 403.",
            "S: status is 403. T: status is 403.",
            "S: status is 201. T: status is 403.",
            True,
        ),
        (f"It MUST log. {BASE} Go on.", f"{BASE} Go on.", f"{BASE} Go on. It MUST log.", True),
        (f"It MUST log keys. {BASE}", BASE, f"{BASE} It MUST log keys too.", True),
        (f"{BASE} Go on.", f"{THEIRS} Go on.", f"Go on. {BASE.replace('80', '70')}", True),
        (f"{BASE} Go on.", f"{THEIRS} Go on.", f"Go on. {THEIRS}", False),
        (f"{BASE} Go on.", f"Go on. {BASE}", f"{STALE} Go on.", True),
        (f"{BASE} Go on.\n#### A\nx", f"{BASE}\n#### A\nx", f"{BASE}\n#### A\nx\n\nGo on.", True),
        ("It SHALL log.", "It SHALL NOT log.", "It SHALL log all.", True),
        ("Admins SHALL read.", "Admins SHALL only read.", "Admins only SHALL read.", True),
        (BASE, f"{BASE} It MUST log.", f"{BASE} It MUST NOT log.", True),
        ("Let admins and guests read.", "Let admins read.", "Let admins or bots read.", True),
        ("盖子必须在八十度锁定", "盖子必须在六十度锁定", "盖子必须在八十度牢固锁定", True),
    ],
)
def test_drift_means_that_a_later_edit_would_be_lost(base, theirs, ours, undone):
    assert undoes(*(f"### Requirement: Lid\n{text}" for text in (base, theirs, ours))) == undone


@pytest.mark.parametrize("created", [True, False])
@pytest.mark.parametrize("git", ["none", "committed", "untracked"])
def test_the_second_of_two_changes_is_stopped_until_it_is_rebased(project, git, created):
    fill(project, with_lid(BASE))
    if git != "none":
        project.git("init", "-q")
        project.commit()
    fill(project, modifying("cooler", THEIRS, created) | modifying("tune", STALE, created))
    if git == "committed":
        project.commit()
    archive(project, "cooler")
    before, refused = project.files(), archive(project, "tune")
    assert (refused["status"][0]["code"], project.files()) == ("archive_spec_drift", before)
    assert all(text in refused["status"][0]["message"] for text in (THEIRS, STALE, BASE))
    fill(project, modifying("tune", REBASED, created))
    assert archive(project, "tune")["archive"] and REBASED in project.bytes(KILN).decode()


@pytest.mark.parametrize("git", [True, False])
def test_a_change_written_afterwards_may_say_anything(project, git):
    fill(project, with_lid(BASE) | modifying("cooler", THEIRS, created=False))
    archive(project, "cooler")
    project.age(KILN, 5)
    ask(project, "new", "change", "later")
    fill(project, modifying("later", BASE, created=False))
    if git:
        project.git("init", "-q")
        project.commit()
    assert archive(project, "later")["archive"]


def test_a_direct_edit_is_seen_through_git_even_by_a_removal(project):
    fill(project, with_lid(BASE) | change("tune", REMOVED + "### Requirement: Lid\n")).git("init", "-q")
    project.commit()
    fill(project, with_lid(THEIRS))
    assert archive(project, "tune")["drift"][0]["base"] == requirement("Lid", BASE).strip()
    assert "are undone" in archive(project, "tune", "--allow-drift")["archive"]["warnings"][0]


def test_a_rebase_does_not_hide_drift(project, monkeypatch):
    def commit(day):
        for role in ("AUTHOR", "COMMITTER"):
            monkeypatch.setenv(f"GIT_{role}_DATE", f"2026-03-0{day}T10:00:00Z")
        project.commit()

    fill(project, with_lid(BASE)).git("init", "-q", "-b", "main")
    commit(1)
    project.git("checkout", "-qb", "mine")
    fill(project, modifying("tune", STALE, created=False))
    commit(2)
    project.git("checkout", "-q", "main")
    fill(project, with_lid(THEIRS))
    commit(3)
    project.git("rebase", "-q", "main", "mine")
    assert archive(project, "tune")["drift"][0]["base"] == requirement("Lid", BASE).strip()


@pytest.mark.parametrize("git", [True, False])
@pytest.mark.parametrize(
    ("text", "stopped"), [(STALE, True), (BASE.replace("80", "70"), True), (REBASED, False)]
)
def test_an_edit_of_the_delta_clears_drift_only_if_it_takes_the_specs_edit_in(project, git, text, stopped):
    renaming = RENAMED + rename("Lid", "Top") + MODIFIED + requirement("Top", THEIRS)
    fill(project, with_lid(BASE) | change("cooler", renaming) | modifying("tune", STALE, created=False))
    if git:
        project.git("init", "-q")
        project.commit()
    archive(project, "cooler")
    project.age(KILN, 5)
    project.write(
        "openspec/changes/tune/specs/kiln/spec.md",
        MODIFIED + requirement("Top", text) + ADDED + requirement("Bell"),
    )
    assert ("drift" in archive(project, "tune")) == stopped


def test_a_delta_that_already_has_the_edit_and_a_new_grouping_raise_no_alarm(project):
    fill(
        project,
        with_lid(BASE) | modifying("cooler", THEIRS) | modifying("tune", THEIRS.replace("lock", "bolt")),
    )
    project.git("init", "-q")
    project.commit()
    archive(project, "cooler")
    project.write(KILN, spec(requirement("Lid", THEIRS), "### Cooling\n\n", requirement("Fan")))
    assert archive(project, "tune")["archive"]


def is_stopped(project, name="tune"):
    """Archive, strict validation, Doctor and Now must all agree."""
    snapshot = project.workspace.observer.refresh()
    verdicts = {
        "drift" in archive(project, name, "--dry-run"),
        run(project.root, "validate", name, "--strict")[0] == 1,
        ("spec_drift", f"change:{name}") in [(each.code, each.target) for each in diagnose(snapshot)],
        not next(each for each in snapshot.specs.changes if each.name == name).finished,
    }
    assert len(verdicts) == 1 and run(project.root, "validate", name)[0] == 0
    return verdicts.pop()


@pytest.mark.parametrize("created", [pytest.param(True, marks=pytest.mark.slow), False])
@pytest.mark.parametrize("how", ["archive", "by hand"])
@pytest.mark.parametrize("way", ["squash", "stash", "late", "shallow", "broken"])
def test_drift_is_found_whatever_git_did_to_the_order(project, monkeypatch, way, how, created):
    project = getattr(Team(project, monkeypatch, how, created), way)()
    assert is_stopped(project)
    (drift,) = archive(project, "tune")["drift"]
    assert drift["base"] == (None if way in ("shallow", "broken") else requirement("Lid", BASE).strip())
    fill(project, modifying("tune", REBASED, created))
    assert is_stopped(project) == (way in ("shallow", "broken"))


def test_the_refusal_gives_gits_own_words(project, monkeypatch):
    refused = archive(Team(project, monkeypatch, "by hand").broken(), "tune")
    assert "git cannot tell (fatal: bad config" in refused["status"][0]["message"]


@pytest.mark.parametrize(
    "delta", [MODIFIED + requirement("Lid", BASE.replace("80", "70")), REMOVED + requirement("Lid")]
)
def test_the_created_date_shows_drift_that_the_words_cannot(project, monkeypatch, delta):
    team = Team(project, monkeypatch, created=True)
    team.stale |= change("tune", delta)
    assert is_stopped(team.squash())


@pytest.mark.parametrize("text", [BASE, STALE])
@pytest.mark.parametrize("created", ["2026-03-04", "2026-03-05"])
def test_without_a_record_no_date_excuses_going_back_to_the_old_words(project, monkeypatch, created, text):
    team = Team(project, monkeypatch)
    team.stale = modifying("tune", text) | {
        "changes/tune/.openspec.yaml": f"schema: spec-driven\ncreated: {created}"
    }
    assert is_stopped(team.late())


@pytest.mark.parametrize("text", [THEIRS.replace("60", "50"), THEIRS.replace("lock", "bolt")])
def test_a_later_change_may_edit_the_same_words(project, monkeypatch, text):
    team = Team(project, monkeypatch)
    team.stale = modifying("tune", text, created=False)
    assert not is_stopped(team.late())


def test_a_change_begun_in_a_shallow_clone_needs_no_older_history(project, monkeypatch):
    clone = Team(project, monkeypatch, "by hand").shallow()
    fill(clone, modifying("fresh", THEIRS.replace("lock", "bolt"), created=False))
    assert not is_stopped(clone, "fresh")


def test_a_root_below_the_top_of_the_repository_has_its_history_too(project, monkeypatch):
    project.git("init", "-q")
    inner = Project(project.root / "packages/[é] kiln")
    for files in (with_lid(BASE), with_lid(THEIRS), modifying("tune", STALE, created=False)):
        fill(inner, files).commit()
    assert is_stopped(inner)


def test_a_repository_without_commits_is_no_failure(project):
    fill(project, with_lid(BASE) | modifying("tune", THEIRS)).git("init", "-q")
    assert not is_stopped(project)


def test_a_long_requirement_with_many_new_scenarios_is_compared_exactly():
    base = requirement("Lid", BASE, [f"Old {number}" for number in range(100)])
    more = requirement("", "", [f"New {number}" for number in range(400)]).partition("\n\n")[2]
    theirs = base.replace("80", "60", 1)
    assert not undoes(base, theirs, theirs + more) and undoes(base, theirs, base + more)


def test_one_word_that_comes_back_is_enough(project, monkeypatch):
    team = Team(project, monkeypatch)
    team.stale = modifying("tune", BASE.replace("above 80 C", "from 80 degrees"), created=False)
    assert is_stopped(team.late())
