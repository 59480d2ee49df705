"""One file of a diff as rows: its heading, its changed lines with a little context, folds, and comments."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nexus_tui.core.base.diffs.patches import DiffFile, Lines, Side
from nexus_tui.core.base.text import count
from nexus_tui.core.user.comments import Comment
from nexus_tui.tui.present.lines import Line, Para, Span, crop, dim, line, rule, width_of, wrap
from nexus_tui.tui.present.results import STATUS_MARKS, counts_line, short_path
from nexus_tui.tui.viewer.code import Code, indent_of

HEADING = -1
"""In place of a line's index."""
_CONTEXT, _OPENED_AT_ONCE, _FARTHEST_SCOPE = 3, 20, 400
_SIGN_TONES = {"+": "good added", "-": "bad removed", " ": ""}
_KINDS = {"100644": "an ordinary file", "100755": "executable", "120000": "a link", "160000": "a submodule"}
_CHANGED = bytes(sign in b"+-" for sign in range(256))


class DiffRow(NamedTuple):
    """One row of the screen."""

    spans: Line
    part: int = 0
    """How many rows of the same line or comment come before it."""
    comment: Comment | None = None


class FileRows:
    """A file is a chain of entries: the heading, then lines and folds. Each is known by its first line's index."""

    def __init__(self, file: DiffFile, lines: Lines, whole: bool = True) -> None:
        """Unless `whole`, the lines are only the top of the file."""
        self.whole = whole
        self.file, self.lines, self.code = file, lines, Code(file.path, lines)
        self.read = False
        """Only its heading is shown."""
        document = file.status == "unchanged"
        self._wanted = bytearray(b"\1" * len(lines) if document else lines.signs.translate(_CHANGED))
        """The lines that are shown with their context: changed ones, and those that were unfolded."""
        self._comments: dict[int, list[tuple[Comment, int | None]]] = {}
        self._digits = max(2, len(str(len(lines))))

    def place_comments(self, comments: Sequence[Comment]) -> None:
        """Each goes under its last line. One whose lines have changed goes under the heading."""
        self._comments = {}
        for comment in comments:
            # Since the last review, the lines that were commented on then are the old ones.
            sides: tuple[Side, ...] = (comment.side, "old") if comment.sent else (comment.side,)
            found = (
                (side, self.lines.locate(side, comment.line, text))
                for side in sides
                for text in comment.quote[:1]
            )
            side, first = next((each for each in found if each[1] is not None), (comment.side, None))
            number = None if first is None else self.lines.number(first, side)
            at = HEADING if number is None else self.lines.index(side, number + len(comment.quote) - 1)
            self._comments.setdefault(at, []).append((comment, number))
            self.show(at)

    def show(self, at: int) -> None:
        if at != HEADING:
            self._wanted[at] = 1

    def fold_at(self, at: int) -> range | None:
        """The hidden lines that `at` is among."""
        if at == HEADING or self._wanted[at]:
            return None
        before, after = self._wanted.rfind(1, 0, at), self._wanted.find(1, at)
        hidden = range(
            0 if before < 0 else before + 1 + _CONTEXT, len(self.lines) if after < 0 else after - _CONTEXT
        )
        return hidden if at in hidden and len(hidden) > 1 else None

    def unfold(self, fold: range) -> None:
        """A long fold gives up its ends first."""
        near_ends = (*fold[:_OPENED_AT_ONCE][: -_CONTEXT or None], *fold[-_OPENED_AT_ONCE:][_CONTEXT:])
        for at in fold if len(fold) <= 3 * _OPENED_AT_ONCE else near_ends:
            self.show(at)

    def entry_of(self, at: int) -> int:
        """The entry that shows or hides a line."""
        at = HEADING if self.read else min(at, len(self.lines) - 1)
        return fold.start if (fold := self.fold_at(at)) else at

    def after(self, at: int) -> int | None:
        following = fold.stop if (fold := self.fold_at(at)) else at + 1
        return following if following < len(self.lines) and not self.read else None

    def next_change(self, at: int, direction: int) -> int | None:
        """The first line of the next or the previous run of changed lines."""
        if self.read:
            return None
        changed = b"\0" + self.lines.signs.translate(_CHANGED)
        found = changed.find(b"\0\1", at + 1) if direction > 0 else changed.rfind(b"\0\1", 0, max(0, at + 1))
        return found if found >= 0 else None

    def heading(self, width: int) -> Line:
        said = sum(not comment.sent for each in self._comments.values() for comment, _ in each)
        badge = line(
            Span(f"{count(said, 'comment')} " if said else "", "warn"),
            *(counts_line(*self.lines.counts) if self.whole and any(self.lines.counts) else ()),
            Span(" ✓ read" if self.read else "", "good"),
        )
        name = Span(
            short_path(self.file.path, width - width_of(badge) - 10), "dim" if self.read else "strong"
        )
        return rule(line(STATUS_MARKS[self.file.status], " ", name), badge, width)

    def rows(self, at: int, width: int, needle: str) -> list[DiffRow]:
        """An entry's rows. The first cell of each is left blank for the cursor."""
        if fold := self.fold_at(at):
            return [DiffRow(self._fold(fold, width))]
        own = self._heading_rows(width) if at == HEADING else self._code_rows(at, width, needle)
        rows = [DiffRow(spans, part) for part, spans in enumerate(own)]
        for comment, number in () if self.read else self._comments.get(at, ()):
            said = self._comment_rows(comment, number, width)
            rows += (DiffRow(spans, part, comment) for part, spans in enumerate(said))
        return rows

    def _heading_rows(self, width: int) -> Iterator[Line]:
        yield (Span(" "), *self.heading(width - 1))
        file = self.file
        old, new = (_KINDS.get(mode, mode) for mode in (file.old_mode, file.new_mode))
        remarks = (
            f"Renamed from {file.old_path}" if file.old_path else "",
            f"Was {old}, is now {new}." if old and new and old != new else "",
            f"It is {new}." if not old and file.new_mode in ("100755", "120000") else "",
            self.lines.remark,
        )
        for remark in () if self.read else filter(None, remarks):
            yield from wrap(Para((dim(remark),), line(" ", " " * (self._digits + 1))), width)

    def _code_rows(self, at: int, width: int, needle: str) -> Iterator[Line]:
        sign, spans = self.lines.sign(at), self.code.spans(at, needle)
        tone = _SIGN_TONES[sign]
        behind = tone.partition(" ")[2]
        number = Span(f"{self.lines.number(at):>{self._digits}} ", f"dim {behind}")
        lead = line(" ", number, Span(f"{sign} ", tone))
        indent = min(indent_of(spans[0].text if spans else "") + 2, width // 4)
        hang = line(
            " ", Span(" " * (self._digits + 1), behind), Span(f"{sign} ", tone), Span(" " * indent, behind)
        )
        fits = (
            width_of(lead) + sum(len(span.text) for span in spans) <= width
            and width_of((*lead, *spans)) <= width
        )
        for each in [(*lead, *spans)] if fits else wrap(Para(spans, lead, hang), width):
            yield (*each, Span(" " * (width - width_of(each)), behind))

    def _comment_rows(self, comment: Comment, number: int | None, width: int) -> Iterator[Line]:
        lead = line(" ", " " * (self._digits + 1), Span("┃ ", "dim box" if comment.sent else "warn box"))
        if number is None:
            place = f"line {comment.line}, changed since" if comment.quote else "the whole file"
        else:
            place = f"lines {number}-{number + len(comment.quote) - 1}" if len(comment.quote) > 1 else ""
        about = ", ".join(filter(None, ("sent" if comment.sent else "", place)))
        lost = comment.quote[:1] if number is None else ()
        quoted = (crop((*lead, Span(each.strip(), "dim em box")), width) for each in lost)
        spans = line(
            Span(comment.text, "dim box" if comment.sent else "strong box"),
            Span(about and f"  ({about})", "dim box"),
        )
        for each in (*quoted, *wrap(Para(spans, lead, lead), width)):
            yield (*each, Span(" " * (width - width_of(each)), "box"))

    def _fold(self, fold: range, width: int) -> Line:
        scope = self._scope(fold)
        dots = dim(f"{'⋯':>{self._digits}} {len(fold):,} lines")
        return crop(line(" ", dots, Span(scope and f"  {scope}", "dim em")), width)

    def _scope(self, fold: range) -> str:
        """The hidden line that opens the block in which the next change lies, such as a function's first line."""
        text = self.lines.text
        coming = (text(at) for at in range(fold.stop + _CONTEXT, len(self.lines))[:_CONTEXT])
        depth = next((indent_of(each) for each in coming if each.strip()), 0)
        scope = ""
        for at in range(min(len(self.lines), fold.stop + _CONTEXT) - 1, fold.start - 1, -1)[:_FARTHEST_SCOPE]:
            each = text(at)
            if each.lstrip()[:1].isalpha() and indent_of(each) < depth:
                depth = indent_of(each)
                scope = each.strip() if at in fold else ""
                if scope and "(" in scope and scope.split()[0] not in ("if", "for", "while", "elif", "with"):
                    break
        return scope
