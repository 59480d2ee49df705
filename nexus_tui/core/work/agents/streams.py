"""Turns the JSON events that Claude Code, Codex, OpenCode and Gemini CLI print into what a person would read."""

import json
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

from nexus_tui.core.base.disk.jsonfile import Raw

Kind = Literal[
    "say", "fragment", "answer", "tool", "result", "changing", "worked", "warning", "failure", "session"
]

_TELLING = ("command", "file_path", "filePath", "path", "pattern", "query", "url", "description", "prompt")
_WRITERS = ("write", "edit", "multiedit", "notebookedit", "write_file", "replace", "patch")


class Piece(NamedTuple):
    kind: Kind
    text: str
    call: str = ""
    """Joins a tool's `changing` to its `worked`, which never comes if the tool fails or is refused."""


Pieces = Iterator[Piece]


def read_event(event: Raw) -> list[Piece] | None:
    """None if it is no event of a known agent."""
    try:
        reader = _READERS.get(event.get("type", ""))
        return None if reader is None else [*_session(event), *reader(event)]
    except (AttributeError, KeyError, TypeError):
        return None


def in_words(event: Raw) -> str:
    return "  ".join(f"{key}: {_text(value)}" for key, value in event.items())


def _text(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(each, dict) and "type" in each for each in value):
        return "\n".join(_text(each.get("text", f"[{each['type']}]")) for each in value)
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def _problem(event: Raw) -> str:
    error = event.get("error") or event
    if isinstance(error, dict):
        error = error.get("message") or error.get("data", {}).get("message") or error.get("name") or error
    return _text(error)


def _session(event: Raw) -> Pieces:
    for key in ("session_id", "sessionID", "sessionId", "thread_id"):
        if isinstance(event.get(key), str):
            yield Piece("session", event[key])


def _tool(name: str, given: Any, call: Any = None) -> Pieces:
    given = given if isinstance(given, dict) else {}
    target = next((_text(given[key]) for key in _TELLING if given.get(key)), "")
    yield Piece("tool", f"{name} {target or in_words(given)}".strip())
    if target and name.lower() in _WRITERS:
        yield Piece("changing", target, _text(call))


def _tool_end(output: Any, failed: bool, call: Any = None) -> Pieces:
    yield Piece("result", _text(output))
    if not failed:
        yield Piece("worked", "", _text(call))


def _claude_message(event: Raw) -> Pieces:
    content = event["message"]["content"]
    for block in content if isinstance(content, list) else [{"type": "text", "text": content}]:
        if block["type"] == "text" and event["type"] == "assistant":
            yield Piece("say", _text(block["text"]))
        elif block["type"] == "tool_use":
            yield from _tool(block["name"], block.get("input"), block.get("id"))
        elif block["type"] == "tool_result":
            yield from _tool_end(block.get("content"), bool(block.get("is_error")), block.get("tool_use_id"))


def _result(event: Raw) -> Pieces:
    for denial in event.get("permission_denials") or ():
        yield Piece("warning", f"The agent was not permitted to use {denial['tool_name']}")
    if event.get("is_error") or event.get("status") == "error":
        yield Piece("failure", _text(event.get("result") or event.get("subtype")) or _problem(event))
    elif event.get("result"):
        yield Piece("answer", _text(event["result"]))


def _codex_item(event: Raw) -> Pieces:
    item, done = event["item"], event["type"] == "item.completed"
    if item["type"] == "command_execution":
        if not done:
            yield Piece("tool", _text(item["command"]))
        else:
            ended = f"{_text(item['command'])[:200]}: exit status {item.get('exit_code')}"
            yield Piece("result", f"{_text(item.get('aggregated_output')).rstrip()}\n{ended}")
    elif not done:
        return
    elif item["type"] == "agent_message":
        yield Piece("say", _text(item["text"]))
    elif item["type"] == "file_change":
        for change in item["changes"]:
            yield from _tool("edit", change)
            yield from _tool_end("", item.get("status") in ("failed", "declined"))
    elif item["type"] == "error":
        yield Piece("warning", _problem(item))
    elif item["type"] in ("mcp_tool_call", "web_search"):
        yield from _tool(item.get("tool", "search"), item.get("arguments", item))
        result = _problem(item) if item.get("error") else (item.get("result") or {}).get("content")
        yield Piece("result", _text(result))


def _tool_use(event: Raw) -> Pieces:
    if part := event.get("part"):
        state = part["state"]
        yield from _tool(part["tool"], state.get("input"), part.get("callID"))
        yield from _tool_end(
            state.get("output") or state.get("error"), state.get("status") == "error", part.get("callID")
        )
    else:
        yield from _tool(event["tool_name"], event.get("parameters"), event.get("tool_id"))


def _gemini_tool_end(event: Raw) -> Pieces:
    return _tool_end(
        event.get("output") or event.get("error"), event.get("status") == "error", event.get("tool_id")
    )


def _gemini_message(event: Raw) -> Pieces:
    if event["role"] == "assistant":
        yield Piece("fragment" if event.get("delta") else "say", _text(event["content"]))


def _error(event: Raw) -> Pieces:
    # Only OpenCode's is final; the others go on, and report a failure with the end of the turn.
    yield Piece("failure" if "sessionID" in event else "warning", _problem(event))


def _one(kind: Kind, text: Callable[[Raw], Any]) -> Callable[[Raw], Pieces]:
    return lambda event: iter([Piece(kind, _text(text(event)))])


_SILENT = (
    *("system", "stream_event", "rate_limit_event", "init", "step_start", "step_finish", "reasoning"),
    *("thread.started", "turn.started", "turn.completed", "item.updated"),
)
_READERS: dict[str, Callable[[Raw], Pieces]] = {
    **dict.fromkeys(_SILENT, lambda _: iter(())),
    "assistant": _claude_message,
    "user": _claude_message,
    "result": _result,
    "item.started": _codex_item,
    "item.completed": _codex_item,
    "turn.failed": _one("failure", _problem),
    "text": _one("say", lambda event: event["part"]["text"]),
    "tool_use": _tool_use,
    "message": _gemini_message,
    "tool_result": _gemini_tool_end,
    "error": _error,
}
