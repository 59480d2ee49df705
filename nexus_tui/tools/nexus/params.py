"""The parameter with which a caller asks a Nexus tool for less."""

from pydantic import Field

from nexus_tui.tools.documents import cut_texts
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
        return cut_texts(result, self.max_chars, _NEVER_CUT)
