"""Where the process starts. A command that must be quick is run here, before the parser is imported."""

import gc
import os
import sys


def script() -> int:
    words = sys.argv[1:]
    # The parser would answer a mistake with exit status 2, which tells an agent to block what it was doing.
    if words[:1] == ["hook"] and not {"-h", "--help"} & set(words):
        # Collecting garbage and tidying up at exit would take a fifth of its time.
        gc.disable()
        from nexus_tui.cli import hook

        os._exit(hook.answer(*words[1:]))
    if "status" in words and "openspec" not in words and sys.stdout:
        from nexus_tui.cli import status_cache

        if status_cache.repeat(words):
            return 0
    from nexus_tui.cli import main

    return main.script()
