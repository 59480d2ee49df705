"""Declares an immutable value. It is a dataclass, so `replace`, `fields` and `asdict` work on it.

A frozen dataclass compiles six methods for each class, which was half of what our modules added to a launch, and its
instances are slow to make. Here only the constructor is compiled, and mypy alone refuses an assignment.
"""

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


def with_constructor(cls: type[T]) -> type[T]:
    # Without a docstring, `dataclass` would work one out from the signature.
    cls.__doc__ = cls.__doc__ or cls.__name__
    return dataclass(eq=False, repr=False)(cls)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def immutable(cls: type[T]) -> type[T]:
    made: Any = with_constructor(cls)
    key = attrgetter("__class__", *(each.name for each in fields(made) if each.compare))

    def equals(self: Any, other: Any) -> Any:
        return key(self) == key(other) if other.__class__ is self.__class__ else NotImplemented

    made.__eq__, made.__hash__, made.__repr__ = equals, lambda self: hash(key(self)), _show
    return cls


def _show(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"
