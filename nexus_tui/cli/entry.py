"""Where the process starts. A command that must be quick is run here, before the parser is imported."""

import sys


def script() -> int:
    words = sys.argv[1:]
    if len(words) == 2 and words[0] == "hook" and not words[1].startswith("-"):
        from nexus_tui.cli import hook

        return hook.answer(words[1])
    if "status" in words and "openspec" not in words and sys.stdout:
        from nexus_tui.cli import status_cache

        if status_cache.repeat(words):
            return 0
    from nexus_tui.cli import main

    return main.script()
