"""Matches a change's file names against a schema's patterns."""

from collections.abc import Iterable

from nexus_tui.core.base.errors import InvalidInput

_MOST_EXPANSIONS = 1000


def select(pattern: str, names: Iterable[str]) -> list[str]:
    """The names that match, as in bash with `globstar` and `extglob`. No wildcard matches a hidden name."""
    pattern = pattern.replace("\\", "/").removeprefix("./")
    if not any(sign in pattern for sign in "*?[{("):
        return [pattern] if pattern in names else []
    from wcmatch import glob
    from wcmatch._wcparse import PatternLimitException

    flags = glob.GLOBSTAR | glob.BRACE | glob.EXTGLOB | glob.FORCEUNIX
    try:
        return sorted(glob.globfilter(list(names), pattern, flags=flags, limit=_MOST_EXPANSIONS))
    except PatternLimitException as error:
        raise InvalidInput(f"The pattern “{pattern}” stands for over {_MOST_EXPANSIONS} others") from error
