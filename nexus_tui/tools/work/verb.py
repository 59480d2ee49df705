"""What one command of `xopc_use` is, and the pieces that results share."""

from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

from pydantic import ConfigDict

from nexus_tui.core.base.values import immutable
from nexus_tui.core.work.service import Work
from nexus_tui.core.work.store.records import Listing, Record, Stored, Whole
from nexus_tui.tools.tool import Result

A = TypeVar("A", bound=Record)


@immutable
class Verb(Generic[A]):
    args: type[A]
    run: Callable[[Work, A], Result]
    action: str | None = None
    """What a dry run calls it. A command without one only reads."""


class Patching(Record):
    """Every other argument is a field to change, given directly or under `patch`."""

    model_config = ConfigDict(extra="allow")

    expected_version: Whole | None = None

    @property
    def changes(self) -> Result:
        return unnested(self.model_extra or {}, "patch")


def unnested(args: Result, key: str) -> Result:
    """What is given directly wins over what is under `key`."""
    nested = args.get(key)
    if not isinstance(nested, dict):
        return args
    return nested | {
        name: value
        for name, value in args.items()
        if name != key and (value is not None or name not in nested)
    }


def documents(records: Iterable[Record]) -> list[Result]:
    return [record.document() for record in records]


def listed(listing: Listing[Any]) -> Result:
    return {"items": documents(listing.items), "total": listing.total}


def opening(about: Stored | str) -> Result:
    """The command that shows a record, or a reference, in the dashboard."""
    return {"open": f"nexus-tui open {about if isinstance(about, str) else about.ref}"}
