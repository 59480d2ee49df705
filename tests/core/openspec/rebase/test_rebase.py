import pytest

from nexus_tui.core.base.errors import Conflict, Refusal, WriteFailed
from tests.support.drift import (
    APART,
    BASE,
    KILN,
    REBASED,
    STALE,
    THEIRS,
    TOGETHER,
    Team,
    archive,
    modifying,
    with_lid,
)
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
from tests.support.rebasing import CLASH, DARK, DELTA, FAN, HOT, JAM, archived, behind, lid, rebase, resolve
from tests.support.terminal import NEXUS_TUI, Terminal
from tests.support.tools import tool


@pytest.mark.parametrize("way", ["merge", "squash", "rebase", "stash"])
def test_edits_of_different_sentences_both_reach_the_spec(project, monkeypatch, way):
    team = Team(project, monkeypatch, created=True)
    team.stale = modifying("tune", APART)
    getattr(team, way)()
    assert f"It now reads:\n{TOGETHER}\n" in run(project.root, "rebase", "tune", "--yes", "--no-diffs")[1]
    assert project.bytes(DELTA).decode() == MODIFIED + requirement("Lid", TOGETHER)
    assert archived(project) == spec(requirement("Lid", TOGETHER), FAN)


@pytest.mark.parametrize(("side", "text"), [("both", TOGETHER), ("spec", THEIRS), ("change", APART)])
def test_where_only_the_words_suggest_the_base_a_person_confirms(project, monkeypatch, side, text):
    team = Team(project, monkeypatch)
    team.stale = modifying("tune", APART, created=False)
    assert "takes back the spec's edit" in rebase(team.squash())["conflicts"][0]["question"]
    resolve(project, side)
    assert archived(project) == spec(requirement("Lid", text), FAN)


def test_two_edits_of_one_sentence_are_merged_by_word_only_if_someone_chooses_that(project):
    behind(project, lid(HOT), MODIFIED + lid(HOT, text=THEIRS), MODIFIED + lid(HOT, text=STALE))
    assert list(rebase(project)["conflicts"][0]["sides"]) == ["change", "spec", "both"]
    resolve(project, "both")
    assert archived(project) == spec(lid(HOT, text=REBASED), FAN)


def test_an_edit_that_has_the_specs_words_by_chance_is_a_conflict(project, monkeypatch):
    team = Team(project, monkeypatch, "by hand")
    team.stale = modifying("tune", THEIRS.replace(" C", " F"))
    assert archive(team.merge(), "tune")["drift"]
    resolve(project, "spec")
    assert archived(project) == spec(requirement("Lid", THEIRS), FAN)


def test_scenarios_are_merged_one_by_one(project):
    theirs, ours = (
        lid(HOT.replace("its limit", "60 C"), JAM),
        lid(HOT.replace("shut", "locked"), DARK, text=STALE),
    )
    rebase(behind(project, lid(HOT), MODIFIED + theirs, MODIFIED + ours))
    both = HOT.replace("its limit", "60 C").replace("shut", "locked")
    assert archived(project) == spec(lid(both, JAM, DARK, text=STALE), FAN)


@pytest.mark.parametrize(("side", "text"), [("change", CLASH), ("spec", THEIRS)])
def test_a_conflict_writes_nothing_until_a_side_is_chosen(project, side, text):
    resolve(
        behind(project, lid(HOT), MODIFIED + lid(HOT, JAM, text=THEIRS), MODIFIED + lid(HOT, text=CLASH)),
        side,
    )
    assert archived(project) == spec(lid(HOT, JAM, text=text), FAN)


def test_a_resolved_conflict_stays_resolved_in_another_clone_until_the_spec_moves_on(project, monkeypatch):
    team = Team(project, monkeypatch, created=True)
    team.stale = modifying("tune", CLASH)
    resolve(team.squash(), "change")
    team.commit(7)
    clone = Project(project.root.with_name("clone"))
    clone.git("clone", "-q", project.root.as_uri(), ".")
    assert archive(clone, "tune", "--dry-run")["archive"]
    fill(clone, with_lid(f"{THEIRS} It MUST log."))
    assert archive(clone, "tune")["drift"][0]["base"] == requirement("Lid", THEIRS).strip()
    rebase(clone)
    assert f"{CLASH} It MUST log." in archived(clone)


def test_a_rename_by_an_archived_change_is_followed(project):
    theirs = RENAMED + rename("Lid", "Top") + MODIFIED + lid(HOT, text=THEIRS, name="Top")
    rebase(behind(project, lid(HOT), theirs, MODIFIED + lid(HOT, text=APART)))
    assert archived(project) == spec(lid(HOT, text=TOGETHER, name="Top"), FAN)


@pytest.mark.parametrize("text", [BASE, THEIRS])
def test_a_rename_by_hand_is_followed_unasked_only_if_the_text_stayed(project, text):
    fill(project, {"specs/kiln/spec.md": spec(lid(HOT), FAN)}).git("init", "-q")
    fill(project, change("tune", MODIFIED + lid(HOT, JAM))).commit()
    fill(project, {"specs/kiln/spec.md": spec(lid(HOT, text=text, name="Top"), FAN)})
    if text == BASE:
        rebase(project)
    else:
        resolve(project, "spec")
    assert archived(project) == spec(lid(HOT, JAM, text=text, name="Top"), FAN)


EDITED, BELL = lid(HOT, text=THEIRS), ADDED + requirement("Bell")
GONE = REMOVED + "### Requirement: Lid\n**Reason**: unused\n\n"


@pytest.mark.parametrize(
    ("theirs", "ours", "for_change", "for_spec"),
    [
        (GONE, MODIFIED + EDITED + BELL, [FAN, requirement("Bell"), EDITED], [FAN, requirement("Bell")]),
        (MODIFIED + EDITED, GONE + BELL, [FAN, requirement("Bell")], [EDITED, FAN, requirement("Bell")]),
        (MODIFIED + EDITED, GONE, [FAN], [EDITED, FAN]),
        (
            ADDED + lid(JAM, name="Bolt"),
            ADDED + lid(DARK, text=CLASH, name="Bolt"),
            [lid(HOT), FAN, lid(DARK, text=CLASH, name="Bolt")],
            [lid(HOT), FAN, lid(JAM, name="Bolt")],
        ),
        (
            RENAMED + rename("Lid", "Top"),
            RENAMED + rename("Lid", "Cover") + MODIFIED + lid(HOT, text=STALE, name="Cover"),
            [lid(HOT, text=STALE, name="Cover"), FAN],
            [lid(HOT, text=STALE, name="Top"), FAN],
        ),
    ],
    ids=["edit of a removed", "removal of an edited", "nothing left", "added twice", "renamed twice"],
)
@pytest.mark.parametrize("side", ["change", "spec"])
def test_conflicts_over_a_whole_requirement(project, theirs, ours, for_change, for_spec, side):
    resolve(behind(project, lid(HOT), theirs, ours), side)
    assert archived(project) == spec(*(for_change if side == "change" else for_spec))


@pytest.mark.parametrize(
    "delta",
    [MODIFIED + lid(HOT, name="Ghost"), ADDED + requirement("Bell", scenarios=())],
    ids=["unknown", "invalid"],
)
def test_a_rebase_that_cannot_help_says_why_archive_refuses(project, delta):
    fill(project, change("tune", delta))
    said = run(project.root, "rebase", "tune")[1]
    assert archive(project, "tune")["status"][0]["message"] in said and "nothing to rebase" not in said


def test_where_history_is_missing_no_word_of_the_spec_goes_unasked(project, monkeypatch):
    clone = Team(project, monkeypatch).shallow()
    resolve(clone, "change")
    assert STALE in archived(clone)


def test_only_the_stale_block_changes_and_undo_gives_back_the_same_bytes(project):
    def delta(text):
        return "\ufeff" + f"Intro  \n\n{MODIFIED}{lid(HOT, text=text)}> Why\n\n\n{BELL}".rstrip().replace(
            "\n", "\r\n"
        )

    before = behind(project, lid(HOT), MODIFIED + EDITED, delta(APART)).files()
    changes = project.workspace.changes
    edit = changes.rebase(changes.plan_rebase("tune")).edit
    assert project.bytes(DELTA).decode() == delta(TOGETHER)
    changes.undo(edit)
    assert project.files() == before
    with pytest.raises(Conflict):
        changes.undo(edit)


@pytest.mark.parametrize("file", [DELTA, KILN])
def test_a_file_that_changed_after_the_preview_stops_the_rebase(project, file):
    changes = behind(project, lid(HOT), MODIFIED + EDITED, MODIFIED + lid(HOT, text=APART)).workspace.changes
    plan = changes.plan_rebase("tune")
    project.write(file, project.bytes(file) + b"\nMore.\n")
    before = project.files()
    with pytest.raises(Conflict):
        changes.rebase(plan)
    assert project.files() == before


def test_if_one_delta_cannot_be_written_the_others_are_put_back(project, monkeypatch):
    from nexus_tui.core.base.disk import writes

    for name in ("kiln", "wheel"):
        fill(
            project,
            {f"specs/{name}/spec.md": spec(lid(HOT, JAM))}
            | change("tune", MODIFIED + lid(HOT, JAM, name="LID"), capability=name),
        )
    before, write = project.files(), writes.replace_unchanged

    def full_disk(path, old, new):
        if "wheel" in path.parts:
            raise WriteFailed("The disk is full")
        write(path, old, new)

    monkeypatch.setattr(writes, "replace_unchanged", full_disk)
    assert rebase(project)["status"][0]["message"] == "The disk is full" and project.files() == before


def test_nothing_is_written_without_consent(project):
    before = behind(project, lid(HOT), MODIFIED + EDITED, MODIFIED + lid(HOT, text=APART)).files()
    assert ask(project, "rebase", "tune")["status"][0]["code"] == "rebase_confirmation_required"
    assert (
        f"+{TOGETHER}"
        in tool(project, "openspec_rebase", change="tune", dry_run=True)["rebase"]["diffs"][0]["diff"]
    )
    assert "Would rebase tune" in run(project.root, "rebase", "tune", "--dry-run")[1]
    assert "read-only" in project.cli("--readonly", "openspec", "rebase", "tune", "-y").stderr
    assert project.files() == before


def test_a_delta_with_conflict_markers_is_refused(project):
    fill(project, change("tune", MODIFIED + lid(HOT, text="<<<<<<< HEAD")))
    with pytest.raises(Refusal, match=r"spec\.md:4: .*conflict marker"):
        project.workspace.changes.plan_rebase("tune")


def test_a_person_is_asked_about_each_conflict_and_shown_the_result(project):
    behind(project, lid(HOT), MODIFIED + EDITED, MODIFIED + lid(HOT, JAM, text=CLASH))
    with Terminal(*NEXUS_TUI, "openspec", "rebase", "tune", "--root", str(project.root)) as terminal:
        terminal.sees("q stop")
        terminal.type("s\r")
        terminal.sees("Go ahead? [y/n]")
        terminal.type("y")
        assert terminal.exit_status() == 0
    assert archived(project) == spec(lid(HOT, JAM, text=THEIRS), FAN)


def test_a_typed_answer_gets_its_heading_back(project):
    changes = behind(project, lid(HOT), MODIFIED + EDITED, MODIFIED + lid(HOT, text=CLASH)).workspace.changes
    (conflict,) = changes.plan_rebase("tune").conflicts
    changes.rebase(changes.plan_rebase("tune", {conflict.id: "It SHALL never open.\n"}))
    assert archived(project) == spec(lid(HOT, text="It SHALL never open."), FAN)
