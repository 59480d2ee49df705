"""A thread that runs the readings asked of it, in order, and each only once however often it was asked for."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

J = TypeVar("J", bound=Hashable)


class Lane(Generic[J]):
    """Its thread starts with the first job."""

    def __init__(self, run: Callable[[J], None]) -> None:
        self._run = run
        self._pending: dict[J, None] = {}
        self._changed = threading.Condition()
        self._stopped = self._running = False
        self._thread = threading.Thread(target=self._work, daemon=True)

    @property
    def idle(self) -> bool:
        with self._changed:
            return not (self._pending or self._running)

    def add(self, job: J) -> None:
        with self._changed:
            self._pending[job] = None
            if self._thread.ident is None:
                self._thread.start()
            self._changed.notify()

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify()

    def join(self) -> None:
        if self._thread.is_alive():
            self._thread.join(2)

    def _work(self) -> None:
        while True:
            with self._changed:
                self._running = False
                self._changed.wait_for(lambda: self._pending or self._stopped)
                if self._stopped:
                    return
                job = next(iter(self._pending))
                del self._pending[job]
                self._running = True
            self._run(job)
