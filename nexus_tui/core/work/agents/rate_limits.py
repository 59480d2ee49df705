"""Recognises a rate or usage limit in an agent's error events, and never in what its model says."""

import re
import time
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.work.agents.streams import MALFORMED

_STATUSES = (429, 529)
"""Too many requests, and overloaded."""
_LONGEST_SECONDS = 40 * 24 * 3600

# Codex and Gemini CLI put no code in their error events, only sentences that the programs themselves write.
_CODEX = re.compile(
    r"You.ve hit your usage limit|exceeded retry limit, last status: 429|rate limit exceeded"
    r"|Selected model is at capacity|stream disconnected before completion: Rate limit"
    r"|(Your workspace is|You.re) out of credits|You hit your spend cap|Quota exceeded\. Check your plan"
)
_CODEX_TIME = re.compile(r"[Tt]ry again at (?:(\w{3} \d\d?)\w\w, (\d{4}) )?(\d\d?):(\d\d) ([AP])M")
_GEMINI = re.compile(
    r"To increase your limits, request a quota|Possible quota limitations in place|RESOURCE_EXHAUSTED"
)
_PROTOCOL = re.compile(
    r"rate.?limit|usage.?limit|too many requests|out of credits|RESOURCE_EXHAUSTED", re.IGNORECASE
)
_DELAY = re.compile(r"(?:retry after|retry in|reset after|try again in) ((?:[\d.]+ ?(?:ms|[dhms]))+)")
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}


class RateLimit(NamedTuple):
    resets_at: float | None = None
    """In seconds since the epoch. None if the agent did not say."""


class RateLimitReader:
    def __init__(self) -> None:
        self.reached: RateLimit | None = None
        """Set if the agent's latest failure was a limit."""
        self._announced: RateLimit | None = None

    def take(self, event: Raw) -> None:
        with suppress(*MALFORMED):
            self._take(event, time.time())

    def take_protocol_error(self, code: int, said: str) -> None:
        """The Agent Client Protocol has no code for a limit. Some agents use HTTP's, and others only words."""
        if code in _STATUSES or _PROTOCOL.search(said):
            self.reached = _after_delay(said, time.time())

    def _take(self, event: Raw, now: float) -> None:
        kind = event["type"]
        if kind == "rate_limit_event":
            # Claude Code tells a subscription's state here, and fails afterwards.
            state = event["rate_limit_info"]
            refused = state["status"] == "rejected" and not state.get("isUsingOverage")
            self._announced = _until(state.get("resetsAt"), now) if refused else None
        elif (
            kind == "assistant" and event.get("error") == "rate_limit" and not event.get("parent_tool_use_id")
        ):
            self._announced = self._announced or RateLimit()
        elif kind == "result" and "status" not in event:
            status = event.get("api_error_status")
            limited = status in _STATUSES or (status is None and self._announced)
            self.reached = (self._announced or RateLimit()) if event.get("is_error") and limited else None
        elif kind == "result":
            self.reached = _gemini_limit(event["error"], now)
        elif kind == "turn.failed":
            message = event["error"]["message"]
            self.reached = _codex_reset(message, now) if _CODEX.match(message) else None
        elif kind == "error" and "sessionID" in event:
            data = event["error"]["data"]
            limited = data.get("statusCode") in _STATUSES
            self.reached = _retry_after(data.get("responseHeaders") or {}, now) if limited else None


def _gemini_limit(error: Raw, now: float) -> RateLimit | None:
    limited = "QuotaError" in error.get("type", "") or _GEMINI.search(error["message"])
    return _after_delay(error["message"], now) if limited else None


def _after_delay(message: str, now: float) -> RateLimit:
    """A limit that ends after the delay in its message, such as `retry after 1h30m`, if there is one."""
    with suppress(ValueError):
        if found := _DELAY.search(message):
            parts = re.findall(r"([\d.]+) ?(ms|[dhms])", found[1])
            return _until(now + sum(float(amount) * _SECONDS[unit] for amount, unit in parts), now)
    return RateLimit()


def _until(moment: Any, now: float) -> RateLimit:
    believable = type(moment) in (int, float) and now < moment < now + _LONGEST_SECONDS
    return RateLimit(float(moment) if believable else None)


def _retry_after(headers: Raw, now: float) -> RateLimit:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(*MALFORMED):
            return _until(now + float(headers[name]) * unit, now)
    return RateLimit()


def _codex_reset(message: str, now: float) -> RateLimit:
    """Codex gives the local time without its seconds, and a date only if that is not today."""
    if (found := _CODEX_TIME.search(message)) is None:
        return _after_delay(message, now)
    date, year, hour, minute, half = found.groups()
    try:
        day = datetime.strptime(f"{date} {year}", "%b %d %Y") if date else datetime.fromtimestamp(now)
        moment = day.replace(
            hour=int(hour) % 12 + (12 if half == "P" else 0), minute=int(minute), second=0, microsecond=0
        )
        return _until((moment + timedelta(minutes=1)).timestamp(), now)
    except (ValueError, OverflowError):
        return RateLimit()
