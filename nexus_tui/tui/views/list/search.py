"""A filter over a long list. The rows on hand are filtered at once, and the whole list in a thread."""

import time
from collections.abc import Callable, Hashable
from itertools import islice

from nexus_tui.tui.views.list.rows import Parts, Sheet, keep_matching

SCREENFUL = 50
"""A list this short is filtered while the key waits."""
QUICK_SECONDS = 0.015
"""So is one that took less than this the last time."""


def first_matches(shown: Parts, words: list[str], height: int) -> Parts:
    """What to list until the search has ended: the matches among as many rows as the screen shows."""
    return keep_matching(list(islice(Sheet(shown), height)), words)


class Search:
    def __init__(self, made_from: Hashable, find: Callable[[], Parts]) -> None:
        self.made_from, self._find = made_from, find
        self.found: Parts = ()
        self.seconds = 0.0

    def run(self) -> None:
        """For any thread."""
        started = time.thread_time()
        self.found = self._find()
        self.seconds = time.thread_time() - started
