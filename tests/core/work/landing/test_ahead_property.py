"""Whatever happens to the results in front, every tree that lands has itself passed the check.

`make stress` runs many more seeds, through NEXUS_TUI_SEEDS.
"""

import os
import random
import threading
from contextlib import suppress

import pytest

from nexus_tui.core.base.errors import Error
from nexus_tui.core.work.landing import branches
from tests.core.work.landing.test_kills import killed_at

WORK = {
    "good": "touch good{n}",
    "bad": "touch bad",
    "left": "touch left",
    "right": "touch right",
    "conflicting": "echo {n} >> README.md",
}
SOUND = "! test -e bad && ! ls left right"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("NEXUS_TUI_SEEDS", "2"))))
def test_every_landed_tree_was_checked_when_others_fail_are_discarded_or_killed(
    shop, tmp_path, monkeypatch, seed
):
    monkeypatch.setattr(branches, "_ORPHAN_SECONDS", 0)
    chance, passed = random.Random(seed), tmp_path / "passed"
    kinds = chance.choices([*WORK, "good", "good"], k=5)
    tasks = {shop.run(WORK[kind].format(n=n), f"Work {n}"): kind for n, kind in enumerate(kinds)}
    passed.touch()
    shop.configure(check=f"sleep 0.$(($$ % 3)); {SOUND} && git rev-parse HEAD^{{tree}} >> {passed}")
    for task in tasks:
        shop.landing.accept(task)
    discarded = chance.choice(list(tasks))

    def discard():
        with suppress(Error):
            shop.landing.discard(discarded)

    killed_at(chance.randrange(40), shop, shop.serve)
    if chance.random() < 0.5:
        # Git refuses if the kill has left the index locked.
        shop.shell("touch mine; git add mine && git commit -qm Mine mine || true")
    meanwhile = threading.Timer(chance.random(), discard)
    meanwhile.start()
    shop.serve()
    meanwhile.join()
    while any(shop.result(task).accepted for task in tasks):
        shop.go_on("git checkout -q HEAD -- .")
        shop.serve()

    landed = [line.split(" ", 1) for line in shop.git("log", "--format=%T %s", "--grep=^Task:").splitlines()]
    assert {tree for tree, _ in landed} <= set(passed.read_text().split())
    done = [f"Work {n}" for n, task in enumerate(tasks) if shop.result(task).commit]
    assert sorted(subject for _, subject in landed) == done
    for task, kind in tasks.items():
        if kind == "good" and task != discarded:
            assert (shop.result(task).state, shop.state(task).run.attempt) == ("landed", 1)
