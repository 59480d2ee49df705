"""Takes a write back, unless someone has changed the same thing since."""

from pathlib import Path

from nexus_tui.core.base.disk.documents import JsonDocument
from nexus_tui.core.base.disk.jsonfile import JsonFile, Raw
from nexus_tui.core.base.errors import Conflict, NotFound
from nexus_tui.core.nexus.dialects import as_id, objects, read_plan, read_tasks
from nexus_tui.core.nexus.edits import CycleEdit, EntryEdit, TaskRemoval, TasksEdit
from nexus_tui.core.nexus.store import Store


def undo(store: Store, edit: EntryEdit | TasksEdit | CycleEdit) -> None:
    try:
        if isinstance(edit, CycleEdit):
            _undo_cycle(store, edit)
        elif isinstance(edit, TasksEdit):
            _undo_tasks(store, edit)
        elif edit.kind == "issue":
            _undo_issue(store, edit)
        else:
            dependents = edit.dependents if isinstance(edit, TaskRemoval) else ()
            entries = [*dependents, (edit.index, edit.before, edit.after)]
            _undo_tasks(store, TasksEdit(entries, edit.created_file))
    except NotFound as error:
        raise Conflict("Its plan has been closed since") from error


def _undo_issue(store: Store, edit: EntryEdit) -> None:
    with store.edit_plan() as raw:
        if read_plan(raw).key != edit.plan_key:
            raise Conflict("Its plan has been replaced since")
        _revert(raw["issues"], edit)


def _undo_tasks(store: Store, edit: TasksEdit) -> None:
    with store.edit_tasks() as raw:
        for index, before, after in reversed(edit.entries):
            _revert(raw["tasks"], EntryEdit("task", index, before, after))
        added = {as_id(after["id"]) for _, before, after in edit.entries if before is None and after}
        for task in read_tasks(raw).tasks:
            if needed := added.intersection(task.deps):
                raise Conflict(f"Task {task.id} now depends on task {needed.pop()}")
    if edit.created_file and not any(raw.values()):
        with store.locked(store.paths.tasks):
            if (file := store.tasks()) and file.value == raw:
                store.remove(file)


def _revert(entries: list[Raw], edit: EntryEdit) -> None:
    number = as_id((edit.after or edit.before or {}).get("id"))
    if edit.after is None:
        if any(as_id(entry.get("id")) == number for _, entry in objects(entries)):
            raise Conflict(f"Another {edit.kind} has taken the id {number} since")
        entries.insert(edit.index, edit.before or {})
        return
    places = [index for index, entry in enumerate(entries) if entry == edit.after]
    if not places:
        raise Conflict(f"Someone has changed {edit.kind} {number} since")
    index = edit.index if edit.index in places else places[0]
    entries[index : index + 1] = [] if edit.before is None else [edit.before]


def _undo_cycle(store: Store, edit: CycleEdit) -> None:
    paths = store.paths
    with store.locked(paths.plan, paths.tasks, paths.history):
        plan, history = store.plan(), store.history()
        if edit.started is not None:
            if plan is None or plan.value != edit.started:
                raise Conflict("The new plan has changed since")
        elif _differs(plan, edit.plan_text) or _differs(store.tasks(), edit.tasks_text):
            raise Conflict("A new plan has begun since")
        cycles = history.value["cycles"] if history else []
        if edit.archived is not None and cycles[-1:] != [edit.archived]:
            raise Conflict("The history has changed since")
        # The live files come back first: if this is cut short, the work is in two places, not none.
        _restore(store, paths.plan, plan, edit.plan_text)
        if edit.started is None:
            _restore(store, paths.tasks, store.tasks(), edit.tasks_text)
        if history and edit.archived is not None:
            only_ours = edit.created_history and history.value == {"cycles": [edit.archived]}
            shorter = JsonDocument(history.path, history.text, history.value).without(
                ("cycles", len(cycles) - 1)
            )
            _restore(store, paths.history, history, None if only_ours else shorter)


def _differs(file: JsonFile | None, text: str | None) -> bool:
    return file is not None and file.text != text


def _restore(store: Store, path: Path, current: JsonFile | None, text: str | None) -> None:
    if text is not None:
        store.replace(path, current, text.encode())
    elif current:
        store.remove(current)
