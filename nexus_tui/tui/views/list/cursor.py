"""The cursor of a list, which keeps its place and its marks while the rows change."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable
from itertools import islice

from nexus_tui.tui.present.lines import Line, Span
from nexus_tui.tui.subjects.base import Subject
from nexus_tui.tui.views.list.rows import Parts, Row, Sheet

_NEAR = 200


class Cursor:
    def __init__(self) -> None:
        self.rows = Sheet()
        self.index: int | None = None
        self.top = 0
        self._gaps: list[int] = []
        """The rows that it cannot stop on. They are few, however long the list."""
        self._wanted: Hashable = None
        self._marks: set[Hashable] = set()
        self._marked_rows: list[Row] | None = None

    @property
    def row(self) -> Row | None:
        return None if self.index is None else self.rows[self.index]

    @property
    def subject(self) -> Subject | None:
        return self.row.subject if self.row else None

    @property
    def marked_rows(self) -> list[Row]:
        """Those that are listed now. A filter hides the others, and no key acts on them meanwhile."""
        if self._marked_rows is None:
            keys = enumerate(self.rows.keys() if self._marks else ())
            self._marked_rows = list({key: self.rows[at] for at, key in keys if key in self._marks}.values())
        return self._marked_rows

    def toggle_mark(self) -> None:
        if self.row:
            self.set_marks(self._marks ^ {self.row.key})

    def toggle_section(self) -> None:
        """Marks every row under the cursor's heading, or unmarks them if all are marked."""
        headings = [at for at in self._gaps if self.rows[at].heading]
        below = bisect_left(headings, self.index or 0)
        start, end = headings[below - 1] if below else 0, (*headings, len(self.rows))[below]
        keys = set(islice(self.rows.keys(), start, end)) - {None}
        self.set_marks(self._marks - keys if keys <= self._marks else self._marks | keys)

    def clear_marks(self) -> None:
        self.set_marks(set())

    def forget_unlisted_marks(self) -> None:
        self._marks = {row.key for row in self.marked_rows}

    def set_marks(self, marks: set[Hashable]) -> None:
        self._marks, self._marked_rows = marks, None

    def update(self, parts: Parts, starts_on: Callable[[Subject | None], bool] = lambda _: False) -> None:
        """Takes new rows, staying on the same thing, at the same height on screen if the list is scrolled."""
        old, above = self.index, self._heading_above(self.index or 0)
        self.rows, self._marked_rows = Sheet(parts), None
        self._gaps = [at for at, part in self.rows.placed() if isinstance(part, Row) and not part.subject]
        if (
            old is not None
            and old < len(self.rows)
            and (self.rows[old].key, self._heading_above(old)) == (self._wanted, above)
        ):
            return
        if same := self._places(self._wanted):
            self._go(min(same, key=lambda at: (self._heading_above(at) != above, abs(at - (old or 0)))))
        elif self._stops:
            self._go(self._stop(self._rank(self._start(starts_on) if old is None else old)))
        else:
            # The wanted key is kept, because a branch switch can empty a list for a moment.
            self.index = None
        if self.top and old is not None and self.index is not None:
            self.top += self.index - old

    def select(self, key: Hashable) -> bool:
        places = self._places(key)
        if places:
            self._go(places[0])
        return bool(places)

    def go_to_best(self, words: list[str]) -> None:
        """Goes to the first row that shows the words. Other rows may match only in text that is not on screen."""
        if self._stops:
            near = range(min(len(self.rows), _NEAR))
            shown = (at for at in near if self.rows[at].subject and self.rows[at].shows(words))
            self.top = 0
            self._go(next(shown, self._stop(0)))

    def click(self, y: int) -> bool:
        """`y` counts the pane's lines."""
        at = self._row_on(y)
        if hit := 0 <= at < len(self.rows) and at not in self._gaps:
            self._go(at)
        return hit

    def move(self, steps: int) -> None:
        if self.index is not None:
            self._go(self._stop(self._rank(self.index) + steps))

    def lines(self, width: int, height: int) -> list[Line]:
        """The rows that show in a pane of this size, after scrolling to the cursor."""
        self._scroll_into_view(height)
        return [self._line(y, width, height) for y in range(min(len(self.rows) - self.top, height))]

    def _row_on(self, y: int) -> int:
        """The most pressing need keeps the first line when the list scrolls, so that a glance still shows it."""
        if y == 0 and self._stops and self.index != self.top:
            first = self._stop(0)
            if first < self.top and self.rows[first].need:
                return first
        return self.top + y

    def _line(self, y: int, width: int, height: int) -> Line:
        at = self._row_on(y)
        selected = at == self.index
        spans = self.rows[at].draw(width, selected, bool(self._marks) and self.rows[at].key in self._marks)
        # The first cell tells that there are more rows beyond the edge.
        above, below = y == 0 < self.top, y == height - 1 and at < len(self.rows) - 1
        if (above or below) and not selected and spans:
            spans = (
                Span("↓" if below else "↑", "dim"),
                spans[0]._replace(text=spans[0].text[1:]),
                *spans[1:],
            )
        return tuple(Span(span.text, f"{span.tone} selected") for span in spans) if selected else spans

    def _scroll_into_view(self, height: int) -> None:
        if self.index is not None:
            # The cursor skips headings and hints, so at either end the list scrolls on to show them.
            rank = self._rank(self.index)
            first = 0 if rank == 0 else self.index - 1
            last = len(self.rows) - 1 if rank == self._stops - 1 else self.index + 1
            self.top = min(max(self.top, last - height + 1), first)
            self.top = max(self.top, self.index - height + 1)
        self.top = max(0, min(self.top, len(self.rows) - height))

    @property
    def _stops(self) -> int:
        return len(self.rows) - len(self._gaps)

    def _rank(self, at: int) -> int:
        """How many rows above row `at` the cursor can stop on."""
        return at - bisect_left(self._gaps, at)

    def _stop(self, rank: int) -> int:
        """The inverse of `_rank`, kept within the list."""
        at = max(0, min(self._stops - 1, rank))
        for gap in self._gaps:
            if gap <= at:
                at += 1
        return at

    def _start(self, starts_on: Callable[[Subject | None], bool]) -> int:
        for at, part in self.rows.placed():
            if isinstance(part, Row) and starts_on(part.subject):
                return at
            if not isinstance(part, Row) and part.start is not None:
                return at + part.start
        return 0

    def _go(self, index: int) -> None:
        self.index = index
        self._wanted = self.rows[index].key

    def _places(self, key: Hashable) -> list[int]:
        return [] if key is None else [at for at, each in enumerate(self.rows.keys()) if each == key]

    def _heading_above(self, index: int) -> Line:
        gaps = self._gaps[: bisect_right(self._gaps, index)]
        return next((self.rows[at].left for at in reversed(gaps) if self.rows[at].heading), ())
