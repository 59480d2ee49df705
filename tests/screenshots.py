"""`make screenshots`: pictures of the running dashboard on the demo project."""

import asyncio
import os
import re
import tempfile
import time
from pathlib import Path

from tests.support.dashboard import NARROW, WIDE
from tests.support.demo import SCENES, posed

FOLDER = Path(__file__).parents[1] / "screenshots"


async def shoot(name, scene, size, **options):
    with tempfile.TemporaryDirectory() as folder:
        async with posed(Path(folder), scene, size, **options) as ui:
            picture = ui.app.export_screenshot(simplify=True)
    # The pictures should not fetch a font from anywhere.
    picture = re.sub(r"\s*@font-face \{.*?\}", "", picture, flags=re.DOTALL)
    picture = picture.replace("Fira Code, monospace", "Menlo, 'DejaVu Sans Mono', Consolas, monospace")
    picture = picture.replace("<svg ", '<svg xml:space="preserve" ', 1)
    (FOLDER / f"{name}.svg").write_text(picture, encoding="utf-8")


async def main():
    os.environ.pop("NO_COLOR", None)
    os.environ["TZ"] = "UTC"
    time.tzset()
    FOLDER.mkdir(exist_ok=True)
    for scene in SCENES:
        await shoot(scene, scene, NARROW, theme="dark")
        await shoot(f"{scene}-wide", scene, WIDE, theme="dark")
    await shoot("now-light", "now", NARROW, theme="light")


if __name__ == "__main__":
    asyncio.run(main())
