"""Starts the detached processes that look after runs, merge queues and graph runs.

Starting Python and importing the package takes longer than everything else between two tasks. A graph run's
driver therefore keeps one *fork server*: a process that has done its imports, and copies itself on request.
"""

import json
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.home import Home
from nexus_tui.core.work.agents.processes import MARK

if TYPE_CHECKING:
    from nexus_tui.core.work.store.leases import Lease

FORK_SERVER = "--fork-server"
# With -P, and away from the project, nothing in a cloned repository can be imported in place of our code.
_SUPERVISOR = (sys.executable, "-P", "-m", "nexus_tui.cli.supervisor")
# A supervisor is nobody's child: an agent that stops may end every descendant of its MCP server.
_ORPHANED = (sys.executable, "-IS", "-c", "import os, sys; os.fork() or os.execv(sys.argv[1], sys.argv[1:])")
_REQUEST_BYTES = 2048
"""Each request is padded to this size, so that the server can tell where it ends."""

_servers: list[socket.socket] = []


def detach(home: Home, folder: str, job: str, lease: "Lease") -> None:
    """Hands the lease over to a new process. `job` is a run's id, a graph run's id, or the merge queue's name."""
    arguments = [str(home.config), str(home.data), folder, job]
    try:
        if not (_servers and _ask_server(_servers[-1], arguments, lease.descriptor)):
            _spawn([*arguments, str(lease.descriptor)], home.data, lease.descriptor).wait()
    except OSError as error:
        raise Error(f"Cannot start a supervisor: {error.strerror}") from error
    finally:
        os.close(lease.descriptor)


@contextmanager
def fork_server() -> Iterator[None]:
    """While the block runs, `detach` uses a fork server. If that dies, it starts processes the slow way again."""
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            starter = _spawn([FORK_SERVER, str(theirs.fileno())], Path("/"), theirs.fileno())
        _servers.append(ours)
        try:
            yield
        finally:
            _servers.remove(ours)
            starter.wait()


def serve_forks(descriptor: int) -> list[str] | None:
    """The fork server's loop. It returns in each copy, with that copy's arguments, and with None at its end.

    The caller must have no thread and no open database, since neither survives a fork.
    """
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.socket(fileno=descriptor) as requests:
        while True:
            message, descriptors, _, _ = socket.recv_fds(requests, _REQUEST_BYTES, 1, socket.MSG_WAITALL)
            if not descriptors:
                return None
            if os.fork() == 0:
                os.setsid()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                return [*json.loads(message), str(descriptors[0])]
            os.close(descriptors[0])


def _ask_server(server: socket.socket, arguments: list[str], descriptor: int) -> bool:
    request = json.dumps(arguments).encode().ljust(_REQUEST_BYTES)
    with suppress(OSError):
        return len(request) == _REQUEST_BYTES and bool(socket.send_fds(server, [request], [descriptor]))
    return False


def _spawn(arguments: Sequence[str], folder: Path, descriptor: int) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [*_ORPHANED, *_SUPERVISOR, *arguments],
        cwd=folder,
        # With the mark, it would be ended together with an agent that has started this run.
        env={name: value for name, value in os.environ.items() if name != MARK},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=[descriptor],
        start_new_session=True,
    )
