import os
from pathlib import Path

import pytest

from nexus_tui.core.base.disk import files
from nexus_tui.core.openspec.live.reader import SpecsReader
from nexus_tui.core.openspec.parse.tasks import TaskFile
from tests.support.openspec import BASE, MODIFIED, REMOVED, ask, change, fill, requirement, spec, timeless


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
    found = TaskFile(Path("tasks.md"), f"## One\r\n{line}\r\n").boxes
    assert [(box.done, box.line, box.section) for box in found] == (
        [] if done is None else [(done, 2, "One")]
    )


def test_the_schema_names_the_file_that_holds_the_tasks(project):
    project.write("openspec/schemas/loop/schema.yaml", LOOP)
    project.write("openspec/changes/a/.openspec.yaml", "schema: loop")
    project.write("openspec/changes/a/tasks.md", "- [ ] ignored")
    project.write("openspec/changes/a/loop/steps.md", "- [x] one\n- [ ] two")
    (found,) = SpecsReader(project.root).read().changes
    assert [box.text for box in found.tasks] == ["one", "two"]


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
    (found,) = SpecsReader(project.write("src/deep/file", "").parent).read().items
    assert (found.id, [(each.title, each.line) for each in found.requirements]) == ("area/name", [("A", 4)])


@pytest.mark.parametrize("name", ["specs/bad/spec.md", "changes/bad/specs/kiln/spec.md"])
@pytest.mark.parametrize(
    "cause", ["not valid UTF-8 at line 2", "symbolic links", "limit of 8 MiB", "not a regular file"]
)
def test_one_bad_file_costs_one_item_and_is_named(project, name, cause):
    fill(project, change("good"))
    path = project.write(f"openspec/{name}", b"a\ncaf\xe9" if "UTF" in cause else b"x" * (2**23 + 1))
    if "link" in cause or "regular" in cause:
        path.unlink()
        path.symlink_to(path.name) if "link" in cause else os.mkfifo(path)
    items = ask(project, "validate", "--all")["items"]
    assert {item["id"]: item["valid"] for item in items} == {"bad": False, "good": True, "kiln": True}
    assert cause in items[0]["issues"][0]["message"]
    assert len(ask(project, "list")["changes"]) + len(ask(project, "list", "--specs")["specs"]) == 3
    assert [item.valid for item in SpecsReader(project.root).read().items].count(False) == 1


@pytest.mark.parametrize(
    "save",
    [lambda t: t.replace("\n", "\r\n"), lambda t: "\ufeff" + t, lambda t: t.replace("# ", "#\t").rstrip()],
)
def test_files_as_editors_save_them_give_the_same_answers(project, save):
    written = change("tune", MODIFIED + requirement("Lid", "It SHALL 锁定."))
    commands = [("validate", "--all", "--strict"), ("show", "tune"), ("show", "kiln"), ("list", "--specs")]
    fill(project, written)
    clean = [timeless(ask(project, *words)) for words in commands]
    fill(project, {name: save(text) for name, text in {**BASE, **written}.items()})
    assert [timeless(ask(project, *words)) for words in commands] == clean


def test_ticking_one_box_re_reads_only_that_change(project, monkeypatch):
    fill(project, change("one") | change("two"))
    monkeypatch.setattr(files.Stamp, "settled", True)
    reader, read, real = SpecsReader(project.root), [], files.read_bytes
    before = reader.read()
    monkeypatch.setattr(files, "read_bytes", lambda path, limit: read.append(path) or real(path, limit))
    ticked = project.write("openspec/changes/two/tasks.md", "- [x] 1.1 Do\n- [ ] 1.2 More\n")
    after = reader.read()
    assert [path for path in read if path.name != "config.yaml"] == [ticked]
    assert after.changes[0] is before.changes[0] and len(after.changes[1].tasks) == 2


def test_a_verdict_follows_the_spec_and_the_other_changes(project):
    fill(project, change("one", MODIFIED + requirement("Lid", "It SHALL stay.")))
    reader = SpecsReader(project.root)
    assert (reader.read().changes[0].rivals, reader.read().changes[0].refused) == ([], False)
    fill(project, change("two", REMOVED + "### Requirement: Lid"))
    assert reader.read().changes[0].rivals == ["two"]
    project.write("openspec/specs/kiln/spec.md", spec(requirement("Fan")))
    assert (reader.read().changes[0].rivals, reader.read().changes[0].refused) == ([], True)


@pytest.mark.parametrize(
    ("typed", "ending"), [("add-logn", "Did you mean “add-login”?"), ("zzz", "other-18 and 11 more")]
)
def test_an_unknown_change_gets_a_suggestion_or_a_short_list(project, typed, ending):
    for name in ("add-login", *(f"other-{number:02}" for number in range(30))):
        project.write(f"openspec/changes/{name}/proposal.md", "")
    for words in (("status", "--change", typed), ("archive", typed, "--yes")):
        assert ending in " ".join(project.cli("openspec", *words).stderr.split())
