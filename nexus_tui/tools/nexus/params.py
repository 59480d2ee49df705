"""The parameter with which a caller asks a Nexus tool for less."""

from typing import Any

from pydantic import Field

from nexus_tui.tools.tool import Integer, Params, Result

_NEVER_CUT = {
    "id",
    "deps",
    "ready",
    "status",
    "branch",
    "activeMode",
    "completed_at",
    "created_at",
    "owner_agent_id",
    "owner_reuse_policy",
    "how_agent_ids",
}


class ShortParams(Params):
    max_chars: Integer | None = Field(
        None, ge=1, description="Cut each text to this many characters, and end it with …"
    )

    def shorten(self, result: Result) -> Result:
        short: Result = _cut(result, self.max_chars) if self.max_chars else result
        return short


def _cut(value: Any, most: int) -> Any:
    if isinstance(value, dict):
        return {key: each if key in _NEVER_CUT else _cut(each, most) for key, each in value.items()}
    if isinstance(value, list):
        return [_cut(each, most) for each in value]
    return value[:most] + "…" if isinstance(value, str) and len(value) > most else value
