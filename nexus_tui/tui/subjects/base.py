"""What every subject offers, and the simple subjects."""

from collections.abc import Hashable
from pathlib import Path
from typing import ClassVar, TypeVar, dataclass_transform

from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.disk.places import Place
from nexus_tui.core.base.tabs import TAB_NAMES, TabName
from nexus_tui.core.base.values import with_constructor
from nexus_tui.core.user.drafts import Draft
from nexus_tui.tui.present.lines import Span, dim
from nexus_tui.tui.present.pages import Page, field, text
from nexus_tui.tui.present.scene import Scene

T = TypeVar("T")
SEVERITY_MARKS = {"error": Span("✗", "bad"), "warning": Span("!", "warn"), "info": Span("i", "dim")}


@dataclass_transform()
def subject_class(cls: type[T]) -> type[T]:
    """A dataclass with only a constructor. `key` tells subjects apart, and more methods slow the launch."""
    return with_constructor(cls)


class Subject:
    noun: ClassVar[str] = "a row"
    """For telling the user where a key works."""
    tabs: ClassVar[tuple[TabName, ...]] = TAB_NAMES
    """The tabs whose own list can show it. Two commands may share a key if their subjects never meet."""

    @property
    def key(self) -> Hashable:
        """Its identity, which the cursor follows. A subject with no reference must have its own."""
        return self.ref

    def page(self, scene: Scene) -> Page:
        raise NotImplementedError

    @property
    def state(self) -> Hashable:
        """All that affects what a writing key does to it. If this changes just before a key, the key is refused."""
        return None

    @property
    def ref(self) -> str | None:
        """What `y` copies. Without one, it copies the page."""
        return None

    @property
    def search_text(self) -> str:
        """What a filter matches besides the row itself."""
        return ""

    def place(self, scene: Scene) -> Place | None:
        return None


@subject_class
class StaticPage(Subject):
    """A ready-made page, such as the list behind a folded row. Enter goes to `tab`, if it has one."""

    identity: Hashable
    content: Page
    tab: TabName | None = None
    at: Place | None = None

    @property
    def key(self) -> Hashable:
        return self.identity

    def page(self, scene: Scene) -> Page:
        return self.content

    def place(self, scene: Scene) -> Place | None:
        return self.at


@subject_class
class FileSubject(Subject):
    """A document, opened at its start or at the line of a heading or a task."""

    title: str
    path: Path
    modified: float | None
    line: int = 0
    part: str = ""
    reference: str | None = None

    @property
    def key(self) -> Hashable:
        return (self.path, self.part)

    @property
    def ref(self) -> str:
        return self.reference or str(self.path)

    def page(self, scene: Scene) -> Page:
        return Page(self.title, (dim(scene.age(self.modified)),), (), self.path, self.modified, self.line)

    def place(self, scene: Scene) -> Place:
        return Place(self.path, self.line)


@subject_class
class FindingSubject(Subject):
    noun = "a finding"

    finding: Diagnostic

    @property
    def key(self) -> Hashable:
        return (self.finding.code, self.finding.file, self.finding.target, self.finding.message)

    @property
    def search_text(self) -> str:
        return f"{self.finding.severity} {self.finding.code} {self.finding.file}"

    def page(self, scene: Scene) -> Page:
        finding = self.finding
        paras = (
            text(finding.message),
            *field("File", finding.place(scene.snapshot.paths.root)),
            *field("Fix", finding.fix),
        )
        severity = "urgent" if finding.urgent else finding.severity
        return Page(finding.code, (Span(severity, SEVERITY_MARKS[finding.severity].tone),), paras)

    def place(self, scene: Scene) -> Place | None:
        return Place(self.finding.file, self.finding.line) if self.finding.file else None


@subject_class
class DraftSubject(Subject):
    noun = "unsent text"
    tabs = ("plan",)

    draft: Draft

    @property
    def key(self) -> Hashable:
        return ("draft", self.draft.key)

    @property
    def ref(self) -> str:
        return self.draft.text

    def page(self, scene: Scene) -> Page:
        paras = (text(dim(self.draft.label)), text(self.draft.text))
        return Page("Unsent text", (dim(scene.age(self.draft.saved_at)),), paras)
