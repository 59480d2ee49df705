"""Another workspace, and anything that belongs to one."""

from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path

from nexus_tui.core import attention
from nexus_tui.core.base.board import Node
from nexus_tui.core.links import Place
from nexus_tui.tui.present.lines import Line, Span, dim, line
from nexus_tui.tui.present.pages import Page, bullets, field, section
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject, subject_class

_LISTED = 20


@subject_class
class Elsewhere(Subject):
    """It answers from its own workspace's scene, whichever it is asked with."""

    inner: Subject
    home: Scene

    @property
    def root(self) -> Path:
        return self.home.snapshot.paths.root

    @property
    def key(self) -> Hashable:
        return (self.root, self.inner.key)

    @property
    def state(self) -> Hashable:
        return self.inner.state

    @property
    def ref(self) -> str | None:
        return self.inner.ref

    @property
    def search_text(self) -> str:
        return f"{self.home.name} {self.inner.search_text}"

    def page(self, scene: Scene) -> Page:
        page = self.inner.page(self.home)
        return replace(page, title=f"{self.home.name}: {page.title}")

    def place(self, scene: Scene) -> Place | None:
        return self.inner.place(self.home)

    def commands(self, scene: Scene) -> tuple[str, ...]:
        """Something new would not show here once it was made."""
        return tuple(each for each in self.inner.commands(self.home) if not each.endswith(".new"))


@subject_class
class WorkspaceSubject(Subject):
    home: Scene

    @property
    def key(self) -> Hashable:
        return ("workspace", self.ref)

    @property
    def ref(self) -> str:
        return str(self.home.snapshot.paths.root)

    @property
    def summary(self) -> Line:
        board, tally = self.home.snapshot.board, attention.tally(self.home.needs)
        needs = (
            Span(f"{tally} for you", "warn")
            if tally
            else dim("calm" if self.home.snapshot.complete else "reading…")
        )
        return line(needs, dim(f"  {len(board.by_state['done'])}/{len(board.tasks)}" if board.tasks else ""))

    def page(self, scene: Scene) -> Page:
        snapshot = self.home.snapshot
        working: list[Node] = [
            *snapshot.board.by_state["working"],
            *(card for card in snapshot.durable.astir if card.working),
        ]
        paras = (
            *field("Folder", self.ref),
            *field("Branch", snapshot.branch),
            *field("Plan", snapshot.plan.topic if snapshot.plan else None),
            *section("Needs you", bullets(need.title for need in attention.fold(self.home.needs))),
            *section("Working", bullets(list(dict.fromkeys(task.title for task in working))[:_LISTED])),
        )
        return Page(self.home.name, self.summary, paras)
