"""Runs a program in a real pseudo-terminal."""

import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import sys
import termios
import time

import pyte

from tests.support.patience import PATIENCE_SECONDS

NEXUS_TUI = (sys.executable, "-m", "nexus_tui")


class Terminal:
    def __init__(self, *command, size=(60, 24), env=None, cwd=None):
        self._fd, child = pty.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
        env = {
            **os.environ,
            "TERM": "xterm-256color",
            "COLORTERM": "truecolor",
            "PYTHONUTF8": "1",
            **(env or {}),
        }
        env = {name: value for name, value in env.items() if name not in ("COLUMNS", "LINES")}
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            command, stdin=child, stdout=child, stderr=child, env=env, cwd=cwd, start_new_session=True
        )
        os.close(child)
        self.output = bytearray()
        self._screen, self._shown = pyte.Screen(*size), 0
        self._stream = pyte.ByteStream(self._screen)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._fd)

    @property
    def screen(self):
        self._stream.feed(bytes(self.output[self._shown :]))
        self._shown = len(self.output)
        rows = (self._screen.buffer[y] for y in range(self._screen.lines))
        return "\n".join("".join(row[x].data for x in range(self._screen.columns)) for row in rows)

    def forget(self):
        """Drops the output so far, but not the screen."""
        assert self.screen
        self.output, self._shown = bytearray(), 0

    def resize(self, size):
        self._screen.resize(size[1], size[0])
        fcntl.ioctl(self._fd, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
        self.process.send_signal(signal.SIGWINCH)

    def hang_up(self):
        """Closes the terminal. The program is no shell's job, so no signal tells it."""
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), self._fd)

    @property
    def echoes(self):
        return bool(termios.tcgetattr(self._fd)[3] & termios.ECHO)

    def type(self, keys):
        os.write(self._fd, keys.encode())

    def read(self, seconds):
        if select.select([self._fd], [], [], seconds)[0]:
            try:
                self.output += os.read(self._fd, 1 << 16)
            except OSError:
                time.sleep(seconds)

    def until(self, condition, seconds=PATIENCE_SECONDS):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"never happened; the screen:\n{self.screen}"
            self.read(0.02)

    def sees(self, text):
        self.until(lambda: text in " ".join(self.screen.split()))

    def emits(self, text, start=0):
        """Waits for `text` in the raw output, which costs no emulation, and returns the time."""
        self.until(lambda: self.output.find(text.encode(), start) >= 0)
        return time.perf_counter()

    def rest(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() >= end, seconds + 5)

    def exit_status(self):
        self.until(lambda: self.process.poll() is not None)
        self.rest(0.05)
        return self.process.returncode
