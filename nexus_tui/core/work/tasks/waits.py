"""Opens and ends waits. What then happens to the task is for `lifecycle`."""

import json
import re
from contextlib import suppress
from typing import Any, Literal

from nexus_tui.core.base.clock import from_iso
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.work.store.models import Wait, WaitKind
from nexus_tui.core.work.store.records import Moment, Record, refuse_seconds
from nexus_tui.core.work.store.transaction import Transaction

MESSAGE = {"message": True}
"""The condition of a wait that carries the user's message to an agent. It is resolved as soon as it is made."""
_USUAL_KEYS = ("at", "resumeAt", "resumeAtMs", "resume_at", "until")
_TIME_KEY = re.compile(r"(?i:at|until|time|when|due|timestamp)|\w+(At|_at)(Ms|_ms)?")


class _Time(Record):
    at: Moment


def open_wait(
    tx: Transaction, task_id: str, kind: WaitKind, reason: str, condition: Raw, run_id: str | None = None
) -> Wait:
    resume_at = _resume_time(condition, tx.now) if kind == "schedule" else None
    return tx.add(
        Wait,
        task_id=task_id,
        run_id=run_id,
        kind=kind,
        reason=reason,
        condition=condition,
        opened_by=tx.actor,
        resume_at=resume_at,
    )


def end_wait(
    tx: Transaction, wait: Wait, status: Literal["resolved", "cancelled"], resolution: Any = None
) -> Wait:
    return tx.put(wait.but(status=status, resolution=resolution, resolved_at=tx.now, resolved_by=tx.actor))


def answer_text(wait: Wait) -> str:
    """The resolution as a person would say it."""
    given = dict(wait.resolution or {})
    if wait.kind == "approval":
        verdict = "Approved." if is_approved(given) else "Not approved: do not do it."
        return f"{verdict} {given.get('answer', '')}".strip()
    if len(given) == 1 and isinstance(only := next(iter(given.values())), str):
        return only
    return json.dumps(given, ensure_ascii=False) if given else "Go on."


def exchange(wait: Wait) -> str:
    if wait.condition == MESSAGE and wait.opened_by == "user":
        return f"The user says: {answer_text(wait)}"
    return f"Asked: {wait.question}\nAnswer: {answer_text(wait)}"


def is_approved(resolution: Raw) -> bool:
    return resolution.get("approved") is True


def _resume_time(condition: Raw, now: int) -> int | None:
    """When a scheduled wait ends.

    Agents name the time as they like. A usual key wins. Without one, the earliest time in the future is
    taken, since a condition may also say when it was made or when it expires.
    """
    times = {key: value for key, value in condition.items() if value is not None and _TIME_KEY.fullmatch(key)}
    if usual := next((key for key in _USUAL_KEYS if key in times), None):
        return _moment(times[usual], now)
    readable = []
    for given in times.values():
        with suppress(InvalidInput):
            readable.append(_moment(given, now))
    moments = readable or [_moment(given, now) for given in times.values()]
    return min((each for each in moments if each > now), default=max(moments, default=None))


def _moment(given: Any, now: int) -> int:
    if isinstance(given, str) and (parsed := from_iso(given)) is not None:
        return int(parsed * 1000)
    return refuse_seconds(_Time.parse({"at": given}).at, now)
