"""An agent that speaks the Agent Client Protocol asks its questions as a form, with a JSON schema."""

from contextlib import suppress
from typing import Any

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.sessions import requests
from nexus_tui.core.sessions.models import Answer, Option, Question, Request, title_of

_NUMBERS = {"integer": int, "number": float}
_SKIP = "Skip this"


def form_request(message: str, form: Raw) -> Request:
    questions = tuple(
        Question(
            field.get("description")
            or field.get("title")
            or (name if len(form["properties"]) > 1 else message),
            tuple(
                map(Option, [*_choices(field), *([_SKIP] if name not in form.get("required", ()) else [])])
            ),
            field.get("type") == "array",
        )
        for name, field in form.get("properties", {}).items()
    )
    request = Request("question", title_of(message), message, questions=questions)
    return requests.bounded(request._replace(choices=("answer" if questions else "allow", "refuse")))


def filled_in(form: Raw, answer: Answer) -> Raw:
    content = {}
    for (name, field), labels in zip(form.get("properties", {}).items(), answer.answers, strict=False):
        if values := [_value(field, label) for label in labels if label != _SKIP]:
            content[name] = values if field.get("type") == "array" else values[0]
    return content


def _choices(field: Raw) -> dict[str, Any]:
    """Each value that may be chosen, by its label."""
    if field.get("type") == "boolean":
        return {"Yes": True, "No": False}
    listed = field.get("items", field)
    titled = {each["title"]: each["const"] for each in listed.get("oneOf") or listed.get("anyOf") or ()}
    return titled or {each: each for each in listed.get("enum", ())}


def _value(field: Raw, label: str) -> Any:
    """Text that does not fit its field is sent as it was typed, for the agent to judge."""
    with suppress(KeyError, ValueError):
        return _NUMBERS[field["type"]](label)
    return _choices(field).get(label, label)
