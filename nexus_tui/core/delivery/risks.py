"""What about a landed task deserves a closer look."""

import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal, NamedTuple

from nexus_tui.core.base import log
from nexus_tui.core.base.text import count, some_of
from nexus_tui.core.work.checkouts.repository import Repository
from nexus_tui.core.work.guard.layouts import Role, role_of
from nexus_tui.core.work.store.graphs import graph_of
from nexus_tui.core.work.store.models import Run, Task
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction

RiskKind = Literal["forced", "tests", "dependencies", "conflict", "flaky", "retries"]
_WEIGHTS: dict[RiskKind, int] = {
    "forced": 32,
    "tests": 16,
    "dependencies": 8,
    "conflict": 4,
    "flaky": 2,
    "retries": 1,
}
_NAME = re.compile(r"\s*([A-Za-z0-9][\w.-]*)")


class Risk(NamedTuple):
    kind: RiskKind
    in_words: str

    @property
    def word(self) -> str:
        return "deps" if self.kind == "dependencies" else self.kind

    @property
    def weight(self) -> int:
        return _WEIGHTS[self.kind]


def risks_of(tx: Transaction, repository: Repository, result: Result) -> tuple[Risk, ...]:
    """The gravest first. A new test is no risk, and a changed one is."""
    tests = [file.old_path or file.path for file in result.files if file.status != "added"]
    tests = list(result.edited_tests) or [path for path in tests if role_of(path) > Role.SOURCE]
    doubts = (result.test_doubt, *(hold.reason for hold in result.holds if hold.kind == "tests"))
    edited = ". ".join(
        each.rstrip(".") for each in (f"tests edited: {some_of(tests)}" if tests else "", *doubts) if each
    )
    added = sorted(_new_dependencies(repository, result))
    runs, graph = tx.all(Run, task_id=result.task_id), graph_of(tx, tx.get(Task, result.task_id))
    attempts = len(graph.counted(runs) if graph else [run for run in runs if not run.review_of])
    found: dict[RiskKind, str | None] = {
        "forced": "accepted although its check failed" if result.forced else None,
        "tests": edited,
        "dependencies": f"new dependencies: {some_of(added)}" if added else None,
        "conflict": f"a conflict resolved in {some_of(result.resolved)}" if result.resolved else None,
        "flaky": f"a flaky check: {result.flaky}" if result.flaky else None,
        "retries": count(attempts, "attempt") if attempts > 1 else None,
    }
    return tuple(Risk(kind, words) for kind, words in found.items() if words)


def _new_dependencies(repository: Repository, result: Result) -> set[str]:
    def names(read: Callable[[str], Iterable[str]], tree: str, path: str) -> set[str]:
        data = repository.file_at(tree, path).data
        return set(read(data.decode("utf-8-sig", errors="replace"))) if data else set()

    found: set[str] = set()
    for file in result.files:
        name = re.sub(r"^.*requirements.*\.(txt|in)$", "requirements", file.path)
        if read := _READERS.get(posixpath.basename(name)):
            try:
                found |= names(read, result.tree, file.path) - names(
                    read, result.base, file.old_path or file.path
                )
            except (ValueError, AttributeError, TypeError, RecursionError) as error:
                log.survived(error)
                found.add(f"perhaps in {file.path}, which cannot be read")
    return found


def _in_tables(value: Any, inside: bool = False) -> Iterator[str]:
    """Of JSON or TOML: all that stands under a key such as `devDependencies`, `require` or `dependency-groups`."""
    for key, each in value.items() if isinstance(value, dict) else ():
        if inside and not isinstance(each, list):
            yield key
        elif inside or re.search(r"(?i)dependenc|^requires?(-dev)?$|packages$", key):
            yield from _in_lines(each) if isinstance(each, list) else _in_tables(each, True)
        else:
            yield from _in_tables(each)


def _in_lines(lines: Iterable[object]) -> Iterator[str]:
    return (found[1].lower() for line in lines if isinstance(line, str) and (found := _NAME.match(line)))


_READERS: dict[str, Callable[[str], Iterable[str]]] = {
    **dict.fromkeys(("package.json", "composer.json"), lambda text: _in_tables(json.loads(text))),
    **dict.fromkeys(
        ("pyproject.toml", "Cargo.toml", "Pipfile"), lambda text: _in_tables(tomllib.loads(text))
    ),
    **dict.fromkeys(
        ("build.gradle", "build.gradle.kts"), re.compile(r"""["']([\w.-]+:[\w.-]+)[:"']""").findall
    ),
    "requirements": lambda text: _in_lines(text.splitlines()),
    "go.mod": re.compile(r"(?m)^\s*(?:require\s+)?(\S+\.\S+) v\S+\s*$").findall,
    "Gemfile": re.compile(r"""(?m)^\s*gem\s+["']([^"']+)""").findall,
    "pom.xml": re.compile(r"<artifactId>([^<]+)").findall,
}
