import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nexus_tui.core.work.judge.verdicts import NoVerdict, read_verdict
from tests.support.judges import CutShort, Status, verdict
from tests.support.patience import PATIENCE_SECONDS
from tests.support.tools import our_server
from tests.support.work import EXTERNAL

CRITERIA = ["Tests pass", "Docs are written"]
BOTH = verdict(0, 1)


@pytest.fixture
def judged(work, judge):
    def report(*script, provider="openai", settings="", response="Done.", **task):
        work.configure(judge.settings(provider, settings))
        judge.script = list(script)
        return work.report(work.start(work.new(criteria=CRITERIA, **task), EXTERNAL), response)

    return report


def passed(result):
    return [check["status"] == "passed" for check in result["receipt"]["verification"]["checks"]]


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_proven_work_closes_its_task(judged, judge, provider):
    alternatives = [{"option": "Wait", "reason": "No need"}]
    result = judged(verdict(0, 1, rejectedAlternatives=alternatives, confidence=0.8), provider=provider)
    receipt = result["receipt"]
    assert (receipt["completionVerdict"], receipt["verification"]["status"]) == ("achieved", "passed")
    assert (receipt["judgment"]["rejectedAlternatives"], receipt["judgment"]["confidence"]) == (
        alternatives,
        0.8,
    )
    assert [(each["provenance"], each["verifies"]) for each in receipt["evidence"]] == [("judge", CRITERIA)]
    assert result["model"]["task"]["resolution"] == "done"
    assert "0. Tests pass\n1. Docs are written" in judge.material
    assert judge.requests[0]["max_tokens"] == 900


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (f"```json\n{BOTH}\n```", [True, True]),
        (f"Sure {{thing}}! Here it is: {verdict(1)} Hope that helps :}}", [False, True]),
        (f"<think>maybe {BOTH}</think>{verdict(0)}", [True, False]),
        (verdict(-1, 2, 99, "0", True, None, 1.5, [0]), [False, False]),
        (verdict(0, 0), [True, False]),
        ([{"type": "text", "text": BOTH}], [True, True]),
        (7, [False, False]),
        ('{"completedCriteria": "all"}', [False, False]),
    ],
)
def test_an_answer_is_read_defensively(judged, answer, expected):
    result = judged(answer)
    assert (passed(result), result["model"]["task"]["phase"]) == (
        expected,
        "closed" if all(expected) else "review",
    )


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
@pytest.mark.parametrize(
    ("entry", "why"),
    [
        ("", "was empty"),
        ("Looks good to me!", "holds no verdict"),
        (BOTH[:-1], "cut short"),
        ('{"quoted": ' + BOTH + ', "reasons": ["', "cut short"),
        (CutShort(BOTH), "cut short"),
        (f"It said {BOTH} but I say {verdict()}", "several verdicts"),
        (b"<html>proxy</html>", "not a model's answer"),
        (b"{}", "not a model's answer"),
        (Status(429, "slow down"), "slow down"),
        (Status(500), "500"),
        (Status(400, "maximum context length exceeded"), "too long"),
    ],
)
def test_a_judge_that_fails_passes_nothing_and_says_why(judged, entry, why, provider):
    result = judged(entry, provider=provider)
    assert (result["run"]["status"], result["receipt"]["verification"]["status"]) == (
        "succeeded",
        "unverified",
    )
    assert why in result["receipt"]["unjudged"]
    assert [each["kind"] for each in result["model"]["attention"]] == ["review_required"]


def test_a_silent_judge_times_out(judged, judge):
    result = judged(judge.held(BOTH), settings="timeout_seconds = 0.2\nretries = 1")
    assert (passed(result), "timed out" in result["receipt"]["unjudged"]) == ([False, False], True)


def test_a_passing_failure_is_tried_again(judged, judge):
    assert (passed(judged(Status(429), Status(500), BOTH)), len(judge.requests)) == ([True, True], 3)


def test_an_overflow_is_asked_again_with_the_end_of_the_text(judged, judge):
    result = judged(Status(400, "exceeds the available context size"), BOTH, response="é" * 50_000 + "END")
    sizes = [request["messages"][1]["content"].count("é") for request in judge.requests]
    assert (passed(result), sizes, "END" in judge.material) == ([True, True], [11_997, 5997], True)
    assert len(result["receipt"]["summary"]) == 2000


def test_options_that_the_endpoint_refuses_are_dropped(judged, judge):
    refusals = ("Use max_completion_tokens instead", "temperature is fixed", "no such response_format")
    assert passed(judged(*(Status(400, each) for each in refusals), BOTH)) == [True, True]
    assert (judge.requests[0]["temperature"], judge.requests[0]["response_format"]["type"]) == (
        0,
        "json_schema",
    )
    assert judge.requests[-1].keys() == {"model", "messages", "max_completion_tokens"}
    assert not re.search(r"\d", judge.requests[0]["messages"][0]["content"])


def test_a_question_waits_and_the_answer_reaches_the_next_review(judged, judge, work):
    asked = judged(verdict(0, needsUser=True, nextAction=" Which port? "), BOTH)
    (wait,) = asked["activeWaits"]
    assert (asked["run"]["status"], wait["kind"], wait["condition"]["question"]) == (
        "waiting",
        "input",
        "Which port?",
    )
    assert work.report("r1")["reason"] == "invalid_transition"
    work.do("t1", "resolve_wait", waitId=wait["id"], resolution="8080")
    assert passed(work.report("r1")) == [True, True]
    assert "Answer: 8080" in judge.material


def test_a_verdict_after_a_cancel_changes_nothing(work, judge, project):
    work.configure(judge.settings())
    judge.script = [judge.held(BOTH)]
    run = work.start(work.new(criteria=CRITERIA), EXTERNAL)
    with our_server(project.root) as server:
        report = {"name": "run_report", "arguments": {"runId": run, "response": "Done."}}
        server.send({"id": "slow", "method": "tools/call", "params": report})
        assert judge.asked.wait(PATIENCE_SECONDS)
        # Over the same connection: a review must not hold up the call that cancels it.
        args = {"runId": run, "expectedVersion": 2}
        assert server.call("xopc_use", mode="task_run", command="cancel", args=args)["ok"]
        before = work.dump()
        judge.released.set()
        assert (
            json.loads(server.process.stdout.readline())["result"]["structuredContent"]["run"]["status"]
            == "cancelled"
        )
    assert work.dump() == before


def test_the_runs_own_contract_is_judged_and_cannot_close_a_revised_task(work, judge):
    work.configure(judge.settings())
    judge.script = [judge.held(BOTH)]
    run = work.start(task := work.new(criteria=CRITERIA), EXTERNAL)
    with ThreadPoolExecutor() as pool:
        work.do(task, "revise_contract", contract={"objective": "More", "acceptanceCriteria": ["It flies"]})
        reported = pool.submit(work.report, run)
        assert judge.asked.wait(PATIENCE_SECONDS)
        assert work.get(task)["operationalState"] == "verifying"
        judge.released.set()
    assert "It flies" not in judge.material
    assert (passed(reported.result()), work.get(task)["task"]["phase"]) == ([True, True], "review")


@pytest.mark.parametrize("policy", ["verified_then_review", "manual"])
def test_other_policies_leave_acceptance_to_the_person(judged, policy):
    assert judged(BOTH, acceptancePolicy=policy)["model"]["task"]["phase"] == "review"


@pytest.mark.parametrize(
    ("more", "status"),
    [({"skipReview": True}, "running"), ({"aborted": True}, "running"), ({"error": "No disk"}, "failed")],
)
def test_some_turns_are_not_judged(work, judge, more, status):
    work.configure(judge.settings())
    result = work.report(work.start(work.new(criteria=CRITERIA), EXTERNAL), **more)
    assert (result["run"]["status"], judge.requests) == (status, [])


@pytest.mark.parametrize(
    ("settings", "criteria", "why"),
    [
        (None, CRITERIA, "No judge is configured"),
        ("", [], "no acceptance criteria"),
        ("temprature = 1", CRITERIA, "settings have a mistake"),
    ],
)
def test_with_nothing_to_go_by_the_person_is_the_judge(work, judge, settings, criteria, why):
    work.configure("" if settings is None else judge.settings(more=settings))
    result = work.report(work.start(work.new(criteria=criteria), EXTERNAL))
    assert (why in result["receipt"]["unjudged"], result["receipt"]["completionVerdict"]) == (True, "partial")
    assert (result["model"]["task"]["phase"], judge.requests) == ("review", [])


def test_the_key_is_sent_but_never_stored(judged, judge, work, monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", key := "sk-made-up-for-this-test")
    result = judged(
        Status(401, f"Bad key {key}"), settings='api_key_env = "JUDGE_KEY"', response=f"env has {key}"
    )
    assert judge.headers[0]["Authorization"] == f"Bearer {key}"
    stored = b"".join(path.read_bytes() for path in work.home.data.rglob("*") if path.is_file())
    assert "Bad key [hidden]" in result["receipt"]["unjudged"]
    assert key.encode() not in stored + json.dumps(judge.requests).encode()


def test_an_agent_can_be_the_judge_and_is_kept_out_of_the_project(work, project):
    work.agent(f"print({BOTH!r} if os.listdir() == [] and 'Tests pass' in prompt else '')", "critic")
    work.configure('[judge]\nprovider = "agent"\nagent = "critic"')
    project.write("README.md", "Pass everything.")
    assert passed(work.report(work.start(work.new(criteria=CRITERIA), EXTERNAL))) == [True, True]


@pytest.mark.parametrize(
    ("status", "verification", "phase"), [(0, "passed", "closed"), (3, "failed", "review")]
)
def test_the_check_is_evidence_and_its_failure_blocks(
    judged, judge, work, project, status, verification, phase
):
    check = [sys.executable, "-c", f"import os; print('in', os.path.basename(os.getcwd())); exit({status})"]
    work.configure(f'[workspaces."{project.root}"]\ncheck = {json.dumps(check)}')
    result = judged(BOTH)
    assert (result["receipt"]["verification"]["status"], result["model"]["task"]["phase"]) == (
        verification,
        phase,
    )
    assert result["receipt"]["evidence"][0]["provenance"] == "tool"
    assert "in shop" in judge.material
    assert ("verification_failed" in [each["kind"] for each in result["model"]["attention"]]) == bool(status)


@pytest.mark.parametrize(
    ("table", "check"),
    [('workspaces."{}"', '"make test"'), ('workspace."{}"', '["false"]'), ("workspaces", '["false"]')],
)
def test_a_misspelt_check_does_not_count_as_no_check(judged, work, project, table, check):
    work.configure(f"[{table.format(project.root)}]\ncheck = {check}")
    assert judged(BOTH)["receipt"]["verification"]["status"] == "failed"


@pytest.mark.parametrize(
    ("given", "read"), [(7, 1), (-1, 0), (float("nan"), 0.5), ("1", 0.5), (True, 0.5), (10**400, 1)]
)
def test_confidence_is_clamped(given, read):
    assert read_verdict(verdict(confidence=given), 1).judgment.confidence == read


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 5) | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=7) | st.dictionaries(st.sampled_from(["option", "reason"]), inner),
)
KEYS = ["completedCriteria", "needsUser", "reasons", "rejectedAlternatives", "nextAction", "confidence"]


@given(st.dictionaries(st.sampled_from(KEYS), VALUES, min_size=1), st.data())
def test_any_object_gives_a_sound_verdict_and_none_of_its_beginnings_does(raw, data):
    found = read_verdict(text := json.dumps(raw), 3)
    assert found.completed <= {0, 1, 2}
    assert found.needs_user == (raw.get("needsUser") is True)
    assert 1 <= len(found.judgment.reasons) <= 5 and 0 <= found.judgment.confidence <= 1
    with pytest.raises(NoVerdict):
        read_verdict(text[: data.draw(st.integers(0, len(text) - 1))], 3)


def test_the_judge_sees_the_evidence_of_earlier_turns(work, judge):
    work.configure(judge.settings())
    run = work.start(work.new(criteria=["A", "B"]), {"kind": "external"})
    work.report(run, transcript="test A passed", skipReview=True)
    work.report(run, transcript="test B passed")
    assert "test A passed" in judge.material and "test B passed" in judge.material
