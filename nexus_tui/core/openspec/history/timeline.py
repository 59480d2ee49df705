"""A spec's history: which changes and commits edited it, when, by whom and why."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base import git
from nexus_tui.core.base.errors import NotFound
from nexus_tui.core.base.spelling import with_suggestion
from nexus_tui.core.openspec.history.git_log import Blob, Commit, GitLog, read_log
from nexus_tui.core.openspec.history.reasons import reason_for
from nexus_tui.core.openspec.history.versions import ArchivedDelta, SpecPast, day_of, text_in
from nexus_tui.core.openspec.history.wording import distance, words
from nexus_tui.core.openspec.library import Library, same_name
from nexus_tui.core.openspec.parse.boundaries import own_text
from nexus_tui.core.openspec.parse.deltas import Operation
from nexus_tui.core.openspec.parse.requirements import folded, plain_name
from nexus_tui.core.openspec.records import DATED


class Touch(NamedTuple):
    """What one change or commit did to one requirement."""

    operation: Operation
    name: str
    old: str | None
    """None if no record of the earlier text is left. For a rename, the earlier name."""
    new: str


@dataclass(slots=True, eq=False)
class TimelineEntry:
    day: str
    moment: float
    why: str
    archived_as: str | None = None
    """None for an edit that was committed without a change."""
    commit: Commit | None = None
    author: str | None = None
    """Who first committed the change, which need not be who archived it."""
    touches: list[Touch] = field(default_factory=list)
    begun: float = 0.0
    """Orders the changes that one commit archived."""

    @property
    def change(self) -> str | None:
        return self.archived_as and DATED.sub("", self.archived_as)


class Timeline(NamedTuple):
    entries: list[TimelineEntry]
    """Newest first."""
    gap: str | None
    """Why authors and direct edits may be missing."""


def timeline(library: Library, spec_id: str, requirement: str | None = None) -> Timeline:
    """With `requirement`, a name or a number, only what touched it under any of its names."""
    spec_id = same_name(spec_id, library.spec_ids) or spec_id
    past, log, path = SpecPast(library, spec_id), GitLog.of(library), library.spec_path(spec_id)
    if spec_id not in library.spec_ids and not past.archived:
        raise NotFound(with_suggestion(f"There is no spec “{spec_id}”", spec_id, library.spec_ids))
    log.load({path: path})
    entries = list(_archived(library, past))
    gap = log.failure and f"Git cannot tell the history: {log.failure}"
    if log.exists and not gap:
        try:
            _find_authors(library, entries, log.is_shallow)
        except git.GitFailed as error:
            gap = f"Git cannot tell the history: {error}"
    # Git knows the order within a day, where the folders' times are lost in a clone.
    entries.sort(key=_order)
    _fill_earlier_texts(entries)
    entries = sorted([*entries, *_direct_edits(log, path, entries)], key=_order)[::-1]
    if requirement:
        entries = _only(entries, _find_name(library, spec_id, entries, requirement))
    return Timeline(
        entries, gap or ("This shallow clone lacks the older commits" if log.is_shallow else None)
    )


def _order(entry: TimelineEntry) -> tuple[str, float, float]:
    return (entry.day, entry.moment, entry.begun)


def _archived(library: Library, past: SpecPast) -> Iterator[TimelineEntry]:
    for archived in reversed(past.archived):
        name, event = archived.folder.name, archived.event
        if touches := list(_touches(archived, past)):
            yield TimelineEntry(event.day, event.moment, reason_for(library, name), name, touches=touches)


def _touches(archived: ArchivedDelta, past: SpecPast) -> Iterator[Touch]:
    yield from (Touch("RENAMED", new, old, new) for old, new, _ in archived.delta.renamed)
    for operation, block in archived.delta.blocks:
        old = "" if operation == "ADDED" else past.replaced_by(archived.folder.name, [block.name])
        yield Touch(operation, block.name, old, "" if operation == "REMOVED" else own_text(block))


def _fill_earlier_texts(entries: list[TimelineEntry]) -> None:
    texts: dict[str, str] = {}
    for entry in entries:
        for at, touch in enumerate(entry.touches):
            if touch.operation != "RENAMED":
                entry.touches[at] = (
                    touch if touch.old is not None else touch._replace(old=texts.get(touch.name))
                )
                texts[touch.name] = touch.new
            elif text := texts.pop(touch.old or "", None):
                texts[touch.name] = text.replace(touch.old or "", touch.name, 1)


def _find_authors(library: Library, entries: list[TimelineEntry], is_shallow: bool) -> None:
    # A change whose name begins with a date keeps that name in the archive.
    folders = [
        (f"changes/archive/{each.archived_as}", f"changes/{each.change}", f"changes/{each.archived_as}")
        for each in entries
    ]
    paths = [f"openspec/{folder}" for places in folders for folder in places]
    added: dict[str, list[Commit]] = {}
    if paths and git.head(library.root.path):
        for path, revision in read_log(library.root.path, paths, "--diff-filter=A"):
            parts = path.split("/")
            # The oldest commit of a shallow clone seems to add everything.
            if revision.commit.has_parent or not is_shallow:
                added.setdefault("/".join(parts[1 : 4 if parts[2] == "archive" else 3]), []).append(
                    revision.commit
                )
    used: dict[str, float] = {}
    for entry, (archived, undated, dated) in zip(entries, folders, strict=True):
        opened = dated if dated in added else undated
        if archived in added:
            entry.commit = added[archived][-1]
            entry.moment = entry.commit.committed
        # A change's name can be used again once it is archived.
        earlier = [
            each for each in added.get(opened, []) if used.get(opened, 0) < each.committed <= entry.moment
        ]
        first = earlier[-1] if earlier else entry.commit
        if first:
            entry.author, entry.begun, used[opened] = first.author, first.committed, entry.moment


def _direct_edits(log: GitLog, path: Path, archived: list[TimelineEntry]) -> Iterator[TimelineEntry]:
    """The commits whose edits no archived change accounts for. The others show what each change really replaced."""
    unclaimed = [(entry, at) for entry in archived for at in range(len(entry.touches))]
    for revision in reversed(log.revisions(path)):
        commit, older, newer = revision.commit, log.content_before(revision), log.content(revision)
        # A merge only repeats the edits of the commits that it brings in.
        if not commit.has_parent or len(revision.earlier_blobs) > 1:
            continue
        own = [each for each in _differences(older, newer) if not _claim(each, commit, unclaimed, archived)]
        if own:
            yield TimelineEntry(
                day_of(commit.committed), commit.committed, commit.subject, None, commit, commit.author, own
            )


def _differences(older: Blob | None, newer: Blob | None) -> Iterator[Touch]:
    before, after = older.by_name if older else {}, newer.by_name if newer else {}
    changed = [name for name in {**before, **after} if name and before.get(name) != after.get(name)]
    texts = {name: (text_in(older, [name]) or "", text_in(newer, [name]) or "") for name in changed}
    gone = {words(old): name for name, (old, new) in texts.items() if old and not new}
    renamed = {
        name: gone.pop(words(new)) for name, (old, new) in texts.items() if not old and words(new) in gone
    }
    for name, (old, new) in texts.items():
        if name in renamed:
            yield Touch("RENAMED", name, renamed[name], name)
        elif words(old) != words(new) and name not in renamed.values():
            yield Touch("ADDED" if not old else "MODIFIED" if new else "REMOVED", name, old, new)


def _claim(
    touch: Touch, commit: Commit, unclaimed: list[tuple[TimelineEntry, int]], archived: list[TimelineEntry]
) -> bool:
    """Whether an archived change made this edit. Some teams merge a delta into the spec before they archive it."""
    renamed_away = (each.old for entry in archived for each in entry.touches if each.operation == "RENAMED")
    if touch.operation == "REMOVED" and touch.name in renamed_away:
        return True
    alike = [
        (entry, at)
        for entry, at in unclaimed
        if entry.touches[at].name == touch.name
        and (entry.touches[at].operation == "RENAMED") == (touch.operation == "RENAMED")
    ]
    same_text = [(entry, at) for entry, at in alike if words(entry.touches[at].new) == words(touch.new)]
    claims = [(entry, at) for entry, at in alike if entry.commit == commit] or same_text[:1]
    if claims and touch.old and touch.operation != "RENAMED":
        texts = [touch.old]
        for entry, at in claims:
            # A commit that archives several changes does not show what each found. Its own words do.
            new = touch.new if len(claims) == 1 else entry.touches[at].new
            entry.touches[at] = entry.touches[at]._replace(
                old=min(texts, key=partial(distance, copy=new)), new=new
            )
            texts.append(new)
    for claim in claims:
        unclaimed.remove(claim)
    return bool(claims)


def _find_name(library: Library, spec_id: str, entries: list[TimelineEntry], wanted: str) -> str:
    spec = library.spec(spec_id)
    present = list(spec.value.by_name) if spec else []
    touches = [touch for entry in entries for touch in entry.touches]
    former = (touch.old or "" for touch in touches if touch.operation == "RENAMED")
    names = list(dict.fromkeys([*present, *(touch.name for touch in touches), *former]))
    numbered = (name for number, name in enumerate(present, 1) if str(number) == wanted)
    alike = (name for name in names if folded(name) == folded(plain_name(wanted)))
    if name := same_name(wanted, names) or next(alike, None) or next(numbered, None):
        return name
    raise NotFound(with_suggestion(f"{spec_id} has never had a requirement “{wanted}”", wanted, names))


def _only(entries: list[TimelineEntry], name: str) -> list[TimelineEntry]:
    """Follows the requirement back through its renames."""
    for entry in entries:
        if any(each.name == name for each in entry.touches):
            kept = [each for each in entry.touches if each.name == name]
        else:
            kept = [each for each in entry.touches if each.operation == "RENAMED" and each.old == name]
        name = next((each.old or name for each in kept if each.operation == "RENAMED"), name)
        entry.touches = kept
    return [entry for entry in entries if entry.touches]
