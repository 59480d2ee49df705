import itertools
import json
import os
import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nexus_tui.cli.main import main
from nexus_tui.core.openspec.archive.merge import merge
from nexus_tui.core.openspec.edits import simulate
from nexus_tui.core.openspec.parse.deltas import Delta
from nexus_tui.core.openspec.parse.specs import SpecText
from tests.support.openspec import (
    ADDED,
    BASE,
    MODIFIED,
    PURPOSE,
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

KILN, LOCK = "openspec/specs/kiln/spec.md", "openspec/changes/archive/.openspec-archive.lock"
DYING = os.path.join(os.path.dirname(__file__), "../../../support/dying.py")
BELL, LID, FAN = requirement("Bell"), requirement("Lid"), requirement("Fan")
NEW_LID = requirement("Lid", "It SHALL lock.")


def archive(project, *options, name="tune"):
    return ask(project, "archive", name, "--yes", *options)


def refusal(project, *options, name="tune"):
    before = project.files()
    result = archive(project, *options, name=name)
    assert result["archive"] is None and project.files() == before
    return result["status"][0]["code"]


def test_operations_apply_in_order_whatever_order_they_are_written_in(project):
    top = requirement("Top", "It SHALL lock.")
    delta = (
        ADDED
        + LID
        + MODIFIED
        + top
        + ADDED
        + BELL
        + REMOVED
        + "- `### Requirement: Fan`\n"
        + RENAMED
        + rename("Lid", "Top")
    )
    result = archive(fill(project, change("tune", delta)))["archive"]
    assert result["totals"] == {"added": 2, "modified": 1, "removed": 1, "renamed": 1}
    assert project.bytes(KILN).decode() == spec(top, LID, BELL)
    assert project.has(f"openspec/changes/archive/{time.strftime('%Y-%m-%d')}-tune/tasks.md")


NAMES = ["A", "B", "C", "D", "E"]
FILLERS = st.sampled_from(["", "\n\n", "```\n### Requirement: A\n\n\n```\n", "  \n"])


@given(
    st.lists(
        st.tuples(st.sampled_from(["keep", "keep", "modify", "remove", "rename"]), FILLERS),
        min_size=1,
        max_size=5,
    ),
    st.booleans(),
    st.sampled_from(["", "## Notes\n\n\nKept.", "## Notes\nKept.\n"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "\ufeff"]),
)
def test_a_merge_changes_only_the_requirements_that_its_delta_names(fates, adds, tail, newline, mark):
    head = f"# kiln\n\n\n{PURPOSE}## Requirements\nA preamble.  \n\n"
    blocks = {name: requirement(name) + filler for name, (_, filler) in zip(NAMES, fates, strict=False)}
    delta, expected = ADDED + BELL if adds else "", []
    for name, (fate, _) in zip(NAMES, fates, strict=False):
        delta += {
            "keep": "",
            "modify": MODIFIED + requirement(name, "It SHALL differ."),
            "remove": REMOVED + f"### Requirement: {name}\n",
            "rename": RENAMED + rename(name, name * 2),
        }[fate]
        expected += [] if fate == "remove" else [name * 2 if fate == "rename" else name]
    original = (head + "".join(blocks.values()) + tail).replace("\n", newline)
    parsed = SpecText(original)
    merged = merge(mark + original, parsed, simulate(Delta(delta), parsed).edits).text
    after = SpecText(merged.removeprefix(mark))
    assert list(after.by_name) == expected + ["Bell"] * adds
    assert merged.startswith(mark + head.rstrip("\n").replace("\n", newline)) and merged.endswith(
        tail.replace("\n", newline)
    )
    assert "\n" not in merged.replace(newline, "")
    for name, (fate, _) in zip(NAMES, fates, strict=False):
        if fate == "keep":
            assert after.by_name[name].raw == parsed.by_name[name].raw
        elif fate == "modify":
            assert after.by_name[name].text == "It SHALL differ."
    assert merged == mark + original or delta


@pytest.mark.parametrize(
    "note", ["> Insurer's rule.", "Note: see the manual.", "<!-- why -->", "---", "### Cooling"]
)
def test_what_follows_a_modified_requirement_is_kept(project, note):
    fill(project, change("tune", MODIFIED + NEW_LID) | {"specs/kiln/spec.md": spec(LID, f"{note}\n\n", FAN)})
    archive(project)
    assert project.bytes(KILN).decode() == spec(NEW_LID, f"{note}\n\n", FAN)


@pytest.mark.parametrize(
    ("delta", "warning"),
    [
        (ADDED + "### Sounds\n\n" + BELL, None),
        (ADDED + BELL + "### More\nAbout them.\n", "More About them"),
        (ADDED + BELL + "<!--\n" + requirement("Later") + "-->\n", "inside a comment"),
        (ADDED + BELL + "<!--\n" + REMOVED + FAN + "-->\n", "inside a comment"),
        (ADDED + BELL + REMOVED + "### Requirement: Never\n", "not in the spec"),
        ("\ufeff" + (ADDED + BELL + ADDED + LID).replace("\n", "\r\n"), None),
    ],
)
def test_only_the_requirement_reaches_the_spec_and_the_rest_is_told(project, delta, warning):
    result = archive(fill(project, change("tune", delta)))["archive"]
    assert project.bytes(KILN).decode() == spec(LID, FAN, BELL)
    assert warning in " ".join(result["warnings"]) if warning else "warnings" not in result


@pytest.mark.parametrize(
    ("delta", "code"),
    [
        (MODIFIED + requirement("Lied"), "archive_spec_update_failed"),
        (MODIFIED + requirement("lid"), "archive_spec_update_failed"),
        (ADDED + requirement("LID"), "archive_spec_update_failed"),
        (ADDED + NEW_LID, "archive_spec_update_failed"),
        (REMOVED + requirement("fan"), "archive_spec_update_failed"),
        (RENAMED + rename("lid", "Top"), "archive_spec_update_failed"),
        (RENAMED + rename("Lid", "fan"), "archive_spec_update_failed"),
        (MODIFIED + requirement("Lid", scenarios=["Other"]), "archive_spec_update_failed"),
        (ADDED + BELL + "### Horn\nIt SHALL sound.\n", "archive_validation_failed"),
        (ADDED + BELL + "## REMOVE Requirements\n" + FAN, "archive_validation_failed"),
        (ADDED + BELL + REMOVED + "- Fan\n", "archive_validation_failed"),
        (ADDED + BELL + "```\n" + REMOVED + FAN, "archive_validation_failed"),
        (ADDED + BELL + "### Scenario: Shallow\n- WHEN\n", "archive_validation_failed"),
        ("Only prose.", "archive_validation_failed"),
        (REMOVED + LID + FAN, "archive_spec_validation_failed"),
    ],
)
def test_one_bad_delta_stops_them_all(project, delta, code):
    fill(project, change("tune", capability="area/new") | change("tune", delta))
    assert refusal(project) == code


def test_a_spec_is_made_with_its_purpose_and_another_retired(project):
    retire = {"changes/tune/.openspec.yaml": "schema: spec-driven\nretire_capabilities: true"}
    fill(
        project,
        change("tune", PURPOSE + ADDED + BELL, capability="area/new")
        | change("tune", REMOVED + LID + FAN)
        | retire,
    )
    project.write(KILN, BASE["specs/kiln/spec.md"] + "\n# Appendix\n")
    assert refusal(project) == "archive_spec_validation_failed"
    project.write(KILN, BASE["specs/kiln/spec.md"])
    archive(project)
    assert project.bytes("openspec/specs/area/new/spec.md").decode() == spec(BELL).replace(
        "# kiln", "# area/new Specification"
    )
    assert not project.has("openspec/specs/kiln")


def test_json_never_prompts_and_a_dry_run_writes_nothing(project):
    before = fill(project, change("tune", tasks="- [ ] Open") | change("done")).files()
    assert ask(project, "archive", "tune")["status"][0]["code"] == "archive_tasks_incomplete"
    assert ask(project, "archive", "done")["status"][0]["code"] == "archive_confirmation_required"
    dry = tool(project, "openspec_archive", change="tune", dry_run=True)["archive"]
    assert dry["openTasks"] == ["Open"] and "+### Requirement: Bell" in dry["diffs"][0]["diff"]
    assert "read-only" in project.cli("--readonly", "openspec", "archive", "done", "-y").stderr
    assert project.files() == before and not project.has("openspec/changes/archive")


@pytest.mark.parametrize(
    ("answer", "status", "archived"), [("y\r", 0, True), ("n\r", 1, False), ("\x04", 130, False)]
)
def test_a_person_is_asked(project, answer, status, archived):
    with Terminal(
        *NEXUS_TUI, "openspec", "archive", "tune", "--root", str(fill(project, change("tune")).root)
    ) as terminal:
        terminal.sees("Go ahead? [y/N]")
        terminal.type(answer)
        assert (terminal.exit_status(), project.has("openspec/changes/tune")) == (status, not archived)


@pytest.mark.slow
def test_a_killed_archive_recovers_to_the_whole_old_or_the_whole_new_state(tmp_path):
    def fresh(name):
        files = change("tune", MODIFIED + NEW_LID) | change("tune", capability="area/new")
        return fill(Project(tmp_path / name), files)

    old, finished, seen = fresh("old").files(), fresh("new"), set()
    archive(finished)
    for step in itertools.count():
        project = fresh(str(step))
        command = [sys.executable, DYING, str(step), "openspec", "archive", "tune", "--yes"]
        if subprocess.run(command, cwd=project.root, capture_output=True, check=False).returncode == 0:
            break
        # A process that dies between making its lock and naming itself in it is known to be gone only by age.
        if project.has(LOCK) and not project.bytes(LOCK):
            project.age(LOCK, 60)
        assert main(["doctor", "--fix", "--root", str(project.root)]) == 0
        state = {name: data for name, data in project.files().items() if "/archive/." not in name}
        assert state in (old, finished.files())
        seen.add(state == old)
        archive(project)
        assert project.files() == finished.files()
    assert seen == {True, False}


@pytest.mark.parametrize(
    ("pid", "age", "breaks"),
    [(2**31 - 2, 60, True), (2**31 - 2, 0, False), (os.getpid(), 60, False)],
    ids=["dead", "fresh", "live"],
)
def test_a_lock_is_broken_only_when_old_and_ownerless(project, short_wait, pid, age, breaks):
    fill(project, change("tune")).write(LOCK, {"pid": pid, "nonce": "0"})
    project.age(LOCK, age)
    assert archive(project)["archive"] if breaks else refusal(project) == "archive_target_exists"
    assert project.has(LOCK) != breaks


def test_a_cloned_journal_cannot_reach_outside_the_specs(project):
    project.write("src/main.py", "code")
    journal = {
        "version": 1,
        "root": "",
        "source": "changes/tune",
        "target": "changes/archive/x",
        "files": [["../src/main.py", "evil", "code"]],
    }
    fill(project, change("tune")).write(
        "openspec/changes/archive/.nexus-tui-archive.json", json.dumps(journal)
    )
    assert run(project.root, "archive", "tune", "--yes")[0] == 1
    assert project.bytes("src/main.py") == b"code"


@pytest.mark.parametrize(
    "old",
    [
        LID + "| a | b |\n",
        LID + "```\nexample\n```\n",
        LID + "##### Legal\nText\n",
        LID.rstrip() + "\n> Close behind\n",
        requirement("Lid", "It SHALL work.\n<!-- why -->"),
        requirement("Lid", "It SHALL work.\n\nNote: legal"),
    ],
)
def test_no_note_in_a_modified_requirement_goes_in_silence(project, old):
    fill(project, change("tune", MODIFIED + NEW_LID) | {"specs/kiln/spec.md": spec(old, FAN)})
    (warning,) = archive(project)["archive"]["warnings"]
    assert "leaves" in warning


@pytest.mark.parametrize(
    "delta",
    [REMOVED + "### Requirement: Fan\n", MODIFIED + requirement("Fan", "It SHALL spin.") + "EXAMPLES"],
)
def test_a_section_after_a_requirement_is_not_part_of_it(project, delta):
    examples = "### Examples\nProse\n\n#### One\nText\n"
    fill(
        project,
        change("tune", delta.replace("EXAMPLES", examples))
        | {"specs/kiln/spec.md": spec(LID, FAN, examples)},
    )
    assert archive(project)["archive"] and project.bytes(KILN).decode().count(examples) == 1


@pytest.mark.parametrize(
    ("kept", "dropped"),
    [
        (
            requirement("B", "It SHALL strip <!-- from input.") + requirement("C", "It SHALL draw a --> b."),
            "",
        ),
        (BELL + "```\n<!--\n## Title\n-->\n```\n", "<!--\n### Requirement: Later\n-->\n"),
    ],
)
def test_comment_signs_in_prose_and_fences_are_text(project, kept, dropped):
    archive(fill(project, change("tune", ADDED + kept + dropped)))
    assert project.bytes(KILN).decode() == spec(LID, FAN, kept)


def test_nothing_is_added_inside_an_unclosed_fence(project):
    assert (
        refusal(fill(project, change("tune") | {"specs/kiln/spec.md": spec(LID, "```")}))
        == "archive_spec_update_failed"
    )


def test_a_purpose_keeps_its_subheadings(project):
    purpose = PURPOSE + "### Scope\nWheels.\n\n"
    archive(fill(project, change("tune", purpose + ADDED + BELL, capability="wheel")))
    assert purpose in project.bytes("openspec/specs/wheel/spec.md").decode()
