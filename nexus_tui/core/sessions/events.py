"""Reads each agent's hook events into one form."""

import json
import os
import zlib
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from nexus_tui.core.sessions import claude, requests
from nexus_tui.core.sessions.models import AgentName, Answer, Request, State, title_of
from nexus_tui.core.sessions.requests import list_of, object_of, parameters, short_path, text_of

Raw = dict[str, Any]
EVERY_CALL = "*"


class HookEvent(NamedTuple):
    state: State | Literal["ended"] | None = None
    """None leaves the state as it is."""
    prompt: str | None = None
    doing: str | None = None
    said: str = ""
    closes: str | None = None
    """The `call` of the request that no longer waits, or `EVERY_CALL`."""
    subagent: str = ""
    request: Request | None = None
    reply: Callable[[Answer], Raw] | None = None
    """Makes the hook's output. It is set if the hook may wait for an answer."""


def _new_turn(prompt: str) -> HookEvent:
    # Claude Code starts a turn of its own with this, when a background task ends.
    typed = None if prompt.lstrip().startswith("<task-notification") else prompt
    return HookEvent("working", typed, "", closes=EVERY_CALL)


def _end_of_turn(state: State, said: Any = "") -> HookEvent:
    return HookEvent(state, doing="", said=text_of(said), closes=EVERY_CALL)


def _claude(raw: Raw, folder: str) -> HookEvent | None:
    tool, given = text_of(raw.get("tool_name")), object_of(raw.get("tool_input"))
    title, subagent = claude.call_title(tool, given, folder), text_of(raw.get("agent_id"))
    # The end of a question or a plan comes with the answer added to its parameters.
    call = tool if tool in ("AskUserQuestion", "ExitPlanMode") else _fingerprint(tool, given)
    # A background subagent works on after the turn has ended.
    working: State | None = None if subagent else "working"
    match raw.get("hook_event_name"):
        case "PreToolUse":
            return HookEvent(working, doing=title)
        case "PostToolUse" | "PostToolUseFailure":
            return HookEvent(working, closes=call, subagent=subagent)
        case "PostToolBatch" | "SubagentStop":
            return (
                HookEvent(closes=EVERY_CALL, subagent=subagent) if subagent or "tool_calls" in raw else None
            )
        case "PermissionRequest":
            suggestions = raw.get("permission_suggestions")
            request = claude.request_for(tool, given, folder, suggestions)._replace(call=call)

            def reply(answer: Answer) -> Raw:
                decision = claude.decision(answer, tool, given, suggestions)
                return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}

            # A background subagent's own prompt stays hidden for as long as a hook waits.
            return HookEvent(working, subagent=subagent, request=request, reply=None if subagent else reply)
        case "Stop" if tasks := list_of(raw.get("background_tasks")):
            doing = f"waits for {len(tasks)} background task{'s' if len(tasks) > 1 else ''}"
            return _end_of_turn("background", raw.get("last_assistant_message"))._replace(doing=doing)
        case "StopFailure":
            return _end_of_turn("failed", raw.get("last_assistant_message") or raw.get("error"))
    return _common(raw)


def _fingerprint(tool: str, given: Raw) -> str:
    return f"{tool} {zlib.crc32(json.dumps(given, sort_keys=True).encode())}"


def _codex(raw: Raw, folder: str) -> HookEvent | None:
    tool, given = text_of(raw.get("tool_name")), object_of(raw.get("tool_input"))
    command, subagent = text_of(given.get("command")), text_of(raw.get("agent_id"))
    title = _patch_title(command, folder) if tool == "apply_patch" else claude.call_title(tool, given, folder)
    match raw.get("hook_event_name"):
        case "PreToolUse" if tool == "request_user_input":
            request = requests.question_request(given.get("questions"))
            return HookEvent("working", request=request._replace(call=title))
        case "PreToolUse":
            return HookEvent("working", doing=title)
        case "PostToolUse":
            return HookEvent(closes=title, subagent=subagent)
        case "PermissionRequest":
            request = claude.request_for(tool, given, folder)
            if tool == "apply_patch":
                request = Request("permission", title, command, "diff")
            return HookEvent("working", subagent=subagent, request=request._replace(call=title))
        case "Interrupt":
            return _end_of_turn("ready")
    return _common(raw)


def _patch_title(patch: str, folder: str) -> str:
    marks = ("*** Add File", "*** Update File", "*** Delete File")
    files = (line.partition(": ")[2] for line in patch.split("\n") if line.startswith(marks))
    return title_of("Edit " + ", ".join(short_path(each, folder) for each in files))


def _common(raw: Raw) -> HookEvent | None:
    """The events that several agents send alike."""
    match raw.get("hook_event_name"):
        case "SessionStart":
            # Compacting starts the same session again in the middle of a turn.
            return HookEvent() if raw.get("source") == "compact" else _end_of_turn("ready")
        case "UserPromptSubmit" | "BeforeAgent":
            return _new_turn(text_of(raw.get("prompt")))
        case "Stop" | "AfterAgent":
            return _end_of_turn("idle", raw.get("last_assistant_message") or raw.get("prompt_response"))
        case "SessionEnd":
            return HookEvent("ended")
    return None


def _gemini(raw: Raw, folder: str) -> HookEvent | None:
    tool, given = text_of(raw.get("tool_name")), object_of(raw.get("tool_input"))
    match raw.get("hook_event_name"):
        case "BeforeTool" if tool == "ask_user":
            return HookEvent("working", request=requests.question_request(given.get("questions")))
        case "BeforeTool":
            return HookEvent("working", doing=_title(tool, given, folder))
        case "AfterTool":
            return HookEvent(closes=EVERY_CALL)
        case "AfterAgent" if raw.get("prompt_response") == "[no response text]":
            return _end_of_turn("failed", "Its turn ended with no answer. Its pane says why.")
        case "Notification" if raw.get("notification_type") == "ToolPermission":
            details = object_of(raw.get("details"))
            # Only the event before this one has the questions.
            if details.get("type") == "ask_user":
                return None
            # It asks about one call at a time.
            return HookEvent("working", closes=EVERY_CALL, request=_gemini_request(raw, details, folder))
    return _common(raw)


def _gemini_request(raw: Raw, details: Raw, folder: str) -> Request:
    match details.get("type"):
        case "exec":
            return requests.command_request(text_of(details.get("command")))
        case "edit":
            title = f"Edit {short_path(text_of(details.get('filePath') or details.get('fileName')), folder)}"
            return requests.patch_request(title, text_of(details.get("fileDiff")))
        case "exit_plan_mode":
            return requests.plan_request(requests.current_text(text_of(details.get("planPath"))) or "")
    title = text_of(details.get("toolDisplayName") or details.get("title") or raw.get("message"))
    return requests.tool_request(title, {k: v for k, v in details.items() if k not in ("type", "title")})


def _title(tool: str, given: Raw, folder: str) -> str:
    path = text_of(given.get("filePath"))
    return title_of(text_of(given.get("command"))) or claude.call_title(
        tool, {"file_path": path} if path else given, folder
    )


def _opencode(raw: Raw, folder: str) -> HookEvent | None:
    """Our plugin passes OpenCode's events on, and adds `prompt` and `tool`."""
    given = object_of(raw.get("properties"))
    call = text_of(given.get("id"))
    match raw.get("type"):
        case "prompt":
            return HookEvent("working", text_of(given.get("text")), "")
        case "tool":
            return HookEvent(
                "working", doing=_title(text_of(given.get("tool")), object_of(given.get("args")), folder)
            )
        case "permission.asked":
            request = _opencode_request(given, folder)._replace(call=call)
            return HookEvent("working", request=request, reply=Answer._asdict)
        case "question.asked":
            request = requests.question_request(given.get("questions"))._replace(call=call)
            return HookEvent("working", request=request, reply=Answer._asdict)
        case "session.idle":
            # A refusal in its pane ends the turn without a word, and the user knows of that.
            return _end_of_turn("idle" if given.get("said") else "ready", given.get("said"))
        case "session.error":
            error = object_of(given.get("error"))
            if error.get("name") == "MessageAbortedError":
                return _end_of_turn("ready")
            return _end_of_turn("failed", object_of(error.get("data")).get("message") or error.get("name"))
        case "session.deleted":
            return HookEvent("ended")
    return None


def _opencode_request(given: Raw, folder: str) -> Request:
    about, facts = text_of(given.get("permission")), object_of(given.get("metadata"))
    patterns, lasting = (", ".join(map(text_of, list_of(given.get(name)))) for name in ("patterns", "always"))
    if about == "bash" and (command := text_of(facts.get("command"))):
        request = requests.command_request(command, parameters(facts, "command"))
    elif about == "edit" and (patch := text_of(facts.get("diff"))):
        title = f"Edit {short_path(text_of(facts.get('filepath')), folder)}"
        request = requests.patch_request(title, patch, () if title == title_of(title) else (title,))
    else:
        request = requests.tool_request(f"{about} {patterns}", {about: patterns, **facts})
    return request._replace(
        choices=("allow", "always", "refuse") if lasting else ("allow", "refuse"),
        always=f"{about} {lasting}" if lasting else "",
        takes_reason=True,
    )


READERS: dict[AgentName, Callable[[Raw, str], HookEvent | None]] = {
    "claude": _claude,
    "codex": _codex,
    "gemini": _gemini,
    "opencode": _opencode,
}


def folder_of(raw: Raw) -> str:
    return os.path.realpath(text_of(raw.get("cwd")) or os.getcwd())
