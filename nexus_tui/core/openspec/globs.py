"""Matches a change's file names against a schema's patterns."""

import re
from collections.abc import Iterable

from nexus_tui.core.base.errors import InvalidInput

_MOST_EXPANSIONS = 1000
_WHOLE_TREE = re.compile(r"(\w+/)\*\*/\*(\.\w+)")


def select(pattern: str, names: Iterable[str]) -> list[str]:
    """The names that match, as in bash with `globstar` and `extglob`. No wildcard matches a hidden name."""
    pattern = pattern.replace("\\", "/").removeprefix("./")
    if not any(sign in pattern for sign in "*?[{("):
        return [pattern] if pattern in names else []
    if tree := _WHOLE_TREE.fullmatch(pattern):
        # The built-in schema's one pattern is not worth the time and memory of importing the library.
        found = (name for name in names if name.startswith(tree[1]) and name.endswith(tree[2]))
        return sorted(name for name in found if "/." not in name)
    from wcmatch import glob
    from wcmatch._wcparse import PatternLimitException

    flags = glob.GLOBSTAR | glob.BRACE | glob.EXTGLOB | glob.FORCEUNIX
    try:
        return sorted(glob.globfilter(list(names), pattern, flags=flags, limit=_MOST_EXPANSIONS))
    except PatternLimitException as error:
        raise InvalidInput(f"The pattern “{pattern}” stands for over {_MOST_EXPANSIONS} others") from error
