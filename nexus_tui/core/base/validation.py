"""What all checks of parameters share, above all the one sentence that says what is wrong."""

from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError


def whole(value: Any) -> Any:
    """In JSON, `3.0` is as much an integer as `3`."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def explain(error: ValidationError, known: Iterable[str]) -> str:
    """`known` holds the names that the outermost object takes."""
    takes = ", ".join(known) or "none"
    return "; ".join(_problem(problem, takes) for problem in error.errors()[:10])


def _problem(problem: Any, takes: str) -> str:
    name = ".".join(map(str, problem["loc"])) or "a parameter's name"
    if problem["type"] == "missing":
        return f"{name} is required"
    if problem["type"] == "extra_forbidden":
        return f"{name} is not a parameter" + (f" (it takes {takes})" if len(problem["loc"]) == 1 else "")
    message = problem["msg"].removeprefix("Value error, ").replace("valid tuple", "valid list")
    return f"{name}: {message[0].lower()}{message[1:]}"
