"""Makes one tool call for an agent in the sandbox. The relay starts it; people never do."""

import json
import os
import sys

from nexus_tui.cli.detached import run_detached
from nexus_tui.core.base import limits
from nexus_tui.core.workspace import Workspace
from nexus_tui.tools.confined import answer

# Written in ASCII, a character of the call can take six times its bytes.
_MOST_BYTES = 6 * limits.CALL_BYTES


def call(workspace: Workspace, run_id: str) -> None:
    os.environ["NEXUS_TUI_RUN"] = run_id
    json.dump(answer(workspace, run_id, json.loads(sys.stdin.buffer.read(_MOST_BYTES))), sys.stdout)


if __name__ == "__main__":
    sys.exit(run_detached(call, *sys.argv[1:]))
