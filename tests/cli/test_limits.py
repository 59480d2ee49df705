"""Each limit is refused by name, by a process that could not hold the input in memory."""

import json
import os
import resource
import subprocess

import pytest

from tests.support.project import HISTORY
from tests.support.terminal import NEXUS_TUI

pytestmark = pytest.mark.slow

MIB = 2**20
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (250 * MIB, 250 * MIB))


def sparse(size):
    return lambda path: os.truncate(path, size)


@pytest.mark.parametrize(
    ("name", "make", "says"),
    [
        (HISTORY, sparse(257 * MIB), "limit of 256 MiB"),
        (HISTORY, lambda path: path.write_text("[" * 10**6), "limit of 200 levels"),
        (HISTORY, lambda path: (path.unlink(), os.mkfifo(path)), "not a regular file"),
        ("openspec/specs/auth/spec.md", sparse(900 * MIB), "limit of 8 MiB"),
        ("openspec/config.yaml", sparse(900 * MIB), "limit of 8 MiB"),
        ("openspec/config.yaml", lambda path: path.write_text(LAUGHS), "1,000,000"),
        ("openspec/config.yaml", lambda path: path.write_text("a: " + "[" * 10**5), "limit of 200 levels"),
    ],
)
def test_a_file_past_a_limit(project, name, make, says):
    project.write("openspec/changes/.keep", "")
    make(project.write(name, ""))
    found = json.loads(project.cli("doctor", "--json", preexec_fn=capped).stdout)["status"]
    assert [each["file"] for each in found if says in each["message"]] == [str(project.root / name)]


def flooded(project, words, head, tail=""):
    feed = 'printf %s "$1"; head -c 400000000 /dev/zero | tr "\\0" x; printf %s "$2"'
    with subprocess.Popen(["sh", "-c", feed, "feed", head, tail], stdout=subprocess.PIPE) as source:
        options = {"cwd": project.root, "preexec_fn": capped, "stdin": source.stdout, "capture_output": True}
        return subprocess.run([*NEXUS_TUI, *words], text=True, timeout=120, check=False, **options).stdout


def test_a_call_past_the_limit(project):
    assert "limit of 16 MiB" in flooded(project, ["call", "artifact_write", "-"], '{"content": "')


def test_an_mcp_call_past_the_limit_is_answered_and_the_server_goes_on(project):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "0"}}
    head = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}) + "\n"
    head += '{"jsonrpc": "2.0", "method": "notifications/initialized"}\n'
    head += '{"method": "tools/call", "params": {"name": "artifact_write", "arguments": {"content": "'
    tail = '"}}, "jsonrpc": "2.0", "id": 2}\n{"jsonrpc": "2.0", "id": 3, "method": "ping"}\n'
    replies = {
        each["id"]: each for each in map(json.loads, flooded(project, ["mcp"], head, tail).splitlines())
    }
    assert (replies[2]["result"]["isError"], "limit of 16 MiB" in str(replies[2]), replies[3]["result"]) == (
        True,
        True,
        {},
    )
