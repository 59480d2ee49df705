"""Reads the `agent-tracker.json` files that older harnesses keep."""

from nexus_tui.core.base.clock import from_iso
from nexus_tui.core.base.disk.jsonfile import JsonFile
from nexus_tui.core.base.errors import BadFile
from nexus_tui.core.nexus.dialects import as_id, as_texts, first_text, objects
from nexus_tui.core.nexus.models import Invocation

TRACKER = "agent-tracker.json"


def read_invocations(file: JsonFile) -> tuple[Invocation, ...]:
    entries = file.value.get("invocations") if isinstance(file.value, dict) else file.value
    if not isinstance(entries, list):
        raise BadFile(file.path, "foreign", "is not an agent tracker: it has no list of invocations")
    return tuple(
        Invocation(
            file=file.path,
            index=index,
            agent=first_text(raw, "agent_name", "agent_type") or "agent",
            agent_id=first_text(raw, "agent_id"),
            status=first_text(raw, "status") or "unknown",
            started=from_iso(first_text(raw, "started_at")),
            ended=from_iso(first_text(raw, "stopped_at", "ended_at")),
            resumed=from_iso(first_text(raw, "last_resumed_at")),
            resume_count=count if isinstance(count := as_id(raw.get("resume_count")), int) else 0,
            last_message=first_text(raw, "last_message"),
            files_touched=as_texts(raw.get("files_touched")),
        )
        for index, raw in objects(entries)
    )
