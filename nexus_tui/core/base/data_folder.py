"""Finds the user's data folder with no slow import, for the commands that must be quick."""

import os
import sys


def data_folder() -> str:
    if chosen := os.environ.get("NEXUS_TUI_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    if sys.platform == "linux":
        base = os.environ.get("XDG_DATA_HOME", "")
        return os.path.join(
            base if os.path.isabs(base) else os.path.expanduser("~/.local/share"), "nexus-tui"
        )
    import platformdirs

    return platformdirs.user_data_dir("nexus-tui")
