"""Claude Code's tool calls as requests, and answers as its decisions. Hooks and stream-json share both."""

import os
from typing import Any

from nexus_tui.core.sessions import requests
from nexus_tui.core.sessions.models import Answer, Request, title_of
from nexus_tui.core.sessions.requests import list_of, object_of, parameters, short_path, text_of

_SUBJECTS = ("file_path", "notebook_path", "url", "query", "pattern", "skill", "description", "path")


def call_title(tool: str, given: dict[str, Any], folder: str) -> str:
    """A tool call in a few words."""
    if tool == "Bash":
        return title_of(text_of(given.get("command")))
    subject = next((name for name in _SUBJECTS if text_of(given.get(name))), "")
    about = text_of(given.get(subject))
    name = tool.removeprefix("mcp__").replace("__", " ")
    return title_of(f"{name} {short_path(about, folder) if subject.endswith('path') else about}")


def request_for(tool: str, given: dict[str, Any], folder: str, suggestions: Any = None) -> Request:
    """`suggestions` is the event's `permission_suggestions`."""
    if tool == "AskUserQuestion":
        request = requests.question_request(given.get("questions"))
    elif tool == "ExitPlanMode":
        plan = text_of(given.get("plan"))
        request = requests.plan_request(plan)
        request = request._replace(
            notes=request.notes + parameters(given, "plan", "planFilePath"),
            choices=("allow", "refuse") if plan else ("refuse",),
        )
    else:
        _, always = _lasting_grant(tool, given, suggestions)
        request = _permission(tool, given, folder)._replace(
            choices=("allow", "always", "refuse") if always else ("allow", "refuse"), always=always
        )
    return requests.bounded(request._replace(takes_reason=True))


def decision(answer: Answer, tool: str, given: dict[str, Any], suggestions: Any = None) -> dict[str, Any]:
    if answer.choice == "refuse":
        reason = f" They said: {answer.reason}" if answer.reason else ""
        return {"behavior": "deny", "message": f"The user refused this.{reason}"}
    if answer.choice == "answer":
        asked = (text_of(object_of(each).get("question")) for each in list_of(given.get("questions")))
        given = {**given, "answers": dict(zip(asked, map(", ".join, answer.answers), strict=False))}
    # Without `updatedInput`, the approval of a plan is ignored.
    allowed: dict[str, Any] = {"behavior": "allow", "updatedInput": given}
    if answer.choice == "always":
        allowed["updatedPermissions"] = _lasting_grant(tool, given, suggestions)[0]
    return allowed


def _permission(tool: str, given: dict[str, Any], folder: str) -> Request:
    title = call_title(tool, given, folder)
    if tool == "Bash" and (command := text_of(given.get("command"))):
        reason = (said,) if (said := text_of(given.get("description"))) else ()
        return requests.command_request(command, reason + parameters(given, "command", "description"))
    path = os.path.join(folder, text_of(given.get("file_path")))
    # A title can be cut short, and has its spaces squeezed.
    in_title = ("file_path",) if title == f"{tool} {short_path(path, folder)}" else ()
    if tool == "Write" and isinstance(content := given.get("content"), str):
        old, notes = requests.current_text(path), parameters(given, "content", *in_title)
        if old is None and os.path.lexists(path):
            notes += ("It replaces a file that cannot be shown.",)
        return requests.diff_request(title, old or "", content, notes)
    old, new = given.get("old_string"), given.get("new_string")
    if tool == "Edit" and isinstance(old, str) and isinstance(new, str):
        whole = requests.current_text(path)
        if old and whole and old in whole:
            old, new = whole, whole.replace(old, new, -1 if given.get("replace_all") else 1)
        return requests.diff_request(
            title, old, new, parameters(given, "old_string", "new_string", *in_title)
        )
    return requests.tool_request(title, given)


def _lasting_grant(tool: str, given: dict[str, Any], suggestions: Any) -> tuple[list[dict[str, Any]], str]:
    """What `always` sends, and the same in words. It lasts for the session, and is written to no file."""
    offered = [object_of(each) for each in list_of(suggestions)]
    rules = [
        object_of(rule)
        for each in offered
        if (each.get("type"), each.get("behavior")) == ("addRules", "allow")
        for rule in list_of(each.get("rules"))
    ]
    if not rules and tool in ("Edit", "Write") and any(each.get("mode") == "acceptEdits" for each in offered):
        mode = {"type": "setMode", "mode": "acceptEdits", "destination": "session"}
        return [mode], "all edits and simple file commands in the project"
    command = text_of(given.get("command"))
    # In a rule, a star would stand for any text.
    if not rules and tool == "Bash" and command and "*" not in command:
        rules = [{"toolName": tool, "ruleContent": command}]
    words = (
        f"{rule.get('toolName')}({content})"
        if (content := rule.get("ruleContent"))
        else f"{rule.get('toolName')}"
        for rule in rules
    )
    return [{"type": "addRules", "rules": rules, "behavior": "allow", "destination": "session"}], ", ".join(
        words
    )
