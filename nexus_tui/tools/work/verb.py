"""What one command of `xopc_use` is, and the pieces that results share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from nexus_tui.core.work.records import Record, Stored
from nexus_tui.core.work.transaction import Listing, Transaction
from nexus_tui.tools.tool import Result

A = TypeVar("A", bound=Record)


@dataclass(frozen=True, slots=True)
class Verb(Generic[A]):
    args: type[A]
    run: Callable[[Transaction, A], Result]
    action: str | None = None
    """What a dry run calls it. A command without one only reads."""


def documents(records: Iterable[Record]) -> list[Result]:
    return [record.document() for record in records]


def listed(listing: Listing[Any]) -> Result:
    return {"items": documents(listing.items), "total": listing.total}


def opening(record: Stored) -> Result:
    return {"open": f"nexus-tui open {record.ref}"}
