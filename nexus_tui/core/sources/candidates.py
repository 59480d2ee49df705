"""Everything that a graph run could work on: the originals of every source, and the tasks that have none."""

from collections.abc import Sequence
from contextlib import suppress

from nexus_tui.core.base.errors import InvalidInput, NotFound
from nexus_tui.core.sources.keys import Key
from nexus_tui.core.sources.linked_tasks import if_open
from nexus_tui.core.sources.proposals import without_proposals
from nexus_tui.core.sources.service import Sources
from nexus_tui.core.sources.source import GONE, Candidate
from nexus_tui.core.work.store.models import Run, Task
from nexus_tui.core.work.store.transaction import Transaction, Where

OWN = "task"
"""In a key, it stands in the place of a source."""
_BY_HAND = Where(
    "phase != 'closed' AND origin IS NULL AND json_extract(body, '$.follows') IS NULL "
    "AND id NOT IN (SELECT task_id FROM firings WHERE task_id NOT NULL)"
)
"""An automation's tasks are left to the automation, and a follow-up stays on the branch of what it follows."""


class Candidates:
    """Reads only the groups that it is asked about. It lasts for one transaction."""

    def __init__(self, tx: Transaction, sources: Sources) -> None:
        self._tx, self._sources = tx, sources.by_name
        self._groups: dict[tuple[str, str], Sequence[Candidate]] = {}
        self._known: dict[str, Candidate] = {}

    def find(self, key: str) -> Candidate | None:
        """None if it is gone."""
        if key not in self._known:
            parsed = Key.parse(key)
            if parsed.source != OWN:
                self._beside(parsed)
            elif task := self._tx.find(Task, parsed.name):
                self._known[key] = self._of_own(task)
        return self._known.get(key)

    def out_of_sight(self, key: str) -> str | None:
        """Says so if its whole group is missing. The user may only have switched to another branch."""
        parsed = Key.parse(key)
        group = self._sources[parsed.source].group_of(parsed) if parsed.source != OWN else ""
        if group and not self._beside(parsed):
            return f"The {parsed.source} {group} is not in your folder now"
        return None

    def named(self, ref: str) -> list[Candidate]:
        kind, _, name = ref.partition(":")
        if kind in ("task", "run"):
            task = self._tx.get(Task, self._tx.get(Run, name).task_id if kind == "run" else name)
            if task.workspace != self._tx.workspace:
                raise InvalidInput(f"{ref} belongs to {task.workspace}. Run it there")
            return [self.find(self._key_of(task)) or self._of_own(task)]
        if kind not in self._sources:
            raise InvalidInput(
                f"{ref[:80]} cannot be run. Write nexus:7, change:NAME, change:NAME#2 or task:t3"
            )
        members = self._group(kind, self._group_named(ref))
        found = self.parts_of(ref) or [each for each in members if each.ref == ref][:1]
        if not found:
            raise NotFound(f"There is no {ref[:80]} in {self._tx.workspace}")
        return found

    def parts_of(self, ref: str) -> list[Candidate]:
        """None at all, unless the reference names a whole group."""
        kind, _, name = ref.partition(":")
        if name and kind in self._sources and self._group_named(ref) == name:
            with suppress(*GONE):
                return [each for each in self._group(kind, name) if not each.only_by_name]
        return []

    def every_task(self) -> list[Candidate]:
        """An automation's tasks are left to the automation, and proposals to the user."""
        return without_proposals(self._tx, self._with_proposals())

    def proposals(self) -> list[Candidate]:
        taken = {each.key for each in self.every_task()}
        return [each for each in self._with_proposals() if not (each.key in taken or each.done)]

    def _with_proposals(self) -> list[Candidate]:
        own = self._tx.all(Task, _BY_HAND, workspace=self._tx.workspace)
        return [*(each for name in self._sources for each in self._group(name, "")), *map(self._of_own, own)]

    def unfinished_groups(self) -> list[str]:
        """Their references."""
        refs = (f"{name}:{group}" for name, source in self._sources.items() for group in source.groups())
        return [ref for ref in refs if any(not part.done for part in self.parts_of(ref))]

    def _group_named(self, ref: str) -> str:
        kind, _, name = ref.partition(":")
        package, _, name = name.partition("#")[0].rpartition(":")
        return self._sources[kind].group_of(Key(kind, name, package=package))

    def _group(self, source: str, group: str) -> Sequence[Candidate]:
        if (source, group) not in self._groups:
            found = self._groups[source, group] = self._sources[source].candidates(self._tx, group)
            self._known.update((each.key, each) for each in found)
        return self._groups[source, group]

    def _beside(self, key: Key) -> Sequence[Candidate]:
        with suppress(*GONE):
            return self._group(key.source, self._sources[key.source].group_of(key))
        return ()

    def _of_own(self, task: Task) -> Candidate:
        needs = (self._key_of(self._tx.get(Task, each)) for each in task.depends_on_task_ids)
        return Candidate(
            Key(OWN, task.id).text,
            task.ref,
            task.title,
            if_open(task),
            done=task.done,
            needs=tuple(needs),
            obstacle="It is closed. Reopen it first" if task.resolution and not task.done else None,
        )

    def _key_of(self, task: Task) -> str:
        """An open linked task goes by its original, as long as that exists."""
        beside = self._beside(Key.parse(task.origin.key)) if task.origin and if_open(task) else ()
        keys = (each.key for each in beside if each.task and each.task.id == task.id)
        return next(keys, Key(OWN, task.id).text)
