"""Where the process starts. A command that must be quick is run here, before the parser is imported."""

import os
import sys

from nexus_tui.core.base import garbage


def script() -> int:
    words = sys.argv[1:]
    # The parser would answer a mistake with exit status 2, which tells an agent to block what it was doing.
    if words[:1] == ["hook"] and not {"-h", "--help"} & set(words):
        garbage.never_collect()
        from nexus_tui.cli import hook

        # Tidying up at exit would only delay the agent.
        os._exit(hook.answer(*words[1:]))
    if "status" in words and "openspec" not in words and sys.stdout:
        from nexus_tui.cli import status_cache

        if status_cache.repeat(words):
            return 0
    from nexus_tui.cli import main

    return main.script()
