"""A form's text box for one field of a record of `work.db`."""

from datetime import datetime
from typing import Any, Literal, NamedTuple

from nexus_tui.core.base.clock import MOMENT_HINT, read_moment


class Box(NamedTuple):
    name: str
    key: str
    """The record's field, as JSON spells it."""
    hint: str = ""
    kind: Literal["text", "word", "lines", "moment"] = "text"
    required: bool = False
    label: str = ""

    def show(self, value: Any) -> str:
        if self.kind == "moment" and value is not None:
            return f"{datetime.fromtimestamp(value / 1000):%Y-%m-%d %H:%M}"
        return (
            "\n".join(" ".join(each.split()) for each in value or ())
            if self.kind == "lines"
            else str(value or "")
        )

    def read(self, typed: str, now: float) -> Any:
        if self.kind == "lines":
            return [each.strip() for each in typed.splitlines() if each.strip()]
        if self.kind == "moment" and typed:
            return int(read_moment(typed, now) * 1000)
        return ("_".join(typed.lower().split()) if self.kind == "word" else typed) or None


def moment(name: str, key: str) -> Box:
    return Box(name, key, MOMENT_HINT, "moment")
