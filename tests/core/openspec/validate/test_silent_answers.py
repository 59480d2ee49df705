"""Whatever is ignored or left uncounted is named."""

import pytest

from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.openspec.globs import select
from tests.support.openspec import ADDED, REMOVED, ask, change, fill, requirement, run, spec

NAMES = [
    "a.md",
    "step-2.md",
    "part-02.md",
    "memo.md",
    "docs/draft.md",
    "docs/final.md",
    "docs/.x.md",
    "d/e/f.md",
]


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        ("{a,b}.md", ["a.md"]),
        ("step-{1..3}.md", ["step-2.md"]),
        ("part-{01..03}.md", ["part-02.md"]),
        ("{a..c}.md", ["a.md"]),
        ("@(notes|memo).md", ["memo.md"]),
        ("+(me|mo).md", ["memo.md"]),
        ("docs/!(draft).md", ["docs/final.md"]),
        ("./docs/*.md", ["docs/draft.md", "docs/final.md"]),
        ("d/**/[e-g].md", ["d/e/f.md"]),
        ("docs/**/*.md", ["docs/draft.md", "docs/final.md"]),
        ("[", []),
    ],
)
def test_schema_patterns(pattern, matches):
    assert select(pattern, NAMES) == matches


def test_a_pattern_that_stands_for_too_many_is_refused():
    with pytest.raises(InvalidInput, match="over 1000"):
        select("{1..999999999}.md", NAMES)


@pytest.mark.parametrize("capability", ["kiln", "absent"])
def test_a_removal_that_matches_nothing_fails_strict_validation(project, capability):
    fill(project, change("tune", REMOVED + "### Requirement: Fans\n", capability=capability))
    assert [run(project.root, "validate", "tune", *flags)[0] for flags in ([], ["--strict"])] == [0, 1]
    issue = ask(project, "validate", "tune")["items"][0]["issues"][0]
    assert issue["line"] == 3 and ("Did you mean “Fan”?" in issue["message"]) == (capability == "kiln")


@pytest.mark.parametrize(
    "files",
    [
        change("tune", ADDED + requirement("Bell") + "### Requirement：霜冻\n系统 MUST 关窗。\n"),
        change("tune", ADDED + requirement("Bell") + "## REMOVE Requirements\n" + requirement("Fan")),
        change("tune", REMOVED + requirement("Lid") + requirement("Fan")),
        change("tune") | {"specs/kiln/spec.md": "## Requirements\n\n" + requirement("Lid")},
        change("tune") | {"specs/kiln/spec.md": spec(requirement("Lid", scenarios=[]))},
        change("tune") | {"specs/kiln/spec.md": spec(requirement("Lid"), "```")},
        change("2026-01-02-tune") | change("archive/2026-01-02-tune"),
    ],
)
def test_a_change_that_archive_refuses_is_not_offered_as_finished(project, files):
    (found,) = fill(project, files).workspace.observer.refresh().specs.changes
    assert not ask(project, "archive", found.name, "--yes")["archive"]
    assert not found.finished and any(each.severity == "warning" for each in found.findings)


@pytest.mark.parametrize("item", ["tune", "--all"])
def test_a_broken_config_fails_strict_validation_with_its_line(project, item):
    fill(project, change("tune") | {"config.yaml": "schema: spec-driven\nrules: [\n"})
    assert [run(project.root, "validate", item, *flags)[0] for flags in ([], ["--strict"])] == [0, 1]
    (warning,) = ask(project, "validate", item)["warnings"]
    assert warning["file"].endswith("config.yaml") and warning["line"] == 3


def test_one_bad_rule_is_named_and_the_others_reach_the_agent(project):
    rules = "rules:\n  proposal:\n    - Name the kiln: gas or wood\n    - Use Celsius\n    - 7\n"
    found = ask(
        fill(project, change("tune") | {"config.yaml": rules}), "instructions", "proposal", "--change", "tune"
    )
    assert found["rules"] == ["Use Celsius"]
    assert "Name the kiln: gas or wood" in found["warnings"][0] and "entry 3" in found["warnings"][1]


def test_a_spec_that_is_listed_with_no_requirements_says_why(project):
    found = ask(
        fill(project, {"specs/kiln/spec.md": "## Requirements\n" + requirement("Lid")}), "list", "--specs"
    )
    assert found["specs"][0]["requirementCount"] == 0 and "Purpose" in found["warnings"][0]["message"]


def test_removing_the_last_requirement_fails_strict_validation(project):
    fill(project, change("tune", REMOVED + requirement("Lid") + requirement("Fan")))
    assert [run(project.root, "validate", "tune", *flags)[0] for flags in ([], ["--strict"])] == [0, 1]
