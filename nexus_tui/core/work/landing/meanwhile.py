"""Landings take turns, and each runs git some twenty times. Runs that do not depend on each other overlap."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


@contextmanager
def meanwhile(call: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> Iterator[Future[T]]:
    """Makes the call while the block runs. The block ends after both, and raises if either has failed."""
    with ThreadPoolExecutor(1) as beside:
        future = beside.submit(call, *args, **kwargs)
        yield future
    future.result()
