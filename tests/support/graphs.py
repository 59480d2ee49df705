"""Any directed graph, loops and self-dependencies included, as each node's list of needs."""

from hypothesis import strategies as st


def _graph(size):
    def needs(node):
        earlier = st.integers(0, max(0, node - 1))
        return st.lists(st.one_of(earlier, earlier, earlier, st.integers(0, size - 1)), max_size=4)

    return st.tuples(*map(needs, range(size)))


GRAPHS = st.integers(0, 30).flatmap(_graph)


def reachable(needs, start):
    found, pending = set(), list(needs[start])
    while pending:
        if (node := pending.pop()) not in found:
            found.add(node)
            pending += needs[node]
    return found
