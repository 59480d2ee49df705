"""Every view at both sizes. After a deliberate change: run pytest with `--snapshot-update`."""

import pytest

from tests.support.dashboard import NARROW, WIDE
from tests.support.demo import SCENES, posed


@pytest.mark.parametrize("size", [NARROW, WIDE], ids=["60x24", "120x36"])
@pytest.mark.parametrize("scene", SCENES)
async def test_the_screen_looks_as_recorded(tmp_path, snapshot, scene, size):
    async with posed(tmp_path, scene, size) as ui:
        assert ui.screen == snapshot
