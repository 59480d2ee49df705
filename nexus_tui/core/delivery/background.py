"""Finds the topic, the decisions and the GitHub issues behind landed tasks, also in a cycle that is closed."""

from collections.abc import Iterator, Sequence

from nexus_tui.core.base.values import immutable
from nexus_tui.core.delivery.body import Background
from nexus_tui.core.delivery.commits import Landed
from nexus_tui.core.nexus import models as nexus
from nexus_tui.core.nexus.history import History
from nexus_tui.core.sources.keys import Key, task_origin
from nexus_tui.core.sources.service import Sources
from nexus_tui.core.work.store.graphs import graph_of
from nexus_tui.core.work.store.models import Task
from nexus_tui.core.work.store.transaction import Transaction


@immutable
class Backgrounds:
    sources: Sources
    history: History

    def __call__(self, tx: Transaction, landed: Sequence[Landed]) -> Background:
        keys = {each.task.origin.key for each in landed if each.task.origin}
        sought = {key for key in keys if Key.parse(key).source == "nexus"}
        topics = [Key.parse(key).name for key in sorted(keys - sought)]
        decisions: list[tuple[str, str]] = []
        issues: dict[str, bool] = {}
        for plan, tasks in self._cycles() if sought else ():
            ours = [task for task in tasks if task_origin(task) in sought]
            if plan and ours:
                topics.append(plan.topic)
                decisions += ((each.title, each.decision) for each in plan.decided if each.decision)
            for address in filter(None, (task.github_issue for task in ours)):
                issues[address] = all(task in ours for task in tasks if task.github_issue == address)
            if not (sought := sought.difference(map(task_origin, ours))):
                break
        return Background(
            topics[0] if len(set(topics)) == 1 else "",
            decisions,
            [address for address, whole in issues.items() if whole],
            [address for address, whole in issues.items() if not whole],
            _left_out(tx, landed[-1]) if landed else (),
        )

    def _cycles(self) -> Iterator[tuple[nexus.Plan | None, Sequence[nexus.Task]]]:
        """The latest first. The history may be large, so it is read only if it is needed."""
        yield self.sources.plans.current(), self.sources.nexus.board().tasks
        for cycle in reversed(self.history.cycles()):
            yield cycle.plan, cycle.work.tasks


def _left_out(tx: Transaction, last: Landed) -> list[str]:
    graph = graph_of(tx, last.task)
    entries = (
        (entry for entry in graph.entries if graph.branch_of(entry) == last.result.branch) if graph else ()
    )
    return [entry.title for entry in entries if not (entry.task_id and tx.get(Task, entry.task_id).done)]
