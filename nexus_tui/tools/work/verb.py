"""What one command of `xopc_use` is, and the pieces that results share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import ConfigDict

from nexus_tui.core.work import projects
from nexus_tui.core.work.store.records import Flag, Paging, Record, Stored, Text, Whole
from nexus_tui.core.work.store.transaction import Listing, Transaction
from nexus_tui.core.workspace import Workspace
from nexus_tui.tools.tool import Result

A = TypeVar("A", bound=Record)


@dataclass(frozen=True, slots=True)
class Verb(Generic[A]):
    args: type[A]
    run: Callable[[Transaction, A], Result]
    action: str | None = None
    """What a dry run calls it. A command without one only reads."""
    writes: Callable[[A], bool] = lambda _: True
    prepare: Callable[[Workspace, A], A] = lambda _, args: args
    """Slow work, done before the transaction begins."""


class Patching(Record):
    """Every other argument is a field to change, given directly or under `patch`."""

    model_config = ConfigDict(extra="allow")

    expected_version: Whole | None = None

    @property
    def changes(self) -> Result:
        return unnested(self.model_extra or {}, "patch")


class InProject(Paging):
    project_id: Text | None = None
    all_projects: Flag = False

    def project(self, tx: Transaction) -> str | None:
        """The one named, else the current one. None stands for all."""
        project = None if self.all_projects else projects.chosen(tx, self.project_id)
        return project.id if project else None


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


def opening(record: Stored) -> Result:
    return {"open": f"nexus-tui open {record.ref}"}
