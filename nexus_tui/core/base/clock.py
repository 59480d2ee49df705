"""Times as the files spell them and as people read them."""

from collections.abc import Callable
from datetime import UTC, datetime

Clock = Callable[[], float]
"""Returns seconds since the epoch."""

_UNITS = (("y", 365 * 86400), ("d", 86400), ("h", 3600), ("m", 60))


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
