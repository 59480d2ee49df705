"""Prints the last answer of `status` again, while nothing that it rests on has changed."""

import os
import sys

from nexus_tui.core.base.answers import KeptAnswer
from nexus_tui.core.base.data_folder import data_folder

_VARIABLES = ("HOME", "NEXUS_PROJECT_ROOT", "NEXUS_TUI_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")


def kept_status(words: list[str]) -> KeptAnswer:
    """The answer to this command line, given here. Raises OSError if the working directory is gone."""
    variables = (os.environ.get(name, "") for name in _VARIABLES)
    return KeptAnswer(data_folder(), "status", __file__, os.getcwd(), sys.stdout.encoding, *variables, *words)


def repeat(words: list[str]) -> bool:
    try:
        found = kept_status(words).load()
        if found:
            sys.stdout.buffer.write(found[0])
            sys.stdout.buffer.flush()
    except OSError:
        return False
    return found is not None
