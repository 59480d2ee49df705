"""Tells Doctor of a set-up that no longer works."""

import shutil
from collections.abc import Iterator

from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.disk.cache import StatCache
from nexus_tui.core.base.disk.files import stamp
from nexus_tui.core.base.errors import BadFile
from nexus_tui.core.base.home import Home
from nexus_tui.core.sessions.models import AGENT_TITLES, AgentName
from nexus_tui.core.sessions.setup.installation import Installation, Receipt, load_receipt, receipt_file

# Shared, because every workspace asks about the same few files.
_RECEIPTS: StatCache[Receipt | None] = StatCache()
_FINDINGS: StatCache[tuple[Diagnostic, ...]] = StatCache()


def check_setup(home: Home, name: AgentName) -> tuple[Diagnostic, ...]:
    path = receipt_file(home, name)
    receipt = _RECEIPTS.get(path, [stamp(path)], lambda: load_receipt(home, name))
    if receipt is None:
        return ()
    stamps = [stamp(receipt.program[0]), *map(stamp, (path, *receipt.files))]
    return _FINDINGS.get(path, stamps, lambda: tuple(_findings(home, name, receipt)))


def _findings(home: Home, name: AgentName, receipt: Receipt) -> Iterator[Diagnostic]:
    title, target, hooks = AGENT_TITLES[name], f"setup.{name}", receipt.files.hooks
    fix = f"Run `nexus-tui setup {name}` again, or `nexus-tui setup {name} --remove`."
    if shutil.which(receipt.program[0]) is None:
        message = f"{title} is set up to run {receipt.program[0]}, which is gone"
        yield Diagnostic("warning", "setup_stale", message, target, fix, hooks)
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
        yield Diagnostic("warning", "setup_hooks_off", message, target, "Switch them on in that file.", hooks)
