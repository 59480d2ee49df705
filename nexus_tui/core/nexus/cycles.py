"""Moves work into the history: closing a cycle, and starting a plan in place of another."""

from collections.abc import Sequence

from nexus_tui.core.base import git
from nexus_tui.core.base.clock import Clock, to_iso
from nexus_tui.core.base.disk import writes
from nexus_tui.core.base.disk.documents import JsonDocument
from nexus_tui.core.base.disk.jsonfile import JsonFile, Raw, dump_json, encode_json, present
from nexus_tui.core.base.errors import Conflict, InvalidInput, WriteFailed
from nexus_tui.core.base.values import immutable
from nexus_tui.core.base.written import Written
from nexus_tui.core.nexus.dialects import objects, read_cycle, read_plan, read_tasks
from nexus_tui.core.nexus.edits import CycleEdit, next_id
from nexus_tui.core.nexus.models import Cycle, Dialect, Plan, TaskList
from nexus_tui.core.nexus.plans import same_plan
from nexus_tui.core.nexus.store import Store

SCHEMA_VERSION = "1.0"
_CYCLE_KEYS = {"schema_version", "completed_at", "branch", "plan", "meet", "consult", "tasks"}


@immutable
class SeenCycle:
    """The live plan and tasks as a person saw them."""

    plan: Plan | None
    work: TaskList | None

    @property
    def outline(self) -> object:
        """What a preview of the close shows. An agent's notes may change without making that untrue."""
        issues, tasks = self.plan.issues if self.plan else (), self.work.tasks if self.work else ()
        return [(i.id, i.title, i.decided) for i in issues], [(t.key, t.title, t.status) for t in tasks]

    def check_plan(self, plan: Plan | None) -> None:
        if self.plan:
            same_plan(self.plan, plan)
        elif plan:
            raise Conflict(f"A new plan was started: “{plan.topic}”")

    def check_same_cycle(self, now: "SeenCycle") -> None:
        """Raises unless `now` is this cycle, however far it has come."""
        self.check_plan(now.plan)
        tasks = {task.key for task in now.work.tasks} if now.work else set()
        if self.work and self.work.tasks and tasks.isdisjoint(task.key for task in self.work.tasks):
            raise Conflict("These tasks were closed or replaced")


@immutable
class Closed:
    cycle: Cycle
    deleted: tuple[str, ...]
    total_cycles: int


@immutable
class Started:
    plan: Plan
    previous_archived: bool


class Cycles:
    def __init__(self, store: Store, clock: Clock) -> None:
        self._store = store
        self._clock = clock

    def close(
        self, *, seen: SeenCycle | None = None, dialect: Dialect = "0.12", force: bool = True
    ) -> Written[Closed]:
        """Archives first and deletes afterwards, so a close that is cut short can be repeated.

        Without `force`, it refuses while a task is not completed.
        """
        store, paths = self._store, self._store.paths
        with store.locked(paths.plan, paths.tasks, paths.history):
            plan, tasks, history = store.plan(), store.tasks(), store.history()
            if seen:
                now = SeenCycle(
                    read_plan(plan.value) if plan else None, read_tasks(tasks.value) if tasks else None
                )
                seen.check_same_cycle(now)
                if now.outline != seen.outline:
                    raise Conflict("The plan or its tasks changed just now. Look at it again")
            if tasks and not force:
                _check_finished(read_tasks(tasks.value))
            cycle = {"schema_version": SCHEMA_VERSION, **self._cycle(plan, tasks, dialect)}
            cycles, added = self._archive(history, cycle, plan, tasks)
            try:
                deleted = tuple(file.path.name for file in (plan, tasks) if file and store.remove(file))
            except WriteFailed as error:
                raise WriteFailed(
                    f"{error}. The plan is in the history; closing again finishes the job"
                ) from error
        edit = CycleEdit(added, history is None, _text(plan), _text(tasks))
        return Written(Closed(read_cycle(len(cycles) - 1, cycles[-1]), deleted, len(cycles)), edit)

    def start_plan(
        self,
        topic: str,
        issues: Sequence[str],
        research: str,
        *,
        seen: SeenCycle | None = None,
        dialect: Dialect = "0.12",
    ) -> Written[Started]:
        """Starts a plan, after archiving the active one. The tasks stay."""
        store, paths = self._store, self._store.paths
        with store.locked(paths.plan, paths.history):
            old, history = store.plan(), store.history()
            if seen:
                seen.check_plan(read_plan(old.value) if old else None)
            version = {"schema_version": SCHEMA_VERSION} if dialect == "0.12" else {}
            archived = version | self._cycle(old, None, dialect)
            cycles, added = self._archive(history, archived, old, None) if old else (_cycles(history), None)
            keys = ("plan", "meet") if dialect == "0.12" else ("plan",)
            earlier = [cycle.get(key) for _, cycle in objects(cycles) for key in keys]
            raw = {
                "id": next_id(earlier),
                "topic": topic,
                "issues": [
                    {"id": n, "title": title, "status": "pending"} for n, title in enumerate(issues, 1)
                ],
                "research_summary": research,
                "created_at": to_iso(self._clock()),
            }
            data = encode_json(raw)
            store.replace(paths.plan, old, data)
            store.check_survived(paths.plan, data)
        edit = CycleEdit(added, history is None, _text(old), None, started=raw)
        return Written(Started(read_plan(raw), old is not None), edit)

    def _cycle(self, plan: JsonFile | None, tasks: JsonFile | None, dialect: Dialect) -> Raw:
        """The live files as one entry of the history."""
        root, now = self._store.paths.root, to_iso(self._clock())
        planned, work = plan.value if plan else None, _work(tasks.value if tasks else {"tasks": []})
        if dialect == "0.12":
            return {"completed_at": now, "branch": git.branch(root) or git.NO_BRANCH, "plan": planned, **work}
        named = git.branch_name(root) or ""
        return present(completed_at=now, branch=named, plan=planned, tasks=work["tasks"])

    def _archive(
        self, history: JsonFile | None, cycle: Raw, plan: JsonFile | None, tasks: JsonFile | None
    ) -> tuple[list[Raw], Raw | None]:
        """All cycles with this one last, and the cycle itself unless it was there already."""
        cycles = _cycles(history)
        if cycles and is_archived(cycles[-1], plan.value if plan else None, tasks.value if tasks else None):
            return cycles, None
        path, raw = self._store.paths.history, history.value if history else {"cycles": []}
        document = JsonDocument(path, history.text if history else dump_json(raw) + "\n", raw)
        text = document.with_value(("cycles", len(cycles)), cycle)
        longer = JsonFile(path, text.encode(), text, raw | {"cycles": [*cycles, cycle]})
        for file in (plan, tasks):
            if file and not writes.holds(file.path, file.data):
                raise Conflict(
                    f"Another program changed {file.path} at the same moment; nothing was archived"
                )
        self._store.replace_history(history, longer)
        return [*cycles, cycle], cycle


def _check_finished(work: TaskList) -> None:
    if unfinished := [str(task.id) for task in work.tasks if not task.done]:
        raise InvalidInput(
            f"These tasks are not completed: {', '.join(unfinished)}. Complete them, or pass force to close anyway"
        )


def is_archived(cycle: object, plan: Raw | None, tasks: Raw | None) -> bool:
    """True if `cycle` already holds everything in the live files, and they hold something."""
    if not isinstance(cycle, dict) or not (plan or (tasks and tasks["tasks"])):
        return False
    # The server leaves the goal and decisions out of its cycles; only a different value tells.
    same_work = tasks is None or all(cycle.get(key, value) == value for key, value in _work(tasks).items())
    has_tasks = tasks is None or not tasks["tasks"] or "tasks" in cycle
    return same_work and has_tasks and (plan is None or cycle.get("plan") == plan)


def _work(tasks: Raw) -> Raw:
    """What a cycle keeps of `tasks.json`: the tasks, and every other key that holds something."""
    extra = {
        key: value for key, value in tasks.items() if key not in _CYCLE_KEYS and value not in (None, "", [])
    }
    return {"tasks": tasks["tasks"], **extra}


def _text(file: JsonFile | None) -> str | None:
    return file.text if file else None


def _cycles(history: JsonFile | None) -> list[Raw]:
    return list(history.value["cycles"]) if history else []
