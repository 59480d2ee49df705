"""Rewrites single entries of a delta. Every other line stays as it is, with its line ending."""

from nexus_tui.core.base.disk.jsonfile import newline_of
from nexus_tui.core.openspec.history.drift import REBASE_NOTE, noted_fingerprints
from nexus_tui.core.openspec.parse.deltas import Delta, Operation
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

    def note_seen(self, fingerprints: list[str]) -> None:
        """Records, above the first section, that these versions of the spec's text have been taken into account."""
        known = dict.fromkeys([*noted_fingerprints(self.delta), *fingerprints])
        note = f"<!-- rebased onto {' '.join(known)} -->"
        earlier = [at for at, line in enumerate(self.delta.lines) if REBASE_NOTE.match(line)]
        if earlier:
            self.replace(earlier[0], earlier[0] + 1, note)
        else:
            at = self.delta.sections[0].at
            # Under a Purpose heading the note would become part of a new spec.
            self._slots[at] = self._written(f"{note}\n") + self._slots[at]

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
