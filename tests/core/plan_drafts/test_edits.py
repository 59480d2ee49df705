import random
from contextlib import suppress

import pytest

from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.plan_drafts import edits, review
from nexus_tui.core.plan_drafts.answers import read_outline
from nexus_tui.core.plan_drafts.draft import PlanDraft
from nexus_tui.core.plan_drafts.lists import read_list
from tests.support.planner import CARDS, drafted, outline


def draft_of(answer, **more):
    empty = PlanDraft(id="d", created_at=0, source="idea", idea="An idea", topic="Topic", **more)
    read = read_outline(answer, empty)
    return empty.but(questions=read.questions, tasks=read.tasks)


def needs(draft):
    titles = {task.key: task.title.removeprefix("Add ") for task in draft.tasks}
    return {titles[task.key]: {titles[key] for key in task.needs} for task in draft.tasks}


def test_dropping_splitting_and_merging_keep_the_order_and_the_criteria():
    draft = draft_of(CARDS)
    store, sale, expiry, docs = draft.tasks
    assert needs(edits.drop(draft, sale))["docs"] == {"store", "expiry"}
    split = edits.split(draft, expiry, read_list("one\n  - first\ntwo").tasks)
    assert needs(split) == {
        "store": set(),
        "sale": {"store"},
        "one": {"store"},
        "two": {"one"},
        "docs": {"sale", "two"},
    }
    assert [(t.criteria, t.question) for t in split.tasks[2:4]] == [
        (("first",), "q"),
        (("expiry works",), "q"),
    ]
    merged = edits.merge(draft, expiry, sale)
    assert needs(merged)["docs"] == {"sale; Add expiry"}
    assert (merged.tasks[1].criteria, merged.tasks[1].question) == (("sale works", "expiry works"), "q")
    with pytest.raises(InvalidInput, match="Task 2 lies between"):
        edits.merge(draft, docs, store)
    with pytest.raises(InvalidInput, match="loop: 1 → 4 → 2 → 1"):
        edits.revise(draft, store.but(needs=("docs",)))


@pytest.mark.parametrize("seed", range(5))
def test_any_run_of_edits_leaves_a_draft_that_would_pass_as_an_answer(seed):
    draft, chance = draft_of(CARDS), random.Random(seed)
    for _ in range(60):
        one, other = chance.choice(draft.tasks), chance.choice(draft.tasks)
        parts = read_list("a\nb").tasks
        edit, *given = chance.choice(
            [
                (edits.drop, one),
                (edits.split, one, parts),
                (edits.add, parts),
                (edits.revise, one.but(needs=tuple({*one.needs, other.key}))),
                (edits.merge, one, other) if one != other else (edits.drop, one),
            ]
        )
        with suppress(InvalidInput):
            draft = edit(draft, *given)
        assert read_outline(draft.outline.document(), draft) == draft.outline


def test_only_tasks_that_may_run_at_once_are_said_to_share_a_file():
    tasks = [
        drafted("a", files=["x.py"]),
        drafted("b", "a", files=["./x.py"]),
        drafted("c", "b", files=["y.py"]),
    ]
    found = review.concerns(draft_of(outline(*tasks, drafted("d", "a", files=["x.py"], criteria=[]))))
    assert [(each.key, each.kind) for each in found] == [
        ("d", "no_criteria"),
        ("b", "same_file"),
        ("d", "same_file"),
    ]


def test_a_redraft_is_compared_by_key_and_then_by_title():
    answer = outline(
        {**CARDS["tasks"][0], "key": "renamed"},
        drafted("sale", "renamed"),
        drafted("docs", "sale"),
        drafted("mail"),
    )
    draft = draft_of(answer, earlier=draft_of(CARDS).outline)
    new, changed, dropped = review.changes(draft)
    assert (new, [*changed], [task.key for task in dropped]) == ({"mail"}, ["docs"], ["expiry"])
    assert review.changes(edits.drop(draft, draft.tasks[1])).dropped == dropped
