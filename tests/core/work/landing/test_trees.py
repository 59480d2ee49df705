"""Comparing trees."""

import random

from nexus_tui.core.work.landing import trees
from nexus_tui.core.work.landing.repository import Repository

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
