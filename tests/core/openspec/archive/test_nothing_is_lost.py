"""Specs as people really type them: mistyped headings, other scripts, and what git leaves behind."""

import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nexus_tui.core.needs.doctor import diagnose
from nexus_tui.core.openspec.archive.merge import merge
from nexus_tui.core.openspec.edits import simulate
from nexus_tui.core.openspec.parse.deltas import Delta
from nexus_tui.core.openspec.parse.specs import SpecText
from tests.support.openspec import (
    ADDED,
    MODIFIED,
    PROPOSAL,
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

KILN = "openspec/specs/kiln/spec.md"
LID, FAN, BELL = requirement("Lid"), requirement("Fan"), requirement("Bell")
NEW_LID = requirement("Lid", "It SHALL lock.")
ODD_HEADINGS = [
    "### Requirement：霜冻",
    "### Requirement 2: Frost",
    "### 2. Requirement: Frost",
    "### Requirement : Frost",
    "### Requirement - Frost",
    "### Requirment: Frost",
    "### **Requirement:** Frost",
    "### REQ-002: Frost",
    "### FR-7 Frost",
    "### 需求：霜冻",
    "### 要件: 霜",
    "### 요구사항: 서리",
    "### Требование: Мороз",
    "### Απαίτηση: Παγετός",
    "### Frost",
    "###Requirement：Frost",
    "  ### Requirement: Frost",
    "\ufeff### Requirement: Frost",
    "＃＃＃ Requirement: Frost",
    "#### Requirement: Frost",
    "#### 需求：霜冻",
    "# Requirement: Frost",
    "**Requirement: Frost**",
    "Requirement: Frost",
    "Frost\n-----",
]
CONFLICT = "<<<<<<< HEAD\nIt SHALL ring.\n=======\nIt SHALL NOT ring.\n>>>>>>> other"


def odd(heading, rule="系统必须关窗。", scenario="#### 场景：霜冻"):
    return f"{heading}\n{rule}\n\n{scenario}\n- **WHEN** cold\n- **THEN** it shuts\n\n"


def merged(original, delta):
    parsed = SpecText(original)
    return merge(original, parsed, simulate(Delta(delta), parsed).edits)


def decomposed(text):
    return unicodedata.normalize("NFD", text)


@pytest.mark.parametrize("heading", ODD_HEADINGS)
@pytest.mark.parametrize("scenario", ["#### Scenario: Cold", "#### 场景：霜冻"])
def test_a_mistyped_requirement_survives_every_operation_on_its_neighbour(heading, scenario):
    block = odd(heading, scenario=scenario)
    for delta, left in [
        (REMOVED + "### Requirement: Lid\n", ""),
        (MODIFIED + NEW_LID, NEW_LID),
        (RENAMED + rename("Lid", "Top"), requirement("Top")),
    ]:
        assert merged(spec(LID, block, FAN), delta).text == spec(left, block, FAN)


@pytest.mark.parametrize("heading", ODD_HEADINGS)
def test_validate_names_a_mistyped_requirement_in_a_spec_and_in_a_delta(project, heading):
    block = odd(heading, "It SHALL shut.", "#### Scenario: Cold")
    fill(project, {"specs/kiln/spec.md": spec(LID, block, FAN)} | change("tune", ADDED + BELL + block))
    for item, line in (("kiln", 15), ("tune", 10)):
        (found,) = ask(project, "validate", item, "--strict")["items"]
        assert not found["valid"]
        assert line in [each.get("line") for each in found["issues"] if "not read as a" in each["message"]]


def test_the_scenarios_of_a_mistyped_neighbour_need_not_be_copied(project):
    block = odd("### Requirement：霜冻")
    fill(project, {"specs/kiln/spec.md": spec(LID, block)} | change("tune", MODIFIED + NEW_LID))
    assert ask(project, "archive", "tune", "--yes")["archive"]
    assert project.bytes(KILN).decode() == spec(NEW_LID, block)


@pytest.mark.parametrize(
    "inside",
    [
        "### Failures\n",
        "**Requirement**: 1.2\n",
        "#12 has the reasons\n",
        "#### Required field is empty\n- x\n",
    ],
)
def test_what_only_resembles_a_heading_goes_with_its_requirement(inside):
    lid = f"{LID.rstrip()}\n{inside}" + ("#### Scenario: Jam\n- no\n\n" if "Failures" in inside else "\n")
    assert merged(spec(lid, FAN), REMOVED + "### Requirement: Lid\n").text == spec(FAN)


RULES = st.sampled_from(["It SHALL shut.", "系统必须关窗。", "창을 닫아야 한다.", "يجب أن يغلق"])
SCENARIOS = st.sampled_from(["#### Scenario: Cold", "#### Scenario：冷", "#### 시나리오: 추위"])
NEIGHBOURS = st.one_of(
    st.builds(odd, st.sampled_from(ODD_HEADINGS), RULES, SCENARIOS),
    st.builds(
        odd, st.sampled_from(["Frost", "§ 4 Frost", "#### Frost"]), st.just("It SHALL shut."), SCENARIOS
    ),
    st.sampled_from(
        [
            "> A remark\n\n",
            "A closing paragraph.\n\n",
            "### Cooling\nAbout cooling.\n\n",
            "<!--\n### Requirement: Later\nIt SHALL wait.\n-->\n\n",
            CONFLICT + "\n\n",
            "---\n\n",
        ]
    ),
)


@settings(max_examples=300)
@given(
    st.lists(
        st.tuples(st.sampled_from(["keep", "modify", "remove", "rename"]), st.none() | NEIGHBOURS),
        min_size=1,
        max_size=4,
    ),
    st.sampled_from(["Lid", "뚜껑", "Café"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_no_line_leaves_a_spec_unless_the_delta_or_a_warning_names_it(blocks, stem, newline):
    original, delta, others = [], "", []
    for number, (fate, neighbour) in enumerate(blocks):
        name = f"{stem} {number}"
        own = requirement(name, f"It SHALL do {number}.")
        # The tag tells this neighbour from another that reads the same.
        neighbour = (neighbour or "").replace("shuts", f"shuts {number}")
        original += [own, neighbour]
        others += [neighbour, own] if fate == "keep" else [neighbour]
        delta += {
            "keep": "",
            "modify": MODIFIED + requirement(decomposed(name), "It SHALL differ."),
            "remove": REMOVED + f"### Requirement: {name}\n",
            "rename": RENAMED + rename(name, f"New {number}"),
        }[fate]
    text, warnings = merged(spec(*original).replace("\n", newline), delta)
    for other in filter(None, others):
        kept = other.strip() in text.replace(newline, "\n")
        assert kept or any(other.split("\n")[0] in warning for warning in warnings), other


@pytest.mark.parametrize(
    ("file", "text", "line"),
    [
        ("changes/tune/specs/kiln/spec.md", ADDED + requirement("Bell", CONFLICT), 4),
        ("changes/tune/specs/kiln/spec.md", ADDED + requirement("Bell", "It SHALL ring.\n>>>>>>> other"), 5),
        ("changes/tune/tasks.md", "<<<<<<< HEAD\r\n- [x] a\r\n=======\r\n- [x] b\r\n>>>>>>> other\r\n", 1),
        ("specs/kiln/spec.md", spec(requirement("Lid", CONFLICT)), 9),
    ],
)
def test_conflict_markers_stop_an_archive_and_are_reported_with_their_line(project, file, text, line):
    before = fill(project, change("tune") | {file: text}).files()
    (refusal,) = ask(project, "archive", "tune", "--yes")["status"]
    assert "conflict marker" in refusal["message"] and str(line) in refusal["message"]
    if "tasks" not in file:
        assert not ask(project, "archive", "tune", "--yes", "--no-validate")["archive"]
    assert project.files() == before and run(project.root, "validate", "--all")[0] == 1
    found = diagnose(project.workspace.observer.refresh())
    assert [(each.file, each.line) for each in found if each.code == "conflict_markers"] == [
        (project.root / "openspec" / file, line)
    ]


def test_conflict_markers_in_a_proposal_fail_strict_validation(project):
    fill(project, change("tune") | {"changes/tune/proposal.md": PROPOSAL + CONFLICT})
    assert [run(project.root, "validate", "tune", *flags)[0] for flags in ([], ["--strict"])] == [0, 1]


def test_conflict_markers_in_a_fence_may_be_an_example(project):
    fill(project, change("tune", ADDED + requirement("Bell", f"It SHALL show:\n```\n{CONFLICT}\n```")))
    assert run(project.root, "validate", "tune", "--strict")[0] == 0
    assert "conflict marker" in ask(project, "archive", "tune", "--yes")["archive"]["warnings"][0]


@pytest.mark.parametrize("name", ["Café", "뚜껑", "ガス"])
@pytest.mark.parametrize(("there", "here"), [(str, decomposed), (decomposed, str)])
def test_names_that_differ_only_in_composition_are_one_name(project, name, there, here):
    file = f"specs/{there(name)}/spec.md"
    fill(project, {file: spec(requirement(there(name), scenarios=[there(name)]))})
    new = requirement(here(name), "It SHALL differ.", [here(name)])
    fill(project, change("twin", ADDED + new, capability=here(name)))
    assert "already in the spec" in ask(project, "archive", "twin", "--yes")["status"][0]["message"]
    fill(project, change("tune", MODIFIED + new, capability=here(name)))
    assert ask(project, "archive", "tune", "--yes")["archive"]["totals"]["modified"] == 1
    assert f"### Requirement: {there(name)}\nIt SHALL differ." in project.bytes(f"openspec/{file}").decode()
    assert len(ask(project, "list", "--specs")["specs"]) == 2


def test_twins_that_exist_already_are_reported(project):
    twins = ("Café", decomposed("Café"))
    fill(project, {f"specs/{each}/spec.md": spec(*map(requirement, twins)) for each in twins})
    if len(ask(project, "list", "--specs")["specs"]) < 3:
        pytest.skip("This file system does not tell the two names apart")
    for each in twins:
        fill(project, change("tune", capability=each))
    found = {(each.code, each.target[:4]) for each in diagnose(project.workspace.observer.refresh())}
    assert found >= {("requirement_duplicate", "spec"), ("folder_twins", "spec"), ("folder_twins", "chan")}
    assert not ask(project, "archive", "tune", "--yes", "--no-validate")["archive"]
