"""The rows of a list. A long run of them is made only as far as someone looks."""

from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, Generic, TypeVar

from nexus_tui.core.base.text import searchable
from nexus_tui.core.base.values import immutable
from nexus_tui.core.needs.kinds import Need
from nexus_tui.tui.present.lines import Line, Para, Span, dim, line, plain, rule, spread, wrap
from nexus_tui.tui.subjects.base import Subject

T = TypeVar("T")


@immutable
class Row:
    left: Line
    right: Line = ()
    subject: Subject | None = None
    """The cursor stops only on rows that have one."""
    heading: bool = False
    identity: Hashable = None
    """What the cursor follows, if not the subject's key."""
    need: Need | None = None
    """What it stands for, in Now."""

    @property
    def key(self) -> Hashable:
        return self.identity or (self.subject.key if self.subject else None)

    def draw(self, width: int, selected: bool, marked: bool = False) -> Line:
        if (how := (width, selected, marked)) not in self._drawn:
            margin = (
                Span(">" if selected else " ", "strong"),
                Span("+", "flag") if marked else Span(" ", "strong"),
            )
            self._drawn[how] = (
                rule(self.left, self.right, width)
                if self.heading
                else spread((*margin, *self.left), (*self.right, Span(" ")), width)
            )
        return self._drawn[how]

    @cached_property
    def _drawn(self) -> dict[tuple[int, bool, bool], Line]:
        return {}

    def matches(self, words: Iterable[str]) -> bool:
        return all(word in self._text for word in words)

    def shows(self, words: Iterable[str]) -> bool:
        shown = searchable(plain(self.left))
        return all(word in shown for word in words)

    @cached_property
    def _text(self) -> str:
        return searchable(
            f"{plain(self.left)} {plain(self.right)} {self.subject.search_text if self.subject else ''}"
        )


class Many(Generic[T]):
    """One row for each item, every one with a subject. `key` gives a row's key without making the row."""

    def __init__(
        self,
        items: Sequence[T],
        make: Callable[[T], Row],
        key: Callable[[T], Hashable],
        start: int | None = None,
    ) -> None:
        self._items, self._make, self._key, self.start = items, make, key, start
        """`start` is where a new cursor should begin, if it is among these."""
        self._made: dict[int, Row] = {}

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, at: int) -> Row:
        if at not in self._made:
            self._made[at] = self._make(self._items[at])
        return self._made[at]

    def keys(self) -> Iterator[Hashable]:
        return map(self._key, self._items)


Part = Row | Many[Any]
Parts = Sequence[Part]


class Sheet:
    """The parts of a list, as one sequence of rows."""

    def __init__(self, parts: Parts = ()) -> None:
        self.parts = [part for part in parts if isinstance(part, Row) or len(part)]
        self.starts = [0, *accumulate(size([part]) for part in self.parts)]

    def __len__(self) -> int:
        return self.starts[-1]

    def __getitem__(self, at: int) -> Row:
        which = bisect_right(self.starts, at) - 1
        part = self.parts[which]
        return part if isinstance(part, Row) else part[at - self.starts[which]]

    def __iter__(self) -> Iterator[Row]:
        return map(self.__getitem__, range(len(self)))

    def keys(self) -> Iterator[Hashable]:
        """The key of each row in turn, without making the rows. It is None where the cursor cannot stop."""
        for part in self.parts:
            yield from [part.key if part.subject else None] if isinstance(part, Row) else part.keys()

    def placed(self) -> Iterator[tuple[int, Part]]:
        return zip(self.starts, self.parts, strict=False)


def size(parts: Parts) -> int:
    return sum(1 if isinstance(part, Row) else len(part) for part in parts)


def heading(title: str, *badge: str | Span) -> Row:
    return Row(
        (Span(title, "head"),),
        tuple(dim(part) if isinstance(part, str) else part for part in badge),
        heading=True,
    )


def hint(message: str) -> Row:
    return Row(line(dim(message)))


def advice_rows(paragraphs: Iterable[str], width: int) -> list[Row]:
    """Hints under a list, wrapped, each after a blank row."""
    return [hint(plain(each)) for said in paragraphs for each in ((), *wrap(Para(line(said)), width - 4))]


def group(title: str, rows: Parts | Many[Any], badge: str | None = None) -> list[Part]:
    """A heading with its rows, or nothing if there are none."""
    parts = [rows] if isinstance(rows, Many) else rows
    return [heading(title, str(size(parts)) if badge is None else badge), *parts] if size(parts) else []


def keep_matching(parts: Parts, words: list[str]) -> list[Row]:
    """The rows that hold every word, under their headings."""
    kept: list[Row] = []
    for row in Sheet(parts):
        if row.heading and kept and kept[-1].heading:
            kept.pop()
        if row.heading:
            kept.append(Row(row.left, heading=True))
        elif row.subject and (not words or row.matches(words)):
            kept.append(row)
    return kept[:-1] if kept and kept[-1].heading else kept
