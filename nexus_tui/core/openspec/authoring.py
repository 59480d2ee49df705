"""Makes a change, ticks a task, and takes any OpenSpec write back."""

import os
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from nexus_tui.core.base import limits
from nexus_tui.core.base.disk import files, locks, writes
from nexus_tui.core.base.disk.folder_lock import folder_lock
from nexus_tui.core.base.disk.yamlfile import dump_yaml
from nexus_tui.core.base.errors import BadFile, Conflict, InvalidInput, NotFound, WriteFailed
from nexus_tui.core.base.written import Edit, Written
from nexus_tui.core.openspec.archive.transaction import archive_lock, carry_out, recover
from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.history.base_record import BaseRecord
from nexus_tui.core.openspec.library import Library
from nexus_tui.core.openspec.parse.markdown import trim
from nexus_tui.core.openspec.parse.tasks import CHECKBOX, Checkbox, with_mark
from nexus_tui.core.openspec.records import BASE_FILE, Creation, Move, Tick
from nexus_tui.core.openspec.roots import KEPT_FOLDERS, Root
from nexus_tui.core.openspec.schemas import DEFAULT_SCHEMA
from nexus_tui.core.openspec.settings import KEBAB, METADATA, config_file

_LONGEST_NAME = 200
_LINE_END = re.compile(r"(\r\n?|\n)")


def scaffold(root: Root) -> list[str]:
    """Makes the folders and the config that a root lacks, and returns their names."""
    made = []
    for name in ("openspec", KEPT_FOLDERS[0], "openspec/changes", KEPT_FOLDERS[1]):
        if not os.path.isdir(root.path / name):
            writes.make_folder(writes.confine(root.path, root.path / name))
            made.append(f"{name}/")
    if config_file(root.folder) is None:
        writes.write_atomic(
            writes.confine(root.path, root.folder / "config.yaml"),
            dump_yaml({"schema": DEFAULT_SCHEMA}).encode(),
        )
        made.append("openspec/config.yaml")
    return made


def new_change(
    library: Library,
    name: str,
    today: str,
    *,
    schema: str | None = None,
    description: str | None = None,
    goal: str | None = None,
) -> Written[str]:
    """Returns the name of the change's schema."""
    root = library.root
    if not KEBAB.fullmatch(name) or len(name) > _LONGEST_NAME or name == "archive":
        raise InvalidInput(
            f"“{name}” cannot name a change. Use lowercase words joined by hyphens, such as add-login"
        )
    workflow = library.schema(schema or library.config.schema or DEFAULT_SCHEMA)
    folder = writes.confine(root.path, root.changes) / name
    if os.path.lexists(folder):
        raise Conflict(f"The change “{name}” exists already")
    recover(root)
    scaffold(root)
    metadata: dict[str, object] = {
        "schema": workflow.name,
        "created": today,
        **({"goal": goal} if goal else {}),
    }
    contents = {METADATA: dump_yaml(metadata if workflow.has_deltas else metadata | {"skip_specs": True})}
    if workflow.has_deltas and (record := BaseRecord().with_fingerprints(library, library.spec_ids).written):
        contents[BASE_FILE] = record
    if description:
        contents["README.md"] = f"# {name}\n\n{description}\n"
    try:
        folder.mkdir()
    except FileExistsError as error:
        raise Conflict(f"The change “{name}” exists already") from error
    except OSError as error:
        raise WriteFailed.because(folder, error) from error
    try:
        for file, text in contents.items():
            writes.write_atomic(folder / file, text.encode(errors="replace"))
    except WriteFailed:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return Written(workflow.name, Creation(str(root.path), f"changes/{name}", contents))


def find_task(change: ChangeFolder, wanted: str) -> Checkbox:
    """The task with that whole text, else with that number (`2.1`, `2.`) or at that place in the list, from 1."""
    tasks = [task for task in change.tasks if task.text]
    found = [task for task in tasks if task.text == wanted.strip()] or [
        task
        for place, task in enumerate(tasks, 1)
        if str(place) == wanted or (task.number and task.number == wanted.removesuffix("."))
    ]
    if len(found) != 1:
        lines = ", ".join(str(task.line) for task in found)
        raise NotFound(
            f"“{wanted}” names the tasks on lines {lines}. Give the whole text of one"
            if found
            else f"{change.name} has no task “{wanted}”"
        )
    return found[0]


def set_task(root: Root, task: Checkbox, done: bool) -> Written[Checkbox]:
    """Changes one character, and only if that line still holds the task as it was seen."""

    def change(line: str) -> str:
        box = CHECKBOX.match(line)
        if not box or trim(line[box.end() :]) != task.text or (box["mark"] in ("x", "X")) != task.done:
            raise Conflict(f"Line {task.line} of {task.file.name} is no longer the task that was on screen")
        new = line if done == task.done else with_mark(line, done)
        if not CHECKBOX.match(new):
            raise InvalidInput(
                f"Ticked, line {task.line} of {task.file.name} would be a link. Put a space after its box"
            )
        return new

    recover(root)
    before, after = _change_line(root, task.file, task.line, change)
    return Written(
        task._replace(done=done),
        Tick(str(root.path), str(task.file.relative_to(root.folder)), task.line, before, after),
    )


def _change_line(root: Root, file: Path, number: int, change: Callable[[str], str]) -> tuple[str, str]:
    path = writes.confine(root.path, file)
    try:
        with folder_lock(path.parent, locks.STALE_SECONDS, optional=True):
            data = files.read_bytes(path, limits.DOCUMENT_BYTES) or b""
            parts = _LINE_END.split(data.decode())
            before = "".join(parts[2 * number - 2 : 2 * number - 1])
            parts[2 * number - 2] = after = change(before)
            if after != before:
                writes.replace_unchanged(path, data, "".join(parts).encode())
    except UnicodeDecodeError as error:
        raise BadFile(path, "damaged", "is not valid UTF-8, so it is not written") from error
    except OSError as error:
        raise Conflict(f"{file} is no longer there") from error
    return before, after


def undo(edit: Edit) -> None:
    assert isinstance(edit, Move | Tick | Creation)
    root = Root(Path(edit.root))
    if isinstance(edit, Move):
        with archive_lock(root):
            carry_out(root, edit.reversed())
    elif isinstance(edit, Tick):

        def change(line: str) -> str:
            if line != edit.after:
                raise Conflict(f"Someone has changed line {edit.line} of {Path(edit.file).name} since")
            return edit.before

        _change_line(root, root.folder / edit.file, edit.line, change)
    else:
        folder = writes.confine(root.path, root.folder / edit.folder)
        same = not edit.whole or [entry.name for entry in files.entries(folder)] == sorted(edit.files)
        if not same or not all(
            writes.holds(folder / name, text.encode(errors="replace")) for name, text in edit.files.items()
        ):
            raise Conflict("The change has been worked on since")
        for name in edit.files:
            writes.remove(folder / name)
            with suppress(OSError):
                for parent in Path(name).parents[: None if edit.whole else -1]:
                    (folder / parent).rmdir()
