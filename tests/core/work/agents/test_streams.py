"""The less usual events of each agent: errors, sub-agents, usage and limits."""

import json
import time

import pytest

from nexus_tui.core.work.agents.meter import Meter
from nexus_tui.core.work.agents.transcript import Transcript
from nexus_tui.core.work.store.usage import Usage, total

NOW = 1_800_000_000  # 15 January 2027, 08:00 UTC


def read(*events, before=None, preset=True):
    log = []
    transcript = Transcript(log.append, 1000, preset=preset, meter=Meter(before))
    transcript.sinks[0]("".join(json.dumps(event) + "\n" for event in events).encode())
    transcript.end()
    return transcript, "".join(log)


def claude(text, usage=None, name="m1", **more):
    message = {"id": name, "content": [{"type": "text", "text": text}], "usage": usage}
    return {"type": "assistant", "message": message, **more}


def claude_result(cost, inputs, outputs):
    models = {"big": {"inputTokens": 1, "cacheReadInputTokens": inputs - 1, "outputTokens": outputs}}
    return {"type": "result", "total_cost_usd": cost, "modelUsage": models}


def opencode(kind, **part):
    return {"type": kind, "sessionID": "s", "part": part}


def opencode_error(name, **data):
    return {"type": "error", "sessionID": "s", "error": {"name": name, "data": data}}


def opencode_step(cost):
    tokens = {"input": 70, "output": 15, "reasoning": 5, "cache": {"read": 20, "write": 10}}
    return opencode("step_finish", reason="stop", tokens=tokens, cost=cost)


def codex_failure(message):
    return {"type": "turn.failed", "error": {"message": message}}


def gemini_failure(message):
    return {"type": "result", "status": "error", "error": {"type": "Error", "message": message}}


OVERFLOW = opencode_error("ContextOverflowError", message="The prompt is too long")
EMPTY = {"type": "error", "severity": "error", "message": "The reply was blocked"}


@pytest.mark.parametrize(
    ("events", "failure"),
    [
        (
            [{"type": "result", "subtype": "error_during_execution", "errors": ["No such session"]}],
            "No such session",
        ),
        (
            [{"type": "result", "subtype": "error_max_turns", "is_error": True, "errors": []}],
            "error_max_turns",
        ),
        ([EMPTY, {"type": "result", "status": "error", "stats": {}}], "The reply was blocked"),
        ([EMPTY, {"type": "result", "status": "success"}], "The reply was blocked"),
        ([EMPTY | {"severity": "warning"}, {"type": "result", "status": "success"}], ""),
        ([{"type": "result", "status": "error"}], "The agent failed without saying why"),
        ([OVERFLOW], "The prompt is too long"),
        ([OVERFLOW, opencode("text", text="Done."), opencode_step(0)], ""),
        ([OVERFLOW, opencode("text", text="Summary"), opencode_error("APIError", message="Down")], "Down"),
    ],
)
def test_a_turn_fails_for_the_reason_that_the_agent_gives(events, failure):
    assert read(*events)[0].failure == failure


def test_a_sub_agents_words_are_not_the_response_and_progress_is_not_logged():
    progress = {"type": "tool_progress", "tool_name": "Bash", "elapsed_time_seconds": 30}
    transcript, log = read(claude("Mine."), progress, claude("Theirs.", parent_tool_use_id="call"))
    assert (transcript.response, log) == ("Mine.", "Mine.\n  Theirs.\n")


def test_opencodes_exit_status_and_patched_files_are_kept():
    patch = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n@@\n-x\n*** Add File: c d.py\n+y\n*** End Patch"
    transcript, log = read(
        opencode("tool_use", tool="bash", state={"input": {"command": "make"}, "metadata": {"exit": 2}}),
        opencode(
            "tool_use", tool="apply_patch", state={"input": {"patchText": patch}, "status": "completed"}
        ),
    )
    assert log == "$ bash make\n  exit status 2\n$ apply_patch a.py b.py c d.py\n"
    assert list(transcript.changes) == ["a.py", "b.py", "c d.py"]


@pytest.mark.parametrize(
    ("events", "finished"),
    [
        ([{"type": "result"}], True),
        ([{"type": "result"}, {"type": "system", "subtype": "init"}], False),
        ([{"type": "turn.completed"}], True),
        ([opencode_step(0)], True),
        ([opencode_step(0), opencode("step_start")], False),
        ([opencode("step_finish", reason="tool-calls")], False),
    ],
)
def test_the_final_result_is_recognised(events, finished):
    assert (read(*events)[0].finished, read(*events, preset=False)[0].finished) == (finished, False)


STEP = {"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 5}
EARLIER = Usage(input_tokens=1000, output_tokens=100, cost_usd=0.5)
CODEX_END = {"type": "turn.completed", "usage": {"input_tokens": 1500, "output_tokens": 130}}
GEMINI_END = {"type": "result", "stats": {"total_tokens": 130, "input_tokens": 100, "output_tokens": 20}}


@pytest.mark.parametrize(
    ("events", "before", "expected"),
    [
        ([], None, (None, None, None)),
        ([claude("a", STEP), claude("b", STEP), claude("c", STEP, "m2")], None, (200, 10, None)),
        ([claude("a", STEP), claude_result(0.75, 1500, 130)], None, (1500, 130, 0.75)),
        ([claude_result(0.75, 1500, 130)], EARLIER, (500, 30, 0.25)),
        ([claude_result(0.25, 300, 10)], EARLIER, (300, 10, 0.25)),
        # It counted afresh, and this turn was the dearer one.
        ([claude_result(0.75, 1500, 130) | {"usage": {"input_tokens": 1500}}], EARLIER, (1500, 130, 0.75)),
        ([claude("a", {"input_tokens": 900}), claude_result(0.75, 1500, 130)], EARLIER, (1500, 130, 0.75)),
        ([claude_result(0.75, 1500, 130) | {"usage": {"input_tokens": 500}}], EARLIER, (500, 30, 0.25)),
        ([{"type": "result", "total_cost_usd": 0.75}], EARLIER, (None, None, 0.75)),
        (
            [claude("a", STEP), {"type": "result", "total_cost_usd": 0, "modelUsage": {}}],
            EARLIER,
            (100, 5, None),
        ),
        ([CODEX_END], None, (1500, 130, None)),
        ([CODEX_END], EARLIER.but(cost_usd=None), (500, 30, None)),
        ([opencode_step(0.25), opencode_step(0.5)], None, (200, 40, 0.75)),
        ([opencode_step(0)], None, (100, 20, None)),
        ([GEMINI_END], None, (100, 30, None)),
        (
            [{"type": "result", "total_cost_usd": float("nan"), "usage": {"input_tokens": True}}],
            None,
            (None,) * 3,
        ),
    ],
)
def test_a_turns_usage_is_counted_and_unknown_is_never_zero(events, before, expected):
    usage = read(*events, before=before)[0].meter.usage
    assert (usage.input_tokens, usage.output_tokens, usage.cost_usd) == expected


def test_a_sum_says_when_part_of_its_cost_is_unknown():
    assert total([None]) is None and total([Usage(), Usage()]) == Usage()
    assert total([EARLIER, EARLIER]).at_least is None
    assert total([total([EARLIER, Usage()]), EARLIER]) == Usage(
        input_tokens=2000, output_tokens=200, cost_usd=1, at_least=True
    )


REJECTED = {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": NOW + 600}}
FAILED = {"type": "result", "is_error": True, "result": "Limit"}
UNTIMED = "no time"


@pytest.mark.parametrize(
    ("events", "seconds"),
    [
        ([REJECTED, FAILED], 600),
        ([FAILED | {"api_error_status": 429}], UNTIMED),
        ([claude("Limit", error="rate_limit"), FAILED], UNTIMED),
        ([REJECTED, {"type": "result", "result": "Done"}], None),
        ([REJECTED, FAILED | {"api_error_status": 400}], None),
        ([claude("429 Too Many Requests: rate limit"), FAILED], None),
        ([codex_failure("You’ve hit your usage limit. Pay, or try again at 12:30 PM.")], 4.5 * 3600 + 60),
        (
            [codex_failure("You’ve hit your usage limit. Try again at Jan 17th, 2027 8:00 AM.")],
            48 * 3600 + 60,
        ),
        ([codex_failure("exceeded retry limit, last status: 429 Too Many Requests")], UNTIMED),
        ([codex_failure("Your workspace is out of credits. Add credits to continue.")], UNTIMED),
        ([codex_failure("You hit your spend cap set in your workspace.")], UNTIMED),
        ([codex_failure("The test of rate limit exceeded its time")], None),
        ([opencode_error("APIError", statusCode=429, responseHeaders={"retry-after": "30"})], 30),
        ([opencode_error("APIError", statusCode=429, responseHeaders={"retry-after": "1e99"})], UNTIMED),
        ([opencode_error("APIError", statusCode=400, message="rate limit")], None),
        ([gemini_failure("[API Error: retry after 90s.]\nTo increase your limits, request a quota")], 90),
        ([gemini_failure("Quota will reset after 1h2m3s. Possible quota limitations in place")], 3723),
        ([gemini_failure("[API Error: bad request]")], None),
    ],
)
def test_a_limit_is_read_from_error_events_only(monkeypatch, events, seconds):
    monkeypatch.setattr(time, "time", lambda: NOW)
    limit = read(*events)[0].rate_limit.reached
    assert (limit and (limit.resets_at - NOW if limit.resets_at else UNTIMED)) == seconds
    assert read(*events, preset=False)[0].rate_limit.reached is None
