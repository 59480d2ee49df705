"""What a service returns from a write."""

from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Edit:
    """What a write changed, recorded well enough to take it back. Its fields are plain JSON values."""


@dataclass(frozen=True, slots=True)
class Final(Edit):
    """A write that cannot be taken back, such as starting an agent."""


@dataclass(frozen=True, slots=True)
class Written(Generic[T]):
    value: T
    edit: Edit
