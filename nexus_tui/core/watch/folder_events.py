"""Decides which listener watches which folders, and passes each event to the workspaces that it concerns."""

import os
from collections.abc import Callable, Collection, Iterable

from nexus_tui.core.live.observer import PARTS, Part
from nexus_tui.core.watch.listener import Listener
from nexus_tui.core.watch.watcher import WorkspaceWatcher

_MOST_OFF_SCREEN = 1000


class FolderEvents:
    """A listener must start again whenever a folder comes or goes, which is slow with thousands of them.

    So once the workspaces off screen have many folders, those move to a second listener that is left alone.
    Folders that appear later go to the first, until there are many again.
    """

    def __init__(
        self,
        watchers: Callable[[], Collection[WorkspaceWatcher]],
        ask: Callable[[WorkspaceWatcher, Iterable[Part]], None],
        wake: Callable[[], None],
    ) -> None:
        """`ask` has parts read again, and `wake` has `follow_folders` called."""
        self._watchers, self._ask, self._wake = watchers, ask, wake
        self._first = Listener(self._heard, self._missed, step_ms=30)
        self._second = Listener(self._heard, self._missed, step_ms=250)
        self._replaced: list[str] = []
        self._settled: frozenset[str] = frozenset()
        """The folders that the second listener still hears."""
        self._put_off = False

    @property
    def some_unheard(self) -> bool:
        return self._first.deaf or self._second.deaf

    def is_unheard(self, watcher: WorkspaceWatcher) -> bool:
        return self._first.deaf or (self._second.deaf and not watcher.on_screen)

    def follow_folders(self, *, patient: bool) -> None:
        """With `patient`, more folders are on their way, so the second listener is not started yet."""
        watchers = self._watchers()
        replaced = [self._replaced.pop() for _ in range(len(self._replaced))]
        moved = [watcher for watcher in watchers if watcher.folders_moved]
        if not (moved or replaced or self._put_off):
            return
        for watcher in moved:
            watcher.follow_folders()
        if replaced:
            below = tuple(f"{folder}/" for folder in replaced)
            self._settled = frozenset(each for each in self._settled if not f"{each}/".startswith(below))
        shown = frozenset().union(*(each.folders for each in watchers if each.on_screen))
        others = frozenset().union(*(each.folders for each in watchers if not each.on_screen))
        many = len(others - self._settled) > _MOST_OFF_SCREEN
        self._put_off = many and patient
        if many and not patient:
            self._settled = others
            self._second.listen_to(others, afresh=True)
        rest = others & self._first.folders if self._put_off else others - self._settled
        self._first.listen_to(shown | rest, afresh=not self._first.folders.isdisjoint(replaced))

    def stop(self) -> None:
        for listener in (self._first, self._second):
            listener.stop()
        for listener in (self._first, self._second):
            listener.join()

    def _heard(self, paths: set[str]) -> None:
        for watcher in self._watchers():
            concerned = {path: parts for path in paths if (parts := watcher.parts_at(path))}
            self._ask(watcher, {part for parts in concerned.values() for part in parts})
            # A deleted folder's inode is often given to its successor, so any event on a folder counts.
            if folders := [path for path in concerned if path in watcher.folders or os.path.isdir(path)]:
                watcher.folders_moved = True
                self._replaced.extend(folders)
                self._wake()

    def _missed(self, folders: frozenset[str]) -> None:
        for watcher in self._watchers():
            if not folders.isdisjoint(watcher.own_folders):
                # Folders may have appeared in that time too.
                watcher.folders_moved = True
                self._ask(watcher, PARTS)
        self._wake()
