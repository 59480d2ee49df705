"""`nexus-tui hook AGENT`: takes one event from an agent. Whatever goes wrong, the agent must not notice."""

import json
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from nexus_tui.core.base import limits
from nexus_tui.core.base.data_folder import data_folder

if TYPE_CHECKING:
    from argparse import Namespace


def run(args: "Namespace") -> int:
    return answer(args.agent)


def answer(*words: str) -> int:
    with suppress(BaseException):
        try:
            _take_event(words)
        except (OSError, ValueError, RecursionError) as error:
            # The event or the data folder cannot be used.
            from nexus_tui.core.base import log

            log.survived(error)
        except Exception as error:
            from nexus_tui.core.base.crashes import log_crash

            log_crash(error)
    return 0


def _take_event(words: tuple[str, ...]) -> None:
    if sys.stdin.isatty():
        print("An agent runs this command, with an event as its input. See `nexus-tui setup`.", flush=True)
        return
    data = sys.stdin.buffer.read(limits.CALL_BYTES)
    # The rest is read and dropped, or the agent would write to a closed pipe.
    while sys.stdin.buffer.read(limits.MIB):
        data = b""
    from nexus_tui.core.sessions import hook
    from nexus_tui.core.sessions.models import AGENT_TITLES
    from nexus_tui.core.sessions.store import SessionStore

    agent = next((name for word in words for name in AGENT_TITLES if name == word), None)
    if (
        agent
        and isinstance(event := json.loads(data), dict)
        and (reply := hook.record(agent, event, SessionStore(data_folder())))
    ):
        print(json.dumps(reply), flush=True)
