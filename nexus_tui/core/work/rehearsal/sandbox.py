"""The step that tries the sandbox, and the fix for a command that cannot write its cache in there."""

import os
import re
import sys
import tempfile
from pathlib import Path

from nexus_tui.core.base.config.settings import real_folder
from nexus_tui.core.work.agents.site import Site
from nexus_tui.core.work.rehearsal.stage import Stage
from nexus_tui.core.work.rehearsal.ticks import Fix, Tick
from nexus_tui.core.work.sandbox.permissions import ON_MACOS

_READ_ONLY = re.compile(r"read-only file ?system|EROFS", re.IGNORECASE)
# The output comes from the project's code, so it only chooses among these. None of them holds programs on PATH.
_CACHES = (
    *(
        ".npm",
        ".yarn/berry",
        ".bun/install/cache",
        ".local/share/pnpm/store",
        ".cargo/registry",
        ".cargo/git",
    ),
    *(
        "go/pkg",
        ".m2/repository",
        ".gradle",
        ".ivy2",
        ".bundle/cache",
        ".nuget/packages",
        ".pub-cache",
        ".hex",
    ),
)


def try_sandbox(stage: Stage) -> Tick:
    if sys.platform == "darwin":
        return Tick("doubtful", ON_MACOS)
    # Both lie beside the log, so nothing of the user's is touched even if the sandbox fails.
    with tempfile.TemporaryDirectory(dir=stage.commands.log.parent) as scratch:
        inside, outside = Path(scratch, "inside"), Path(scratch, "outside")
        (inside / ".git").mkdir(parents=True)
        (inside / ".git/HEAD").touch()
        script = ': > written && { (: > "$0") 2> /dev/null; true; }'
        done = stage.commands.run(Site(inside), ("sh", "-c", script, str(outside)), 1)
        if done.problem or outside.exists():
            return Tick(
                "failed", done.problem or "A command could write outside its folder", None, done.output
            )
    if stage.in_place:
        return Tick("doubtful", "It works, but your own folder is writable, since agents work there")
    return Tick("passed", "Commands can write only their own worktree. The network stays open")


def writable_cache(stage: Stage, output: str) -> Fix | None:
    """None unless the output shows that the sandbox has kept a command from a cache."""
    if not (stage.config.runs.sandbox and _READ_ONLY.search(output)):
        return None
    home, general = Path.home(), os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")
    named = [
        *re.findall(rf"{re.escape(general)}/\w[\w.-]*\w", output),
        *(str(home / each) for each in _CACHES if str(home / each) in output),
    ]
    have = [*map(real_folder, stage.settings.writable)]
    new = [
        f"~/{path.relative_to(home)}" if path.is_relative_to(home) else str(path)
        for path in map(Path, dict.fromkeys(named))
        if real_folder(str(path)) not in have
    ]
    if not new:
        return Fix("The sandbox keeps it from writing somewhere. Name that folder under writable")
    return stage.setting(f"Let the sandbox write {', '.join(new)}", writable=[*stage.settings.writable, *new])
