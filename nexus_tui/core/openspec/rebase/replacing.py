"""Writes a requirement that loses a scenario as a replacement, and a replacement as a plain MODIFIED entry.

See `Delta.replacements` for the form.
"""

from collections.abc import Mapping

from nexus_tui.core.openspec.edits import simulate
from nexus_tui.core.openspec.parse.boundaries import own_end, trimmed
from nexus_tui.core.openspec.parse.deltas import REPLACED, Delta
from nexus_tui.core.openspec.parse.specs import SpecText
from nexus_tui.core.openspec.rebase.delta_editor import DeltaEditor
from nexus_tui.core.openspec.validate.delta_rules import lost_scenarios

_REASON = "**Reason**: It is written anew under ADDED, because MODIFIED cannot remove or rename a scenario."


def as_modified(text: str) -> tuple[str, dict[str, str]]:
    """The delta without replacements, and what stood under each one's REMOVED heading."""
    editor, reasons = DeltaEditor(text), {}
    for name, rename in editor.delta.replacements.items():
        removal = next(each for each in editor.delta.removed if each.name == rename.new)
        block = next(each for each in editor.delta.added if each.name == name)
        reasons[name] = trimmed(removal).raw.partition("\n")[2]
        editor.remove(removal)
        editor.retarget(rename, rename.old, name)
        editor.replace(block.start, own_end(block), "")
        editor.add("MODIFIED", trimmed(block).raw)
    return editor.text, reasons


def losing_scenarios(delta: Delta, spec: SpecText) -> list[str]:
    edits = simulate(delta, spec).edits
    return [each.name for each in edits if each.old and each.new and lost_scenarios(each.old, each.new)]


def as_replacements(text: str, names: list[str], reasons: Mapping[str, str]) -> str:
    editor = DeltaEditor(text)
    for block in (each for each in editor.delta.modified if each.name in names):
        old_name = block.name + REPLACED
        if rename := next((each for each in editor.delta.renamed if each.new == block.name), None):
            editor.retarget(rename, rename.old, old_name)
        else:
            editor.add(
                "RENAMED", f"- FROM: `### Requirement: {block.name}`\n- TO: `### Requirement: {old_name}`"
            )
        editor.add("REMOVED", f"### Requirement: {old_name}\n{reasons.get(block.name) or _REASON}")
        editor.replace(block.start, own_end(block), "")
        editor.add("ADDED", trimmed(block).raw)
    return editor.text
