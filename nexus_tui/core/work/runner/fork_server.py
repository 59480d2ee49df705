"""A process that has done its imports, and gives each job to a copy of itself.

Starting Python and importing the package takes longer than everything else between two tasks, so a graph run's
driver keeps one of these. A copy that has finished its job waits for another, with its database still open.
"""

import json
import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

_REQUEST_BYTES = 2048
"""Each request is padded to this size, so that its reader can tell where it ends."""
_IDLE = b"."


class Request(NamedTuple):
    arguments: list[str]
    lease: int
    """The descriptor of the job's lease."""

    def send(self, to: socket.socket) -> bool:
        """False if it was too long, or the other side has gone."""
        message = json.dumps(self.arguments).encode().ljust(_REQUEST_BYTES)
        with suppress(OSError):
            return len(message) == _REQUEST_BYTES and bool(socket.send_fds(to, [message], [self.lease]))
        return False


def requests(descriptor: int) -> Iterator[Request]:
    """Runs the server until the driver has gone. Only in a copy does it yield anything: that copy's jobs.

    The caller must have no thread and no open database, since neither survives a fork.
    """
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    driver = socket.socket(fileno=descriptor)
    copies: list[socket.socket] = []
    while request := _receive(driver):
        if not any(request.send(copy) for copy in _idle(copies)):
            ours, theirs = socket.socketpair()
            copies.append(ours)
            if os.fork() == 0:
                for each in (driver, *copies):
                    each.close()
                yield from _as_a_copy(request, theirs)
                return
            theirs.close()
        os.close(request.lease)


def _as_a_copy(first: Request, server: socket.socket) -> Iterator[Request]:
    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    request: Request | None = first
    while request:
        yield request
        request = None
        # A thread that a job has left behind, such as a judge that never answered, ends with the process.
        if threading.active_count() == 1:
            with suppress(OSError):
                server.sendall(_IDLE)
                request = _receive(server)


def _idle(copies: list[socket.socket]) -> Iterator[socket.socket]:
    """Each copy that is yielded is taken to be busy again. Those that have ended leave the list."""
    for copy in list(copies):
        try:
            said = copy.recv(1, socket.MSG_DONTWAIT)
        except BlockingIOError:
            continue
        except OSError:
            said = b""
        if said:
            yield copy
        else:
            copies.remove(copy)
            copy.close()


def _receive(source: socket.socket) -> Request | None:
    message, descriptors, _, _ = socket.recv_fds(source, _REQUEST_BYTES, 1, socket.MSG_WAITALL)
    return Request(json.loads(message), descriptors[0]) if descriptors else None
