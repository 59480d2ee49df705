"""All that the last graph run landed, commit by commit and as one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from nexus_tui.core.base.errors import NotFound
from nexus_tui.core.base.git.comparison import Comparison
from nexus_tui.core.base.values import immutable
from nexus_tui.core.delivery.commits import Landed, writer_of
from nexus_tui.core.work.checkouts import landed, trees
from nexus_tui.core.work.checkouts.repository import Repository
from nexus_tui.core.work.store.graphs import GraphRun, current_graph
from nexus_tui.core.work.store.models import Task
from nexus_tui.core.work.store.pulls import MERGE_PREFIX
from nexus_tui.core.work.store.results import ChangedFile, Result
from nexus_tui.core.work.store.transaction import Transaction, Where


class Changes(NamedTuple):
    """The changes between two versions."""

    repository: Repository
    old: str
    new: str
    files: tuple[ChangedFile, ...]
    caution: str = ""

    def compare(self) -> Comparison:
        return Comparison(self.repository.git, self.old, self.new)

    def patch(self) -> bytes:
        return trees.patch(self.repository, self.old, self.new)


class _Series(NamedTuple):
    """The tasks' commits, one directly on the other."""

    base: str
    tasks: Sequence[Landed]
    caution: str = ""


@immutable
class Night:
    graph: GraphRun
    repository: Repository
    tasks: Sequence[Landed]
    """In the order of their landing, with their follow-ups."""

    @property
    def branches(self) -> list[str]:
        return list(dict.fromkeys(each.moved_to or each.result.branch or "" for each in self.tasks))

    def as_one(self) -> Changes:
        base, tip = self._series.base, self._series.tasks[-1].commit
        files = trees.changed_files(self.repository, base, tip)
        return Changes(self.repository, base, tip, files, self._series.caution)

    def of(self, task: Landed) -> Changes:
        return Changes(self.repository, task.result.base, task.result.tree, task.result.files)

    def writer_of(self, path: str, line: int | None) -> Landed:
        """`line` counts in the files of `as_one`."""
        series = self._series.tasks
        found = writer_of(self.repository, series, series[-1].commit, path, line) or series[-1]
        return next(each for each in self.tasks if each.result.id == found.result.id)

    @cached_property
    def _series(self) -> _Series:
        """Other people's commits between them are left out, where the tasks' changes don't rest on those."""
        base = tip = self.tasks[0].result.base
        series, mixed = [], False
        for each in self.tasks:
            result = each.result
            if result.base == tip and result.commit == each.commit:
                tip = each.commit
            else:
                merged = trees.merge(self.repository, result.base, tip, result.tree)
                theirs = {
                    path: trees.entry_at(self.repository, result.tree, path) for path in merged.conflicts
                }
                tree, mixed = trees.edited(self.repository, merged.tree, theirs), mixed or bool(theirs)
                tip = self.repository.private_commit(tree, [tip], "A task's changes alone")
            series.append(replace(each, commit=tip))
        return _Series(base, series, "Some files hold other commits' changes too." if mixed else "")


def last_night(tx: Transaction) -> Night:
    graph = current_graph(tx)
    if graph is None:
        raise NotFound("There has been no graph run here")
    if not graph.branch:
        raise NotFound(
            "The last graph run worked in your own folder, so it landed nothing. `git diff` shows its work"
        )
    repository = Repository.around(graph.workspace)
    ours = Where("resolution = 'done' AND json_extract(body, '$.graphId') = ?", (graph.id,))
    done = sorted(tx.all(Task, ours, workspace=tx.workspace), key=lambda task: task.closed_at or 0)
    results = [
        result
        for task in done
        if (result := tx.last(Result, task_id=task.id))
        and result.state == "landed"
        and result.commit
        and not (result.branch or "").startswith(MERGE_PREFIX)
    ]
    if not results:
        raise NotFound("The last graph run has landed nothing")
    return Night(graph, repository, found_again(tx, repository, results))


def found_again(tx: Transaction, repository: Repository, results: Sequence[Result]) -> list[Landed]:
    """Each with the commit that it has now."""
    tips = filter(None, map(repository.tip, {result.branch or "" for result in results}))
    in_place = {each.id for each in landed.commits_in(repository, *tips, f"^{results[0].base}")}
    found = []
    for result in results:
        place = None if result.commit in in_place else landed.locate(repository, result)
        each = Landed.of(tx, repository, result, place.commit if place else result.commit or "")
        found.append(replace(each, moved_to=place.branch) if place else each)
    return found
