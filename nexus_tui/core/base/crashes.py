"""Puts the traceback of an unexpected error in a file, so that the user sees one sentence."""

import os
import traceback

from nexus_tui.core.base import log
from nexus_tui.core.base.data_folder import data_folder
from nexus_tui.core.base.errors import Error


def log_crash(error: BaseException) -> str:
    """Returns the sentence to show."""
    summary = log.hidden(f"unexpected {type(error).__name__}: {error}")
    try:
        os.makedirs(data_folder(), 0o700, exist_ok=True)
        path = log.append("crash.log", log.hidden("".join(traceback.format_exception(error))))
    except OSError:
        return summary
    log.note(summary)
    return f"{summary} (details in {path})"


def reason_of(error: Exception) -> str:
    """The sentence to show for any failure. Only an unexpected one is logged as a crash."""
    return str(error) if isinstance(error, Error) else log_crash(error)
