"""What a rebase does with scenarios that only one side has, and the rule that it writes nothing of its own."""

import random
import re

import pytest

from nexus_tui.core.needs.doctor import diagnose
from nexus_tui.core.openspec.history.base_record import BaseRecord
from nexus_tui.core.openspec.history.wording import tokens
from nexus_tui.core.openspec.parse.deltas import Delta
from nexus_tui.core.openspec.parse.sentences import parts_of, sentences
from tests.support.drift import BASE, KILN, STALE, THEIRS, Team, archive
from tests.support.openspec import MODIFIED, RENAMED, ask, change, fill, rename, spec
from tests.support.project import Project
from tests.support.rebasing import DARK, DELTA, FAN, HOT, JAM, archived, behind, lid, rebase, resolve

COLD = "#### Scenario: Cold\n- **WHEN** the kiln is below its limit\n- **THEN** the lid stays free\n\n"
VERY_HOT = HOT.replace("Hot", "Very hot")


def plain(project, theirs, ours):
    return fill(project, {"specs/kiln/spec.md": spec(theirs, FAN)} | change("tune", MODIFIED + ours))


@pytest.mark.parametrize(
    ("ours", "first", "results"),
    [
        ([JAM], "spec", {"spec": [HOT, JAM], "change": [JAM]}),
        ([VERY_HOT, JAM], "change", {"change": [VERY_HOT, JAM], "both": [HOT, VERY_HOT, JAM]}),
        ([COLD, JAM], "both", {"both": [HOT, COLD, JAM], "change": [COLD, JAM], "spec": [HOT, JAM]}),
    ],
    ids=["left out", "renamed", "opposite"],
)
def test_a_scenario_that_the_author_may_have_seen_is_asked_about(tmp_path, ours, first, results):
    for side, scenarios in results.items():
        project = plain(Project(tmp_path / side), lid(HOT, JAM), lid(*ours))
        assert "rebase tune" in archive(project, "tune")["status"][0]["fix"]
        (conflict,) = rebase(project)["conflicts"]
        assert next(iter(conflict["sides"])) == first
        resolve(project, side)
        assert archived(project) == spec(lid(*scenarios), FAN)


def test_only_the_scenario_that_the_spec_gained_is_put_back_unasked(project):
    behind(project, lid(HOT, JAM), MODIFIED + lid(HOT, JAM, DARK), MODIFIED + lid(HOT, text=STALE))
    assert [each["question"] for each in rebase(project)["conflicts"]] == [
        "The change leaves out the scenario “Jam”"
    ]
    resolve(project, "change")
    assert archived(project) == spec(lid(HOT, DARK, text=STALE), FAN)


def test_a_scenario_gained_before_the_change_was_begun_is_not_put_back_unasked(project, monkeypatch):
    team = Team(project, monkeypatch)
    for day, files in enumerate([lid(HOT), lid(HOT, JAM)], 2):
        fill(project, {"specs/kiln/spec.md": spec(files, FAN)})
        team.commit(day)
    fill(project, change("tune", MODIFIED + lid(HOT, text=STALE)))
    team.commit(9)
    assert "leaves out the scenario “Jam”" in rebase(project)["conflicts"][0]["question"]


def test_two_new_scenarios_for_the_same_conditions_are_asked_about(project):
    other = JAM.replace("Jam", "Stuck").replace("an alarm sounds", "nothing happens")
    behind(project, lid(HOT), MODIFIED + lid(HOT, JAM), MODIFIED + lid(HOT, other))
    resolve(project, "spec")
    assert archived(project) == spec(lid(HOT, JAM), FAN)


@pytest.mark.parametrize("also_edited", [False, True])
def test_a_rename_is_followed_only_if_an_edit_did_nothing_else(project, monkeypatch, also_edited):
    team, heat = Team(project, monkeypatch), HOT.replace("Hot", "Heat")
    locked = heat.replace("shut", "locked")
    plain(project, lid(HOT, JAM), lid(HOT.replace("shut", "locked"), JAM))
    for day, scenario in enumerate([HOT, *([] if also_edited else [heat]), heat.replace("its", "the")], 2):
        fill(project, {"specs/kiln/spec.md": spec(lid(scenario, JAM), FAN)})
        team.commit(day)
    if also_edited:
        assert "lacks the spec's “Heat”" in rebase(project)["conflicts"][0]["question"]
    else:
        rebase(project)
        assert archived(project) == spec(lid(locked.replace("its", "the"), JAM), FAN)


def test_a_removal_on_purpose_outlives_later_edits_of_the_spec(project):
    fill(project, {"specs/kiln/spec.md": spec(lid(HOT, JAM), FAN)})
    fill(project, change("tune", RENAMED + rename("Lid", "Top") + MODIFIED + lid(HOT, name="Top")))
    resolve(project, "change")
    project.write(DELTA, project.bytes(DELTA).replace(b"It is written anew", b"Bolts are gone"))
    fill(project, {"specs/kiln/spec.md": spec(lid(HOT, JAM, DARK, text=THEIRS), FAN)})
    assert archive(project, "tune")["status"][0]["code"] == "archive_spec_drift"
    assert rebase(project)["rebase"]["changed"] and b"Bolts are gone" in project.bytes(DELTA)
    assert archived(project) == spec(lid(HOT, DARK, text=THEIRS, name="Top"), FAN)
    (entry,) = ask(project, "history", "kiln")["history"]
    assert [each["operation"] for each in entry["requirements"]] == ["RENAMED", "MODIFIED"]


@pytest.mark.parametrize("moved_to", [JAM, DARK])
def test_a_deleted_step_that_the_change_has_moved_is_asked_about(project, moved_to):
    step = "- **AND** a lamp glows\n\n"
    ours = [HOT, *([JAM] if moved_to == DARK else []), moved_to[:-1] + step]
    behind(project, lid(HOT[:-1] + step, JAM), MODIFIED + lid(HOT, JAM), MODIFIED + lid(*ours))
    resolve(project, "spec")
    assert archived(project) == spec(lid(HOT, JAM), FAN)


def test_a_replacement_keeps_the_deltas_line_endings_mark_and_note(project):
    plain(project, lid(HOT, JAM), "").write(DELTA, f"\ufeff{MODIFIED}{lid(HOT)}> Why\n".replace("\n", "\r\n"))
    resolve(project, "change")
    written = project.bytes(DELTA).decode()
    assert written.startswith("\ufeff") and "\n" not in written.replace("\r\n", "")
    assert archived(project) == spec(lid(HOT) + "> Why\n\n", FAN)


PENDING = COLD.replace("Cold\n", "Hot\n<!-- To be renamed: Cold -->\n")


def test_a_pending_rename_in_a_delta_never_reaches_the_spec(project):
    before = plain(project, lid(HOT, JAM), lid(PENDING, JAM)).bytes(KILN)
    assert "rebase tune" in archive(project, "tune", "--no-validate")["status"][0]["fix"]
    assert project.bytes(KILN) == before
    resolve(project, "both")
    assert archived(project) == spec(lid(HOT, COLD, JAM), FAN)


def test_doctor_finds_a_pending_rename_in_a_spec_and_a_rebase_does_not_copy_it(project):
    plain(project, lid(PENDING, JAM), lid(JAM, text=STALE))
    (found,) = [
        each for each in diagnose(project.workspace.observer.refresh()) if each.code == "rename_pending"
    ]
    assert (found.target, found.line) == ("spec:kiln", 12)
    resolve(project, "spec")
    assert "To be renamed" not in archived(project)


def _edited(chance, side):
    """The requirement after a few edits of its words, sentences, steps and scenarios."""
    parts = {"": [BASE, "Potters MUST be told.", "盖子必须关闭。"]}
    parts |= {each.split()[2]: each.strip().split("\n")[1:] for each in (HOT, JAM, COLD)}
    for number in range(chance.randint(1, 3) if side else 0):
        name, word = chance.choice(list(parts)), f"{side}{number}"
        lines, kind = (
            parts[name],
            chance.choice(["word", "word", "add", "delete", "move", "new", "name", "drop"]),
        )
        at = chance.randrange(len(lines))
        if kind == "word":
            old = chance.choice([each for each in tokens(lines[at]) if each.islower() or not each.isascii()])
            lines[at] = (
                lines[at].replace(old, chance.choice([word, f"not {old}"]), 1) if old != "。" else lines[at]
            )
        elif kind == "add":
            lines.insert(at + 1, f"- **AND** {word} holds" if name else f"Only {word} counts.")
        elif kind in ("delete", "move") and len(lines) > 1:
            line = lines.pop(at)
            lines += [line] if kind == "move" else []
        elif kind == "new":
            parts[word] = [f"- **WHEN** the kiln is {word}", "- **THEN** the lid stays shut"]
        elif name and kind in ("name", "drop") and len(parts) > 2:
            parts |= {word: lines} if kind == "name" else {}
            del parts[name]
    statement = " ".join(parts.pop(""))
    return lid(
        *("\n".join([f"#### Scenario: {name}", *lines, "\n"]) for name, lines in parts.items()),
        text=statement,
    )


def _written(block):
    return {(key[0], tokens(each)) for key, part in parts_of(block).items() for each in sentences(part.body)}


@pytest.mark.parametrize(
    "seeds", [range(150), pytest.param(range(150, 1000), marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_every_sentence_and_step_was_written_whole_by_one_side_under_that_heading(project, seeds):
    merged, changes = 0, project.workspace.changes
    for seed in seeds:
        chance = random.Random(seed)
        texts = [_edited(chance, side) for side in ("", "ours", "theirs")]
        record = BaseRecord().with_seen([("kiln", "Lid", texts[0].rstrip())]).written
        plain(project, texts[2], texts[1]).write("openspec/changes/tune/.base.json", record)
        if (plan := changes.plan_rebase("tune")).conflicts:
            continue
        merged += 1
        # This is what `rebase --yes` writes, without its wait for the disk.
        fill(project, {name: new for name, _, new in plan.rewrite.files})
        base, ours, theirs = map(_written, texts)
        result = _written(Delta(project.bytes(DELTA).decode()).modified[0].raw)
        # Where history shows that the spec renamed a scenario, our steps go under its new name.
        followed = dict(re.findall(r"“(\w+)” is now called “(\w+)”", " ".join(plan.notes)))
        base, ours = ({(followed.get(name, name), each) for name, each in side} for side in (base, ours))
        assert (ours | theirs) - base <= result <= ours | theirs, seed
        assert not result & (base - ours) and not result & (base - theirs), seed
        again = changes.plan_rebase("tune")
        assert not (again.conflicts or again.rewrite.files), seed
    assert merged > len(seeds) / 3
