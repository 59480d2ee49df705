"""The MCP server's input, line by line. The SDK alone would hold a line of any length in memory."""

import io
import json
import re
from typing import BinaryIO

from nexus_tui.core.base import limits

OVERSIZE = "(too large)"
"""The name of the tool in a call that stands in for a line past the limit."""

_ID = rb'"id"\s*:\s*(-?(?:0|[1-9]\d{0,17})|"[\w.:-]{1,100}")'
# A client puts the id either before the parameters or after them.
_ID_AT_START = re.compile(rb"\s*\{[^{\[]*?" + _ID)
_ID_AT_END = re.compile(_ID + rb"[^}\]]*\}\s*\Z")
_EDGE = 500


class BoundedLines(io.TextIOBase):
    def __init__(self, source: BinaryIO) -> None:
        self._source = source

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = self._source.readline(limits.CALL_BYTES + _EDGE)
        if len(line) < limits.CALL_BYTES + _EDGE or line.endswith(b"\n"):
            return line.decode(errors="replace")
        head, tail = line[:_EDGE], line[-_EDGE:]
        while not tail.endswith(b"\n") and (more := self._source.readline(limits.MIB)):
            tail = (tail + more)[-_EDGE:]
        found = _ID_AT_START.match(head) or _ID_AT_END.search(tail)
        request = {"id": json.loads(found[1])} if found else {}
        return (
            json.dumps({"jsonrpc": "2.0", **request, "method": "tools/call", "params": {"name": OVERSIZE}})
            + "\n"
        )
