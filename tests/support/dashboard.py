"""Drives the real dashboard through Textual's pilot and reads its screen."""

import asyncio
import time
from contextlib import asynccontextmanager

from textual import events

from nexus_tui.core.watch.fleet import Fleet
from nexus_tui.tui.app import Dashboard
from nexus_tui.tui.main_screen import Options
from tests.support.patience import PATIENCE_SECONDS

NARROW, WIDE = (60, 24), (120, 36)


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app, self.browser = pilot, pilot.app, pilot.app.main.browser

    @property
    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def screen(self):
        return "\n".join(strip.text.rstrip() for strip in self.strips)

    @property
    def cursor(self):
        return next((row for row in self.screen.splitlines() if row.startswith(">")), "")

    @property
    def footer(self):
        return self.screen.splitlines()[-1]

    @property
    def prose(self):
        """The screen without its line breaks."""
        return " ".join(self.screen.split())

    async def press(self, *keys):
        """Sends the keys all at once, as a fast typist or a terminal multiplexer does."""
        for key in keys:
            self.app.post_message(events.Key(key, " " if key == "space" else key if len(key) == 1 else None))
        await self.settle()

    async def paste(self, text):
        self.app.post_message(events.Paste(text))
        await self.settle()

    async def click(self, text, **options):
        y, row = next((y, row) for y, row in enumerate(self.screen.splitlines()) if text in row)
        await self.pilot.click(offset=(row.index(text), y), **options)
        await self.settle()

    async def settle(self):
        await self.pilot.pause()
        await self.app.inputs.drained()
        await self.pilot.pause()
        await self.until(lambda: all(worker.is_finished for worker in self.app.workers))
        await self.pilot.pause()

    async def until(self, condition, seconds=PATIENCE_SECONDS):
        began = time.monotonic()
        while not condition():
            waited = time.monotonic() - began
            assert waited < seconds, f"never happened; the screen:\n{self.screen}"
            # Reading the screen takes the interpreter from the threads that are waited for.
            await asyncio.sleep(min(0.01 + waited / 20, 0.1))

    async def sees(self, text):
        await self.until(lambda: text in self.prose)

    async def loses(self, text):
        await self.until(lambda: text not in self.prose)


@asynccontextmanager
async def dashboard(workspace, size=NARROW, further=(), **options):
    app = Dashboard(Fleet(workspace, further), Options(**options))
    async with app.run_test(size=size) as pilot:
        driver = Driver(pilot)
        await driver.until(lambda: driver.browser.scene.snapshot.complete or app.faults)
        await driver.settle()
        yield driver
    for fault in app.faults:
        raise fault
