"""Gives the terminal back in working order, however the dashboard ends."""

import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress

ENDING_SIGNALS = tuple(
    getattr(signal, f"SIG{name}")
    for name in ("TERM", "HUP", "INT", "QUIT", "ABRT", "USR1", "USR2", "ALRM", "XCPU")
)
_MODES_OFF = "".join(f"\x1b[?{mode}l" for mode in (1000, 1003, 1006, 1015, 1016, 1004, 2004, 2048, 1049))
_RESET = f"\x1b[<u{_MODES_OFF}\x1b[?7h\x1b[?25h\x1b[0m\x1b]2;\x1b\\"
# A shell that waits for a line from us. If its input ends without one, we were killed, and it resets the terminal.
_GUARD = """trap '' INT QUIT TERM TTOU; exec 3>&1; modes=$(stty -g <&3); exec 2>/dev/null; read line && exit
stty "$modes" <&3; printf '%s\\nnexus-tui was killed. Press Enter if there is no prompt.\\n' "$1"
"""


@contextmanager
def terminal_guard() -> Iterator[None]:
    """For KILL or a segmentation fault, after which no code of ours can run."""
    guard = None
    with suppress(OSError):
        words = ["/bin/sh", "-c", _GUARD, "guard", _RESET]
        guard = subprocess.Popen(words, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
        assert guard.stderr
        # It closes this once it has noted the terminal's modes, which the dashboard is about to change.
        guard.stderr.read()
    try:
        yield
    finally:
        if guard:
            guard.communicate(b"\n")
