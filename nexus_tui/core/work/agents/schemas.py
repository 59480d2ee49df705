"""Describes the JSON that a model is asked to answer with."""

from nexus_tui.core.base.disk.jsonfile import Raw

TEXT: Raw = {"type": "string"}


def strict_object(**properties: Raw) -> Raw:
    """Codex refuses a schema that makes a property optional, or allows others."""
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }
