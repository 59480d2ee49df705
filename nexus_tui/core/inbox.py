"""What needs the user across several workspaces, and which of that is new."""

from collections.abc import Hashable, Iterable, Sequence

from nexus_tui.core import attention
from nexus_tui.core.activity import issue_key
from nexus_tui.core.attention import Need
from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.snapshot import Snapshot

_FORGET_SECONDS = 600


def gather(snapshots: Sequence[Snapshot], now: float) -> list[Need]:
    """Most pressing first, and within one kind in the order of `snapshots`."""
    found = list(attention.needs(snapshots[0], now))
    if len(snapshots) == 1:
        return found
    seen = {_shared(snapshots[0], need) for need in found} - {None}
    for snapshot in snapshots[1:]:
        more = [need for need in attention.needs(snapshot, now) if _shared(snapshot, need) not in seen]
        seen |= {_shared(snapshot, need) for need in more} - {None}
        found += more
    return sorted(found, key=lambda need: attention.RANKS[need.kind])


def _shared(snapshot: Snapshot, need: Need) -> Hashable:
    """Equal for needs that are one thing seen twice: a committed file in two worktrees, or one of the user's own."""
    if need.kind in ("invalid", "finished"):
        return (snapshot.repository, need.kind, need.ref, need.title)
    if isinstance(need.about, Diagnostic) and need.about.file:
        return (need.about.file, need.about.code, need.title)
    return need.ref if (need.ref or "").startswith("automation:") else None


class Newness:
    """Tells each need once. What was there at the first look is not new, and nor is what only flickers."""

    def __init__(self) -> None:
        self._last_seen: dict[Hashable, float] = {}
        self._known: set[Hashable] = set()

    def sift(self, snapshots: Iterable[Snapshot], needs: Iterable[Need], now: float) -> list[Need]:
        by_root = {snapshot.paths.root: snapshot for snapshot in snapshots}
        keyed = {(need.root, need.kind, need.identity): need for need in needs}
        new = [need for key, need in keyed.items() if key not in self._last_seen and need.root in self._known]
        recent = {key: at for key, at in self._last_seen.items() if now - at < _FORGET_SECONDS}
        self._last_seen = recent | dict.fromkeys(keyed, now)
        self._known = {root for root, snapshot in by_root.items() if snapshot.complete}
        for root, snapshot in by_root.items():
            for issue in snapshot.plan.decided if snapshot.plan else ():
                assert snapshot.plan
                self._last_seen.pop((root, "decide", issue_key(snapshot.plan, issue)), None)
        return new
