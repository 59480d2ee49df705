"""A command as people type it, and the words that are run for it."""

import re
import shlex
from collections.abc import Sequence

_NEEDS_A_SHELL = re.compile(r"[|&;<>$*?`(\[\n]|(^|[\s=])[~#]|^(\w+=|(!|\.|cd|exec|exit)\s)")
_QUOTED = re.compile(r"""'[^']*'|"[^"$`]*\"""")


def words_of(typed: str) -> tuple[str, ...]:
    """Commands are run without a shell, so one that needs it is handed to `sh`. An open quote is a ValueError."""
    typed = typed.strip()
    return ("sh", "-c", typed) if _NEEDS_A_SHELL.search(_QUOTED.sub("''", typed)) else (*shlex.split(typed),)


def as_typed(words: Sequence[str]) -> str:
    """The text for which `words_of` gives these words."""
    if (
        len(words) == 3
        and (*words[:2],) == ("sh", "-c")
        and _NEEDS_A_SHELL.search(_QUOTED.sub("''", words[2]))
    ):
        return words[2]
    return shlex.join(words)
