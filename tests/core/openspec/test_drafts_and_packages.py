import pytest

from nexus_tui.core.base.errors import Conflict, InvalidInput
from nexus_tui.core.openspec.parse.sections import sections_of
from nexus_tui.core.openspec.parse.tasks import TaskFile
from tests.support.openspec import ADDED, PROPOSAL, ask, change, fill, requirement
from tests.support.repository import Repository

BROKEN = ADDED + requirement("Bell", scenarios=())


def specs_of(project):
    return project.open().observer.refresh("specs").specs


def in_package(package, files):
    return {f"{package}/openspec/{name}": text for name, text in files.items()}


@pytest.mark.parametrize(
    ("files", "to_write", "valid"),
    [
        ({".openspec.yaml": "schema: spec-driven\n"}, "proposal specs design tasks", True),
        ({"proposal.md": PROPOSAL}, "specs design tasks", True),
        ({".openspec.yaml": "schema: spec-driven\nskip_specs: true\n"}, "proposal design tasks", True),
        ({"proposal.md": PROPOSAL, "tasks.md": "# Later\n"}, "specs design tasks", True),
        ({"proposal.md": PROPOSAL, "specs/kiln/spec.md": BROKEN}, "design tasks", False),
        ({"proposal.md": PROPOSAL, "tasks.md": "- [ ] 1.1 Do\n"}, "", False),
    ],
)
def test_what_a_draft_lacks_is_no_error_but_a_mistake_in_it_is(project, files, to_write, valid):
    [found] = specs_of(fill(project, {f"changes/idea/{name}": text for name, text in files.items()})).changes
    assert (list(found.to_write), found.valid) == (to_write.split(), valid)


def test_a_document_that_is_only_its_template_is_still_to_be_written(project):
    changes = project.workspace.changes
    changes.create("idea")
    made = [changes.start_document("idea", each, "kiln") for each in ("proposal", "specs", "design", "tasks")]
    assert made[1].value == project.root / "openspec/changes/idea/specs/kiln/spec.md"
    [found] = specs_of(project).changes
    assert (len(found.to_write), found.valid) == (4, True)
    made[0].value.write_text(PROPOSAL)
    assert specs_of(project).changes[0].to_write == ("specs", "design", "tasks")
    with pytest.raises(Conflict):
        changes.undo(made[0].edit)
    with pytest.raises(Conflict):
        changes.start_document("idea", "proposal")
    with pytest.raises(InvalidInput):
        changes.start_document("idea", "specs", "../../x")
    changes.undo(made[1].edit)
    assert not project.has("openspec/changes/idea/specs") and made[2].value.exists()


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("## 1. A\n- [ ] 1.1 a\n## 3) B\n- [ ] 3.1 b\n", "1 3"),
        ("## Storage\n- [ ] a\n## 2FA\n- [ ] b\n", "1 2"),
        ("## Before\n- [ ] a\n## 1. A\n- [ ] b\n## 1. Again\n- [ ] c\n", "s1 1 s3"),
        ("## Work\n- [ ] 1. a\n- [ ] 2. b\n", "s1"),
    ],
)
def test_a_sections_number_is_never_that_of_another_section_or_a_task(tmp_path, text, numbers):
    assert [each.number for each in sections_of(TaskFile(tmp_path, text).boxes)] == numbers.split()


@pytest.mark.parametrize("in_git", [True, False])
def test_packages_are_found_without_entering_what_is_ignored(project, in_git):
    packages = ("apps/web", "libs/a/b", "node_modules/x", "dist/web", "tests/fixtures/y", ".cache/z")
    files = {
        name: text for each in packages for name, text in in_package(each, change("tune", BROKEN)).items()
    }
    files |= {
        "src/openspec/main.py": "",
        "svc/openspec/config.yaml": "store: plans\n",
        ".gitignore": "dist\n",
    }
    for name, text in files.items():
        project.write(name, text)
    if in_git:
        Repository(project.root).git("add", "apps")
    specs = specs_of(project)
    assert [each.ref for each in specs.changes] == ["change:apps/web:tune", "change:libs/a/b:tune"]
    assert {each.target for each in specs.diagnostics} == {each.ref for each in specs.changes}


def test_a_package_is_written_in_its_own_root(project):
    for name, text in in_package("web", change("tune")).items():
        fill(project, change("tune")).write(name, text)
    changes = project.workspace.changes.in_package("web")
    changes.archive(changes.plan_archive("tune"))
    assert [each.ref for each in specs_of(project).changes] == ["change:tune"]
    assert b"Bell" in project.bytes("web/openspec/specs/kiln/spec.md")


def test_at_the_top_of_a_monorepo_a_command_names_the_packages(project):
    for name, text in in_package("apps/web", change("tune")).items():
        project.write(name, text)
    [failure] = ask(project, "list")["status"]
    assert failure["code"] == "no_openspec_root" and "apps/web. Pass one with --root" in failure["fix"]
