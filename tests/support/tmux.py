"""A tmux server of the test's own."""

import subprocess
import tempfile
import time

from tests.support.patience import PATIENCE_SECONDS


class Tmux:
    def __init__(self):
        # A socket's path must be short, which pytest's folders are not.
        self._folder = tempfile.TemporaryDirectory()
        self.socket = f"{self._folder.name}/socket"
        self("-f", "/dev/null", "new-session", "-d", "-x", "120", "-y", "40", "sleep 3600")
        self("set", "-g", "escape-time", "0")

    def __call__(self, *words):
        command = ["tmux", "-u", "-S", self.socket, *words]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.rstrip()

    def open(self, folder, *command):
        return Pane(self, self("new-window", "-P", "-F", "#{pane_id}", "-c", str(folder), "env", *command))

    def close(self):
        self("kill-server")
        self._folder.cleanup()


class Pane:
    def __init__(self, tmux, name):
        self._tmux, self.name = tmux, name

    @property
    def screen(self):
        return self._tmux("capture-pane", "-p", "-t", self.name)

    def sees(self, text, seconds=PATIENCE_SECONDS):
        deadline = time.monotonic() + seconds
        while text not in self.screen:
            assert time.monotonic() < deadline, f"“{text}” never showed in:\n{self.screen}"
            time.sleep(0.1)

    def press(self, *keys):
        self._tmux("send-keys", "-t", self.name, *keys)

    def submit(self, text):
        self.press("-l", text)
        self.sees(text)
        # An Enter that comes at once is taken for part of a paste.
        time.sleep(0.5)
        self.press("Enter")
