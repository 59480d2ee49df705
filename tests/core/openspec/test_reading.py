from pathlib import Path

import pytest

from nexus_tui.core.openspec.reader import SpecsReader
from nexus_tui.core.openspec.tasks import parse_tasks


@pytest.mark.parametrize(
    ("line", "done"),
    [
        *[(line, False) for line in ("- [ ] a", "\t+ [~] a", "1. [] a", "- [  ] a", "- [ ](b)", "- [가] a")],
        *[(line, True) for line in ("-[x] a", "* [X]a", "12) [ x ] a", "- [x]")],
        *[
            (line, None)
            for line in ("- [TODO] a", "- [A](b)", "- [x][b]", "> - [ ] a", "- [😀] a", "- [](b)")
        ],
    ],
)
def test_checkboxes_are_counted_as_openspec_counts_them(line, done):
    found = parse_tasks(Path("tasks.md"), f"## One\r\n{line}\r\n")
    assert [(box.done, box.line, box.section) for box in found] == (
        [] if done is None else [(done, 2, "One")]
    )


def test_the_schema_names_the_file_that_holds_the_tasks(project):
    project.write("openspec/schemas/loop/schema.yaml", LOOP)
    project.write("openspec/changes/a/.openspec.yaml", "schema: loop")
    project.write("openspec/changes/a/tasks.md", "- [ ] ignored")
    project.write("openspec/changes/a/loop/steps.md", "- [x] one\n- [ ] two")
    (change,) = SpecsReader(project.root).read().changes
    assert [box.text for box in change.tasks] == ["one", "two"]


LOOP = """\
name: loop
version: 1
artifacts:
  - {id: steps, generates: loop/steps.md, description: Steps, template: steps.md}
apply: {requires: [steps], tracks: loop/steps.md}
"""


def test_nested_specs_are_found_from_a_subfolder(project):
    text = (
        "## Purpose\nP\n## Requirements\n### Requirement: A\nIt SHALL.\n```\n### Requirement: Fenced\n```\n"
    )
    project.write("openspec/specs/area/name/spec.md", text)
    (spec,) = SpecsReader(project.write("src/deep/file", "").parent).read().specs
    assert (spec.id, [(each.title, each.line) for each in spec.requirements]) == ("area/name", [("A", 4)])


def test_one_bad_file_costs_one_item(project):
    project.write("openspec/changes/bad/tasks.md", b"- [x] caf\xe9")
    project.write("openspec/changes/good/tasks.md", "- [x] one")
    (project.root / "openspec/changes/good/loop").symlink_to(".")
    state = SpecsReader(project.root).read()
    assert [(change.name, change.finished) for change in state.changes] == [("bad", False), ("good", True)]
    assert [finding.message for finding in state.diagnostics] == ["tasks.md is not valid UTF-8 at line 1"]
