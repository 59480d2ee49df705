"""What needs the user across several workspaces, and which of that is new."""

from collections.abc import Hashable, Iterable, Sequence

from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.live.activity import issue_key
from nexus_tui.core.live.snapshot import Snapshot
from nexus_tui.core.needs import attention
from nexus_tui.core.needs.kinds import RANKS, Kind, Need
from nexus_tui.core.openspec.records import DATED
from nexus_tui.core.sessions.models import AgentMatter

_FORGET_SECONDS = 600
_COMMITTED = (Kind.INVALID, Kind.FINISHED)


def gather(snapshots: Sequence[Snapshot], now: float) -> list[Need]:
    """Most pressing first, and within one kind in the order of `snapshots`."""
    found = list(attention.needs(snapshots[0], now))
    if len(snapshots) == 1:
        return found
    seen = {_shared(snapshots[0], need) for need in found} - {None}
    for snapshot in snapshots[1:]:
        more = [need for need in attention.needs(snapshot, now) if _shared(snapshot, need) not in seen]
        if any(need.kind in _COMMITTED for need in more) and (
            done := _archived_only_in(snapshots[0], snapshot)
        ):
            more = [need for need in more if not (need.kind in _COMMITTED and need.ref in done)]
        seen |= {_shared(snapshot, need) for need in more} - {None}
        found += more
    return sorted(found, key=lambda need: RANKS[need.kind])


def _archived_only_in(ahead: Snapshot, behind: Snapshot) -> set[str]:
    """The changes that are archived in the worktree `ahead`, but not yet in `behind`."""
    ours, theirs = (
        {
            (state.root.package, name)
            for state in (each.specs.own_roots if each.specs else ())
            for name in state.archived
        }
        for each in (ahead, behind)
    )
    related = ahead.repository and ahead.repository == behind.repository
    labels = (":".join(filter(None, (package, DATED.sub("", name, 1)))) for package, name in ours - theirs)
    return {f"change:{label}" for label in labels} if related else set()


def _shared(snapshot: Snapshot, need: Need) -> Hashable:
    """A key that is equal for the same need in two workspaces, such as an error in a file that both have."""
    if need.kind in _COMMITTED:
        return (snapshot.repository, need.kind, need.ref, need.title)
    # One workspace may lie inside another.
    if isinstance(need.about, AgentMatter):
        return need.identity
    if isinstance(need.about, Diagnostic) and need.about.file:
        return (need.about.file, need.about.code, need.title)
    return need.ref if (need.ref or "").startswith("automation:") else None


class Newness:
    """Picks out the new needs. Those found at the start are not new, nor are those that were only briefly gone."""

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
                self._last_seen.pop((root, Kind.DECIDE, issue_key(snapshot.plan, issue)), None)
        return new
