"""The outer end of the relay. It serves one run, so nothing that comes from inside says who is speaking."""

import os
import socketserver
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nexus_tui.core.base import log
from nexus_tui.core.base.data_folder import SOCKET
from nexus_tui.core.base.home import Home

_MODULE = "nexus_tui.cli.relayed"
_CALL_SECONDS = 300


@contextmanager
def relay(home: Home, workspace: str, run_id: str) -> Iterator[Path]:
    """A socket, on which each connection is one call."""
    words = [sys.executable, "-P", "-m", _MODULE, str(home.config), str(home.data), workspace, run_id]

    class Call(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            began = time.monotonic()
            with log.surviving(OSError, subprocess.TimeoutExpired):
                ended = subprocess.run(
                    words,
                    cwd=home.data,
                    stdin=self.request,
                    stdout=self.request,
                    stderr=subprocess.DEVNULL,
                    timeout=_CALL_SECONDS,
                )
                log.ran(words, home.data, f"exit {ended.returncode}", began)

    # In /tmp, no other sandbox can see it.
    with tempfile.TemporaryDirectory(prefix="nexus-tui-relay-", dir="/tmp") as folder:
        address = os.path.join(folder, SOCKET)
        with socketserver.ThreadingUnixStreamServer(address, Call) as server:
            threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
            try:
                yield Path(address)
            finally:
                server.shutdown()
