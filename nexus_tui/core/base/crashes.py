"""Puts the traceback of an unexpected error in a file, so that the user sees one sentence."""

import time


def log_crash(error: BaseException) -> str:
    """Returns the sentence to show."""
    import traceback

    from nexus_tui.core.base.home import Home

    summary = f"unexpected {type(error).__name__}: {error}"
    path = Home.find().data / "crash.log"
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        path.touch(0o600)
        with open(path, "a", encoding="utf-8", errors="backslashreplace") as log:
            print(time.strftime("%Y-%m-%d %H:%M:%S"), "".join(traceback.format_exception(error)), file=log)
    except OSError:
        return summary
    return f"{summary} (details in {path})"
