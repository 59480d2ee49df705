"""Finds the user's folders with no slow import, for the commands that must be quick."""

import os
import sys

SOCKET = "relay.sock"
"""Inside the sandbox, it is all that the data folder holds. An agent may drop variables, but cannot miss this."""


def data_folder() -> str:
    return _folder("DATA", "~/.local/share")


def config_folder() -> str:
    return _folder("CONFIG", "~/.config")


def is_in_the_sandbox() -> bool:
    return os.path.exists(os.path.join(data_folder(), SOCKET))


def _folder(kind: str, usual: str) -> str:
    if chosen := os.environ.get("NEXUS_TUI_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    if sys.platform == "linux":
        base = os.environ.get(f"XDG_{kind}_HOME", "")
        return os.path.join(base if os.path.isabs(base) else os.path.expanduser(usual), "nexus-tui")
    import platformdirs

    return (platformdirs.user_data_dir if kind == "DATA" else platformdirs.user_config_dir)("nexus-tui")
