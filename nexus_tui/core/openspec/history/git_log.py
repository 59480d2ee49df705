"""The committed versions of a root's files. Many files are read with a few runs of git, and kept until HEAD moves."""

import os
import re
import threading
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import accumulate, chain, groupby
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base import git, limits
from nexus_tui.core.base.disk import files
from nexus_tui.core.base.git import Git
from nexus_tui.core.base.git.objects import find_objects, read_objects
from nexus_tui.core.openspec.library import Library
from nexus_tui.core.openspec.parse.requirements import header_name

_FORMAT = "--format=%x01%H%x00%P%x00%at%x00%ct%x00%aN%x00%s"
_BYTES_AT_ONCE = 3 * limits.MIB
_BEFORE_REQUIREMENT = re.compile(rb"\n(?=###[ \t]*+(?i:requirement):)")


class Commit(NamedTuple):
    id: str
    has_parent: bool
    """False for a repository's first commit, and for the oldest that a shallow clone has."""
    authored: int
    committed: int
    author: str
    subject: str


class Revision(NamedTuple):
    commit: Commit
    blob: str | None
    """None if the commit deleted the file."""
    earlier_blobs: tuple[str | None, ...]
    """The file in each parent of the commit."""


def read_log(folder: Path, paths: list[str], *options: str) -> Iterator[tuple[str, Revision]]:
    """Each change to a file at or under `paths`, newest first. Paths are relative to `folder`."""
    words = ("log", "-z", "--raw", "-c", "--root", "--no-abbrev", "--no-renames", "--no-follow", "--no-color")
    # Given on standard input, the paths can be any number. One with a line break in it cannot be given there.
    request = "".join(f"{path}\n" for path in ["HEAD", "--", *paths] if "\n" not in path)
    printed = (
        Git(folder)
        .look("--literal-pathspecs", *words, *options, _FORMAT, "--stdin", input=os.fsencode(request))
        .data
    )
    top = git.top_level(folder) or folder
    prefix = "" if top == folder else f"{folder.relative_to(top).as_posix()}/"
    for entry in (b"\0" + printed).split(b"\0\x01")[1:]:
        name, parents, authored, committed, author, subject, *changed = entry.split(b"\0")
        texts = (each.decode(errors="replace") for each in (author, subject))
        commit = Commit(name.decode(), bool(parents), int(authored or 0), int(committed or 0), *texts)
        changed = [each for each in changed if each.strip()]
        for modes, path in zip(changed[::2], changed[1::2], strict=True):
            # A mode for each parent and for the result, then as many ids, then a status.
            fields = modes.decode().split()
            *earlier, blob = (each if each.strip("0") else None for each in fields[len(fields) // 2 : -1])
            yield os.fsdecode(path).removeprefix(prefix), Revision(commit, blob, tuple(earlier))


def head_files(folder: Path) -> list[Path]:
    """The files that change when HEAD moves or more history is fetched. Empty outside git."""
    top = git.top_level(folder)
    own, common = git.git_folder(folder), top and git.common_folder(top)
    if not (own and common):
        return []
    shared = ("shallow", "reftable/tables.list", f"refs/heads/{git.branch(folder)}")
    return [own / "HEAD", own / "logs/HEAD", *(common / each for each in shared)]


class Blob:
    """A Markdown file in pieces, one for each requirement. Versions of a spec share most of their pieces."""

    def __init__(self, pieces: list[tuple[str | None, str]]) -> None:
        self._pieces = pieces

    @cached_property
    def by_name(self) -> dict[str | None, str]:
        return dict(self._pieces)

    @property
    def text(self) -> str:
        return "\n".join(text for _, text in self._pieces).lstrip("\ufeff")


class GitLog:
    def __init__(self, folder: Path) -> None:
        self._folder, top = folder, git.top_level(folder)
        common = top and git.common_folder(top)
        # A folder with nothing but a HEAD file names a branch, but has no history to lose.
        self.exists = common is not None and any(
            os.path.exists(common / each) for each in ("objects", "config")
        )
        self.is_shallow = common is not None and os.path.exists(common / "shallow")
        self.failure: str | None = None
        """Git's own words, if it could not tell the history."""
        self._revisions: dict[str, list[Revision]] = {}
        self._loading: threading.Thread | None = None
        self._ids: dict[str, str] = {}
        self._blobs: dict[str, Blob] = {}
        self._pieces: dict[str, tuple[str | None, str]] = {}

    @classmethod
    def of(cls, library: Library) -> "GitLog":
        folder = library.root.path
        stamps = library.remember_briefly("head", lambda: [files.stamp(path) for path in head_files(folder)])
        return library.remember_stamped("git", stamps, lambda: cls(folder))

    def start_loading(self, specs_by_delta: Mapping[Path, Path]) -> None:
        """Lets git work while the caller goes on. The next `load` waits for it."""
        self.load({})
        self._loading = threading.Thread(target=self._load, args=[specs_by_delta], daemon=True)
        self._loading.start()

    def load(self, specs_by_delta: Mapping[Path, Path]) -> None:
        """Reads the history of these deltas and their specs, and each spec as of its delta's commits."""
        if self._loading:
            self._loading.join()
        self._load(specs_by_delta)

    def _load(self, specs_by_delta: Mapping[Path, Path]) -> None:
        pairs = [(self._name(delta), self._name(spec)) for delta, spec in specs_by_delta.items()]
        new = {name: list[Revision]() for pair in pairs for name in pair if name not in self._revisions}
        if not new or not self.exists or self.failure:
            return
        try:
            for name, revision in self._log(list(new)):
                new.get(name, []).append(revision)
            places = [f"{each.commit.id}:./{spec}" for delta, spec in pairs for each in new.get(delta, ())]
            versions = ((each.blob, each.earlier_blobs[0]) for each in chain(*new.values()))
            changed = list(dict.fromkeys(filter(None, chain(*versions))))
            self._read_blobs(changed, places)
            self._revisions |= new
        except git.GitFailed as error:
            self.failure = str(error)

    def revisions(self, path: Path) -> list[Revision]:
        """Of a file that has been loaded, newest first."""
        return [] if self.failure else self._revisions.get(self._name(path), [])

    def content(self, revision: Revision) -> Blob | None:
        return self._blobs.get(revision.blob or "")

    def content_before(self, revision: Revision) -> Blob | None:
        return self._blobs.get(revision.earlier_blobs[0] or "")

    def spec_as_of(self, commit: Commit, spec: Path) -> Blob | None:
        return self._blobs.get(self._ids.get(f"{commit.id}:./{self._name(spec)}", ""))

    def read(self, commit: str, path: Path) -> Blob | None:
        """Any file as of any commit. Unlike the others, this runs git."""
        self._read_blobs([], [place := f"{commit}:./{self._name(path)}"])
        return self._blobs.get(self._ids.get(place, ""))

    def _name(self, path: Path) -> str:
        return str(path)[len(str(self._folder)) + 1 :]

    def _log(self, names: list[str]) -> list[tuple[str, Revision]]:
        try:
            # `--remove-empty` ends the walk where the files begin, which matters in a long history.
            return list(read_log(self._folder, names, "--remove-empty"))
        except git.GitFailed:
            if git.head(self._folder) is None:
                return []
            raise

    def _read_blobs(self, ids: list[str], places: list[str]) -> None:
        """Each of `ids` must exist. A place is `commit:path`, and may not."""
        found = find_objects(Git(self._folder), [*ids, *places])
        if not found.keys() >= set(ids):
            raise git.GitFailed("this clone lacks the content of older commits")
        self._ids |= {name: each.id for name, each in found.items()}
        sizes = {each.id: each.size for each in found.values() if each.id not in self._blobs}
        # All the versions of a large spec at once would take tens of megabytes.
        totals = accumulate(sizes.values())
        for _, batch in groupby(sizes, lambda _: next(totals) // _BYTES_AT_ONCE):
            for blob_id, data in read_objects(Git(self._folder), batch).items():
                self._blobs[blob_id] = Blob(list(map(self._piece, _BEFORE_REQUIREMENT.split(data))))

    def _piece(self, data: bytes) -> tuple[str | None, str]:
        text = data.decode(errors="replace")
        if (piece := self._pieces.get(text)) is None:
            piece = self._pieces[text] = (header_name(text.partition("\n")[0]), text)
        return piece
