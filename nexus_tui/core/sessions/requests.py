"""Builds requests from the parameters of agents' tool calls, which may be of any shape and size."""

import json
import os
from typing import Any

from nexus_tui.core.sessions.models import Option, Question, Request, title_of

LONGEST_BODY = 1_000_000
_LARGEST_FILE = 2 * 1024 * 1024


def text_of(value: Any) -> str:
    return value if isinstance(value, str) else ""


def object_of(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def list_of(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def short_path(path: str, folder: str) -> str:
    path = os.path.normpath(path) if path else path
    return path.removeprefix(folder.rstrip("/") + "/") if folder else path


def parameters(given: dict[str, Any], *shown_elsewhere: str) -> tuple[str, ...]:
    """A line for each other parameter, so that nothing is allowed unseen."""
    return tuple(
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in given.items()
        if name not in shown_elsewhere and value is not None and value is not False
    )


def command_request(command: str, notes: tuple[str, ...] = ()) -> Request:
    return Request("permission", title_of(command), command, "command", notes)


def tool_request(title: str, given: dict[str, Any]) -> Request:
    """For a tool that we know nothing about."""
    return Request("permission", title_of(title), "\n".join(parameters(given)))


def question_request(asked: Any) -> Request:
    """Claude Code, Codex, Gemini CLI and OpenCode all ask in nearly the same shape."""
    questions = tuple(
        Question(
            text_of(each.get("question")),
            tuple(
                Option(text_of(option.get("label")), text_of(option.get("description")))
                for option in map(object_of, list_of(each.get("options")))
            ),
            bool(each.get("multiSelect") or each.get("multiple")),
        )
        for each in map(object_of, list_of(asked))
    )
    if not questions:
        return Request("question", "A question", choices=("refuse",))
    return Request("question", title_of(questions[0].text), questions=questions, choices=("answer", "refuse"))


def plan_request(plan: str) -> Request:
    heading = next((line for line in plan.split("\n", 20) if line.strip("# \t\r")), "A plan")
    return Request(
        "plan",
        title_of(heading.lstrip("# ")),
        plan,
        "markdown",
        () if plan else ("The plan is only in its pane.",),
    )


def diff_request(title: str, old: str, new: str, notes: tuple[str, ...] = ()) -> Request:
    from nexus_tui.core.base.diffs.diff import unified

    if old.endswith("\n") and new.endswith("\n"):
        old, new = old[:-1], new[:-1]
    if old:
        body = unified(old, new, context=3)
    else:
        lines = new.removesuffix("\n").split("\n")
        body = "\n".join([f"@@ -0,0 +1,{len(lines)} @@", *(f"+{line}" for line in lines)])
    return Request("permission", title_of(title), body, "diff", notes)


def patch_request(title: str, patch: str, notes: tuple[str, ...] = ()) -> Request:
    """From a unified diff. The header of a single file's only repeats the title."""
    _, mark, hunks = patch.partition("\n@@ ")
    single = mark and not patch.startswith("@@ ") and "\nIndex: " not in hunks
    return Request(
        "permission", title_of(title), (f"@@ {hunks}" if single else patch).rstrip("\n"), "diff", notes
    )


def current_text(path: str) -> str | None:
    """What an edit would be applied to. None if it is no regular file of a reasonable size."""
    try:
        if os.path.isfile(path) and os.path.getsize(path) <= _LARGEST_FILE:
            with open(path, encoding="utf-8", errors="replace") as file:
                return file.read()
    except (OSError, ValueError):
        pass
    return None


def bounded(request: Request) -> Request:
    """A request that is too long to be shown whole cannot be allowed here."""
    texts = [request.body, request.always, *request.notes]
    for question in request.questions:
        texts += [question.text, *(text for option in question.options for text in option)]
    if sum(map(len, texts)) <= LONGEST_BODY:
        return request
    return request._replace(
        body=request.body[:10_000],
        notes=("It is too long to show whole, so it cannot be allowed from here.",),
        questions=(),
        always="",
        choices=tuple(choice for choice in request.choices if choice == "refuse"),
    )
