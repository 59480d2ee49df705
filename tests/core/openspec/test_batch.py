import itertools
import re
import subprocess
import sys
from pathlib import Path

import pytest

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
)
from tests.support.tools import tool

DYING = Path(__file__).parents[2] / "support/dying.py"


def adding(name, **options):
    return change(name, ADDED + requirement(name.title()), **options)


def needs(name, other):
    return {f"changes/{name}/.openspec.yaml": f"schema: spec-driven\ndepends_on: [{other}]\n"}


def outcome(answer):
    left = {each["change"]: each["status"][0]["code"] for each in answer["left"]}
    return [each["change"] for each in answer["archived"]], left


def test_finished_changes_go_in_order_of_dependency_and_the_rest_say_why(project):
    fill(
        project,
        {
            **adding("a"),
            **needs("a", "z"),
            **change("b", MODIFIED + requirement("Z", "It SHALL ring.")),
            **change("broken", ADDED + requirement("Bad", scenarios=())),
            **adding("busy", tasks="- [ ] 1.1 Do\n"),
            **adding("empty", tasks=""),
            **adding("waits"),
            **needs("waits", "busy"),
            **adding("z"),
        },
    )
    expected = ["z", "a", "b"], {"broken": "archive_validation_failed", "waits": "archive_dependency_open"}
    before, preview = project.files(), ask(project, "archive", "--finished", "--dry-run")
    assert (outcome(preview), preview["archived"][2]["checkedAgainAfter"]) == (expected, ["z"])
    assert ask(project, "archive", "--finished")["status"][0]["code"] == "archive_confirmation_required"
    assert project.files() == before
    status, out, err = run(project.root, "archive", "--finished", "--yes")
    assert (status, out.splitlines()[-1], err.splitlines()[-1]) == (
        1,
        "Archived 3 changes and left 2.",
        "[5/5] b",
    )
    assert b"It SHALL ring." in project.bytes("openspec/specs/kiln/spec.md")


def test_a_change_written_on_top_of_another_goes_after_it(project):
    first, second = (
        MODIFIED + requirement("Lid", scenarios=each) for each in (("Usual", "Hot"), ("Usual", "Hot", "Cold"))
    )
    fill(project, {**change("z", first), **change("a", second)})
    assert outcome(tool(project, "openspec_archive", changes=["a", "z"], yes=True)) == (["z", "a"], {})


def test_the_second_of_two_edits_to_a_requirement_does_not_undo_the_first(project):
    edits = {"a": "It SHALL work fast.", "b": "It SHALL always work."}
    for name, text in edits.items():
        fill(project, change(name, MODIFIED + requirement("Lid", text)))
    answer = ask(project, "archive", "a", "--yes", "b", "typo")
    assert outcome(answer) == (["a"], {"b": "archive_spec_drift", "typo": "archive_change_not_found"})


def test_changes_that_depend_on_each_other_are_both_left(project):
    fill(project, {**adding("a"), **needs("a", "b"), **adding("b"), **needs("b", "a")})
    assert outcome(ask(project, "archive", "--finished", "--yes"))[0] == []


def test_a_change_that_was_edited_after_the_preview_is_left(project):
    batch = fill(project, {**adding("a"), **adding("b")}).workspace.changes.batch(["a", "b"])
    preview = batch.preview()
    fill(project, change("b", ADDED + requirement("Unseen")))
    assert [bool(each.left_because) for each in batch.run(preview)] == [False, True]


def test_nothing_to_archive_is_no_failure(project):
    assert run(fill(project, {}).root, "archive", "--finished") == (
        0,
        "No change has all its tasks done.\n",
        "",
    )


@pytest.mark.slow
def test_a_kill_at_any_step_leaves_each_change_whole(project, tmp_path):
    for step in itertools.count(0, 3):
        each = fill(type(project)(tmp_path / str(step)), {**adding("a"), **adding("b")})
        command = [sys.executable, DYING, str(step), "openspec", "archive", "--finished", "--yes"]
        finished = subprocess.run(command, cwd=each.root, capture_output=True, check=False).returncode == 0
        each.workspace.changes.recover()
        for name in "ab":
            merged = f"Requirement: {name.title()}".encode() in each.bytes("openspec/specs/kiln/spec.md")
            assert merged != each.has(f"openspec/changes/{name}")
        if finished:
            break
    assert step > 9


def _gone(name):
    return REMOVED + f"### Requirement: {name}\n**Reason**: unused\n"


@pytest.mark.parametrize(
    ("later", "earlier", "names"),
    [
        (_gone("Bell"), ADDED + requirement("Bell"), ["Lid", "Fan"]),
        (_gone("Top"), RENAMED + rename("Lid", "Top"), ["Fan"]),
        (ADDED + requirement("Fan", "It SHALL spin."), _gone("Fan"), ["Lid", "Fan"]),
        (RENAMED + rename("Lid", "Fan"), RENAMED + rename("Fan", "Vent"), ["Fan", "Vent"]),
        (RENAMED + rename("Lid", "Top"), MODIFIED + requirement("Lid", "It SHALL shut."), ["Top", "Fan"]),
    ],
)
def test_a_change_comes_after_the_one_whose_result_it_needs(project, later, earlier, names):
    result = ask(fill(project, change("a", later) | change("b", earlier)), "archive", "--finished", "--yes")
    assert [each["change"] for each in result["archived"]] == ["b", "a"]
    assert re.findall("### Requirement: (.*)", project.bytes("openspec/specs/kiln/spec.md").decode()) == names


def test_a_removal_waits_for_the_unfinished_change_that_adds_the_requirement(project):
    before = fill(project, change("drop", _gone("Bell")) | change("add", tasks="- [ ] Do\n")).files()
    for words in (["--finished"], ["drop"]):
        assert "Archive add first" in "".join(run(project.root, "archive", *words, "--yes")[1:])
    assert project.files() == before


@pytest.mark.parametrize(
    ("metadata", "named", "is_held"),
    [
        ("goal: Fix: it", ".openspec.yaml", True),
        ("depends_on: [ghost]", "ghost", True),
        ("depends_on: []\ndependsOn: ghost", "ghost", True),
        ("depend_on: [other]", "depend_on", False),
    ],
)
def test_a_fault_in_the_metadata_is_named(project, metadata, named, is_held):
    fill(project, change("mine") | {"changes/mine/.openspec.yaml": f"schema: spec-driven\n{metadata}\n"})
    status, said, _ = run(project.root, "validate", "mine", "--strict")
    assert status == 1 and named in said
    assert project.workspace.observer.refresh().specs.changes[0].finished != is_held
    status, said, _ = run(project.root, "archive", "--finished", "--yes")
    assert named in said and (status == 1) == ("Left mine" in said) == is_held
