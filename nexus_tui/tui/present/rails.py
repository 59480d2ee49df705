"""Draws any graph as a gutter of rails, one row per node, as `git log --graph` does.

A rail runs down from a node to the last node that needs it. A node needs the rail that ends in it from
above, and each rail that its row joins with a corner or a tee; a plain `│` is only crossed. The last
column is spare: no rail leaves a node there, because nothing needs it or because no lane was free.
"""

from collections import Counter
from typing import NamedTuple

from nexus_tui.core.base.dag.graph import Graph
from nexus_tui.tui.present.lines import Line, Span

MAX_LANES = 8
NODE = "@"

# The glyph of a crossing. Keys: does the rail go on downwards, is it joined from the left, from the right.
_JOINS = {
    (True, False, True): "├",
    (True, True, False): "┤",
    (True, True, True): "┼",
    (False, False, True): "╰",
    (False, True, False): "╯",
    (False, True, True): "┴",
}


class RailRow(NamedTuple):
    node: int
    gutter: str
    """Two cells a column, with `NODE` where the node's own glyph belongs."""


def lay_rails(graph: Graph, max_lanes: int = MAX_LANES) -> list[RailRow]:
    needs = graph.essential_needs(graph.order)
    to_come = Counter(needed for nodes in needs.values() for needed in nodes)
    lanes: list[int | None] = [None] * max_lanes
    spare = max_lanes
    drawn, columns = [], [spare]
    for node in graph.order:
        to_come.subtract(needs[node])
        joined = {
            at: to_come[lane] > 0 for at, lane in enumerate(lanes) if lane is not None and lane in needs[node]
        }
        ending = [at for at, goes_on in joined.items() if not goes_on]
        # A node that is drawn right below another would seem to depend on it.
        free = (at for at, lane in enumerate(lanes) if lane is None and at != columns[-1])
        column = ending[0] if ending else next(free, spare) if joined or to_come[node] else spare
        drawn.append(_draw([lane is not None for lane in lanes], joined, column))
        columns.append(column)
        for at in ending:
            lanes[at] = None
        if to_come[node] and column != spare:
            lanes[column] = node
    used = max((column + 1 for column in columns if column != spare), default=0)
    end = 2 * spare + (2 if spare in columns[1:] else 0)
    return [
        RailRow(node, row[: 2 * used] + row[2 * spare : end])
        for node, row in zip(graph.order, drawn, strict=True)
    ]


def gutter_spans(gutter: str, glyph: Span) -> Line:
    before, _, after = gutter.partition(NODE)
    return (Span(before, "rail"), glyph, Span(after, "rail"))


def _draw(occupied: list[bool], joined: dict[int, bool], column: int) -> str:
    first, last = min([column, *joined]), max([column, *joined])
    cells = []
    for at, rail in enumerate([*occupied, False]):
        if at == column:
            glyph = NODE
        elif at in joined:
            glyph = _JOINS[joined[at], at > first, at < last]
        else:
            glyph = "│" if rail else "─" if first < at < last else " "
        cells.append(glyph + ("─" if first <= at < last else " "))
    return "".join(cells)
