"""Turns the JSON events that Claude Code, Codex, OpenCode and Gemini CLI print into what a person would read."""

import json
import re
import textwrap
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

from nexus_tui.core.base.disk.jsonfile import Raw

Kind = Literal[
    "say",  # A whole message of the agent's.
    "fragment",  # A part of one.
    "answer",  # Its last message, which may repeat what it has said.
    "user",  # What the user has told it during its turn.
    "tool",  # The call of a tool.
    "result",  # What a tool or a sub-agent returned.
    "changing",  # A file that a tool is about to change.
    "worked",  # That tool has succeeded.
    "refused",  # That tool, by its name, was not permitted.
    "warning",
    "setback",  # An error that fails the turn unless the agent goes on after it.
    "failure",
    "session",  # The id by which the conversation can be resumed.
    "began",  # It has begun another step.
    "finished",  # It has nothing more to do.
]

MALFORMED = (AttributeError, LookupError, TypeError, ValueError, ArithmeticError)
"""What reading an event raises if it does not have the expected shape."""

_TARGET_KEYS = (
    "command",
    "file_path",
    "filePath",
    "path",
    "pattern",
    "query",
    "url",
    "description",
    "prompt",
)
_WRITERS = ("write", "edit", "multiedit", "notebookedit", "write_file", "replace", "patch")
_OPENCODE_REFUSAL = re.compile(r"The user (rejected permission|has specified a rule)")
_GEMINI_REFUSALS = ("tool_not_registered", "policy_violation", "permission_denied")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(\S.*)", re.MULTILINE)


class Piece(NamedTuple):
    kind: Kind
    text: str = ""
    call: str = ""
    """Joins a tool's `changing` to its `worked`, which never comes if the tool fails or is refused."""


Pieces = Iterator[Piece]


def read_event(event: Raw) -> list[Piece] | None:
    """None if it is no event of a known agent."""
    try:
        reader = _READERS.get("jsonrpc" if "jsonrpc" in event else event.get("type", ""))
        return None if reader is None else [*_session(event), *reader(event)]
    except MALFORMED:
        return None


def in_words(event: Raw) -> str:
    return "  ".join(f"{key}: {_text(value)}" for key, value in event.items())


def _text(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(each, dict) and "type" in each for each in value):
        return "\n".join(_text(each.get("text", f"[{each['type']}]")) for each in value)
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def _problem(error: Any) -> str:
    if isinstance(error, dict):
        error = error.get("message") or error.get("data", {}).get("message") or error.get("name") or error
    return _text(error)


def _session(event: Raw) -> Pieces:
    for key in ("session_id", "sessionID", "sessionId", "thread_id"):
        if isinstance(event.get(key), str):
            yield Piece("session", event[key])


def _tool(name: str, given: Any, call: Any = None) -> Pieces:
    given = given if isinstance(given, dict) else {}
    target = next((_text(given[key]) for key in _TARGET_KEYS if given.get(key)), "")
    patched = [path.strip() for path in _PATCHED_FILE.findall(_text(given.get("patchText")))]
    yield Piece("tool", f"{name} {target or ' '.join(patched) or in_words(given)}".strip())
    for path in patched or ([target] if target and name.lower() in _WRITERS else []):
        yield Piece("changing", path, _text(call))


def _tool_end(output: Any, failed: bool, call: Any = None) -> Pieces:
    yield Piece("result", _text(output))
    if not failed:
        yield Piece("worked", "", _text(call))


def _claude_message(event: Raw) -> Pieces:
    content = event["message"]["content"]
    for block in content if isinstance(content, list) else [{"type": "text", "text": content}]:
        if block["type"] == "text" and event["type"] == "assistant":
            yield Piece("result" if event.get("parent_tool_use_id") else "say", _text(block["text"]))
        elif block["type"] == "tool_use":
            yield from _tool(block["name"], block.get("input"), block.get("id"))
        elif block["type"] == "tool_result":
            yield from _tool_end(block.get("content"), bool(block.get("is_error")), block.get("tool_use_id"))


def _claude_system(event: Raw) -> Pieces:
    if event.get("subtype") == "init":
        yield Piece("began")
    elif event.get("subtype") == "api_retry":
        yield Piece(
            "warning", f"The model's server failed ({_text(event.get('error'))}); the agent tries again"
        )


def _result(event: Raw) -> Pieces:
    """The last event of Claude Code and of Gemini CLI."""
    for denial in event.get("permission_denials") or ():
        name, call = denial["tool_name"], _text(denial.get("tool_use_id"))
        yield from (each for each in _tool(name, denial.get("tool_input"), call) if each.kind == "changing")
        yield Piece("refused", name, call)
    subtype = _text(event.get("subtype"))
    if event.get("is_error") or event.get("status") == "error" or subtype.startswith("error"):
        errors = "\n".join(map(_problem, event.get("errors") or ()))
        yield Piece(
            "failure", errors or _text(event.get("result")) or _problem(event.get("error")) or subtype
        )
    elif answer := event.get("structured_output") or event.get("result"):
        yield Piece("answer", _text(answer))
    yield Piece("finished")


def _codex_item(event: Raw) -> Pieces:
    item, done = event["item"], event["type"] == "item.completed"
    if item["type"] == "command_execution":
        if not done:
            yield Piece("tool", _text(item["command"]))
        else:
            # Cut between words: half a secret would not be recognised.
            command = textwrap.shorten(_text(item["command"])[:2000], 200, break_on_hyphens=False)
            output = _text(item.get("aggregated_output")).rstrip()
            yield Piece("result", f"{output}\n{command}: exit status {item.get('exit_code')}")
    elif not done:
        return
    elif item["type"] == "agent_message":
        yield Piece("say", _text(item["text"]))
    elif item["type"] == "file_change":
        for change in item["changes"]:
            yield from _tool("edit", change, change["path"])
            # An edit that its sandbox forbids is only said to have failed.
            failed = item.get("status") in ("failed", "declined")
            yield Piece("refused", "edit", change["path"]) if failed else Piece("worked", "", change["path"])
    elif item["type"] == "error":
        yield Piece("warning", _problem(item))
    elif item["type"] in ("mcp_tool_call", "web_search"):
        yield from _tool(item.get("tool", "search"), item.get("arguments", item))
        yield Piece("result", _problem(item.get("error")) or _text((item.get("result") or {}).get("content")))


def _codex_turn_end(event: Raw) -> Pieces:
    if event["type"] == "turn.failed":
        yield Piece("failure", _problem(event.get("error")))
    yield Piece("finished")


def _tool_use(event: Raw) -> Pieces:
    """OpenCode's holds the whole call. Gemini CLI's is only its start."""
    if part := event.get("part"):
        state, call = part["state"], part.get("callID")
        yield from _tool(part["tool"], state.get("input"), call)
        yield from _tool_end(state.get("output") or state.get("error"), state.get("status") == "error", call)
        if _OPENCODE_REFUSAL.match(_text(state.get("error"))):
            yield Piece("refused", part["tool"], _text(call))
        elif part["tool"] == "invalid" and "unavailable tool" in _text(state["input"].get("error")):
            yield Piece("refused", _text(state["input"].get("tool")), _text(call))
        if "exit" in (metadata := state.get("metadata") or {}):
            yield Piece("result", f"exit status {_text(metadata['exit']) or 'unknown: it was stopped'}")
    else:
        yield from _tool(event["tool_name"], event.get("parameters"), event.get("tool_id"))


def _opencode_step_end(event: Raw) -> Pieces:
    if event.get("part", {}).get("reason") == "stop":
        yield Piece("finished")


def _gemini_tool_end(event: Raw) -> Pieces:
    output = event.get("output") or _problem(event.get("error"))
    call, error = _text(event.get("tool_id")), event.get("error")
    yield from _tool_end(output, event.get("status") == "error", call)
    if isinstance(error, dict) and error.get("type") in _GEMINI_REFUSALS:
        # Only the call's id, which starts with the tool's name, says which tool it was.
        yield Piece("refused", call.partition("__")[0] or "a tool", call)


def _gemini_message(event: Raw) -> Pieces:
    if event["role"] == "assistant":
        yield Piece("fragment" if event.get("delta") else "say", _text(event["content"]))


def _error(event: Raw) -> Pieces:
    error = event.get("error") or event
    if "sessionID" not in event:
        # Gemini CLI ends after an error of this severity, but does not repeat it in its result.
        yield Piece("setback" if event.get("severity") == "error" else "warning", _problem(error))
    elif isinstance(error, dict) and error.get("name") == "ContextOverflowError":
        # OpenCode shortens the conversation and goes on, if it can.
        yield Piece("setback", _problem(error))
    else:
        yield from (Piece("failure", _problem(error)), Piece("finished"))


_SILENT = (
    *("stream_event", "rate_limit_event", "tool_progress", "tool_use_summary", "auth_status", "keep_alive"),
    *("prompt_suggestion", "control_request", "control_response", "control_cancel_request"),
    *("command_lifecycle", "jsonrpc"),
    *("init", "reasoning", "thread.started", "item.updated"),
)
_READERS: dict[str, Callable[[Raw], Pieces]] = {
    **dict.fromkeys(_SILENT, lambda _: iter(())),
    **dict.fromkeys(("step_start", "turn.started"), lambda _: iter([Piece("began")])),
    "system": _claude_system,
    "assistant": _claude_message,
    "user": _claude_message,
    "result": _result,
    "item.started": _codex_item,
    "item.completed": _codex_item,
    "turn.completed": _codex_turn_end,
    "turn.failed": _codex_turn_end,
    "text": lambda event: iter([Piece("say", _text(event["part"]["text"]))]),
    "tool_use": _tool_use,
    "step_finish": _opencode_step_end,
    "message": _gemini_message,
    "tool_result": _gemini_tool_end,
    "error": _error,
}
