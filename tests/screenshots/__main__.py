"""`make screenshots`: draws every picture that the manual shows, from the running dashboard."""

import asyncio
import os
import tempfile
import time
from pathlib import Path

from tests.screenshots.film import record
from tests.screenshots.svg import Frame, draw
from tests.support.dashboard import NARROW, WIDE
from tests.support.demo import posed
from tests.support.manual import SCREENSHOTS, pictures_shown

_SHORT = (60, 12)


async def shoot(name):
    """A picture is named after its scene, with `-wide` for the larger terminal."""
    scene = name.removesuffix("-wide")
    size = WIDE if scene != name else _SHORT if scene == "permit" else NARROW
    with tempfile.TemporaryDirectory() as folder:
        async with posed(Path(folder), scene, size, theme="dark") as ui:
            assert Path(folder).name not in ui.screen, f"{name} shows a temporary path:\n{ui.screen}"
            return Frame(ui.strips)


async def main():
    frames, stills = await record()
    drawn = {"demo": draw(*frames)}
    for name in pictures_shown() - {"demo"}:
        drawn[name] = draw(stills.get(name) or await shoot(name))
    for old in SCREENSHOTS.iterdir():
        old.unlink()
    for name, picture in drawn.items():
        (SCREENSHOTS / f"{name}.svg").write_text(picture, "utf-8")


if __name__ == "__main__":
    os.environ.pop("NO_COLOR", None)
    os.environ["TZ"] = "UTC"
    time.tzset()
    asyncio.run(main())
