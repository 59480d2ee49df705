"""Times as the files spell them and as people read them."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from nexus_tui.core.base.errors import InvalidInput

Clock = Callable[[], float]
"""Returns seconds since the epoch."""

MOMENT_HINT = "2h, 17:30 or 2027-01-31 09:00"
_UNITS = (("y", 365 * 86400), ("d", 86400), ("h", 3600), ("m", 60))
_SECONDS_IN = {**dict(_UNITS), "s": 1}
_PART = r"([0-9]{1,6}(?:\.[0-9]+)?|\.[0-9]+) *(d(?:ays?)?|h(?:ours?|rs?)?|m(?:inutes?|ins?)?|s(?:econds?|ecs?)?) *"


def to_iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def from_iso(text: str | None) -> float | None:
    """The moment that `text` names, or None. A time without a zone counts as UTC."""
    try:
        parsed = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    # Years at the edge of the calendar overflow when they are shown in a local zone.
    if not 1970 <= parsed.year < 9999:
        return None
    return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()


def age(since: float | None, now: float) -> str:
    """A short duration, rounded down: `41m`, `3h`. Empty when the start is unknown."""
    if since is None:
        return ""
    return next(
        (f"{int((now - since) // size)}{unit}" for unit, size in _UNITS if now - since >= size), "<1m"
    )


def local_time(moment: float | None, now: float) -> str:
    """The time of day if `moment` is today, else its date."""
    if moment is None:
        return ""
    then = datetime.fromtimestamp(moment)
    return then.strftime("%H:%M" if then.date() == datetime.fromtimestamp(now).date() else "%Y-%m-%d")


def in_words(moment: float, now: float) -> str:
    """`today 09:00 (in 3h)`, `tomorrow 09:00`, `Mon 09:00`, or a date with the time."""
    then = datetime.fromtimestamp(moment)
    days = (then.date() - datetime.fromtimestamp(now).date()).days
    day = {-1: "yesterday", 0: "today", 1: "tomorrow"}.get(days) or then.strftime(
        "%a" if 0 < days < 7 else "%Y-%m-%d"
    )
    return f"{day} {then:%H:%M}" + (f" (in {age(now, moment)})" if days == 0 and moment > now else "")


def read_duration(typed: str) -> float | None:
    """The seconds in `90m`, `1.5h`, `1h30m`, `1h30` or `2 days`."""
    typed = re.sub(r"(?<=h) *([0-5][0-9])$", r"\1m", typed.strip().lower())
    if not re.fullmatch(f"(?:{_PART})+", typed):
        return None
    return sum(float(amount) * _SECONDS_IN[unit[0]] for amount, unit in re.findall(_PART, typed))


def read_moment(typed: str, now: float) -> float:
    """A duration from now, the next such time of day, or a local date with an optional time."""
    if (seconds := read_duration(typed)) is not None:
        return now + seconds
    try:
        if re.fullmatch(r"[0-9]{1,2}:[0-9]{2}", typed):
            then = datetime.combine(datetime.fromtimestamp(now), datetime.strptime(typed, "%H:%M").time())
            return (then if then.timestamp() > now else then + timedelta(days=1)).timestamp()
        return datetime.fromisoformat(typed).timestamp()
    except (ValueError, OverflowError) as error:
        raise InvalidInput(f"“{typed[:40]}” is not a time. Write {MOMENT_HINT}.") from error
