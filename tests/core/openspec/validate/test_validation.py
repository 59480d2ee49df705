"""What we report beyond `openspec`. Its own rules are compared with it in tests/interop."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nexus_tui.core.base.diffs.diff import diff
from nexus_tui.core.needs.doctor import diagnose
from nexus_tui.core.openspec.parse.deltas import Delta
from nexus_tui.core.openspec.parse.specs import SpecText
from nexus_tui.core.openspec.registry import registry_path
from nexus_tui.core.openspec.validate.malformed_text import find_malformed
from nexus_tui.core.openspec.validate.spec_rules import check_spec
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
from tests.support.tools import tool

BELL = ADDED + requirement("Bell")


def issues(project, name):
    return [
        (each["level"], each.get("line"), each["message"])
        for each in ask(project, "validate", name)["items"][0]["issues"]
    ]


@pytest.mark.parametrize(
    ("tail", "code"),
    [
        ("## Added Requirement", "section_malformed"),
        ("### REMOVED Requirements", "section_malformed"),
        ("**MODIFIED Requirements**", "section_malformed"),
        ("## REMOVED", "section_malformed"),
        ("#### Requirement: Deep", "requirement_malformed"),
        ("### Requirement Horn", "requirement_malformed"),
        ("### Requirment: Horn", "requirement_malformed"),
        ("### Requirement：全角", "requirement_malformed"),
        ("  ### Requirement: Indented", "requirement_malformed"),
        ("**Requirement: Bold**", "requirement_malformed"),
        (REMOVED + "- Fan", "requirement_malformed"),
        (REMOVED + "### Fan", "requirement_malformed"),
        (RENAMED + "- FROM: Fan", "rename_malformed"),
        (RENAMED + "Fan -> Vent", "rename_malformed"),
        (RENAMED + "### Requirement: Fan", "rename_malformed"),
        (REMOVED + "<!-- later\n### Requirement: Fan -->", "commented_operation"),
        (REMOVED + "<!-- - `### Requirement: Fan` -->", "commented_operation"),
        ("## Notes\nAsk the potter.", "text_unmerged"),
    ],
)
def test_what_a_merge_would_lose_is_an_issue_on_its_line(tail, code):
    delta = Delta(BELL + tail)
    assert [(each.code, each.line) for each in find_malformed(delta, new_spec=False)] == [
        (code, len(delta.lines))
    ]
    assert delta.size == 1


@pytest.mark.parametrize(
    "tail",
    [
        REMOVED + "None.",
        REMOVED + "- None",
        REMOVED + requirement("Fan", "**Reason**: old\n- really"),
        "```\n## ADD Requirements\n```",
        "Use `<!--` here\n\n" + requirement("B") + "-->",
    ],
)
def test_ordinary_text_raises_no_alarm(tail):
    assert list(find_malformed(Delta(BELL + tail), new_spec=False)) == []


def test_a_delta_that_archive_would_refuse_fails_only_under_strict(project):
    fill(project, change("tune", MODIFIED + requirement("Bell", "It SHALL ring.")) | change("first"))
    assert [run(project.root, "validate", "tune", *flags)[0] for flags in ([], ["--strict"])] == [0, 1]
    ((level, line, message),) = issues(project, "tune")
    assert (level, line, "“first” adds it" in message) == ("WARNING", 3, True)


@pytest.mark.parametrize(
    ("one", "two", "overlap"),
    [
        (MODIFIED + requirement("Lid", "It SHALL a."), MODIFIED + requirement("Lid", "It SHALL b."), True),
        (
            RENAMED + rename("Lid", "Top") + MODIFIED + requirement("Top", "It SHALL a."),
            REMOVED + requirement("Lid"),
            True,
        ),
        (RENAMED + rename("Lid", "Bell"), BELL, True),
        (MODIFIED + requirement("Lid", "It SHALL a."), MODIFIED + requirement("Fan", "It SHALL b."), False),
        (MODIFIED + requirement("Lid"), MODIFIED + requirement("Lid", "It SHALL b."), False),
    ],
)
def test_overlap_is_found_by_what_each_change_would_do(project, one, two, overlap):
    fill(project, change("one", one) | change("two", two))
    for name, other in (("one", "two"), ("two", "one")):
        assert [level for level, _, message in issues(project, name) if f"changed by {other}" in message] == [
            "INFO"
        ] * overlap
    assert run(project.root, "validate", "--changes", "--strict")[0] == 0


def test_doctor_warns_of_miscounted_tasks_with_file_and_line(project):
    fill(
        project,
        change("tune", tasks="- [x] a\n```\n- [ ] b\n```\n<!--\n- [ ] c\n-->\n- [TODO] d\n- [a](b)\n"),
    )
    found = [
        (each.code, each.file.name, each.line) for each in diagnose(project.workspace.observer.refresh())
    ]
    assert found == [
        ("task_hidden", "tasks.md", 3),
        ("task_hidden", "tasks.md", 6),
        ("task_uncounted", "tasks.md", 8),
    ]
    assert ask(project, "list")["changes"][0]["totalTasks"] == 3


def test_a_change_is_shown_without_a_proposal(project):
    assert ask(fill(project, {"changes/tune/specs/kiln/spec.md": BELL}), "show", "tune")["deltaCount"] == 1


def test_the_reference_index_stays_within_its_limit(project):
    project.write(
        registry_path(),
        f"version: 1\nstores:\n  big: {{backend: {{type: git, local_path: {project.root}/big}}}}",
    )
    project.write("big/.openspec-store/store.yaml", "version: 1\nid: big")
    project.write("big/openspec/config.yaml", "")
    for number in range(200):
        project.write(f"big/openspec/specs/s{number:03}/spec.md", "## Purpose\n" + "x" * 400)
    fill(project, change("tune") | {"config.yaml": "references: [big]"})
    (store,) = ask(project, "instructions", "apply", "--change", "tune")["references"]
    assert 150 < len(store["specs"]) < 170 and store["status"][0]["code"] == "reference_index_truncated"


@pytest.mark.parametrize(
    "words",
    [
        "list",
        "list --specs",
        "show tune --diff",
        "show kiln",
        "validate --all",
        "status --all",
        "doctor",
        "context",
        "schemas",
        "templates",
        "store doctor",
        *(f"instructions {each} --change tune" for each in ("specs", "apply", "archive")),
    ],
)
def test_each_command_has_text_for_a_person(project, words):
    fill(project, change("tune", MODIFIED + requirement("Lid", "It SHALL \x1b[2Jlock.")))
    status, out, err = run(project.root, *words.split())
    assert (status, err) == (0, "") and out.strip() and not out.startswith(("{", "[")) and "\x1b" not in out


@pytest.mark.parametrize(
    "words", ["nonsense", "list --nonsense", "show", "validate", "templates --schema none", "store"]
)
def test_every_failure_is_one_json_document(project, words):
    assert ask(fill(project, {}), *words.split())["status"][0]["severity"] == "error"


def test_the_tools_give_the_commands_documents(project):
    fill(project, change("tune", ADDED + requirement("Bell", scenarios=[])))
    assert tool(project, "openspec_status", change="tune", schema="spec-driven") == ask(
        project, "status", "--change", "tune"
    )
    assert tool(project, "openspec_show", item="none") == ask(project, "show", "none")
    assert tool(project, "openspec_schemas") == {"schemas": ask(project, "schemas")}
    assert tool(project, "openspec_validate", all=True)["summary"]["totals"]["failed"] == 1


@given(st.text("abc", max_size=12), st.text("abc", max_size=12))
def test_a_diff_turns_one_sequence_into_the_other(old, new):
    steps = diff(old, new)
    assert ["".join(item for sign, item in steps if sign != skipped) for skipped in "+-"] == [old, new]


@pytest.mark.parametrize(
    "piece", [" ", "#", "*", "`", "<!--", "- ", "[", "\t#", "### Requirement: a\n", "## a\n", "#### a\n"]
)
def test_hostile_lines_are_parsed_whole(piece):
    """Anything worse than linear would not finish."""
    prefixes = ["", "### Requirement:", "- FROM:", "## ADDED", "**"]
    body = "\n".join(prefix + piece * 8_000 + "x" for prefix in prefixes)
    delta = Delta(RENAMED + body + "\n" + REMOVED + body + "\n" + BELL)
    assert all(each.line for each in find_malformed(delta, new_spec=False))
    assert all(each.message for each in check_spec(SpecText(spec(body, requirement("Last")))))
