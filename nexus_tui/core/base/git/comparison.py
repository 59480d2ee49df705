"""Compares two trees. Listing the files reads no content, and a file's lines are read when someone asks for them."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache

from nexus_tui.core.base import limits
from nexus_tui.core.base.diffs.patches import DiffFile, Lines, Status
from nexus_tui.core.base.git.commands import Git, GitFailed
from nexus_tui.core.base.git.objects import find_objects
from nexus_tui.core.base.text import byte_size

_STATUSES: dict[str, Status] = {"A": "added", "D": "deleted", "R": "renamed"}
_SUBMODULE = "160000"
# More lines of context than a file can have, so that a patch holds the whole file.
_WHOLE_FILE = f"-U{limits.DOCUMENT_BYTES}"
_PATHS_PER_SEARCH = 200
_SLOW_BYTES, _OPENING_BYTES = 256 * 1024, 8 * 1024


class Comparison:
    def __init__(self, git: Git, old: str, new: str, keep: Callable[[str], bool] = lambda _: True) -> None:
        """`old` and `new` name trees or commits. Only the paths that `keep` accepts are listed."""
        self._git, self._trees = git, (old, new)
        self._sizes = cache(self._ask_sizes)
        self.files = [file for file in _parse_files(self._diff_tree("--raw")) if keep(file.path)]

    def lines(self, file: DiffFile) -> Lines:
        if _SUBMODULE in (file.old_mode, file.new_mode):
            ends = (each[:8] or "nothing" for each in (file.old_id, file.new_id))
            return Lines(remark="A submodule: {} → {}".format(*ends))
        if file.old_id == file.new_id:
            return Lines(remark="The content is the same.")
        ids = tuple(filter(None, (file.old_id, file.new_id)))
        sizes = self._sizes(ids)
        shown = " → ".join(map(byte_size, sizes))
        if max(sizes) > limits.DOCUMENT_BYTES:
            return Lines(remark=f"Too large to show: {shown}")
        if len(ids) == 1:
            content = self._git.look("cat-file", "blob", *ids).data
        else:
            plain = ("--text", "--no-color", "--diff-algorithm=myers", _WHOLE_FILE)
            content = self._git.look("diff", *plain, *ids).data
        if b"\0" in content:
            return Lines(remark=f"A binary file: {shown}")
        if not content:
            return Lines(remark="An empty file.")
        return (
            Lines.of_patch(content)
            if len(ids) == 2
            else Lines.of_content(content, b"+" if file.new_id else b"-")
        )

    def opening(self, file: DiffFile) -> Lines | None:
        ids = (file.old_id, file.new_id)
        if not all(ids) or ids[0] == ids[1] or _SUBMODULE in (file.old_mode, file.new_mode):
            return None
        if not _SLOW_BYTES < max(self._sizes(ids)) <= limits.DOCUMENT_BYTES:
            return None
        old, new = map(self._first_bytes, ids)
        return None if b"\0" in old + new else Lines.of_openings(old, new)

    def counts(self) -> Mapping[str, tuple[int, int]]:
        fields, counts = iter(self._diff_tree("--numstat")), {}
        for entry in fields:
            added, removed, path = entry.split("\t", 2)
            if not path:
                _, path = next(fields), next(fields)
            if added != "-":
                counts[path] = (int(added), int(removed))
        return {file.path: counts[file.path] for file in self.files if file.path in counts}

    def paths_holding(self, text: str) -> set[str]:
        paths = sorted({path for file in self.files for path in (file.path, file.old_path) if path})
        search = (
            "--literal-pathspecs",
            "grep",
            "-l",
            "-z",
            "-i",
            "-F",
            "--no-color",
            "-e",
            text,
            *self._trees,
        )
        found = {
            hit.partition(":")[2]
            for at in range(0, len(paths), _PATHS_PER_SEARCH)
            for hit in self._git.look(*search, "--", *paths[at : at + _PATHS_PER_SEARCH], ok=(0, 1)).fields
        }
        return {file.path for file in self.files if found & {file.path, file.old_path}}

    def _diff_tree(self, form: str) -> list[str]:
        return self._git.look("diff-tree", "-r", "-z", "-M", form, *self._trees, "--").fields

    def _first_bytes(self, blob: str) -> bytes:
        with self._git.started("cat-file", "blob", blob, only_reads=True) as process:
            assert process.stdout
            return process.stdout.read(_OPENING_BYTES)

    def _ask_sizes(self, ids: tuple[str, ...]) -> list[int]:
        found = find_objects(self._git, ids)
        if found.keys() != set(ids):
            raise GitFailed("git no longer has this version of the file")
        return [found[each].size for each in ids]


def _parse_files(fields: list[str]) -> Iterator[DiffFile]:
    rest = iter(fields)
    for entry in rest:
        *facts, letter = entry[1:].split()
        old_path = next(rest) if letter[0] == "R" else ""
        present = (each if each.strip("0") else "" for each in facts)
        yield DiffFile(next(rest), _STATUSES.get(letter[0], "modified"), old_path, *present)
