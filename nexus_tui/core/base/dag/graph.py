"""Dependency graph algorithms that tolerate loops. Nodes are the numbers 0 to n-1."""

import heapq
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

Edges = Sequence[Sequence[int]]


class Graph:
    def __init__(self, needs: Iterable[Iterable[int]]) -> None:
        self.needs = [tuple(dict.fromkeys(nodes)) for nodes in needs]
        self.feeds: list[list[int]] = [[] for _ in self.needs]
        for node, nodes in enumerate(self.needs):
            for needed in nodes:
                self.feeds[needed].append(node)

    def only(self, nodes: Sequence[int]) -> "Graph":
        """The graph among `nodes`, renumbered by their place in that list."""
        place = {node: index for index, node in enumerate(nodes)}
        return Graph([place[needed] for needed in self.needs[node] if needed in place] for node in nodes)

    @cached_property
    def _groups(self) -> list[list[int]]:
        """Strongly connected components, by Kosaraju's two passes."""
        if all(max(needed) < node for node, needed in enumerate(self.needs) if needed):
            # As is usual, each needs only earlier ones, so there is no loop.
            return [[node] for node in range(len(self.needs))]
        finished: list[int] = []
        seen: set[int] = set()
        for start in range(len(self.needs)):
            stack = [] if start in seen else [(start, iter(self.needs[start]))]
            seen.add(start)
            while stack:
                following = next((node for node in stack[-1][1] if node not in seen), None)
                if following is None:
                    finished.append(stack.pop()[0])
                else:
                    seen.add(following)
                    stack.append((following, iter(self.needs[following])))
        groups = []
        for start in reversed(finished):
            if start in seen:
                group = {start} | _reach(self.feeds, start, seen.__contains__)
                seen -= group
                groups.append(sorted(group))
        return groups

    @cached_property
    def order(self) -> list[int]:
        """Every node once: after all that it needs, loops apart, and otherwise in the order given."""
        members = {group[0]: group for group in self._groups}
        head = {node: group[0] for group in self._groups for node in group}
        waiting = dict.fromkeys(members, 0)
        for node, needed in enumerate(self.needs):
            waiting[head[node]] += sum(head[other] != head[node] for other in needed)
        free = sorted(first for first, count in waiting.items() if not count)
        order = []
        while free:
            first = heapq.heappop(free)
            for node in members[first]:
                order.append(node)
                for other in (head[fed] for fed in self.feeds[node] if head[fed] != first):
                    waiting[other] -= 1
                    if not waiting[other]:
                        heapq.heappush(free, other)
        return order

    @cached_property
    def looped(self) -> frozenset[int]:
        """The nodes that need themselves, directly or through others."""
        tangles = (group for group in self._groups if len(group) > 1 or group[0] in self.needs[group[0]])
        return frozenset(node for group in tangles for node in group)

    @cached_property
    def loops(self) -> list[list[int]]:
        """One path for each tangle of nodes that need each other."""
        return [self.loop_through(group[0]) for group in sorted(self._groups) if group[0] in self.looped]

    def loop_through(self, start: int) -> list[int]:
        """The shortest path of needs from `start` back to itself, both ends included; else empty."""
        came_from: dict[int, int] = {}
        queue = deque([start])
        while queue and start not in came_from:
            node = queue.popleft()
            for needed in self.needs[node]:
                if needed not in came_from:
                    came_from[needed] = node
                    queue.append(needed)
        if start not in came_from:
            return []
        path = [start, came_from[start]]
        while path[-1] != start:
            path.append(came_from[path[-1]])
        return path[::-1]

    def upstream(self, node: int, through: Callable[[int], bool] = lambda _: True) -> set[int]:
        return _reach(self.needs, node, through) - {node}

    def downstream(self, node: int, through: Callable[[int], bool] = lambda _: True) -> set[int]:
        return _reach(self.feeds, node, through) - {node}

    def essential_needs(self, order: Sequence[int]) -> dict[int, list[int]]:
        """For each node, its needs that stand before it in `order` and that no other one implies."""
        above: dict[int, int] = {}
        essential = {}
        for node in order:
            earlier = [needed for needed in self.needs[node] if needed in above]
            implied = 0
            for needed in earlier:
                implied |= above[needed]
            essential[node] = [needed for needed in earlier if not implied >> needed & 1]
            above[node] = implied | sum(1 << needed for needed in essential[node])
        return essential

    def longest_chain(self, among: Callable[[int], bool]) -> list[int]:
        """The longest run of chosen nodes in which each needs the one before."""
        length: dict[int, int] = {}
        previous: dict[int, int | None] = {}
        for node in filter(among, self.order):
            best = max((n for n in self.needs[node] if n in length), key=length.__getitem__, default=None)
            previous[node], length[node] = best, 1 if best is None else length[best] + 1
        chain = []
        end = max(length, key=length.__getitem__, default=None)
        while end is not None:
            chain.append(end)
            end = previous[end]
        return chain[::-1]


def _reach(edges: Edges, start: int, through: Callable[[int], bool]) -> set[int]:
    found: set[int] = set()
    stack = [start]
    while stack:
        for node in edges[stack.pop()]:
            if node not in found and through(node):
                found.add(node)
                stack.append(node)
    return found
