import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nexus_tui.core.base.errors import Conflict, Refusal, WriteFailed
from nexus_tui.core.openspec.rebase.words import plain_words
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
from tests.support.terminal import NEXUS_TUI, Terminal
from tests.support.tools import tool

DELTA = "openspec/changes/tune/specs/kiln/spec.md"
FAN, CLASH = requirement("Fan"), BASE.replace("80", "70")
HOT = "#### Scenario: Hot\n- **WHEN** the kiln is above its limit\n- **THEN** the lid stays shut\n\n"
JAM = "#### Scenario: Jam\n- **WHEN** a bolt sticks\n- **THEN** an alarm sounds\n\n"
DARK = "#### Scenario: Dark\n- **WHEN** power fails\n- **THEN** nothing opens\n\n"


def lid(*scenarios, text=BASE, name="Lid"):
    return requirement(name, text, []) + "".join(scenarios)


def behind(project, base, theirs, ours):
    """Our delta was begun on `base`, and then their delta was archived."""
    fill(project, {"specs/kiln/spec.md": spec(base, FAN)} | modifying("tune", "") | change("tune", ours))
    assert archive(fill(project, change("other", theirs)), "other")["archive"]
    return project


def rebase(project, *options):
    return ask(project, "rebase", "tune", "--yes", *options)


def resolve(project, side):
    before, refused = project.files(), rebase(project)
    assert refused["status"][0]["code"] == "rebase_conflict" and project.files() == before
    assert rebase(project, "--resolve", ",".join(f"{each['id']}={side}" for each in refused["conflicts"]))[
        "rebase"
    ]


def archived(project):
    """The spec after the archive, which must raise no alarm. A second rebase has nothing to do."""
    assert not rebase(project)["rebase"]["changed"]
    result = archive(project, "tune")
    assert result["archive"], result
    return project.bytes(KILN).decode()


@pytest.mark.parametrize("way", ["merge", "squash", "rebase", "stash"])
def test_both_edits_reach_the_spec(project, monkeypatch, way):
    getattr(Team(project, monkeypatch), way)()
    assert rebase(project)["rebase"]["changed"]
    assert project.bytes(DELTA).decode() == MODIFIED + requirement("Lid", REBASED)
    assert archived(project) == spec(requirement("Lid", REBASED), FAN)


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
    rebase(behind(project, lid(HOT), theirs, MODIFIED + lid(HOT, text=STALE)))
    assert archived(project) == spec(lid(HOT, text=REBASED, name="Top"), FAN)


def test_renames_by_hand_are_followed_through_git(project):
    fill(project, {"specs/kiln/spec.md": spec(lid(HOT, JAM), FAN)}).git("init", "-q")
    fill(project, change("tune", MODIFIED + lid(HOT.replace("shut", "locked"), JAM))).commit()
    fill(
        project,
        {"specs/kiln/spec.md": spec(lid(HOT.replace("Hot", "Heat"), JAM, text=THEIRS, name="Top"), FAN)},
    )
    rebase(project)
    renamed = HOT.replace("Hot", "Heat").replace("shut", "locked")
    assert archived(project) == spec(lid(renamed, JAM, text=THEIRS, name="Top"), FAN)


def test_a_scenario_that_the_change_renames_keeps_the_specs_name(project):
    ours = MODIFIED + lid(HOT.replace("Hot", "Too hot"), JAM)
    rebase(behind(project, lid(HOT, JAM), MODIFIED + lid(HOT.replace("shut", "locked"), JAM), ours))
    merged = HOT.replace("Hot\n", "Hot\n<!-- To be renamed: Too hot -->\n").replace("shut", "locked")
    assert archived(project) == spec(lid(merged, JAM), FAN)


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
            [lid(HOT), FAN, lid(JAM, DARK, text=CLASH, name="Bolt")],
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


def test_with_no_base_missing_scenarios_are_put_back(project):
    fill(
        project,
        {"specs/kiln/spec.md": spec(lid(HOT, JAM))} | change("tune", MODIFIED + lid(JAM, DARK, text=CLASH)),
    )
    assert "puts back the scenario “Hot”" in rebase(project)["rebase"]["notes"][0]
    assert archived(project) == spec(lid(HOT, JAM, DARK, text=CLASH))


@pytest.mark.parametrize(("side", "count"), [("change", 1), ("spec", 1), ("both", 2)])
def test_with_no_base_a_scenario_that_looks_renamed_is_asked_about(project, side, count):
    ours = lid(HOT.replace("Hot", "Very hot").replace("shut", "locked"), JAM)
    resolve(
        fill(project, {"specs/kiln/spec.md": spec(lid(HOT, JAM))} | change("tune", MODIFIED + ours)), side
    )
    text = archived(project)
    assert (text.count("above its limit"), "locked" in text) == (count, side != "spec")


def test_where_history_is_missing_no_word_of_the_spec_goes_unasked(project, monkeypatch):
    clone = Team(project, monkeypatch).shallow()
    resolve(clone, "change")
    assert STALE in archived(clone)


def test_only_the_stale_block_changes_and_undo_gives_back_the_same_bytes(project):
    def delta(text):
        return "\ufeff" + f"Intro  \n\n{MODIFIED}{lid(HOT, text=text)}> Why\n\n\n{BELL}".rstrip().replace(
            "\n", "\r\n"
        )

    before = behind(project, lid(HOT), MODIFIED + EDITED, delta(STALE)).files()
    changes = project.workspace.changes
    edit = changes.rebase(changes.plan_rebase("tune")).edit
    assert project.bytes(DELTA).decode() == delta(REBASED)
    changes.undo(edit)
    assert project.files() == before
    with pytest.raises(Conflict):
        changes.undo(edit)


@pytest.mark.parametrize("file", [DELTA, KILN])
def test_a_file_that_changed_after_the_preview_stops_the_rebase(project, file):
    changes = behind(project, lid(HOT), MODIFIED + EDITED, MODIFIED + lid(HOT, text=STALE)).workspace.changes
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
            | change("tune", MODIFIED + lid(JAM), capability=name),
        )
    before, write = project.files(), writes.replace_unchanged

    def full_disk(path, old, new):
        if "wheel" in path.parts:
            raise WriteFailed("The disk is full")
        write(path, old, new)

    monkeypatch.setattr(writes, "replace_unchanged", full_disk)
    assert rebase(project)["status"][0]["message"] == "The disk is full" and project.files() == before


def test_nothing_is_written_without_consent(project):
    before = behind(project, lid(HOT), MODIFIED + EDITED, MODIFIED + lid(HOT, text=STALE)).files()
    assert ask(project, "rebase", "tune")["status"][0]["code"] == "rebase_confirmation_required"
    assert (
        f"+{REBASED}"
        in tool(project, "openspec_rebase", change="tune", dry_run=True)["rebase"]["diffs"][0]["diff"]
    )
    assert "Would rebase 1 delta" in run(project.root, "rebase", "tune", "--dry-run")[1]
    assert "read-only" in project.cli("--readonly", "openspec", "rebase", "tune", "-y").stderr
    assert project.files() == before


def test_a_delta_with_conflict_markers_is_refused(project):
    fill(project, change("tune", MODIFIED + lid(HOT, text="<<<<<<< HEAD")))
    with pytest.raises(Refusal, match=r"spec\.md:4: .*conflict marker"):
        project.workspace.changes.plan_rebase("tune")


def test_a_person_is_asked_about_each_conflict_and_shown_the_result(project):
    behind(project, lid(HOT), MODIFIED + EDITED, MODIFIED + lid(HOT, JAM, text=CLASH))
    with Terminal(*NEXUS_TUI, "openspec", "rebase", "tune", "--root", str(project.root)) as terminal:
        terminal.sees("Keep which?")
        terminal.type("s\r")
        terminal.sees("Go ahead? [y/N]")
        terminal.type("y\r")
        assert terminal.exit_status() == 0
    assert archived(project) == spec(lid(HOT, JAM, text=THEIRS), FAN)


def edited(prefix, edits):
    """The requirement after some edits, whose new words say which side wrote them."""
    parts = [BASE, HOT, JAM]
    for number, (kind, part, at) in enumerate(edits):
        word, (heading, _, body) = f"{prefix}{number}", parts[part].rpartition("- **THEN** ")
        words = body.split()
        if kind == "scenario":
            parts.append(f"#### Scenario: {word}\n- **WHEN** {word}a\n- **THEN** {word}b\n\n")
        elif kind == "step":
            parts[part] = parts[part].rstrip() + (f"\n- **AND** {word}\n\n" if part else f" {word} MUST too.")
        elif "AND" not in body:
            at = 2 + at % (len(words) - 2)
            words[at : at + (kind == "replace")] = [word]
            parts[part] = f"{heading}- **THEN** {' '.join(words)}\n\n" if part else " ".join(words)
    return lid(*parts[1:], text=parts[0])


EDITS = st.lists(
    st.tuples(
        st.sampled_from(["insert", "replace", "step", "scenario"]), st.integers(0, 2), st.integers(0, 9)
    ),
    min_size=1,
    max_size=3,
)


@pytest.mark.slow
@settings(max_examples=100)
@given(EDITS, EDITS)
def test_a_rebase_loses_no_added_word_and_a_second_changes_nothing(our_edits, their_edits):
    folder = tempfile.mkdtemp(dir=".")
    ours, theirs = edited("Ours", our_edits), edited("Theirs", their_edits)
    project = behind(Project(Path(folder) / "shop"), lid(HOT, JAM), MODIFIED + theirs, MODIFIED + ours)
    added = {word for word in plain_words(ours + theirs) if word.startswith(("ours", "theirs"))}
    if conflicts := rebase(project).get("conflicts"):
        resolve(project, "change")
        added -= {
            word for each in conflicts for word in plain_words(each["sides"]["spec"]) if word[:6] == "theirs"
        }
    assert added <= set(plain_words(archived(project)))
    shutil.rmtree(folder)


def test_a_typed_answer_gets_its_heading_back(project):
    changes = behind(project, lid(HOT), MODIFIED + EDITED, MODIFIED + lid(HOT, text=CLASH)).workspace.changes
    (conflict,) = changes.plan_rebase("tune").conflicts
    changes.rebase(changes.plan_rebase("tune", {conflict.id: "It SHALL never open.\n"}))
    assert archived(project) == spec(lid(HOT, text="It SHALL never open."), FAN)
