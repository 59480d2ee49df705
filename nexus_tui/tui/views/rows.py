"""The rows of a list, and the cursor that keeps its place while they change."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass

from nexus_tui.core.base.text import searchable
from nexus_tui.tui.present.lines import Line, Span, dim, line, plain, rule, spread
from nexus_tui.tui.subjects.base import Subject


@dataclass(frozen=True, slots=True)
class Row:
    left: Line
    right: Line | Callable[[], Line] = ()
    """A function is called only if the row comes on screen."""
    subject: Subject | None = None
    """The cursor stops only on rows that have one."""
    heading: bool = False
    identity: Hashable = None
    """What the cursor follows, if not the subject's key."""

    @property
    def key(self) -> Hashable:
        return self.identity or (self.subject.key if self.subject else None)

    def draw(self, width: int, selected: bool) -> Line:
        right = self.right() if callable(self.right) else self.right
        if self.heading:
            return rule(self.left, right, width)
        return spread((Span("> " if selected else "  ", "strong"), *self.left), (*right, Span(" ")), width)

    def matches(self, words: Iterable[str]) -> bool:
        right = () if callable(self.right) else self.right
        found = searchable(
            f"{plain(self.left)} {plain(right)} {self.subject.search_text if self.subject else ''}"
        )
        return all(word in found for word in words)


def heading(title: str, *badge: str | Span) -> Row:
    return Row(
        (Span(title, "head"),),
        tuple(dim(part) if isinstance(part, str) else part for part in badge),
        heading=True,
    )


def hint(message: str) -> Row:
    return Row(line(dim(message)))


def group(title: str, rows: list[Row], badge: str | None = None) -> list[Row]:
    """A heading with its rows, or nothing if there are none."""
    return [heading(title, str(len(rows)) if badge is None else badge), *rows] if rows else []


def keep_matching(rows: list[Row], words: list[str]) -> list[Row]:
    """The rows that hold every word, under their headings."""
    kept: list[Row] = []
    for row in rows:
        if row.heading and kept and kept[-1].heading:
            kept.pop()
        if row.heading:
            kept.append(Row(row.left, heading=True))
        elif row.subject and row.matches(words):
            kept.append(row)
    return kept[:-1] if kept and kept[-1].heading else kept


class Cursor:
    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.index: int | None = None
        self.top = 0
        self._stops: list[int] = []
        self._wanted: Hashable = None

    @property
    def subject(self) -> Subject | None:
        return None if self.index is None else self.rows[self.index].subject

    def update(self, rows: list[Row], starts_on: Callable[[Subject | None], bool] = lambda _: False) -> None:
        """Takes new rows, staying on the same thing, at the same height on screen if the list is scrolled."""
        old = self.index
        above = self._heading_above(old)
        self.rows, self._stops = rows, [at for at, row in enumerate(rows) if row.subject]
        same = self._places(self._wanted)
        if same:
            self._go(min(same, key=lambda at: (self._heading_above(at) != above, abs(at - (old or 0)))))
        elif self._stops:
            first = (at for at in self._stops if starts_on(rows[at].subject))
            place = next(first, 0) if old is None else old
            self._go(next((at for at in self._stops if at >= place), self._stops[-1]))
        else:
            # What was wanted is remembered: a branch switch empties a list for a moment.
            self.index = None
        if self.top and old is not None and self.index is not None:
            self.top += self.index - old

    def select(self, key: Hashable) -> bool:
        places = self._places(key)
        if places:
            self._go(places[0])
        return bool(places)

    def click(self, at: int) -> bool:
        if hit := at in self._stops:
            self._go(at)
        return hit

    def move(self, steps: int) -> None:
        if self.index is not None:
            self._go(self._stops[max(0, min(len(self._stops) - 1, self._stops.index(self.index) + steps))])

    def scroll_into_view(self, height: int) -> None:
        if self.index is not None:
            # The headings and hints around the first and last stop could not be reached otherwise.
            first = 0 if self.index == self._stops[0] else self.index - 1
            last = len(self.rows) - 1 if self.index == self._stops[-1] else self.index + 1
            self.top = min(max(self.top, last - height + 1), first)
            self.top = max(self.top, self.index - height + 1)
        self.top = max(0, min(self.top, len(self.rows) - height))

    def _go(self, index: int) -> None:
        self.index = index
        self._wanted = self.rows[index].key

    def _places(self, key: Hashable) -> list[int]:
        return [at for at in self._stops if self.rows[at].key == key]

    def _heading_above(self, index: int | None) -> Line:
        return next(
            (
                self.rows[at].left
                for at in range(index or 0, -1, -1)
                if self.rows[at : at + 1] and self.rows[at].heading
            ),
            (),
        )
