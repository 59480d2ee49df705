"""The real upstream programs, which `make interop` installs."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

MODULES = (Path(__file__).parents[2] / ".interop/node_modules").resolve()
MISSING = (
    "Node is not installed"
    if not shutil.which("node")
    else None
    if MODULES.is_dir()
    else "the upstream programs are not installed; run `make interop`"
)
# With NEXUS_TUI_REQUIRE_INTEROP set, as in CI, a missing program fails the tests instead of skipping them.
needs_upstream = pytest.mark.skipif(
    bool(MISSING) and not os.environ.get("NEXUS_TUI_REQUIRE_INTEROP"), reason=MISSING or ""
)


class McpServer:
    """Speaks just enough MCP over stdio to call tools."""

    def __init__(self, command, root, name_root=True):
        env = {**os.environ, **({"NEXUS_PROJECT_ROOT": str(root)} if name_root else {})}
        self.process = subprocess.Popen(
            command, cwd=root, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._next = 0
        hello = {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "test", "version": "0"},
        }
        self.greeting = self.request("initialize", hello)["result"]
        self.send({"method": "notifications/initialized"})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.process.stdin.close()
        self.process.stdout.close()

    def send(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method, params):
        self._next += 1
        self.send({"id": self._next, "method": method, "params": params})
        return json.loads(self.process.stdout.readline())

    def call_raw(self, tool, arguments):
        return self.request("tools/call", {"name": tool, "arguments": arguments})["result"]

    def call(self, tool, /, **arguments):
        result = self.call_raw(tool, arguments)
        assert not result.get("isError"), result
        return json.loads(result["content"][0]["text"])


def nexus_server(root, name_root=True):
    return McpServer(["node", str(MODULES / "@moreih29/nexus-core/dist/mcp/server.js")], root, name_root)
