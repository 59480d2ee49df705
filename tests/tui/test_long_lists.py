"""Long lists and long documents: the first screen comes first, and nothing is made that nobody waits for."""

import pytest
from textual.app import active_app

from nexus_tui.core.watch.fleet_watcher import FleetWatcher
from nexus_tui.tui.present import pages
from nexus_tui.tui.present.lines import Para, line, plain
from nexus_tui.tui.present.pages import Layout
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.views.list.rows import Sheet
from nexus_tui.tui.views.now.view import NowView
from nexus_tui.tui.views.tasks import TasksView
from nexus_tui.tui.widgets.panes import Panes
from tests.support.dashboard import dashboard
from tests.support.project import task


@pytest.fixture
def many(project):
    return project.fill(tasks=[task(n) for n in range(1, 401)])


def test_a_long_list_shows_its_first_matches_and_drops_a_search_that_was_overtaken(many):
    view, scene = TasksView(), Scene(many.workspace.observer.refresh(), 0, 60, {})

    def listed():
        return [plain(row.left).split()[-1] for row in view.cursor.rows if not row.heading]

    view.update(scene)
    view.type_query("39", scene, 50)
    assert listed() == ["39"]
    overtaken = view.search(scene)
    view.type_query("399", scene, 50)
    for search, rows in ((overtaken, []), (view.search(scene), ["399"])):
        search.run()
        view.finish_search(search, scene)
        assert listed() == rows


async def test_keys_typed_ahead_of_a_search_find_every_match(many):
    async with dashboard(many.workspace, view="tasks") as ui:
        await ui.press(*"/399")
        assert "Job 399" in ui.cursor and "Searching" not in ui.screen
        await ui.press("escape", *"/388", "enter", "enter")
        assert "Task 388" in ui.screen
        await ui.press("1", *":job 377", "enter")
        assert "[3 Tasks]" in ui.screen and "Job 377" in ui.cursor


async def test_a_large_task_file_is_drawn_before_anything_else_is_read(many, monkeypatch):
    drawn, start = [], FleetWatcher.start

    def noting_the_screen(watcher, first):
        drawn.extend(map(plain, active_app.get().main.query_one(Panes).lines))
        start(watcher, first)

    monkeypatch.setattr("nexus_tui.core.nexus.reader.HURRIED_BYTES", 10)
    monkeypatch.setattr(FleetWatcher, "start", noting_the_screen)
    async with dashboard(many.workspace):
        assert "Job 1" in " ".join(drawn)


async def test_a_long_document_is_laid_out_only_as_far_as_it_is_read(project, monkeypatch):
    wrapped, wrap = [], pages.wrap
    monkeypatch.setattr(pages, "wrap", lambda para, width: wrapped.append(para) or wrap(para, width))
    project.write(".nexus/state/artifacts/big.md", "".join(f"Line {n}\n\n" for n in range(3000)))
    async with dashboard(project.workspace, view="plan") as ui:
        assert "Line 0" in ui.screen and len(wrapped) < 600
        await ui.press("enter", *"/2500", "enter")
        await ui.sees("Line 2500")
        await ui.press("G")
        await ui.sees("Line 2999")


def test_the_way_to_a_far_line_is_given_up_when_the_cursor_leaves():
    layout = Layout((Para(line("text"), source=n) for n in range(10**9)), 60)
    assert layout.fill_to_source(10**9, lambda: len(layout.lines) >= 5) == 4


@pytest.mark.parametrize("room", [20, 32])
def test_a_wide_now_fills_its_room_with_the_graph(project, room):
    project.fill(tasks=[task(n, [n - 1] * (n > 1)) for n in range(1, 61)])
    scene = Scene(project.workspace.observer.refresh(), 0, 60, {}, room=room)
    rows = [plain(row.left) for row in Sheet(NowView().rows(scene))]
    assert len(rows) == room and "TASKS" in rows and "READY" not in rows
    assert rows[-2].endswith(f"Job {room - 4}") and rows[-1] == f"… {64 - room} more open"
