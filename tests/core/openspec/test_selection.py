import re
from pathlib import Path

import pytest
import yaml

from tests.support.openspec import ADDED, BASE, MODIFIED, ask, change, fill, requirement, run, spec
from tests.support.repository import Repository
from tests.support.tools import tool

BROKEN = ADDED + requirement("Bell", scenarios=())
KILN = "openspec/specs/kiln/spec.md"


def under(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def verdicts(answer):
    return {each["id"]: each["valid"] for each in answer["items"]}


@pytest.fixture
def repository(project, monkeypatch):
    """On a branch. The main branch has a good change and one that has long been failing."""
    monkeypatch.delenv("GITHUB_BASE_REF", raising=False)
    lid = MODIFIED + requirement("Lid", "It SHALL lock.")
    files = {**BASE, **change("good", lid), **change("old", BROKEN)}
    repository = Repository(project.root, under("openspec", files))
    repository.git("switch", "-qc", "work")
    return repository


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("good --strict kiln good", {"good": True, "kiln": True}),
        ("openspec/changes/old/tasks.md openspec/changes/old/proposal.md", {"old": False}),
        (f"./{KILN} good", {"good": True, "kiln": True}),
        ("openspec/changes", {"good": True, "old": False}),
        ("openspec/config.yaml openspec/changes/archive/2026-01-01-done/tasks.md", {}),
    ],
)
def test_names_and_paths_choose_the_items(project, words, expected):
    fill(project, {**change("good"), **change("old", BROKEN), **change("archive/2026-01-01-done")})
    assert verdicts(ask(project, "validate", *words.split())) == expected


@pytest.mark.parametrize("word", ["README.md", "openspec/changes/typo/tasks.md"])
def test_a_path_that_is_in_no_item_is_an_error(project, word):
    fill(project, change("good")).write("README.md", "")
    assert ask(project, "validate", "good", word)["status"][0]["code"] == "unknown_item"


def test_changed_sees_commits_edits_and_new_files_but_not_old_failures(project, repository):
    assert run(project.root, "validate", "--changed") == (0, "0 items: 0 valid, 0 invalid\n", "")
    repository.commit(under("openspec", change("한글")))
    repository.git("switch", "-q", "main")
    repository.commit(under("openspec", {"changes/old/tasks.md": "- [ ] 1.1 More\n"}))
    repository.git("switch", "-q", "work")
    repository.write(under("openspec", {**change("new", BROKEN), "changes/good/proposal.md": None}))
    assert verdicts(ask(project, "validate", "--changed")) == {"good": True, "new": False, "한글": True}
    assert verdicts(ask(project, "validate", "--changed", "HEAD")) == {"good": True, "new": False}


def test_changed_sees_a_change_that_an_edit_to_its_spec_broke(project, repository):
    repository.commit({KILN: spec(requirement("Lid", scenarios=("Usual", "Hot")), requirement("Fan"))})
    assert verdicts(ask(project, "validate", "--changed")) == {"good": False, "kiln": True}


@pytest.mark.parametrize("base", ["nowhere", "--changed=--all", "alone"])
def test_changed_never_passes_when_it_cannot_compare(project, repository, base):
    repository.git("branch", "alone", repository.git("commit-tree", "HEAD^{tree}", "-m", "Unrelated"))
    words = [base] if base.startswith("-") else ["--changed", base]
    assert ask(project, "validate", *words)["status"][0]["code"] == "changed_base_unknown"


def test_changed_needs_git(project):
    assert ask(fill(project, {}), "validate", "--changed")["status"][0]["code"] == "changed_base_unknown"


def test_from_the_top_of_a_monorepo_each_path_is_checked_in_its_own_root(project):
    repository = Repository(project.root, {"README.md": ""})
    repository.write(under("web/openspec", change("tune", BROKEN)) | under("api/openspec", change("tune")))
    for words in (["--changed"], ["web/openspec/changes/tune/tasks.md", "api/openspec"]):
        found = [
            (Path(each["root"]).name, each["valid"]) for each in ask(project, "validate", *words)["items"]
        ]
        assert found == [("api", True), ("web", False)]


def test_each_issue_is_printed_with_its_file_and_line(project, monkeypatch):
    monkeypatch.chdir(fill(project, change("old", BROKEN)).root)
    assert (
        "\nopenspec/changes/old/specs/kiln/spec.md:3: error: ADDED “Bell” has no"
        in run(project.root, "validate", "old")[1]
    )


def test_github_annotations_are_escaped_and_name_files_from_the_repository_top(project, repository):
    repository.write(under("web/openspec", change("a,b", ADDED + requirement("100%", "Soft."))))
    status, out, _ = run(project.root / "web", "validate", "--all", "--strict", "--format", "github")
    assert status == 1
    assert out.startswith(
        "::error file=web/openspec/changes/a%2Cb/specs/kiln/spec.md,line=3,title=change a%2Cb::ADDED “100%25” has"
    )


def test_the_pre_commit_hook_fails_only_on_what_is_staged(project):
    [hook] = yaml.safe_load((Path(__file__).parents[3] / ".pre-commit-hooks.yaml").read_text())
    fill(project, {**change("good"), **change("old", BROKEN)})
    for name, status in (("good", 0), ("old", 1)):
        staged = [each for each in project.files() if f"/{name}/" in each and re.search(hook["files"], each)]
        assert run(project.root, *hook["entry"].split()[2:], *staged)[0] == status


def test_a_tool_can_be_asked_for_less(project):
    fill(project, {**change("a"), **change("b"), **change("c", BROKEN)})
    failing = tool(project, "openspec_validate", all=True, report="findings", level="error")
    assert [(each["id"], len(each["issues"])) for each in failing["itemFindings"]] == [("c", 1)]
    assert failing["summary"]["totals"] == {"items": 4, "passed": 3, "failed": 1}
    first = tool(project, "openspec_list", sort="name", limit=2)
    rest = tool(project, "openspec_list", sort="name", limit=2, offset=first["page"]["nextOffset"])
    assert [*first["changes"], *rest["changes"]] == tool(project, "openspec_list", sort="name")["changes"]
    assert rest["page"] == {"total": 3, "offset": 2, "nextOffset": None}
