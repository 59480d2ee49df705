"""`new change`, and ticking a task."""

from typing import Annotated

from nexus_tui.core.base.errors import Refusal
from nexus_tui.core.openspec.authoring import find_task
from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.settings import METADATA
from nexus_tui.tools.openspec.answer import Document, Invocation, root_of
from nexus_tui.tools.openspec.command import ChangeName, Option, SchemaName, command


@command(
    "new change",
    "start a change",
    tool="Make the folder for a new OpenSpec change. Then ask for its status, and write its artifacts in that order.",
    effect="adds",
)
def new_change(
    request: Invocation,
    name: Annotated[str, Option("Lowercase words joined by hyphens, such as add-login", positional=True)],
    schema: SchemaName = None,
    description: Annotated[str | None, Option("Text for the change's README.md")] = None,
    goal: Annotated[str | None, Option("One line, kept in the change's metadata")] = None,
    initiative: Annotated[str | None, Option(only="cli")] = None,
    areas: Annotated[str | None, Option(only="cli")] = None,
) -> Document:
    request.if_it_fails("change_error", {"change": None})
    for option, value in (("initiative", initiative), ("areas", areas)):
        if value is not None:
            raise Refusal(f"{option}_option_removed", f"OpenSpec no longer has --{option}", "change.options")
    root = request.library().root
    used = request.changes().create(name, schema=schema, description=description, goal=goal).value
    path = root.changes / name
    return {
        "change": {"id": name, "path": str(path), "metadataPath": str(path / METADATA), "schema": used},
        "root": root_of(root),
    }


@command(
    "check_task",
    tool="Tick one task of a change, as soon as it is done. Only its box changes. Returns the progress.",
    effect="overwrites",
)
def check_task(
    request: Invocation,
    change: ChangeName,
    task: Annotated[
        str, Option("The task's number, such as 2.1; or its whole text; or its id in the apply instructions")
    ],
    done: Annotated[bool, Option("false unticks it")] = True,
) -> Document:
    request.if_it_fails("change_error", {"task": None})
    library = request.library()
    folder = ChangeFolder.named(library, change)
    found = find_task(folder, task)
    request.changes().set_task(found, done)
    complete = sum(done if each == found else each.done for each in folder.tasks)
    return {
        "task": {"description": found.text, "done": done, "file": str(found.file), "line": found.line},
        "changed": found.done != done,
        "progress": {
            "total": len(folder.tasks),
            "complete": complete,
            "remaining": len(folder.tasks) - complete,
        },
        "root": root_of(library.root),
    }
