"""Builds JSON documents whose unset keys are left out."""

from typing import Any


def present(**fields: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}
