from hypothesis import given
from hypothesis import strategies as st

from nexus_tui.core.base.dag.graph import Graph
from nexus_tui.tui.present.lines import plain, width_of
from nexus_tui.tui.present.rails import NODE, lay_rails
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.views.list.rows import Sheet
from nexus_tui.tui.views.tasks import TasksView
from tests.support.graphs import GRAPHS, reachable
from tests.support.project import task


def edges_in_picture(rows):
    """Reads the drawing as a person would, knowing nothing of how it was made."""
    edges, rails = set(), {}
    for node, gutter in rows:
        cells, at, below = gutter[::2], gutter.index(NODE) // 2, {}
        for column, glyph in enumerate(cells):
            if glyph in "│├┤┼╰╯┴":
                source = rails[column]
                if glyph != "│":
                    low, high = sorted((at, column))
                    assert set(gutter[2 * low + 1 : 2 * high : 2]) == {"─"}
                    edges.add((source, node))
                if glyph in "│├┤┼":
                    below[column] = source
        if at in rails:
            edges.add((rails[at], node))
        rails = {**below, at: node}
    return edges


def in_spare_column(rows):
    last = max((len(gutter) for _, gutter in rows), default=0) - 2
    return {node for node, gutter in rows if gutter.index(NODE) == last}


@given(GRAPHS, st.integers(1, 8))
def test_every_rail_is_a_true_dependency(needs, lanes):
    rows = lay_rails(Graph(needs), lanes)
    assert sorted(node for node, _ in rows) == list(range(len(needs)))
    assert all(len(gutter) <= 2 * lanes + 2 for _, gutter in rows)
    spare = in_spare_column(rows)
    assert all(source in needs[node] or {source, node} <= spare for source, node in edges_in_picture(rows))


@given(GRAPHS)
def test_with_lanes_enough_the_rails_show_every_dependency_outside_loops(needs):
    rows = lay_rails(Graph(needs), 40)
    edges = edges_in_picture(rows)
    drawn = [[source for source, target in edges if target == node] for node in range(len(needs))]
    looped = {node for node in range(len(needs)) if node in reachable(needs, node)}
    for node, needed in enumerate(needs):
        for other in set(needed):
            assert other in reachable(drawn, node) or {node, other} <= looped


def test_a_diamond_drops_its_implied_edge():
    rows = lay_rails(Graph([[], [0], [0], [0, 1, 2], []]))
    assert [gutter.rstrip() for _, gutter in rows] == ["@", "├─@", "@ │", "@─╯", "    @"]


@given(needs=GRAPHS, width=st.integers(40, 120), title=st.sampled_from(["Job", "긴 제목 " * 30, "😀" * 70]))
def test_each_task_is_one_row_of_exactly_the_width(project, needs, width, title):
    tasks = [task(node, [*needed, *([99] * (node == 3))], title=title) for node, needed in enumerate(needs)]
    snapshot = project.fill(tasks=tasks).workspace.observer.refresh("state")
    rows = [row for row in Sheet(TasksView().rows(Scene(snapshot, 0, width, {}))) if row.subject]
    assert sorted(row.subject.task.id for row in rows) == list(range(len(needs)))
    for row in rows:
        drawn, shown = row.draw(width, False), row.subject.task
        assert width_of(drawn) == width
        assert str(shown.id) in plain(drawn)
        assert ("←" in plain(drawn)) == bool(shown.deps)
        assert ("↻" in plain(drawn)) == (shown.id in reachable(needs, shown.id))
