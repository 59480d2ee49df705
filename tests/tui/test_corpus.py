import json

import pytest

from nexus_tui.tui.present.lines import plain, width_of
from nexus_tui.tui.present.pages import Layout
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.tasks import TaskSubject
from nexus_tui.tui.views.history import CycleView
from nexus_tui.tui.views.list.rows import Sheet
from tests.support import corpus
from tests.support.dashboard import dashboard
from tests.support.project import HISTORY

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("history", corpus.each("nexus/*/history.json"))
def test_every_real_cycle_opens_and_draws_its_graph(project, history):
    project.write(HISTORY, history.read_bytes())
    scene, raw = (
        Scene(project.workspace.observer.refresh(), 0, 60, {}),
        json.loads(history.read_bytes())["cycles"],
    )
    assert len(scene.snapshot.cycles) == len(raw)
    assert not [finding for finding in scene.findings if finding.severity == "error"]
    for cycle in scene.snapshot.cycles:
        tasks = raw[cycle.index].get("tasks", [])
        rows = Sheet(CycleView(cycle).rows(scene))
        drawn = [row.subject.task.title for row in rows if isinstance(row.subject, TaskSubject)]
        assert sorted(drawn) == sorted(
            each["title"] for each in (tasks["tasks"] if isinstance(tasks, dict) else tasks)
        )
        for row in rows:
            assert width_of(row.draw(60, False)) == 60, plain(row.left)
            if row.subject:
                layout = Layout(row.subject.page(scene).paras, 58)
                layout.fill(30)
                assert all(width_of(each) <= 58 for each in layout.lines)


@pytest.mark.parametrize("root", corpus.each("openspec/*/openspec"))
async def test_every_real_root_opens_in_specs(project, root):
    corpus.copy_writable(root, project.root / "openspec")
    changes = [path for path in (root / "changes").iterdir() if path.is_dir() and path.name != "archive"]
    async with dashboard(project.workspace, view="specs") as ui:
        assert f"{len(changes)} open" in ui.screen
        await ui.press("G", "enter", "G", "enter")
        assert "Requirement" in ui.screen
        await ui.press("1")
        assert len(ui.browser.view.cursor.rows) <= 12, "many needs of one kind should fold into a row"
