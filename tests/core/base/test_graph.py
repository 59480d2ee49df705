from itertools import pairwise

from hypothesis import given

from nexus_tui.core.base.dag.graph import Graph
from tests.support.graphs import GRAPHS, reachable


@given(GRAPHS)
def test_order_puts_every_node_once_after_what_it_needs_outside_loops(needs):
    order = Graph(needs).order
    assert sorted(order) == list(range(len(needs)))
    for node, needed in enumerate(needs):
        for other in needed:
            assert order.index(other) < order.index(node) or node in reachable(needs, other)


@given(GRAPHS)
def test_loops_are_real_paths_and_cover_every_tangle(needs):
    graph = Graph(needs)
    assert graph.looped == {node for node in range(len(needs)) if node in reachable(needs, node)}
    for loop in graph.loops:
        assert loop[0] == loop[-1]
        assert all(needed in needs[node] for node, needed in pairwise(loop))
    for node in graph.looped:
        assert any(
            loop[0] in reachable(needs, node) and node in reachable(needs, loop[0]) for loop in graph.loops
        )


def test_the_longest_chain_counts_only_the_chosen_nodes():
    graph = Graph([[], [0], [1], [0], [3], [4, 2]])
    assert graph.longest_chain(lambda node: True) == [0, 3, 4, 5]
    assert graph.longest_chain(lambda node: node != 3) == [0, 1, 2, 5]


def test_a_very_deep_graph_needs_no_recursion():
    assert Graph([[node + 1] for node in range(5000)] + [[]]).order == list(range(5000, -1, -1))
