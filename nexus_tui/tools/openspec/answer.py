"""What every command shares: choosing the root, and turning a failure into the contract's document."""

import os
import time
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from nexus_tui.core.base.clock import Clock
from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.disk.jsonfile import present
from nexus_tui.core.base.errors import Error, Refusal
from nexus_tui.core.base.home import Home, starting_folder
from nexus_tui.core.openspec.library import Library
from nexus_tui.core.openspec.roots import Root, nearest_root, resolve_root

if TYPE_CHECKING:
    from nexus_tui.core.openspec.service import Changes
    from nexus_tui.core.sources.openspec.rebase_agent import AgentAnswer
    from nexus_tui.core.workspace import Workspace

Document = dict[str, Any]


class Answer(NamedTuple):
    document: Any
    failed: bool = False


class Invocation:
    """Where a command was given, and with which `--store`."""

    def __init__(self, start: Path | str | None, store: str | None = None) -> None:
        self.start, self.store = starting_folder(start), store
        self.store_path: str | None = None
        self.readonly = False
        self.home: Home | None = None
        self.clock: Clock = time.time
        self.prompt: Callable[[str], str] | None = None
        """Set where a person can be asked."""
        self.press: Callable[[str, str], str] | None = None
        """Likewise. It shows a question, and returns the first of the given keys that is pressed."""
        self.tell: Callable[[str], None] = lambda _: None
        """Shows that person a line while the command goes on."""
        self.as_text = False
        """The answer is for a person, so it need not keep to the shape of the JSON."""
        self.progress: Callable[[int, int, str], None] = lambda *_: None
        """Told how many of how many are done, and the last one's name."""
        self.opened: Library | None = None
        self.if_it_fails("command_failed")

    def if_it_fails(self, code: str, empty: Mapping[str, Any] = {}) -> None:
        """The answer is then `empty` with a status, under `code` unless the error has one of its own."""
        self._code, self.empty = code, dict(empty)

    def answer(self, work: Callable[[], Answer | Document | list[Any]]) -> Answer:
        try:
            result = work()
        except Error as error:
            return failure(error, self._code, self.empty)
        return result if isinstance(result, Answer) else Answer(result)

    def library(self, *, implicit: bool = True) -> Library:
        if self.store_path is not None:
            fix = "Register the folder as a store, then pass its id with --store."
            raise Refusal("store_path_not_supported", "--store-path is not supported", "store.id", fix)
        try:
            self.opened = Library(resolve_root(self.start, self.store, implicit=implicit), home=self.home)
        except Refusal as refusal:
            raise self._with_packages(refusal) from None
        return self.opened

    def _with_packages(self, refusal: Refusal) -> Refusal:
        """At the top of a monorepo, the usual advice to make a root would be wrong."""
        from nexus_tui.core.openspec.packages import PackageFinder

        found = refusal.diagnostic
        if found.code != "no_openspec_root" or not (roots := PackageFinder(self.start).roots()):
            return refusal
        fix = f"These packages have their own: {', '.join(root.package for root in roots)}. Pass one with --root."
        return Refusal(found.code, found.message, found.target, fix)

    def library_or_here(self) -> Library:
        """For a command that finds roots by their files. The top of a monorepo may have no root of its own."""
        if self.store is None and self.store_path is None and nearest_root(self.start) is None:
            return Library(Root(self.start, "implicit"))
        return self.library()

    def changes(self) -> "Changes":
        """The service that writes. Only the commands that write import it."""
        from nexus_tui.core.openspec.service import Changes

        return Changes(self.start, self.store, home=self.home, readonly=self.readonly, clock=self.clock)

    def left_behind(self, change: str) -> str | None:
        """A warning about its unfinished tasks. It costs nothing for someone who has no runs."""
        if not os.path.exists((self.home or Home.find()).database):
            return None
        from nexus_tui.tools.unlanded import left_behind

        return left_behind(self._workspace, f"change:{change}")

    @cached_property
    def _workspace(self) -> "Workspace":
        from nexus_tui.core.nexus.paths import find_root
        from nexus_tui.core.workspace import Workspace

        return Workspace(find_root(self.start), home=self.home, readonly=True)

    def ask_agent(self, change: str, answers: Mapping[str, str]) -> "list[AgentAnswer]":
        """Its answers to the conflicts of a rebase."""
        from nexus_tui.core.base.config.user_config import read_config
        from nexus_tui.core.sources.openspec.rebase_agent import ask_agent

        config = read_config((self.home or Home.find()).config_file)
        return ask_agent(config, self.changes(), change, answers, lambda: False)

    def ask(self, question: str, otherwise: Refusal) -> str:
        if self.prompt is None or not (answer := self.prompt(f"{question}: ").strip()):
            raise otherwise
        return answer

    def confirm(self, question: str, otherwise: Refusal, cancelled: str = "archive_cancelled") -> None:
        if self.prompt is None:
            raise otherwise
        if self.prompt(f"{question} [y/N] ").strip().lower() not in ("y", "yes"):
            raise Refusal(cancelled, "Cancelled; nothing was changed")

    @property
    def has_old_project_file(self) -> bool:
        return os.path.exists(self.start / "openspec/project.md")


def failure(error: Error, code: str, empty: Document) -> Answer:
    found = error.diagnostic if isinstance(error, Refusal) else Diagnostic("error", code, str(error))
    return Answer({**empty, "status": [found.envelope()]}, failed=True)


def envelopes(findings: Iterable[Diagnostic]) -> list[dict[str, str]]:
    return [finding.envelope() for finding in findings]


def root_of(root: Root) -> Document:
    return present(path=str(root.path), source=root.source, store_id=root.store_id)


def command_line(root: Root, words: str) -> str:
    return f"nexus-tui openspec {words}" + (f" --store {root.store_id}" if root.store_id else "")
