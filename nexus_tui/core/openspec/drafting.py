"""A change that is still being written: which documents it lacks, and starting one from its template."""

import re
from pathlib import Path

from nexus_tui.core.base.disk import files, writes
from nexus_tui.core.base.errors import BadFile, Conflict, InvalidInput, NotFound
from nexus_tui.core.base.log import surviving
from nexus_tui.core.base.written import Written
from nexus_tui.core.openspec.changes import ArtifactState, ChangeFolder
from nexus_tui.core.openspec.history.base_record import base_record, stored_text
from nexus_tui.core.openspec.readiness import readiness
from nexus_tui.core.openspec.records import BASE_FILE, Creation
from nexus_tui.core.openspec.schemas import Artifact, Schema
from nexus_tui.core.openspec.settings import KEBAB

_LONGEST_TEMPLATE = 20_000
_WILDCARD = re.compile(r"[*?\[{]")


def is_untouched(change: ChangeFolder, schema: Schema, state: ArtifactState) -> bool:
    """Its files exist, but hold only the template. `openspec` counts such an artifact as done."""
    stamps = [change.stamps[name] for name in state.files]
    if not stamps or any(stamp is None or stamp.size > _LONGEST_TEMPLATE for stamp in stamps):
        return False
    with surviving(BadFile):
        path = schema.template_path(state.artifact)
        template = change.library.remember(
            ("template", path), [path], lambda: schema.template(state.artifact)
        )
        blank = template.strip()
        sizes = range(len(blank), 2 * len(template.encode()) + 8)
        return all(stamp and stamp.size in sizes for stamp in stamps) and all(
            (files.read_document(change.path / name) or "").split() == blank.split() for name in state.files
        )
    return False


def still_to_write(change: ChangeFolder, schema: Schema) -> list[Artifact]:
    """What must be written before the change can be applied, in order. Empty unless it is a draft."""
    states, ready = change.artifacts(schema), readiness(change, schema)
    if any(box.done for box in ready.boxes):
        return []
    needed = [states[each] for each in schema.upstream_of(schema.apply_requires)]
    blank = {state.artifact.id for state in needed if is_untouched(change, schema, state)}
    if ready.state != "blocked" and not blank & set(schema.apply_requires):
        return []
    # Without a task in it, the tracked file is as good as missing.
    blank |= {state.artifact.id for state in needed if state.artifact.generates == schema.tracks}
    return [state.artifact for state in needed if not state.complete or state.artifact.id in blank]


def needs_a_name(artifact: Artifact) -> bool:
    """It is a pattern for several files, as the deltas are."""
    return _WILDCARD.search(artifact.generates) is not None


def start_document(change: ChangeFolder, artifact_id: str, name: str = "") -> Written[Path]:
    """Makes the artifact's file from its template. `name` is the capability, or the file's name under a pattern."""
    schema, root = change.schema(), change.library.root
    if (artifact := schema.artifacts.get(artifact_id)) is None:
        raise NotFound(f"The schema {schema.name} has no artifact {artifact_id}")
    file = (
        _file_name(change, artifact, name)
        if needs_a_name(artifact)
        else artifact.generates.removeprefix("./")
    )
    path, text = writes.confine(root.path, change.path / file), schema.template(artifact)
    if file in change.stamps:
        raise Conflict(f"{file} exists already")
    if artifact.is_delta:
        record_base(change)
    writes.make_folder(path.parent)
    writes.replace_unchanged(path, None, text.encode())
    return Written(
        change.path / file, Creation(str(root.path), f"changes/{change.name}", {file: text}, whole=False)
    )


def record_base(change: ChangeFolder) -> None:
    """Records the specs as they are now, apart from those for which the change already has a delta."""
    library, record = change.library, base_record(change)
    begun = {library.spelling_of(each) for each in change.delta_ids if change.delta(each).value.size}
    new = record.with_fingerprints(library, (each for each in library.spec_ids if each not in begun)).written
    # A damaged record must go on saying that the base of those deltas is in doubt.
    if new and not record.problem and new != (old := stored_text(change)):
        path = writes.confine(library.root.path, change.path / BASE_FILE)
        writes.replace_unchanged(path, None if old is None else old.encode(), new.encode())


def _file_name(change: ChangeFolder, artifact: Artifact, name: str) -> str:
    if name not in change.library.spec_ids and not all(map(KEBAB.fullmatch, name.split("/"))):
        raise InvalidInput(
            f"“{name}” cannot be used. Use lowercase words joined by hyphens, such as user-auth"
        )
    pattern = artifact.generates.removeprefix("./")
    folder = _WILDCARD.split(pattern)[0].rpartition("/")[0]
    if folder == "specs":
        return f"specs/{name}/spec.md"
    return f"{folder}/{name}{Path(artifact.template).suffix}".lstrip("/")
