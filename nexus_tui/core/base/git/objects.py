"""Asks git about many objects in one call."""

import io
import os
from collections.abc import Iterable
from typing import NamedTuple

from nexus_tui.core.base.git.commands import Git, GitFailed


class GitObject(NamedTuple):
    id: str
    kind: str
    size: int


def find_objects(git: Git, names: Iterable[str]) -> dict[str, GitObject]:
    """A name is an id or `commit:path`. One that leads to no object is left out."""
    asked = list(dict.fromkeys(names))
    answers = zip(asked, _cat_file(git, "--batch-check", asked).splitlines(), strict=True)
    return {name: _header(answer) for name, answer in answers if not answer.endswith(b" missing")}


def read_objects(git: Git, ids: Iterable[str]) -> dict[str, bytes]:
    asked = list(dict.fromkeys(ids))
    stream, found = io.BytesIO(_cat_file(git, "--batch", asked)), {}
    for each in asked:
        if (line := stream.readline()).endswith(b" missing\n"):
            raise GitFailed(f"git has no object {each}")
        found[each] = stream.read(_header(line).size)
        stream.readline()
    return found


def _cat_file(git: Git, option: str, names: list[str]) -> bytes:
    request = os.fsencode("".join(f"{each}\n" for each in names))
    return git.look("cat-file", "--buffer", option, input=request).data if names else b""


def _header(line: bytes) -> GitObject:
    object_id, kind, size = line.decode().split()
    return GitObject(object_id, kind, int(size))
