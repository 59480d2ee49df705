"""What a rebase cannot decide by itself, and the answers that it has been given."""

import zlib
from collections.abc import Mapping
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

Side = Literal["change", "spec", "both"]
SIDES: tuple[Side, ...] = ("change", "spec", "both")
Answers = Mapping[str, str]
"""The text to use for each conflict, by its id. Empty text deletes the scenario or the requirement."""
OURS, THEIRS = "use the change's", "use the spec's"


class Choice(NamedTuple):
    side: Side
    label: str
    """What choosing it does, in a few words."""
    text: str


class RebaseConflict(NamedTuple):
    id: str
    """Made from its texts, so that an answer never applies to texts that its author did not see."""
    spec: str
    requirement: str
    question: str
    base: str | None
    sides: dict[Side, str]
    """The text that results from choosing each side, the likeliest first."""
    labels: dict[Side, str]

    def label_of(self, answer: str) -> str:
        return next((self.labels[side] for side, text in self.sides.items() if text == answer), "a new text")

    @property
    def description(self) -> str:
        sides = "".join(
            f"\n\n--- {side}: {self.labels[side]}" + (f"\n{text}" if text else "")
            for side, text in self.sides.items()
        )
        return f"[{self.id}] {self.spec}, “{self.requirement}”: {self.question}.{sides}"


class Statement(NamedTuple):
    """A requirement's statement that has sentences of both sides, for a person to read as a whole."""

    spec: str
    requirement: str
    text: str


def with_markers(conflict: RebaseConflict) -> str:
    """Both sides in one text, as git would leave them, for a person to edit."""
    change, spec = (conflict.sides[side].splitlines() for side in SIDES[:2])
    lines = []
    for kind, start, end, spec_start, spec_end in SequenceMatcher(
        None, change, spec, autojunk=False
    ).get_opcodes():
        ours, theirs = change[start:end], spec[spec_start:spec_end]
        lines += (
            ours if kind == "equal" else ["<<<<<<< the change", *ours, "=======", *theirs, ">>>>>>> the spec"]
        )
    return "\n".join(lines)


class Questions:
    """Collects the conflicts and notes of one delta."""

    def __init__(self, spec_id: str, answers: Answers) -> None:
        self._spec_id, self._answers = spec_id, answers
        self.open: list[RebaseConflict] = []
        self.answered: dict[str, str] = {}
        """The note about each answer, by the id of its conflict."""
        self.notes: list[str] = []
        self.statements: list[Statement] = []

    def ask(self, requirement: str, question: str, base: str | None, *choices: Choice) -> str:
        """The answer. Without one, the conflict is recorded, and the first choice stands in."""
        sides = {each.side: each.text for each in choices}
        identity = "\0".join([self._spec_id, requirement, question, *sides.values()])
        name = f"{zlib.crc32(identity.encode(errors='replace')):08x}"[:6]
        labels = {each.side: each.label for each in choices}
        conflict = RebaseConflict(name, self._spec_id, requirement, question, base, sides, labels)
        if name not in self._answers:
            self.open += [] if conflict in self.open else [conflict]
            return choices[0].text
        answer, heading = self._answers[name].strip("\n").rstrip(), max(sides.values()).partition("\n")[0]
        self.answered[name] = self.note(
            requirement, f"{question[0].lower()}{question[1:]}. Answer: {conflict.label_of(answer)}"
        )
        # Without its heading, a text that someone has typed would become part of the block above it.
        return f"{heading}\n{answer}" if heading[:1] == "#" and answer[:1] not in ("", "#") else answer

    def note(self, requirement: str, what: str) -> str:
        if (note := f"{self._spec_id}, “{requirement}”: {what}") not in self.notes:
            self.notes.append(note)
        return note

    def show(self, requirement: str, statement: str) -> None:
        self.statements.append(Statement(self._spec_id, requirement, statement.strip()))
