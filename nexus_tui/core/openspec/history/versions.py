"""Gathers the earlier versions of a spec's requirements, from git, the archive and our own records."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base.disk import files
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.disk.records import load_record, save_record
from nexus_tui.core.base.errors import BadFile, Error
from nexus_tui.core.base.home import Home
from nexus_tui.core.base.log import surviving
from nexus_tui.core.openspec.history.git_log import Blob, GitLog
from nexus_tui.core.openspec.history.wording import words
from nexus_tui.core.openspec.library import Library
from nexus_tui.core.openspec.parse.boundaries import own_text
from nexus_tui.core.openspec.parse.deltas import Delta
from nexus_tui.core.openspec.parse.requirements import composed
from nexus_tui.core.openspec.parse.specs import SpecText
from nexus_tui.core.openspec.records import DATED
from nexus_tui.core.openspec.roots import Root

_MENTION = re.compile(r"[Rr](?i:equirement):(.+)")

Replaced = dict[str, dict[str, str]]
"""The texts that one archive replaced, by spec and requirement."""


class SpecEdit(NamedTuple):
    """An edit to a spec: who made it, and when."""

    by: str
    day: str
    moment: float
    """Orders the events of one day."""
    exact: bool = True
    """False if the edit may have been made much earlier than this."""


class Version(NamedTuple):
    text: str
    ended: SpecEdit


class Written(NamedTuple):
    """A requirement as an archived change wrote it."""

    text: str
    event: SpecEdit
    is_new: bool


def day_of(moment: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(moment))


def remember_replaced(home: Home, root: Root, archived_as: str, replaced: Replaced) -> None:
    """Outside git, nothing else can tell later what an archive replaced."""
    with surviving(Error):
        if replaced:
            save_record(_records(home, root) / f"{archived_as}.json", {"replaced": replaced}, sync=False)


def _records(home: Home, root: Root) -> Path:
    return home.folder_for(root.path) / "replaced"


def _replaced_text(spec_id: str, names: list[str], record: Raw) -> str:
    texts = record["replaced"][spec_id]
    return str(texts[next((name for name in names if name in texts), "")])


def text_in(blob: Blob | None, names: list[str]) -> str | None:
    """The requirement's text in a committed spec, under the first of its names that is there."""
    name = next((name for name in names if name in blob.by_name), None) if blob else None
    if blob is None or name is None:
        return None
    piece = blob.by_name[name]
    # The pieces were cut with no regard to fences and comments.
    if "<!--" in piece or piece.count("```") % 2 or piece.count("~~~") % 2:
        block = SpecText(blob.text).by_name.get(name)
        return own_text(block) if block else None
    return _first_block(piece)


@lru_cache(maxsize=128)
def _first_block(piece: str) -> str:
    return own_text(SpecText(f"## Requirements\n{piece}").requirements[0])


def archived_editors(library: Library) -> dict[str, list[str]]:
    """The names of the archived changes, by the first part of the id of each spec that they edit."""

    def index() -> dict[str, list[str]]:
        found, archive = defaultdict(list), str(library.root.archive)
        for name in library.archived_names:
            with suppress(OSError):
                for folder in os.listdir(f"{archive}/{name}/specs"):
                    found[composed(folder)].append(name)
        return dict(found)

    return library.remember("archived editors", [library.root.archive], index)


class ArchivedDelta:
    """There are hundreds, so each is parsed only once a requirement that it mentions is asked about."""

    def __init__(self, folder: Path, spec_id: str) -> None:
        self.folder, self._path = folder, f"{folder}/specs/{spec_id}/spec.md"
        self.mentions = composed("\n".join(_MENTION.findall(text := self._read())))
        self.has_renames = "TO:" in text
        # Moving a folder into the archive sets its ctime.
        moved = stamp.ctime_ns / 1e9 if (stamp := files.stamp(folder)) else 0.0
        dated = DATED.match(folder.name) is not None
        self.event = SpecEdit(folder.name, folder.name[:10] if dated else day_of(moved), moved, dated)

    @cached_property
    def delta(self) -> Delta:
        return Delta(self._read()).plain

    def _read(self) -> str:
        try:
            return files.read_document(Path(self._path)) or ""
        except BadFile:
            return ""


class SpecPast:
    """One spec's past. The git log must have loaded it."""

    def __init__(self, library: Library, spec_id: str, without: Collection[str] = ()) -> None:
        """For the past as of an earlier moment, `without` names the later commits and archived changes."""
        self._library, self._spec_id, self._path = library, spec_id, library.spec_path(spec_id)
        self._without = without

    @property
    def archived(self) -> list[ArchivedDelta]:
        """The archived deltas of this spec, newest first."""
        library, spec_id = self._library, self._spec_id

        def read() -> list[ArchivedDelta]:
            names = archived_editors(library).get(composed(spec_id.partition("/")[0]), [])
            folders = (library.root.archive / name for name in names)
            found = (
                library.remember((each, spec_id), [each], partial(ArchivedDelta, each, spec_id))
                for each in folders
            )
            return sorted(
                (each for each in found if each.mentions), key=lambda each: each.event[1:3], reverse=True
            )

        every = library.remember(("archived", spec_id), [library.root.archive], read)
        return [each for each in every if each.folder.name not in self._without] if self._without else every

    def names_of(self, name: str) -> list[str]:
        """A requirement's present name, then those that archived changes renamed it from."""
        names = [name]
        for each in self.archived:
            if each.has_renames and names[-1] in each.mentions:
                names += [rename.old for rename in each.delta.renamed if rename.new == names[-1]][:1]
        return names

    def was_removed(self, name: str) -> bool:
        """Whether an archived change removed a requirement of this name."""
        deltas = (each.delta for each in self.archived if name in each.mentions)
        return any(block.name == name for delta in deltas for block in delta.removed)

    def written(self, names: list[str]) -> list[Written]:
        """What archived changes made of the requirement, newest first."""
        return [
            Written(own_text(block), each.event, operation == "ADDED")
            for each in self.archived
            if any(name in each.mentions for name in names)
            for operation, block in each.delta.blocks
            if block.name in names and operation != "REMOVED"
        ]

    def versions(self, names: list[str], current: str) -> list[Version]:
        """Every known text of the requirement other than `current`, the most recently replaced first."""
        written = self.written(names)
        stamp = files.stamp(self._path)
        modified = stamp.modified if stamp else time.time()
        unrecorded = SpecEdit("an edit of the spec", day_of(modified), modified)
        found: dict[tuple[str, ...], Version] = {}
        # Git comes first: it knows when an edit reached this branch, which may be long after it was archived.
        for version in (
            *self._committed(names, current, written, unrecorded),
            *self._archived(names, written, unrecorded),
        ):
            found.setdefault(words(version.text), version)
        found.pop(words(current), None)
        return sorted(found.values(), key=lambda each: each.ended[1:3], reverse=True)

    def _committed(
        self, names: list[str], current: str, written: list[Written], unrecorded: SpecEdit
    ) -> Iterator[Version]:
        log = GitLog.of(self._library)
        archives = {words(each.text): each.event for each in reversed(written)}
        later, ended = words(current), archives.get(words(current), unrecorded)
        for revision in log.revisions(self._path):
            if revision.commit.id in self._without or (text := text_in(log.content(revision), names)) is None:
                continue
            if words(text) != later:
                yield Version(text, ended)
            later, commit = words(text), revision.commit
            by = archives[later].by if later in archives else f"commit {commit.id[:7]}"
            ended = SpecEdit(by, day_of(commit.committed), commit.committed)

    def _archived(self, names: list[str], written: list[Written], unrecorded: SpecEdit) -> Iterator[Version]:
        ended = unrecorded._replace(exact=False)
        for each in written:
            yield Version(each.text, ended)
            ended = each.event
            if not each.is_new and (text := self.replaced_by(ended.by, names)):
                yield Version(text, ended)

    def replaced_by(self, archived_as: str, names: list[str]) -> str | None:
        """The text that this archived change replaced, if we were the ones who archived it."""
        library, file = self._library, f"{archived_as}.json"
        folder = library.remember_briefly("records", lambda: _records(library.home, library.root))
        recorded = library.remember_briefly(folder, lambda: {each.name for each in files.entries(folder)})
        return (
            load_record(folder / file, partial(_replaced_text, self._spec_id, names))
            if file in recorded
            else None
        )
