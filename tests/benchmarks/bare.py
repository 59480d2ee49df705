"""The yardstick: the least Textual app that shows a key, or one file that it follows, with watchfiles' defaults."""

import json
import sys
from pathlib import Path

from textual.app import App
from textual.widgets import Static
from watchfiles import awatch

FILE = Path(sys.argv[1])


def topic():
    return json.loads(FILE.read_bytes())["topic"]


class Bare(App):
    def compose(self):
        yield Static(topic(), markup=False)

    def on_key(self, event):
        self.query_one(Static).update(event.key)

    def on_mount(self):
        self.run_worker(self.follow())

    async def follow(self):
        async for _ in awatch(FILE.parent):
            self.query_one(Static).update(topic())


Bare().run()
