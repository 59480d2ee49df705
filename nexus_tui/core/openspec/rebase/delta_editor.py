"""Rewrites single entries of a delta. Every other line stays as it is, with its line ending."""

from nexus_tui.core.base.disk.jsonfile import newline_of
from nexus_tui.core.openspec.parse.deltas import RENAME_LINE, Delta, Operation, Rename
from nexus_tui.core.openspec.parse.markdown import lines_with_ends, trim
from nexus_tui.core.openspec.parse.requirements import Requirement, composed


class DeltaEditor:
    def __init__(self, text: str) -> None:
        self._original, self._newline = text, newline_of(text)
        self._mark = "\ufeff" if text.startswith("\ufeff") else ""
        self.delta = Delta(text[len(self._mark) :])
        # Each slot holds what its line becomes, so that line numbers stay true until the end.
        self._slots = [*lines_with_ends(text[len(self._mark) :]), ""]
        self._added: list[tuple[Operation, str]] = []

    def replace(self, start: int, end: int, text: str) -> None:
        end = min(end, len(self._slots))
        self._slots[start:end] = [self._written(text), *[""] * (end - start - 1)]

    def rename(self, at: int, old: str, new: str) -> None:
        before, _, after = composed(self._slots[at]).rpartition(old)
        self._slots[at] = before + new + after

    def remove(self, block: Requirement) -> None:
        # Under REMOVED, further entries may follow a block as bullets.
        starts = (each.start for each in self.delta.removed if block.start < each.start < block.end)
        self.replace(block.start, next(starts, block.end), "")

    def add(self, operation: Operation, block: str) -> None:
        self._added.append((operation, block))

    def retarget(self, rename: Rename, old: str, new: str) -> None:
        """Gives a rename other names. If they are the same, it is deleted."""
        lines = enumerate(self.delta.lines[rename.line :], rename.line)
        second = next(at for at, line in lines if self.delta.is_live(at) and RENAME_LINE.match(line))
        for at, was, name in ((rename.line - 1, rename.old, old), (second, rename.new, new)):
            if old == new:
                self.replace(at, at + 1, "")
            else:
                self.rename(at, was, name)

    @property
    def text(self) -> str:
        text = "".join(self._slots)
        if self._mark + text == self._original and not self._added:
            return self._original
        for operation, block in self._added:
            text = self._with_block(text, operation, block)
        return self._mark + self._without_emptied_sections(text)

    def _written(self, text: str) -> str:
        return "".join(line + self._newline for line in text.split("\n")) if text else ""

    def _with_block(self, text: str, operation: Operation, block: str) -> str:
        lines = lines_with_ends(text)
        section = next((each for each in Delta(text).sections if each.operation == operation), None)
        end = section.end if section else len(lines)
        head, tail = "".join(lines[:end]).rstrip(), "".join(lines[end:])
        heading = "" if section else f"## {operation} Requirements\n\n"
        return head + self._written(f"\n\n{heading}{block}" + ("\n" if tail else "")) + tail

    def _without_emptied_sections(self, text: str) -> str:
        delta, lines = Delta(text), lines_with_ends(text)
        filled = {each.operation for each in self.delta.sections if self.delta.between(each.at + 1, each.end)}
        for section in reversed(delta.sections):
            if (
                section.operation
                and section.operation in filled
                and not trim(delta.between(section.at + 1, section.end))
            ):
                del lines[section.at : section.end]
        return "".join(lines)
