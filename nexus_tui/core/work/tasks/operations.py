"""Turns a rule, which is a function of a transaction, into a service's named operation with the same arguments."""

from collections.abc import Callable
from typing import Concatenate, ParamSpec, Protocol, TypeVar

from nexus_tui.core.base.written import Written
from nexus_tui.core.work.store.transaction import Transaction

P = ParamSpec("P")
T = TypeVar("T")


class Transactions(Protocol):
    def read(self, query: Callable[[Transaction], T]) -> T: ...

    def write(self, command: Callable[[Transaction], T]) -> Written[T]: ...


def reading(rule: Callable[Concatenate[Transaction, P], T]) -> Callable[Concatenate[Transactions, P], T]:
    return lambda service, /, *args, **options: service.read(lambda tx: rule(tx, *args, **options))


def writing(
    rule: Callable[Concatenate[Transaction, P], T],
) -> Callable[Concatenate[Transactions, P], Written[T]]:
    return lambda service, /, *args, **options: service.write(lambda tx: rule(tx, *args, **options))
