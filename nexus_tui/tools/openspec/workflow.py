"""`status`, `instructions`, `schemas` and `templates`."""

from typing import Annotated

from nexus_tui.core.base.disk.jsonfile import present
from nexus_tui.core.base.errors import BadFile, Error, InvalidInput, NotFound
from nexus_tui.core.base.log import surviving
from nexus_tui.core.base.text import locale_order
from nexus_tui.core.openspec.changes import ArtifactState, ChangeFolder
from nexus_tui.core.openspec.library import Library
from nexus_tui.core.openspec.readiness import readiness
from nexus_tui.core.openspec.roots import Root
from nexus_tui.core.openspec.schemas import DEFAULT_SCHEMA, Schema
from nexus_tui.core.openspec.stores.references import reference_index
from nexus_tui.tools.openspec.answer import Answer, Document, Invocation, command_line, failure, root_of
from nexus_tui.tools.openspec.command import Option, SchemaName, command
from nexus_tui.tools.openspec.health import referenced


@command(
    "status",
    "show a change's artifacts",
    tool="See which of a change's artifacts are done, ready to write or blocked, and where each file belongs. "
    "With all, pass limit for less.",
    pages=("changes",),
)
def status(
    request: Invocation,
    change: Annotated[str | None, Option("The change's name")] = None,
    every: Annotated[bool, Option("Every open change", "all")] = False,
    schema: SchemaName = None,
) -> Answer | Document:
    request.if_it_fails("change_error", {"changes": [], "root": None} if every else {})
    if every and change:
        raise InvalidInput("Use --all or --change, not both")
    library = request.library()
    root = {"root": root_of(library.root)}
    if schema:
        library.schema(schema)
    if not change and not library.change_names:
        return {"changes": [], "message": "No change is open.", **root}
    if not every:
        return _status(library, change, schema) | root
    changes = []
    for name in library.change_names:
        try:
            changes.append(_status(library, name, schema))
        except Error as error:
            changes.append(failure(error, "change_error", {"changeName": name}).document)
    return Answer({"changes": changes, **root}, any("status" in each for each in changes))


def _home(root: Root) -> Document:
    return {
        "kind": "repo",
        "root": str(root.path),
        "changesDir": str(root.changes),
        "defaultSchema": DEFAULT_SCHEMA,
    }


def _paths(change: ChangeFolder, state: ArtifactState) -> Document:
    return {
        "outputPath": state.artifact.generates,
        "resolvedOutputPath": str(change.path / state.artifact.generates),
        "existingOutputPaths": [str(change.path / name) for name in state.files],
    }


def _status(library: Library, name: str | None, override: str | None) -> Document:
    change, root = ChangeFolder.named(library, name), library.root
    schema = change.schema(override)
    states = change.artifacts(schema)
    ready = next((each for each, state in states.items() if state.status == "ready"), None)
    step = command_line(root, f"instructions {ready or 'apply'} --change {change.name} --json")
    return {
        "changeName": change.name,
        "schemaName": schema.name,
        "planningHome": _home(root),
        "changeRoot": str(change.path),
        "artifactPaths": {each: _paths(change, states[each]) for each in schema.artifacts},
        "isPlanningComplete": ready is None,
        "isComplete": ready is None,
        "applyRequires": list(schema.apply_requires),
        "nextSteps": [
            f"Next, write {ready}. For how, run `{step}`." if ready else f"Planning is done. Run `{step}`."
        ],
        "actionContext": {
            "mode": "repo-local",
            "sourceOfTruth": "repo",
            "planningArtifacts": list(states),
            "linkedContext": [],
            "allowedEditRoots": [str(root.path)],
            "requiresAffectedAreaSelection": False,
            "constraints": ["Keep this change's documents and code edits inside this project."],
        },
        "artifacts": [
            present(
                id=each,
                outputPath=state.artifact.generates,
                status=state.status,
                requires=list(state.artifact.requires),
                missingDeps=[d for d in schema.artifacts if d in state.missing]
                if state.status == "blocked"
                else None,
            )
            for each, state in states.items()
        ],
    }


@command(
    "instructions",
    "say how to write an artifact, or to apply or archive a change",
    tool="Get the template, guidance and project rules for writing one artifact of a change. With apply, get the "
    "files to read and the tasks to do; with archive, the project's guidance on archiving. For less, pass limit.",
    pages=("tasks",),
)
def instructions(
    request: Invocation,
    artifact: Annotated[
        str | None,
        Option(
            "An artifact's id, such as proposal, specs, design or tasks; or apply; or archive",
            positional=True,
            tool_requires=True,
        ),
    ] = None,
    change: Annotated[str | None, Option("The change's name", tool_requires=True)] = None,
    schema: SchemaName = None,
) -> Document:
    request.if_it_fails("change_error")
    library = request.library()
    folder = ChangeFolder.named(library, change)
    if artifact == "archive":
        document = {"changeName": folder.name, **_guidance(library, "archive")}
    elif artifact == "apply":
        document = _apply(folder, folder.schema(schema))
    else:
        document = _artifact(folder, folder.schema(schema), artifact)
    if ignored := library.config.warnings:
        document["warnings"] = [*document.get("warnings", ()), *ignored]
    return {**document, "root": root_of(library.root)}


def _references(library: Library) -> list[Document] | None:
    return [referenced(store) for store in reference_index(library)] or None


def _guidance(library: Library, operation: str) -> Document:
    context = library.config.context
    return present(
        context=context if context and context.strip() else None,
        operationGuidance=library.config.guidance.get(operation) or None,
    )


def _artifact(change: ChangeFolder, schema: Schema, artifact_id: str | None) -> Document:
    states, library = change.artifacts(schema), change.library
    if artifact_id not in states or artifact_id is None:
        raise NotFound(
            f"Name one of the schema's artifacts ({', '.join(schema.artifacts)}), or apply or archive"
        )
    state = states[artifact_id]
    skipped = state.status == "skipped"
    return present(
        changeName=change.name,
        artifactId=artifact_id,
        schemaName=schema.name,
        changeDir=str(change.path),
        planningHome=_home(library.root),
        **_paths(change, state),
        description=state.artifact.description,
        instruction=state.artifact.instruction,
        context=(library.config.context or "").strip() or None,
        rules=library.config.rules.get(artifact_id) or None,
        references=_references(library),
        skipped=skipped or None,
        warning="This change sets skip_specs, so do not write this artifact." if skipped else None,
        template=schema.template(state.artifact),
        dependencies=[
            present(
                id=each,
                done=states[each].complete,
                path=states[each].artifact.generates,
                description=states[each].artifact.description,
                skipped=states[each].status == "skipped" or None,
            )
            for each in state.artifact.requires
        ],
        unlocks=[each for each, other in schema.artifacts.items() if artifact_id in other.requires],
    )


def _apply(change: ChangeFolder, schema: Schema) -> Document:
    states, ready = change.artifacts(schema), readiness(change, schema)
    boxes = ready.boxes
    tasks, done = [box for box in boxes if box.text], sum(box.done for box in boxes)
    return present(
        changeName=change.name,
        changeDir=str(change.path),
        schemaName=schema.name,
        contextFiles={
            each: _paths(change, states[each])["existingOutputPaths"]
            for each in schema.artifacts
            if states[each].files
        },
        progress={"total": len(boxes), "complete": done, "remaining": len(boxes) - done},
        tasks=[
            {"id": str(number), "description": box.text, "done": box.done}
            for number, box in enumerate(tasks, 1)
        ],
        taskTrackingConfigured=schema.tracks is not None,
        state=ready.state,
        missingArtifacts=ready.missing or None,
        missingPrerequisites=ready.unwritten or None,
        warnings=ready.warnings or None,
        instruction=ready.instruction,
        references=_references(change.library),
        **_guidance(change.library, "apply"),
    )


@command("schemas", "list the workflow schemas", tool="List the workflow schemas and their artifacts.")
def schemas(request: Invocation) -> list[Document]:
    request.if_it_fails("schemas_error", {"schemas": [], "root": None})
    library, listed = request.library(), []
    for name in sorted(library.schema_places, key=locale_order):
        # One that is invalid is left out here, and reported by `nexus-tui doctor`.
        with surviving(BadFile):
            schema = library.schema(name)
            listed.append(
                {
                    "name": name,
                    "description": schema.description,
                    "artifacts": list(schema.artifacts),
                    "source": schema.place.source,
                }
            )
    return listed


@command(
    "templates",
    "show a schema's template files",
    tool="Get the path of each artifact's template in a schema.",
    rooted=False,
)
def templates(request: Invocation, schema: SchemaName = None) -> Document:
    request.if_it_fails("templates_error")
    # As in `openspec`, this one command looks in the working directory and not in the nearest root.
    found = Library(Root(request.start)).schema(schema or DEFAULT_SCHEMA)
    return {
        each: {"path": str(found.template_path(a)), "source": found.place.source}
        for each, a in found.artifacts.items()
    }
