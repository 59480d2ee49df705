"""What a service returns from a write."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from nexus_tui.core.base.values import immutable

T = TypeVar("T")


@immutable
class Edit:
    """What a write changed, recorded well enough to take it back. Its fields are plain JSON values."""

    @property
    def each(self) -> tuple["Edit", ...]:
        """The single edits that it is made of."""
        return (self,)


@immutable
class Final(Edit):
    """A write that cannot be taken back, such as starting an agent."""


@immutable
class Batch(Edit):
    """Several edits, in the order in which they were made, that are undone as one step."""

    edits: tuple[Edit, ...]

    @property
    def each(self) -> tuple[Edit, ...]:
        return tuple(single for edit in self.edits for single in edit.each)


def combine(edits: Sequence[Edit]) -> Edit:
    """One edit that stands for them all. Undoing it undoes those that can be undone."""
    if all(isinstance(edit, Final) for edit in edits):
        return Final()
    return edits[0] if len(edits) == 1 else Batch(tuple(edits))


@immutable
class Written(Generic[T]):
    value: T
    edit: Edit
