"""When an automation is due: once, at an interval, or by a cron expression."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import BeforeValidator, Field, model_validator

from nexus_tui.core.base.clock import from_iso, read_duration, read_moment
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.work.store.records import Moment, Record, Text, refuse_seconds

_NICKNAMES = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_UNITS = (("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1))
_IN_FIGURES = {"minute": "1m", "hour": "1h", "day": "1d", "week": "7d"}
_TEN_YEARS = 3650 * 86_400_000


def _from_text(given: Any) -> Any:
    moment = from_iso(given) if isinstance(given, str) else None
    return given if moment is None else int(moment * 1000)


class Once(Record):
    kind: Literal["once"]
    at: Annotated[Moment, BeforeValidator(_from_text)]

    def following(self, now: int, due: int | None) -> int | None:
        """`due` is the time that has just been served, if one has."""
        return None if due == self.at else refuse_seconds(self.at, now)

    @property
    def typed(self) -> str:
        return f"at {datetime.fromtimestamp(self.at / 1000):%Y-%m-%d %H:%M}"

    @property
    def words(self) -> str:
        return f"Once, {self.typed}"


class Interval(Record):
    kind: Literal["interval"]
    every_ms: Annotated[Moment, Field(gt=0, le=_TEN_YEARS)]

    def following(self, now: int, due: int | None) -> int:
        start = now if due is None else min(due, now)
        return start + ((now - start) // self.every_ms + 1) * self.every_ms

    @property
    def typed(self) -> str:
        return next(
            f"every {self.every_ms // size}{unit}" for unit, size in _UNITS if self.every_ms % size == 0
        )

    @property
    def words(self) -> str:
        return self.typed.capitalize()


class Cron(Record):
    kind: Literal["cron"]
    expr: Text
    tz: Text | None = None

    def following(self, now: int, due: int | None) -> int | None:
        """Raises `ValueError` for a bad expression or zone."""
        # In the hour that repeats, cronsim offers the first 01:30 again, though it has passed.
        return next((moment for moment in self._moments(now) if moment > now), None)

    @property
    def typed(self) -> str:
        return self.expr

    @property
    def words(self) -> str:
        return self._times(datetime.now(UTC)).explain() + (f" ({self.tz})" if self.tz else "")

    def _moments(self, now: int) -> Iterator[int]:
        for moment in self._times(datetime.fromtimestamp(now / 1000, _zone(self.tz))):
            yield int(moment.timestamp() * 1000)

    def _times(self, start: datetime) -> CronSim:
        try:
            return CronSim(_NICKNAMES.get(self.expr.lower(), self.expr), start)
        except CronSimError as error:
            raise ValueError(f"“{self.expr[:80]}” is not a cron expression: {str(error).lower()}") from error


class Trigger(Record):
    kind: Literal["manual", "schedule"]
    schedule: Annotated[Once | Interval | Cron, Field(discriminator="kind")] | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.kind == "schedule") != (self.schedule is not None):
            raise ValueError("the kind schedule takes a schedule, and manual does not")
        return self

    @property
    def words(self) -> str:
        return self.schedule.words if self.schedule else "Only when you run it"


def read_trigger(typed: str, zone: str, now: float) -> Raw:
    """What a person types: nothing, `every 2h`, `at 17:30`, or a cron expression."""
    word, _, rest = typed.strip().partition(" ")
    if not word:
        return {"kind": "manual"}
    schedule: Raw = {"kind": "cron", "expr": typed, "tz": zone or None}
    if word.lower() == "every":
        if (seconds := read_duration(_IN_FIGURES.get(rest.strip().lower(), rest))) is None:
            raise InvalidInput(
                "Write every 30m, every 2h or every day. For a time of day, use cron: 0 9 * * *"
            )
        schedule = {"kind": "interval", "everyMs": round(seconds * 1000)}
    elif word.lower() in ("at", "in"):
        if (moment := read_moment(rest.strip(), now)) < now:
            raise InvalidInput(f"{rest.strip()} has passed.")
        schedule = {"kind": "once", "at": int(moment * 1000)}
    return {"kind": "schedule", "schedule": schedule}


def _zone(name: str | None) -> tzinfo:
    if name:
        try:
            return ZoneInfo(name)
        except (KeyError, ValueError, OSError) as error:
            raise ValueError(f"“{name[:80]}” is not a time zone, such as Europe/Berlin") from error
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(os.environ["TZ"].lstrip(":"))
    with suppress(ValueError, OSError), open("/etc/localtime", "rb") as file:
        return ZoneInfo.from_file(file)
    return UTC
