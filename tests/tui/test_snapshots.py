"""Every view at both sizes. After a deliberate change: run pytest with `--snapshot-update`."""

import pytest

from tests.support.dashboard import NARROW, WIDE, dashboard
from tests.support.demo import SCENES, still_demo


@pytest.mark.parametrize("size", [NARROW, WIDE], ids=["60x24", "120x36"])
@pytest.mark.parametrize("scene", SCENES)
async def test_the_screen_looks_as_recorded(tmp_path, snapshot, scene, size):
    async with dashboard(still_demo(tmp_path, scene), size, demo=True) as ui:
        await ui.press(*SCENES[scene])
        if scene in ("decide", "answer"):
            await ui.sees("draft saved")
        assert ui.screen == snapshot
