"""Shortens a JSON document for a caller that asks for less."""

from collections.abc import Container
from typing import Any


def cut_texts(document: dict[str, Any], most: int | None, spared: Container[str] = ()) -> dict[str, Any]:
    """Each text cut to `most` characters and ended with `…`, except under the `spared` keys."""

    def cut(value: Any) -> Any:
        if isinstance(value, dict):
            return cut_texts(value, most, spared)
        if isinstance(value, list):
            return [cut(each) for each in value]
        return value[:most] + "…" if isinstance(value, str) and most and len(value) > most else value

    return (
        {key: value if key in spared else cut(value) for key, value in document.items()} if most else document
    )
