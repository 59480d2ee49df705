import pytest
from hypothesis import given
from hypothesis import strategies as st

from nexus_tui.core.nexus.dialects import read_cycle, read_cycles, read_issue, read_task
from nexus_tui.core.nexus.models import Board, Owner, Position
from tests.support.project import cycle


@pytest.mark.parametrize(
    ("fields", "owner"),
    [
        (
            {"owner": "dev", "owner_agent_id": "a1", "owner_reuse_policy": "fresh"},
            Owner("dev", "a1", "fresh"),
        ),
        ({"owner": {"role": "dev", "resume_tier": "bounded"}}, Owner("dev", None, "resume_if_same_artifact")),
        ({"owner": {"role": "unassigned"}}, Owner()),
        ({"owner": None}, Owner()),
    ],
)
def test_both_forms_of_owner_read_alike(fields, owner):
    assert read_task(0, {"id": 1, **fields}).owner == owner


@pytest.mark.parametrize(
    "fields",
    [
        {"how_agents": ["lead"], "how_summary": {"lead": "Go"}},
        {"analysis": [{"role": "lead", "summary": "Go"}]},
        {"discussion": [{"speaker": "lead", "content": "Go"}]},
        {"discussion": [{"speaker": "lead", "message": "Go"}]},
        {"discussion": ["[lead] Go"]},
    ],
)
def test_every_form_of_position_reads_alike(fields):
    assert read_issue(0, {"id": 1, **fields}).positions == (Position("lead", "Go"),)


def test_numbers_written_as_strings_are_the_same_ids():
    task = read_task(0, {"id": "2", "deps": ["1", 3.0, "task-x"], "meet_issue": "4"})
    assert (task.id, task.deps, task.plan_issue) == (2, (1, 3, "task-x"), 4)


def test_a_consult_gets_its_decisions_from_the_cycle():
    issues = [{"id": 1, "title": "A", "status": "decided"}]
    decisions = [
        {"summary": "Old", "consult": 1, "status": "revoked"},
        {"summary": "New", "consult": 1},
        {"summary": "Loose"},
    ]
    read = read_cycle(
        0, {"consult": {"topic": "T", "researchSummary": "R", "issues": issues}, "decisions": decisions}
    )
    assert (read.plan.id, read.plan.research) == (None, "R")
    assert read.plan.issues[0].decision == "(revoked) Old\nNew"
    assert read.work.decisions == ("Loose",)


def test_a_meet_with_tasks_in_an_object_is_read():
    raw = {
        "meet": {"id": 3, "issues": [{"id": "i-1", "status": "tasked"}]},
        "tasks": {"tasks": [{"id": "t-1"}]},
    }
    read = read_cycle(0, raw)
    assert [(issue.id, issue.decided) for issue in read.plan.issues] == [("i-1", True)]
    assert [task.id for task in read.work.tasks] == ["t-1"]


def test_a_newest_first_history_is_put_in_time_order():
    cycles = read_cycles({"cycles": [cycle(3), cycle(2), "stray", cycle(1)]})
    assert [(each.plan.id, each.index) for each in cycles] == [(1, 3), (2, 1), (3, 0)]


KEYS = "id plan meet consult tasks issues deps owner result analysis discussion how_summary decisions status"
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers(0, 3) | st.floats() | st.sampled_from(["", "1", "x", "\ud800"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from([*KEYS.split(), "completed_at"]), inner, max_size=6)
    ),
    max_leaves=30,
)


@given(st.lists(ANYTHING, max_size=3))
def test_values_of_any_type_are_read_without_failing(entries):
    cycles = read_cycles({"cycles": entries})
    assert len(cycles) == sum(isinstance(entry, dict) for entry in entries)
    for each in cycles:
        assert sum(map(len, Board(each.work.tasks).by_state.values())) == len(each.work.tasks)
