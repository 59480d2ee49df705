"""Random keys and resizes while an agent writes: nothing may crash, and every file must stay readable."""

import os
import random
import time
from contextlib import suppress

import pytest

from nexus_tui.core.base.errors import Error
from nexus_tui.core.workspace import Workspace
from nexus_tui.demo.agent import Agent
from nexus_tui.demo.project import build
from tests.support.dashboard import dashboard

KEYS = [
    *"12345678jjjkkgGJKhlfzdonnNRxcyyYuurDm/:?T[]aatwpvWLH,@b가",
    *["enter", "escape", "space"] * 5,
    "tab",
    "pagedown",
    "backspace",
    "up",
]
ROUNDS = int(os.environ.get("NEXUS_TUI_ROUNDS", "40"))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
async def test_random_use_breaks_nothing(tmp_path, seed):
    rng = random.Random(seed)
    root, home = build(tmp_path, time.time())
    home.config_file.unlink()
    other = build(tmp_path / "other", time.time())[0]
    agent = Agent(Workspace(root, home=home))
    async with dashboard(Workspace(root, home=home), further=[other]) as ui:
        for _ in range(ROUNDS):
            await ui.press(*rng.choices(KEYS, k=rng.randrange(1, 8)))
            with suppress(Error):
                for _ in range(rng.randrange(8)):
                    agent.beat()
            if rng.random() < 0.15:
                await ui.pilot.resize_terminal(*rng.choice([(60, 24), (120, 36), (40, 12), (12, 4)]))
            assert not ui.app.faults
        assert ui.app.return_code is None
    snapshot = Workspace(root, home=home).observer.refresh()
    assert not (snapshot.state.plan.problem or snapshot.state.tasks.problem or snapshot.history.problem)
