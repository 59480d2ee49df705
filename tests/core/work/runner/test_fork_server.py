"""Which copy of the fork server gets a job. Here a job's lease is a socket, through which the test ends it."""

import os
import socket
import subprocess
import sys

import psutil
import pytest

from nexus_tui.core.work.runner.fork_server import Request
from tests.support.work import eventually

SERVER = """
import os, socket, sys, threading
from nexus_tui.core.work.runner.fork_server import requests

for request in requests(int(sys.argv[1])):
    if request.arguments == ["leave a thread"]:
        threading.Thread(target=threading.Event().wait, daemon=True).start()
    with socket.socket(fileno=request.lease) as lease:
        lease.sendall(str(os.getpid()).encode())
        lease.recv(1)
"""


class Job:
    def __init__(self, server, *arguments):
        self._socket, theirs = socket.socketpair()
        with theirs:
            assert Request(list(arguments), theirs.fileno()).send(server)
        self._socket.settimeout(30)
        self.copy = int(self._socket.recv(20))

    def end(self):
        """Returns once no process has its lease, and its copy waits or has gone."""
        with self._socket:
            self._socket.sendall(b".")
            assert self._socket.recv(1) == b""
        eventually(lambda: status(self.copy) != psutil.STATUS_RUNNING)
        return self.copy


def status(pid):
    try:
        return psutil.Process(pid).status()
    except psutil.NoSuchProcess:
        return None


def has_gone(pid):
    return eventually(lambda: status(pid) in (None, psutil.STATUS_ZOMBIE))


@pytest.fixture
def server():
    ours, theirs = socket.socketpair()
    command = [sys.executable, "-c", SERVER, str(theirs.fileno())]
    with subprocess.Popen(command, pass_fds=[theirs.fileno()]), ours:
        theirs.close()
        yield ours


def test_a_copy_takes_another_job_only_once_it_is_idle(server):
    first, second = Job(server), Job(server)
    assert first.copy != second.copy
    assert second.end() == Job(server).end()
    first.end()


def test_a_copy_that_was_killed_while_idle_costs_no_job(server):
    os.kill(killed := Job(server).end(), 9)
    assert has_gone(killed)
    assert Job(server).end() != killed


def test_a_copy_ends_with_a_job_that_leaves_a_thread_behind(server):
    assert has_gone(Job(server, "leave a thread").end())


def test_when_the_driver_goes_idle_copies_end_and_busy_ones_finish_first(server):
    busy, idle = Job(server), Job(server).end()
    server.close()
    assert has_gone(idle)
    assert status(busy.copy) == psutil.STATUS_SLEEPING
    assert has_gone(busy.end())


def test_a_request_that_is_too_long_is_not_sent(server):
    assert not Request(["x" * 3000], server.fileno()).send(server)
    assert Job(server).end()
