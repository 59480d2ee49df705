"""The files of a diff, and the lines of one file in both of its versions. Nothing here runs git."""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Literal, Protocol

from nexus_tui.core.base.diffs.diff import diff
from nexus_tui.core.base.text import digest
from nexus_tui.core.base.values import immutable

Side = Literal["old", "new"]
Status = Literal["added", "deleted", "modified", "renamed", "unchanged"]

_OTHER_SIGN: dict[Side, bytes] = {"old": b"+", "new": b"-"}
_OPENING_LINES = 80
_HUNK_HEADER = re.compile(rb"^@@ .*\n", re.MULTILINE)


@immutable
class DiffFile:
    path: str
    status: Status
    old_path: str = ""
    old_mode: str = ""
    new_mode: str = ""
    old_id: str = ""
    new_id: str = ""
    """Names the content. An id or a mode is empty on the side where the file does not exist."""

    @property
    def version(self) -> str:
        """Differs whenever the file must be read again."""
        return f"{self.new_mode}:{self.new_id}"


class Lines:
    """Every line of a file, with its removed and added lines in place. A line is decoded only when asked for."""

    def __init__(self, signed: list[bytes] | None = None, remark: str = "") -> None:
        """Each of `signed` starts with a space, `-` or `+`. `remark` says why a file shows no lines."""
        self._signed, self.remark = signed or [], remark
        self.signs = bytes(map(itemgetter(0), self._signed))
        self.unended: set[int] = set()
        """The last line of a version, if no line break follows it."""
        while (at := self.signs.find(b"\\")) >= 0:
            self.unended.add(at - 1)
            del self._signed[at]
            self.signs = self.signs[:at] + self.signs[at + 1 :]

    @classmethod
    def of_patch(cls, patch: bytes) -> "Lines":
        """From git's patch of one file, made with enough context that it is a single hunk."""
        header = _HUNK_HEADER.search(patch)
        signed = patch[header.end() :].split(b"\n")[:-1] if header else []
        # With `diff.suppressBlankEmpty`, git leaves out the space before an empty line that stays.
        return cls([each or b" " for each in signed] if b"" in signed else signed)

    @classmethod
    def of_content(cls, content: bytes, sign: bytes) -> "Lines":
        """A file whose lines were all added, all removed or all kept."""
        signed = (sign + content.replace(b"\n", b"\n" + sign)).split(b"\n")
        return cls(signed[:-1] if signed[-1] == sign else [*signed, b"\\"])

    @classmethod
    def of_openings(cls, old: bytes, new: bytes) -> "Lines | None":
        """The top of a diff, from the first bytes of both versions. None if nothing there has changed."""
        heads = (each.decode("latin-1").split("\n")[:-1][:_OPENING_LINES] for each in (old, new))
        steps = diff(*heads)
        # After the last line that they share, each version has merely been cut off.
        end = max((at for at, (sign, _) in enumerate(steps) if sign == " "), default=0)
        lines = cls([(sign + text).encode("latin-1") for sign, text in steps[:end]])
        return lines if any(lines.counts) else None

    def __len__(self) -> int:
        return len(self.signs)

    @cached_property
    def counts(self) -> tuple[int, int]:
        """How many lines were added, and how many removed."""
        return self.signs.count(b"+"), self.signs.count(b"-")

    def sign(self, at: int) -> str:
        return chr(self.signs[at])

    def text(self, at: int) -> str:
        return self._signed[at][1:].removesuffix(b"\r").decode(errors="replace")

    def ends_in_return(self, at: int) -> bool:
        return self._signed[at].endswith(b"\r")

    def side(self, at: int) -> Side:
        """The version that a line is known by: the new one, unless the line was removed."""
        return "old" if self.sign(at) == "-" else "new"

    def is_on(self, at: int, side: Side) -> bool:
        return self.signs[at] != _OTHER_SIGN[side][0]

    def number(self, at: int, side: Side | None = None) -> int:
        """The line's number in that version. A line that is not in it gets the number of the one before."""
        return at + 1 - self.signs.count(_OTHER_SIGN[side or self.side(at)], 0, at + 1)

    def index(self, side: Side, number: int) -> int:
        """Where the line of that number is, or the last line if the file is shorter."""
        return min(len(self) - 1, bisect_left(range(len(self)), number, key=lambda at: self.number(at, side)))

    def locate(self, side: Side, number: int, text: str) -> int | None:
        """The line that reads `text` and is nearest to where it once was."""
        near = self.index(side, number)
        if near >= 0 and self.text(near) == text and self.is_on(near, side):
            return near
        same = (at for at in range(len(self)) if self.text(at) == text and self.is_on(at, side))
        return min(same, key=lambda at: abs(at - near), default=None)


class Diff(Protocol):
    """Files to be read line by line. Each method may be slow, and may raise an `Error`."""

    @property
    def files(self) -> Sequence[DiffFile]: ...

    def lines(self, file: DiffFile) -> Lines: ...

    def opening(self, file: DiffFile) -> Lines | None:
        """For a file whose `lines` are slow to get: the first few, to show meanwhile."""

    def counts(self) -> Mapping[str, tuple[int, int]]:
        """The added and removed lines of each text file, by its path."""

    def paths_holding(self, text: str) -> set[str]:
        """The files that hold `text`, in any case."""


class Documents:
    """Whole documents in the form of a diff that changes nothing, so that their lines can be commented on."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self._texts = texts
        self.files = [DiffFile(path, "unchanged", new_id=digest(text)) for path, text in texts.items()]

    def lines(self, file: DiffFile) -> Lines:
        return Lines.of_content(self._texts[file.path].encode(errors="replace"), b" ")

    def opening(self, file: DiffFile) -> None:
        return None

    def counts(self) -> Mapping[str, tuple[int, int]]:
        return {}

    def paths_holding(self, text: str) -> set[str]:
        return {path for path, content in self._texts.items() if text.lower() in content.lower()}
