"""Comparing trees, and committing them privately."""

import random

import pytest

from nexus_tui.core.base import git
from nexus_tui.core.work.checkouts import trees
from nexus_tui.core.work.checkouts.repository import Repository

NAMES = ["a", "b c", "dir/a", "dir/é\t", "other/:x"]
CONTENTS = ["", "\0", *(f"{word}\n" * 20 + end for word in ("one", "two") for end in ("", "more\n"))]


def test_a_results_changes_are_the_same_with_renames_found_as_without(shop):
    chance, repository, renames = random.Random(7), Repository.around(shop.path), 0
    for _ in range(25):
        old = repository.tip("main")
        shop.shell("git rm -rq .")
        shop.commit({name: chance.choice(CONTENTS) for name in chance.sample(NAMES, 3)}, "Next")
        new = repository.tip("main")
        assert trees.changes_of_result(repository, old, new) == trees.changes(repository, old, new)
        renames += sum(file.status == "renamed" for file in trees.changed_files(repository, old, new))
    assert renames > 5


def test_a_private_commit_is_sound_and_never_names_a_missing_object(shop):
    repository = Repository.around(shop.path)
    tip = repository.tip("main")
    commit = repository.private_commit(tip, [tip, tip], "Merged with größe")
    assert shop.git("log", "-1", "--format=%T %P %an %s", commit) == (
        f"{shop.git('rev-parse', 'main^{tree}')} {tip} nexus-tui Merged with größe"
    )
    with pytest.raises(git.GitFailed, match="1111"):
        repository.private_commit(tip, ["1" * 40], "Lost")
    assert shop.git("fsck", "--strict", "--no-dangling") == ""
