"""How archive words its refusals, and the way past each."""

from nexus_tui.core.base.errors import Error, Refusal
from nexus_tui.core.base.text import count
from nexus_tui.core.openspec.history.drift import Drift
from nexus_tui.core.openspec.issues import Issue

NOTHING_CHANGED = "No file was changed."
_MENDED_BY_REBASE = ("scenario_dropped", "rename_pending")


def rebase_fix(name: str, issues: list[Issue]) -> str | None:
    mendable = any(each.code in _MENDED_BY_REBASE for each in issues)
    return f"Run `nexus-tui openspec rebase {name}`, which asks about each scenario." if mendable else None


def advises_rebase(error: Error) -> bool:
    return isinstance(error, Refusal) and "openspec rebase" in (error.diagnostic.fix or "")


def update_failed(message: str, fix: str | None = None) -> Refusal:
    fix = fix or "Correct the delta and try again."
    return Refusal("archive_spec_update_failed", message, fix=f"{fix} {NOTHING_CHANGED}")


def drift_refusal(name: str, drifts: list[Drift]) -> Refusal:
    blocks = (
        f"In {each.spec}, {each.source}.\n\n"
        f"--- Written against\n{each.base or '(not known)'}\n\n--- In the spec now\n{each.current}\n\n"
        f"--- This change\n{each.proposed or '(removes it)'}"
        for each in drifts
    )
    verb = "would" if all(each.base for each in drifts) else "may"
    message = "\n\n".join(
        [f"Archiving {verb} undo later edits to {count(len(drifts), 'requirement')}.", *blocks]
    )
    return Refusal(
        "archive_spec_drift",
        message,
        fix=f"Run `nexus-tui openspec rebase {name}` to keep both edits, or add --allow-drift. {NOTHING_CHANGED}",
    )
