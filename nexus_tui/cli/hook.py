"""`nexus-tui hook AGENT`: takes one event from an agent. Whatever goes wrong, the agent must not notice."""

import json
import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from nexus_tui.core.base import limits
from nexus_tui.core.base.data_folder import data_folder

if TYPE_CHECKING:
    from argparse import Namespace


def run(args: "Namespace") -> int:
    return answer(args.agent)


def answer(agent: str) -> int:
    with suppress(BaseException):
        if sys.stdin.isatty():
            print("An agent runs this command, with an event as its input. See `nexus-tui setup`.")
            return 0
        data = sys.stdin.buffer.read(limits.CALL_BYTES)
        # The rest is read and dropped, or the agent would write to a closed pipe.
        while sys.stdin.buffer.read(limits.MIB):
            data = b""
        from nexus_tui.core.sessions import hook
        from nexus_tui.core.sessions.store import SessionStore

        if reply := hook.record(agent, json.loads(data), SessionStore(data_folder())):
            # Not through sys.stdout, so that nothing is left to fail at exit if the agent has stopped listening.
            with open(os.dup(1), "wb") as output:
                output.write(json.dumps(reply).encode() + b"\n")
    return 0
