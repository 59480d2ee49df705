"""All the files of a diff as one long sheet with a cursor.

Nothing counts the sheet's rows. The screen is drawn from a position outwards, so only the files in view are read.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import NamedTuple

from nexus_tui.core.base import log
from nexus_tui.core.base.diffs.patches import Diff, DiffFile, Lines
from nexus_tui.core.base.errors import Error
from nexus_tui.core.user.comments import Comment
from nexus_tui.tui.present.lines import Line, Span
from nexus_tui.tui.viewer.file_rows import HEADING, DiffRow, FileRows

_MARGIN = 2
# The cursor stops within a line that wraps to more rows than this, or its middle could never be seen.
_ROWS_PER_STOP = 6
_CACHED_ENTRIES = 2000


class Position(NamedTuple):
    file: int
    line: int = HEADING
    row: int = 0
    """Within the entry, which includes the comments under the line."""


class NotRead(Exception):
    """A file's lines are needed. The caller has `load` read them off the paint path, and asks again."""

    def __init__(self, file: int) -> None:
        self.file = file


class Sheet:
    def __init__(self, diff: Diff, comments: Sequence[Comment], read: Mapping[str, str]) -> None:
        self.diff = diff
        listed = {file.path for file in diff.files}
        # A comment that has not been sent stays within reach even if its file is no longer changed.
        others = sorted({each.path for each in comments if not each.sent} - listed)
        self.files = [*diff.files, *(DiffFile(path, "unchanged") for path in others)]
        self.cursor = self.top = Position(0)
        self.anchor: Position | None = None
        """The other end of the lines that are being selected."""
        self._size, self._needle = (60, 20), ""
        self._loaded: dict[int, FileRows] = {}
        self._rows: dict[tuple[int, int], tuple[tuple[bool, bool], list[DiffRow]]] = {}
        self.comments, self._read = comments, read

    def load(self, index: int) -> FileRows:
        """Safe in a worker."""
        if not self.is_loaded(index):
            file = self.files[index]
            try:
                lines = (
                    self.diff.lines(file) if file.old_id or file.new_id else Lines(remark="Not in this diff.")
                )
            except Error as error:
                lines = Lines(remark=f"It cannot be read: {error}")
            rows = self._annotated(FileRows(file, lines))
            if not self.is_loaded(index):
                self._loaded[index] = rows
        return self._loaded[index]

    def load_opening(self, index: int) -> None:
        """Like `load`, but of a large file it reads only the top. Comments need the whole to find their lines."""
        file, opening = self.files[index], None
        if all(each.path != file.path for each in self.comments):
            with log.surviving(Error):
                opening = self.diff.opening(file)
        self._loaded[index] = (
            self._annotated(FileRows(file, opening, whole=False)) if opening else self.load(index)
        )

    @property
    def partly_loaded(self) -> list[int]:
        return [index for index, rows in list(self._loaded.items()) if not rows.whole]

    def file(self, index: int) -> FileRows:
        if index not in self._loaded:
            raise NotRead(index)
        return self._loaded[index]

    def is_loaded(self, index: int) -> bool:
        return index in self._loaded and self._loaded[index].whole

    def is_read(self, file: DiffFile) -> bool:
        return self._read.get(file.path) == file.version

    def annotate(self, comments: Sequence[Comment], read: Mapping[str, str]) -> None:
        self.comments, self._read = comments, read
        for file in list(self._loaded.values()):
            self._annotated(file)
        self._rows.clear()

    def lay_out(self, width: int, height: int, needle: str) -> None:
        if (width, needle) != (self._size[0], self._needle):
            self._rows.clear()
        self._size, self._needle = (width, height), needle

    @property
    def page(self) -> int:
        return max(2, self._size[1] - 2)

    @property
    def row(self) -> DiffRow:
        at = self._settled(self.cursor)
        return self._entry(at)[at.row]

    def unfold(self) -> bool:
        file = self.file(self.cursor.file)
        if fold := file.fold_at(self.cursor.line):
            file.unfold(fold)
            self._rows.clear()
        return bool(fold)

    def move(self, steps: int) -> None:
        """By lines and comments."""
        self.cursor = self._settled(self.cursor)
        walk = self._walk(self.cursor, 1 if steps > 0 else -1)
        self.cursor = _last(islice(filter(self._is_stop, walk), abs(steps)), self.cursor)

    def scroll(self, rows: int) -> None:
        """Moves the sheet and the cursor alike."""
        self.top, self.cursor = self._shifted(self.top, rows), self._shifted(self.cursor, rows)

    def go(self, file: int, line: int = HEADING, *, to_top: bool = False) -> None:
        """Shows a line even if it was folded. Unless it is on screen already, it is put near the top."""
        rows = self.file(file)
        if rows.fold_at(line):
            rows.show(line)
            self._rows.clear()
        target = self._settled(Position(file, line))
        if to_top or not self.top <= target <= self._shifted(self.top, self._size[1] * 2 // 3, known=True):
            self.top = target if line == HEADING else self._shifted(target, -4, known=True)
        self.cursor = target

    def go_to_end(self) -> None:
        last = len(self.files) - 1
        self.cursor = self._settled(Position(last, len(self.file(last).lines), 10**9))

    def go_to_change(self, direction: int) -> bool:
        """A file with no lines to show, such as a binary one, counts as one change."""
        index, line = self.cursor[:2]
        while 0 <= index < len(self.files):
            if not self.is_read(self.files[index]):
                file = self.file(index)
                found = file.next_change(min(line, len(file.lines)), direction)
                if found is not None or (index != self.cursor.file and not any(file.lines.counts)):
                    self.go(index, HEADING if found is None else found)
                    return True
            index, line = index + direction, HEADING if direction > 0 else 10**9
        return False

    def click(self, y: int) -> None:
        self.cursor = self._shifted(self.top, y)

    def load_around(self, old: "Sheet") -> None:
        """Reads the files that `old` has on screen. Safe in a worker."""
        paths = {file.path for file in old.files[old.top.file : old.cursor.file + 3]}
        for index in (at for at, file in enumerate(self.files) if file.path in paths):
            self.load(index)

    def carry_on_from(self, old: "Sheet") -> None:
        """Puts the cursor on the same line of a newer diff, at the same height."""
        paths = [file.path for file in self.files]
        if not (old.files and paths):
            return
        self.lay_out(*old._size, old._needle)
        index, line, row = old.cursor
        before = old.load(index)
        if before.file.path not in paths:
            self.cursor = self.top = Position(min(index, len(paths) - 1))
            return
        index = paths.index(before.file.path)
        lines = self.load(index).lines
        if line != HEADING:
            side, number = before.lines.side(line), before.lines.number(line)
            found = lines.locate(side, number, before.lines.text(line))
            line = lines.index(side, number) if found is None else found
            if not before.fold_at(old.cursor.line):
                self.load(index).show(line)
        height = sum(at < old.cursor for at in old.in_view())
        self.cursor = self._settled(Position(index, line, row))
        self.top = self._shifted(self.cursor, -height, known=True)

    def in_view(self, screens: int = 1) -> list[Position]:
        top = self._settled(self.top)
        return list(islice(chain([top], self._walk(top, 1, known=True)), self._size[1] * screens))

    def lines(self) -> list[Line]:
        """The screen, after scrolling to the cursor. The heading of the top file stays in view."""
        if not self.files:
            return []
        height = self._size[1]
        cursor = self.cursor = self._settled(self.cursor)
        margin = min(_MARGIN, (height - 1) // 2)
        lowest = self._shifted(self._shifted(cursor, margin), 1 - height, known=True)
        self.top = top = min(max(self._settled(self.top), lowest), self._shifted(cursor, -margin))
        shown = list(islice(chain([top], self._walk(top, 1)), height))
        if top.line != HEADING and top != cursor:
            shown[0] = Position(top.file)
        return [self._drawn(at) for at in shown]

    def _drawn(self, at: Position) -> Line:
        row, cursor = self._entry(at)[at.row], self.cursor
        ends = sorted((cursor[:2], (self.anchor or cursor)[:2]))
        here = at[:2] == cursor[:2] and row.comment == self.row.comment
        if not (here or (self.anchor and ends[0] <= at[:2] <= ends[1] and not row.comment)):
            return row.spans
        # The colours of added and removed lines must stay, so only their numbers are lit.
        rest = (
            span if at_span > 0 and ("added" in span.tone or "removed" in span.tone) else _lit(span)
            for at_span, span in enumerate(row.spans[1:])
        )
        return (Span(">" if at == cursor else "▏", "strong selected"), *rest)

    def _annotated(self, rows: FileRows) -> FileRows:
        rows.read = self.is_read(rows.file)
        rows.place_comments([each for each in self.comments if each.path == rows.file.path])
        return rows

    def _entry(self, at: Position) -> list[DiffRow]:
        file = self.file(at.file)
        state, known = (file.whole, file.code.is_coloured(at.line)), self._rows.get((at.file, at.line))
        if known is None or known[0] != state:
            if len(self._rows) > _CACHED_ENTRIES:
                self._rows.clear()
            known = self._rows[at.file, at.line] = (state, file.rows(at.line, self._size[0], self._needle))
        return known[1]

    def _settled(self, at: Position) -> Position:
        """The nearest position that exists, after a fold, a comment or the width has changed."""
        entry = Position(at.file, self.file(at.file).entry_of(at.line))
        return entry._replace(row=min(at.row, len(self._entry(entry)) - 1))

    def _is_stop(self, at: Position) -> bool:
        return self._entry(at)[at.row].part % _ROWS_PER_STOP == 0

    def _shifted(self, at: Position, rows: int, *, known: bool = False) -> Position:
        at = self._settled(at)
        return _last(islice(self._walk(at, 1 if rows > 0 else -1, known=known), abs(rows)), at)

    def _walk(self, at: Position, direction: int, *, known: bool = False) -> Iterator[Position]:
        """The rows after or before `at`. With `known`, they end at the first file that has not been read."""
        while True:
            index, line, row = at
            if 0 <= row + direction < len(self._entry(at)):
                at = Position(index, line, row + direction)
            elif direction > 0 and (following := self.file(index).after(line)) is not None:
                at = Position(index, following)
            elif direction < 0 and line != HEADING:
                at = self._settled(Position(index, line - 1, 10**9))
            elif not 0 <= (index := index + direction) < len(self.files) or (
                known and index not in self._loaded
            ):
                return
            else:
                at = self._settled(Position(index) if direction > 0 else Position(index, 10**9, 10**9))
            yield at


def _last(positions: Iterator[Position], default: Position) -> Position:
    return [default, *positions][-1]


def _lit(span: Span) -> Span:
    return Span(span.text, f"{span.tone} selected")
