"""Says whether a change is ready to be implemented."""

from typing import Literal, NamedTuple

from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.parse.tasks import Checkbox
from nexus_tui.core.openspec.schemas import Schema


class Readiness(NamedTuple):
    state: Literal["blocked", "ready", "all_done"]
    instruction: str
    """What to do next, for an agent."""
    boxes: list[Checkbox]
    """The checkboxes of the files that the schema tracks, including those with no text."""
    missing: list[str]
    """The artifacts that applying requires and that are not written yet."""
    unwritten: list[str]
    """Those, and the unwritten artifacts that they depend on, in the order to write them."""
    warnings: list[str]


def readiness(change: ChangeFolder, schema: Schema) -> Readiness:
    states = change.artifacts(schema)
    files = change.task_files(schema.tracks) if schema.tracks else []
    boxes = [box for file in files for box in file.value.boxes]
    missing = [each for each in schema.apply_requires if not states[each].complete]
    unwritten = [each for each in schema.upstream_of(schema.apply_requires) if not states[each].complete]
    warnings = [str(file.problem) for file in files if file.problem]
    if missing:
        instruction = f"Write {', '.join(missing)} first. Ask for each one's instructions."
        return Readiness("blocked", instruction, boxes, missing, unwritten, warnings)
    if schema.tracks and not any(box.text for box in boxes):
        instruction = f"{schema.tracks} holds no task yet. Add them as `- [ ] 1.1 What to do`."
        return Readiness("blocked", instruction, boxes, missing, unwritten, warnings)
    if _lacks_deltas(change, schema):
        warnings.append("The change has no delta and does not set skip_specs, so it will fail validation.")
    if schema.tracks and all(box.done for box in boxes):
        instruction = "Every task is done. Run the tests, then archive the change."
        return Readiness("all_done", instruction, boxes, missing, unwritten, warnings)
    instruction = (schema.apply_instruction or "").strip() or "Read the context files and do the work."
    return Readiness("ready", instruction, boxes, missing, unwritten, warnings)


def _lacks_deltas(change: ChangeFolder, schema: Schema) -> bool:
    return schema.has_deltas and not change.skips_specs and not change.spec_files
