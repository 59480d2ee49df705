"""The scheduler's rule, on hand-made cases and in simulated nights."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nexus_tui.core.graphs.scheduler import Job, decide
from nexus_tui.core.work.store.graphs import GraphRun

RUN = GraphRun(id="gr1", created_at=0, workspace="/", start="/", slots=2, accept="check", most_attempts=3)


def job(key, needs="", **more):
    return Job(key, f"nexus:{key}", **{"agent": "main", "needs": tuple(needs), **more})


def failed(key, **more):
    return job(key, **{"state": "failed", "attempts": 3, "failure": "no key", "reason": "No key", **more})


def test_the_longest_chain_starts_first():
    jobs = [job("a"), job("b"), job("c"), job("d", "c"), job("e", "d"), job("f", "b")]
    assert list(decide(RUN, jobs, 0, 0).start) == ["c", "b"]


def test_a_task_starts_without_waiting_for_the_rest_of_its_layer():
    jobs = [job("a", state="landed"), job("b", state="working"), job("c", "a"), job("d", "b")]
    assert list(decide(RUN, jobs, 0, 0).start) == ["c"]


def test_accepted_work_frees_its_slot_but_not_its_dependents():
    jobs = [job("a", state="landing"), job("b", "a"), job("c"), job("d")]
    assert list(decide(RUN, jobs, 0, 0).start) == ["c", "d"]


@pytest.mark.parametrize(
    ("first", "reason", "end"),
    [
        (failed("a"), "It needs task a, which failed", "finished"),
        (failed("a", attempts=1, hopeless=True), "It needs task a, which failed", "finished"),
        (job("a", state="review"), "It needs task a, which waits for your review", "waiting"),
        (job("a", obstacle="It needs nexus:9"), "It needs task a, which cannot start", "finished"),
        (job("a", "b"), "It is in a loop: b → a → b", "finished"),
    ],
)
def test_trouble_holds_up_only_what_depends_on_it(first, reason, end):
    decision = decide(RUN, [first, job("b", "a"), job("c")], 0, 0)
    assert (list(decision.start), decision.statuses["b"]) == (["c"], ("blocked", reason))
    assert decide(RUN, [first, job("b", "a"), job("c", state="landed")], 0, 0).state == end


def test_a_rate_limit_puts_only_that_agent_to_sleep():
    jobs = [job("a", limit=("main", 9000)), job("b"), job("c", agent="other")]
    asleep = decide(RUN, jobs, 0, 8999)
    assert (list(asleep.start), asleep.asleep, asleep.state) == (["c"], {"main": 9000}, "running")
    assert list(decide(RUN, jobs, 0, 9000).start) == ["a", "b"]


def test_a_fallback_takes_a_sleeping_agents_tasks_until_it_wakes():
    jobs = [job("a", limit=("main", 9000), fallbacks=("spare", "last")), job("b", fallbacks=("spare",))]
    first = decide(RUN, jobs, 0, 0)
    assert first.start == {"a": "spare", "b": "spare"}
    run = RUN.but(asleep=tuple(first.asleep.items()))
    jobs[0] = replace(jobs[0], limit=("spare", 5000))
    assert decide(run, jobs, 0, 1).start == {"a": "last"}
    assert decide(run, jobs, 0, 9000).start == {"a": "main", "b": "main"}


@pytest.mark.parametrize(("branch", "asking", "started"), [("main", 2, 2), ("main", 17, 1), (None, 2, 0)])
def test_agents_that_wait_for_the_user_give_up_their_slots(branch, asking, started):
    jobs = [*(job(str(n), state="waiting", asking=True) for n in range(asking)), job("a"), job("b")]
    assert len(decide(RUN.but(branch=branch), jobs, 0, 0).start) == started
    assert len(decide(RUN.but(branch=branch, deadline=0), jobs, 0, 0).cancel) == asking


@pytest.mark.parametrize(
    ("slots", "checking", "base_checked", "started"),
    [(3, 2, True, 3), (3, 3, True, 2), (3, 5, True, 0), (3, 3, False, 0), (1, 1, True, 0)],
)
def test_agents_work_on_while_others_are_checked_but_do_not_outrun_them(
    slots, checking, base_checked, started
):
    jobs = [*(job(str(n), state="checking") for n in range(checking)), *map(job, "abcd")]
    run = RUN.but(branch="main", slots=slots, base_checked=base_checked)
    assert len(decide(run, jobs, 0, 0).start) == started


@pytest.mark.parametrize(
    ("limits", "others", "reason"),
    [
        ({"budget_usd": 4}, [], "The budget of $4.00 is spent"),
        ({"deadline": 50}, [], "The time is up"),
        ({}, [failed("x"), failed("y"), failed("z")], "3 tasks failed in the same way. No key"),
        ({}, [failed("x"), failed("y"), failed("z", failure="other")], None),
        ({}, [failed("x"), failed("y"), failed("z"), job("l", state="landed", ended_at=1)], None),
        ({"budget_usd": 4.2, "deadline": 51}, [], None),
    ],
)
def test_a_limit_stops_the_agents_that_are_at_work(limits, others, reason):
    decision = decide(RUN.but(**limits), [job("a", state="working"), job("b"), *others], 4.1, 50)
    assert decision.stop_reason == reason
    assert (list(decision.cancel), list(decision.start)) == ((["a"], []) if reason else ([], ["b"]))


OUTCOMES = ("good", "good", "good", "bad", "conflict", "limited", "review", "hopeless")


@st.composite
def graphs(draw):
    keys = [str(each) for each in range(draw(st.integers(1, 12)))]
    loops = draw(st.integers(0, 4)) == 0
    needs = (keys if loops else keys[:at] for at in range(len(keys)))
    return [
        job(key, draw(st.lists(st.sampled_from(among), max_size=3, unique=True)) if among else ())
        for key, among in zip(keys, needs, strict=True)
    ]


@settings(max_examples=150)
@given(graphs(), st.integers(1, 4), st.integers(1, 3), st.randoms(use_true_random=True))
def test_any_night_keeps_the_order_and_the_limits_and_ends(given_jobs, slots, attempts, chance):
    run, now = RUN.but(slots=slots, most_attempts=attempts), 0
    jobs, landed, limits = {each.key: each for each in given_jobs}, [], 5

    def change(key, **changes):
        jobs[key] = replace(jobs[key], **changes)

    for now in range(1000):
        decision = decide(run, list(jobs.values()), 0, now)
        run = run.but(state=decision.state, stop_reason=decision.stop_reason)
        for key in decision.cancel:
            change(key, state="pending")
        for key in decision.start:
            assert set(jobs[key].needs) <= set(landed)
            assert jobs[key].state in ("pending", "failed")
            assert all(each.limit[1] <= now for each in jobs.values() if each.limit)
            change(key, state="working", attempts=jobs[key].attempts + 1)
        assert sum(each.state == "working" for each in jobs.values()) <= slots
        assert all(each.attempts <= attempts for each in jobs.values())
        if not run.driven:
            break
        if busy := [each for each in jobs.values() if each.state in ("working", "landing")]:
            each, outcome = chance.choice(busy), chance.choice(OUTCOMES)
            if each.state == "landing" and outcome != "conflict":
                change(each.key, state="landed", ended_at=now)
                landed.append(each.key)
            elif each.state == "landing" or outcome in ("bad", "hopeless"):
                change(
                    each.key, state="failed", hopeless=outcome == "hopeless", failure=outcome, ended_at=now
                )
            elif outcome == "limited" and (limits := limits - 1) > 0:
                change(each.key, state="pending", attempts=each.attempts - 1, limit=("main", now + 7))
            else:
                change(each.key, state="review" if outcome == "review" else "landing")
    assert not run.driven
    assert len(landed) == len(set(landed))
    for key, (state, reason) in decision.statuses.items():
        assert state in ("landed", "review", "failed", "blocked", "stopped")
        # Nothing is left undone that could have been done.
        assert state != "blocked" or (reason and not set(jobs[key].needs) <= set(landed))
        assert state != "failed" or jobs[key].hopeless or jobs[key].attempts == attempts
        assert state != "stopped" or run.stop_reason
