"""The tasks whose commits a branch holds, and which of them wrote a given line."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from nexus_tui.core.base import git, log
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.values import immutable
from nexus_tui.core.delivery.risks import Risk, risks_of
from nexus_tui.core.work.checkouts import landed
from nexus_tui.core.work.checkouts.repository import Repository
from nexus_tui.core.work.store.graphs import GraphEntry
from nexus_tui.core.work.store.models import Receipt, Task
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction

_PLACE_IN_LOG = re.compile(r"""([\w.@+/-]+\.\w+)(?:(?:["']?,? line |[:(])(\d+))?""")
_MOST_PLACES = 40
_LINE, _FILE, _TEST_OF_FILE = 9, 3, 1
"""How much a mention in a log counts."""


@immutable
class Landed:
    task: Task
    result: Result
    commit: str
    """As it is now, which after a rebase is not the one that was checked."""
    receipt: Receipt | None
    risks: tuple[Risk, ...]
    moved_to: str | None = None
    """The branch that holds it now, if the user has moved it."""

    @classmethod
    def of(cls, tx: Transaction, repository: Repository, result: Result, commit: str) -> "Landed":
        task, receipt = tx.get(Task, result.task_id), tx.last(Receipt, task_id=result.task_id)
        return cls(task, result, commit, receipt, risks_of(tx, repository, result))

    @property
    def weight(self) -> tuple[int, int]:
        """The heaviest is to be read first."""
        return sum(risk.weight for risk in self.risks), self.result.added + self.result.removed

    def summary(self) -> Raw:
        """As the command line shows it."""
        risks = [{"kind": risk.kind, "text": risk.in_words} for risk in self.risks]
        return {
            "commit": self.commit,
            "added": self.result.added,
            "removed": self.result.removed,
            "risks": risks,
        }

    def touches(self, path: str) -> bool:
        return any(path in (file.path, file.old_path) for file in self.result.files)


def landed_among(tx: Transaction, repository: Repository, commits: Sequence[landed.Commit]) -> list[Landed]:
    """In the order of the commits."""
    found = landed.match(repository, landed.recent(tx, repository), commits)
    return [Landed.of(tx, repository, found[each.id], each.id) for each in commits if each.id in found]


def writer_of(
    repository: Repository, tasks: Sequence[Landed], at: str, path: str, line: int | None
) -> Landed | None:
    """The task that wrote this line of the commit `at`, else the last one to change the file."""
    return (_blamed(repository, tasks, at, path, line) if line else None) or next(
        (each for each in reversed(tasks) if each.touches(path)), None
    )


def suspect_in(repository: Repository, tasks: Sequence[Landed], at: str, text: str) -> Landed | None:
    """The task whose lines and files a log points at most."""
    paths = {file.path for each in tasks for file in each.result.files}
    votes, lines = Counter[str](), 0
    for named, line in reversed(dict.fromkeys(_PLACE_IN_LOG.findall(text.replace("\\", "/")))):
        named = named.removeprefix("./")
        meant = [path for path in paths if f"/{named}".endswith(f"/{path}") or path.endswith(f"/{named}")]
        if path := max(meant, key=len, default=None):
            if line:
                lines += 1
            exact = (
                _blamed(repository, tasks, at, path, int(line)) if line and lines <= _MOST_PLACES else None
            )
            for each in [exact] if exact else (each for each in tasks if each.touches(path)):
                votes[each.commit] += _LINE if exact else _FILE
        elif tested := re.fullmatch(r"test_(.+)|(.+?)[._]?(?:test|spec)s?", PurePosixPath(named).stem, re.I):
            for each in tasks:
                if any(PurePosixPath(file.path).stem in tested.groups() for file in each.result.files):
                    votes[each.commit] += _TEST_OF_FILE
    return max(
        (each for each in reversed(tasks) if votes[each.commit]),
        key=lambda each: votes[each.commit],
        default=None,
    )


def _blamed(repository: Repository, tasks: Sequence[Landed], at: str, path: str, line: int) -> Landed | None:
    # A log or a comment may name a line that the file does not have.
    with log.surviving(git.GitFailed):
        words = ("blame", "--porcelain", "--ignore-revs-file=", f"-L{line},{line}", at, "--", path)
        commit = repository.git.look(*words).text.partition(" ")[0]
        return next((each for each in tasks if each.commit == commit), None)
    return None


def riskiest_first(entries: Iterable[GraphEntry], landed: Mapping[str | None, Landed]) -> list[GraphEntry]:
    def risk(entry: GraphEntry) -> tuple[int, int]:
        return landed[entry.task_id].weight if entry.task_id in landed else (0, 0)

    return sorted(entries, key=risk, reverse=True)
