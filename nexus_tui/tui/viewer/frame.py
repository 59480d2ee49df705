"""What surrounds the diff: the title and the list of files."""

from collections.abc import Mapping
from itertools import zip_longest

from nexus_tui.core.base.text import count
from nexus_tui.tui.present.lines import Line, Span, dim, line, rule, spread, width_of
from nexus_tui.tui.present.results import STATUS_MARKS, counts_line, short_path
from nexus_tui.tui.viewer.sheet import Sheet

Counts = Mapping[str, tuple[int, int]]


def title_line(title: str, sheet: Sheet, counts: Counts, width: int) -> Line:
    files = sheet.diff.files
    read = sum(map(sheet.is_read, files))
    totals = counts_line(*map(sum, zip(*counts.values(), strict=True))) if counts else ()
    place = f"{min(sheet.cursor.file + 1, len(files))}/" if len(files) > 1 else ""
    badge = line(
        dim(f"{place}{count(len(files), 'file')}{' ' if totals else ''}"),
        *totals,
        Span(f" ✓{read}" if read else "", "good"),
    )
    return rule(line(Span(title, "head")), badge, width, "━")


def file_entry(sheet: Sheet, index: int, counts: Counts, width: int) -> tuple[Line, Line]:
    """The two sides of a file's row in a list."""
    file = sheet.files[index]
    said = sum(each.path == file.path and not each.sent for each in sheet.comments)
    right = line(
        Span(f"┃{said} " if said else "", "warn"),
        *(counts_line(*counts[file.path]) if file.path in counts else ()),
    )
    name = short_path(file.path, width - width_of(right) - 4)
    mark = Span("✓", "good") if sheet.is_read(file) else STATUS_MARKS[file.status]
    return line(mark, " ", dim(name) if sheet.is_read(file) else name), right


def beside_files(body: list[Line], sheet: Sheet, counts: Counts, width: int, height: int) -> list[Line]:
    """`body` with the list of files to its left, `width` cells wide."""
    current = sheet.cursor.file
    first = max(0, min(current - height // 2, len(sheet.files) - height))
    listed: list[Line] = []
    for index in range(len(sheet.files))[first : first + height]:
        left, right = file_entry(sheet, index, counts, width - 3)
        spans = spread(line(">" if index == current else " ", *left), (*right, Span(" ")), width - 1)
        lit = " selected" if index == current else ""
        listed.append(tuple(Span(span.text, span.tone + lit, f"file {index}") for span in spans))
    listed += [line(" " * (width - 1))] * (height - len(listed))
    return [(*left, Span("│", "rule"), *right) for left, right in zip_longest(listed, body, fillvalue=())]
