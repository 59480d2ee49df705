"""The sandbox's end of the relay, which carries a tool call to a process outside, where it can write."""

import json
import os
import socket
from typing import Any

from nexus_tui.core.base.data_folder import SOCKET, data_folder
from nexus_tui.core.base.errors import Error


def send(request: object) -> Any:
    try:
        # The address of a socket can be no longer than 107 bytes.
        folder = os.open(data_folder(), os.O_RDONLY)
        try:
            with socket.socket(socket.AF_UNIX) as connection:
                connection.connect(f"/proc/self/fd/{folder}/{SOCKET}")
                connection.sendall(json.dumps(request).encode())
                connection.shutdown(socket.SHUT_WR)
                with connection.makefile("rb") as reply:
                    return json.load(reply)
        finally:
            os.close(folder)
    except (OSError, ValueError) as error:
        raise Error(
            "nexus-tui gave no answer from outside the sandbox. The call may not have been made"
        ) from error
