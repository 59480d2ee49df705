"""Another workspace, and anything that belongs to one."""

from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path

from nexus_tui.core.base.disk.places import Place
from nexus_tui.core.needs import attention
from nexus_tui.core.needs.kinds import Need
from nexus_tui.tui.present.lines import Line, Span, dim
from nexus_tui.tui.present.pages import Page, bullets, field, section
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject, subject_class

_LISTED = 20


@subject_class
class OtherWorkspaceRow(Subject):
    """A subject of another workspace. It ignores the scene that it is given, and uses that workspace's own."""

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


@subject_class
class WorkspaceSubject(Subject):
    noun = "a workspace"
    tabs = ("now",)

    home: Scene
    needs: list[Need]

    @classmethod
    def within(cls, shown: Scene, home: Scene) -> "WorkspaceSubject":
        """A need that it shares with a workspace higher up in the list is not counted again."""
        return cls(home, [need for need in shown.inbox if need.root == home.snapshot.paths.root])

    @property
    def key(self) -> Hashable:
        return ("workspace", self.ref)

    @property
    def ref(self) -> str:
        return str(self.home.snapshot.paths.root)

    @property
    def summary(self) -> Line:
        board, tally = self.home.snapshot.board, attention.tally(self.needs)
        working = len(attention.at_work(self.home.snapshot)) + len(self.home.snapshot.agents.working)
        idle = "reading…" if not self.home.snapshot.complete else "" if tally or working else "calm"
        facts = (
            Span(f"{tally} for you" if tally else "", "warn"),
            Span(f"{working} working" if working else "", "accent"),
            dim(idle),
            dim(f"{len(board.by_state['done'])}/{len(board.tasks)}" if board.tasks else ""),
        )
        return tuple(span for fact in facts if fact.text for span in (Span("  "), fact))[1:]

    def page(self, scene: Scene) -> Page:
        snapshot = self.home.snapshot
        working = [f"{each.name}: {each.activity}" for each in snapshot.agents.working]
        working += [task.title for task in attention.at_work(snapshot)]
        paras = (
            *field("Folder", self.ref),
            *field("Branch", snapshot.branch),
            *field("Plan", snapshot.plan.topic if snapshot.plan else None),
            *section("Needs you", bullets(need.title for need in attention.fold(self.needs))),
            *section("Working", bullets(working[:_LISTED])),
        )
        return Page(self.home.name, self.summary, paras)
