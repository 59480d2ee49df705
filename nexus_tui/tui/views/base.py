"""What all views share."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any, ClassVar

from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.tabs import TabName
from nexus_tui.core.base.text import searchable
from nexus_tui.core.needs import Need
from nexus_tui.core.nexus.reader import Source
from nexus_tui.core.snapshot import Snapshot
from nexus_tui.tui.present.lines import Span, line
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import SEVERITY_MARKS, FindingSubject, Subject
from nexus_tui.tui.views.cursor import Cursor
from nexus_tui.tui.views.rows import Parts, Row, hint, keep_matching


class View(ABC):
    tab: ClassVar[TabName | None] = None
    """The tab whose keys work here. A view that is opened from a row usually has none."""

    def __init__(self) -> None:
        self.cursor = Cursor()
        self.query = ""
        self._made_from: Hashable = None
        self._sought: list[str] = []
        self._unfiltered: tuple[Scene, Parts] | None = None

    @classmethod  # noqa: B027
    def prepare(cls, snapshot: Snapshot, width: int) -> None:
        """Called outside the screen's thread, to work out whatever `rows` would be slow to."""

    @property
    def arrangement(self) -> Hashable:
        """All that the rows depend on, besides the scene."""
        return self.query

    @property
    def words(self) -> list[str]:
        return searchable(self.query).split()

    @abstractmethod
    def rows(self, scene: Scene) -> Parts: ...

    def filtered(self, scene: Scene) -> Parts:
        # Rows remember their searchable text, so the next letter that is typed costs far less.
        if self._unfiltered is None or self._unfiltered[0] is not scene:
            self._unfiltered = (scene, self.rows(scene))
        return keep_matching(self._unfiltered[1], self.words)

    def start_afresh(self) -> None:
        self.cursor, self._made_from = Cursor(), None

    def update(self, scene: Scene) -> None:
        if (scene, self.arrangement) == self._made_from:
            return
        self._made_from = (scene, self.arrangement)
        rows = self.filtered(scene) if self.words else self.rows(scene)
        self.cursor.update(rows or [hint("Nothing matches. Esc clears the filter.")], self.starts_on)
        if self.words and self.words != self._sought:
            self.cursor.go_to_best(self.words)
        self._sought = self.words
        if not self.narrowed:
            self.cursor.forget_unlisted_marks()

    def starts_on(self, subject: Subject | None) -> bool:
        """Whether the cursor should begin here rather than on the first row."""
        return False

    def about(self, scene: Scene) -> Subject | None:
        """What the whole view is about, if it shows one thing."""
        return None

    def within_reach(self, scene: Scene) -> list[Sequence[Need]]:
        """Where `d` and `a` look for the first need, nearest first, when the cursor is on none."""
        return [scene.needs]

    def inside(self, subject: Subject, scene: Scene) -> "View | None":
        """The view that Enter opens for `subject`. Without one, Enter opens the reader."""
        return None

    def reveal(self, key: Hashable, scene: Scene) -> bool:
        """Puts the cursor on `key`, undoing whatever hides it."""
        self.update(scene)
        while not self.cursor.select(key):
            if not self.narrowed:
                return False
            self.widen()
            self.update(scene)
        return True

    @property
    def narrowed(self) -> bool:
        return bool(self.query)

    def widen(self) -> None:
        """Drops one thing that narrows the list."""
        self.query = ""

    def rearrange(self) -> None:  # noqa: B027
        """Called when the user comes to the view or reloads: the only times that rows may be sorted anew."""


def trouble(source: Source[Any] | None) -> list[Row]:
    """A row that says why a file's content is stale or absent."""
    if source and source.unread:
        return [hint("Reading the tasks…")]
    if source is None or source.problem is None:
        return []
    label = "✗ STALE " if source.value is not None else "✗ "
    return [
        Row(
            line(Span(label, "bad strong"), Span(source.problem.message, "bad")),
            (),
            FindingSubject(source.problem),
        )
    ]


def work_trouble(scene: Scene) -> list[Row]:
    work = scene.snapshot.work
    return trouble(Source(work.tasks.board.tasks or None, work.problem)) if work else []


def finding_row(finding: Diagnostic, *, brief: bool = False) -> Row:
    """`brief` leaves out the name of the item, for a view that shows only that one."""
    message = finding.message.partition(": ")[2] if brief else finding.message
    return Row(line(SEVERITY_MARKS[finding.severity], " ", message), (), FindingSubject(finding))
