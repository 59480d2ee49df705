"""What all views share."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from copy import copy
from functools import partial
from typing import Any, ClassVar

from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.tabs import TabName
from nexus_tui.core.base.text import searchable
from nexus_tui.core.live.snapshot import Snapshot
from nexus_tui.core.needs.kinds import Need
from nexus_tui.core.nexus.reader import Source
from nexus_tui.tui.present.lines import Span, line
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import SEVERITY_MARKS, FindingSubject, Subject
from nexus_tui.tui.views.list.cursor import Cursor
from nexus_tui.tui.views.list.rows import Parts, Row, hint, keep_matching
from nexus_tui.tui.views.list.search import QUICK_SECONDS, SCREENFUL, Search, first_matches


class View(ABC):
    tab: ClassVar[TabName | None] = None
    """The tab whose keys work here. A view that is opened from a row usually has none."""

    def __init__(self) -> None:
        self.cursor = Cursor()
        self.query = ""
        self._made_from: Hashable = None
        self._sought: list[str] = []
        self._unfiltered: dict[Scene, Parts] = {}
        self.searching = False
        """The rows are only the first matches, and a `search` is due."""
        self._search_seconds: float | None = None

    @classmethod  # noqa: B027
    def prepare(cls, snapshot: Snapshot, width: int) -> None:
        """Runs in the watcher's thread. It does, ahead of time, the slow work that `rows` will need."""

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
        if (rows := self._unfiltered.get(scene)) is None:
            self._unfiltered.clear()
            rows = self._unfiltered[scene] = self.rows(scene)
        return keep_matching(rows, self.words)

    def size(self, scene: Scene) -> int:
        """About how many rows a filter has to look at."""
        return len(self.cursor.rows)

    def type_query(self, query: str, scene: Scene, height: int) -> None:
        """A long list shows its first matches now, and leaves the rest to `search`."""
        if not (self.words or self.searching):
            self._search_seconds = None if self.size(scene) > SCREENFUL else 0
        self.query = query
        self.searching = bool(self.words) and (
            self._search_seconds is None or self._search_seconds > QUICK_SECONDS
        )
        if self.searching:
            self._made_from = None
            self.cursor.update(first_matches(self.cursor.rows.parts, self.words, height))

    def search(self, scene: Scene) -> Search:
        # A copy, since the user may type on while the thread works.
        return Search((scene, self.arrangement), partial(copy(self).filtered, scene))

    def finish_search(self, search: Search, scene: Scene) -> None:
        """`scene` is the one that was searched. The result is dropped if the filter has changed since."""
        self._search_seconds = search.seconds
        if self.searching and search.made_from == (scene, self.arrangement):
            self.searching = False
            self._show(search.found, search.made_from)

    def start_afresh(self) -> None:
        self.cursor, self._made_from = Cursor(), None

    def update(self, scene: Scene) -> None:
        if not self.searching and (made_from := (scene, self.arrangement)) != self._made_from:
            self._show(self.filtered(scene) if self.words else self.rows(scene), made_from)

    def _show(self, rows: Parts, made_from: Hashable) -> None:
        self._made_from = made_from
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
