import time

import pytest

from tests.support.drift import BASE, REBASED, THEIRS, archive, modifying, with_lid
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
from tests.support.project import Project
from tests.support.tools import tool


def commit(project, monkeypatch, day, author, message="Save"):
    monkeypatch.setenv("GIT_AUTHOR_NAME", author)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_DATE", f"2026-03-{day:02}T10:00:00Z")
    project.commit(message)


@pytest.fixture
def past(project, monkeypatch):
    """Ada proposes a change and Bo archives it, Cy edits the spec by hand, and Di renames the requirement."""
    fill(project, with_lid(BASE)).git("init", "-q")
    commit(project, monkeypatch, 1, "Al")
    fill(project, modifying("2026-03-03-cooler", THEIRS))
    commit(project, monkeypatch, 2, "Ada")
    archive(project, "2026-03-03-cooler")
    commit(project, monkeypatch, 3, "Bo")
    commit(fill(project, with_lid(REBASED)), monkeypatch, 4, "Cy", "Say how firmly")
    archive(
        fill(project, change("2026-03-05-top", RENAMED + rename("Lid", "Top") + ADDED + requirement("Bell"))),
        "2026-03-05-top",
    )
    commit(project, monkeypatch, 5, "Di")
    return project


def summary(document):
    return [
        (each["date"], each["change"], each["author"], [touch["operation"] for touch in each["requirements"]])
        for each in document["history"]
    ]


@pytest.mark.parametrize("name", ["Top", " top", "1"])
def test_a_requirement_is_followed_through_changes_commits_and_renames(past, name):
    found = ask(past, "history", "kiln", "-r", name)
    assert summary(found) == [
        ("2026-03-05", "top", "Di", ["RENAMED"]),
        ("2026-03-04", None, "Cy", ["MODIFIED"]),
        ("2026-03-03", "cooler", "Ada", ["MODIFIED"]),
    ]
    _, direct, cooler = found["history"]
    assert direct["why"] == "Say how firmly" and cooler["why"].startswith("Potters have asked")
    assert f"-{THEIRS}\n+{REBASED}" in direct["diff"] and f"-{BASE}\n+{THEIRS}" in cooler["diff"]


def test_the_whole_spec_as_text_and_through_the_tool(past):
    assert "2026-03-04  edited directly  Cy" in run(past.root, "history", "kiln")[1]
    (newest,) = tool(past, "openspec_history", spec="kiln", limit=1, diffs=False)["history"]
    assert [each["name"] for each in newest["requirements"]] == ["Top", "Bell"] and "diff" not in newest


def test_a_shallow_clone_credits_nobody_with_what_it_cannot_see(past):
    clone = Project(past.root.with_name("clone"))
    clone.git("clone", "-q", "--depth", "1", past.root.as_uri(), ".")
    found = ask(clone, "history", "kiln")
    assert [each["author"] for each in found["history"]] == [None, None] and "shallow" in found["warnings"][0]
    assert "the text before is not known" in found["history"][1]["diff"]


def test_without_git_the_archive_tells_all_but_who(project):
    deltas = [
        ADDED + requirement("Lid", BASE),
        MODIFIED + requirement("Lid", THEIRS),
        REMOVED + requirement("Lid"),
    ]
    for day, delta in enumerate(deltas, 1):
        fill(
            project,
            change(f"archive/2026-03-0{day}-step", delta) | {"specs/kiln/spec.md": spec(requirement("Fan"))},
        )
    removed, modified, added = (
        each["diff"] for each in ask(project, "history", "kiln", "-r", "Lid")["history"]
    )
    assert f"+{BASE}" in added and f"-{BASE}\n+{THEIRS}" in modified and f"-{THEIRS}" in removed


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["kilm"], "Did you mean “kiln”?"),
        (["kiln", "-r", "Lids"], "Did you mean “Lid”?"),
        (["../x"], "cannot be the name"),
    ],
)
def test_an_unknown_name_is_an_error(project, words, message):
    assert message in ask(fill(project, {}), "history", *words)["status"][0]["message"]


def test_ages_come_from_git_until_a_file_is_edited(project, monkeypatch):
    fill(project, change("old") | change("edited") | change("later")).git("init", "-q")
    commit(project, monkeypatch, 2, "Ada")
    fill(project, change("new") | change("edited", tasks="- [ ] More\n"))

    def ages():
        specs = project.workspace.observer.refresh().specs
        return {each.ref: time.strftime("%F", time.localtime(each.modified)) for each in specs.items}

    then, today = "2026-03-02", time.strftime("%F")
    expected = {
        "spec:kiln": then,
        "change:old": then,
        "change:later": then,
        "change:new": today,
        "change:edited": today,
    }
    assert ages() == expected
    project.write("openspec/changes/later/tasks.md", "- [ ] More\n")
    assert ages() == expected | {"change:later": today}


def test_changes_that_one_commit_archived_are_not_blamed_for_each_others_edits(project, monkeypatch):
    fill(project, with_lid(BASE)).git("init", "-q")
    commit(project, monkeypatch, 1, "Al")
    firmly = BASE.replace("lock", "firmly lock")
    fill(project, modifying("archive/2026-03-02-a", THEIRS) | modifying("archive/2026-03-02-b", firmly))
    commit(fill(project, with_lid(REBASED)), monkeypatch, 2, "Bo")
    diffs = {each["change"]: each["diff"] for each in ask(project, "history", "kiln")["history"]}
    assert f"-{BASE}\n+{THEIRS}" in diffs["a"] and f"-{BASE}\n+{firmly}" in diffs["b"] and len(diffs) == 2


def test_edits_on_two_branches_are_each_shown_once(project, monkeypatch):
    def write(lid, fan):
        fill(project, {"specs/kiln/spec.md": spec(requirement("Lid", lid), requirement("Fan", fan))})

    write(BASE, "It SHALL spin.")
    project.git("init", "-q", "-b", "main")
    commit(project, monkeypatch, 1, "Al")
    project.git("branch", "side")
    write(THEIRS, "It SHALL spin.")
    commit(project, monkeypatch, 2, "Ada")
    project.git("checkout", "-q", "side")
    write(BASE, "It SHALL whirl.")
    commit(project, monkeypatch, 3, "Bo")
    project.git("merge", "-q", "--no-edit", "main")
    found = ask(project, "history", "kiln")["history"]
    assert [(each["author"], *(touch["name"] for touch in each["requirements"])) for each in found] == [
        ("Bo", "Fan"),
        ("Ada", "Lid"),
    ]
