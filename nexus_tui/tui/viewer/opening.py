"""Opens the viewer."""

import asyncio
import shutil

from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui
from nexus_tui.tui.viewer.dialog import Viewer
from nexus_tui.tui.viewer.keys import ACTIONS
from nexus_tui.tui.viewer.session import Session
from nexus_tui.tui.viewer.spec import ViewerSpec


async def open_viewer(ui: Ui, target: Target, spec: ViewerSpec) -> None:
    """Raises an `Error` if the content cannot be loaded."""

    def load() -> Session:
        session = Session(spec)
        session.start_on(spec.start, *shutil.get_terminal_size(), spec.start_line)
        return session

    await ui.open(Viewer(ui, target, spec, await asyncio.to_thread(load), ACTIONS))
