"""Tells Doctor of a set-up that no longer works."""

import shutil
from collections.abc import Iterator

from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.errors import BadFile
from nexus_tui.core.base.home import Home
from nexus_tui.core.sessions.setup.agents import AGENTS
from nexus_tui.core.sessions.setup.installation import Installation, Receipt


def check_setup(home: Home, name: str, receipt: Receipt) -> Iterator[Diagnostic]:
    title, target = AGENTS[name].title, f"setup.{name}"
    fix = f"Run `nexus-tui setup {name}` again, or `nexus-tui setup {name} --remove`."
    if shutil.which(receipt.program[0]) is None:
        message = f"{title} is set up to run {receipt.program[0]}, which is gone"
        yield Diagnostic("warning", "setup_stale", message, target, fix, receipt.files.hooks)
        return
    try:
        plan = Installation(name, home, receipt.program, receipt.files).plan()
    except BadFile as error:
        yield error.diagnostic("setup", target, severity="warning")
        return
    for change in plan.changes:
        message = f"Our entries in {title}'s {change.path.name} are missing or out of date"
        yield Diagnostic("warning", "setup_stale", message, target, fix, change.path)
    if plan.hooks_are_off:
        message = f"{title}'s settings switch all hooks off, so it does not show in Now"
        yield Diagnostic(
            "warning", "setup_hooks_off", message, target, "Switch them on.", receipt.files.hooks
        )
