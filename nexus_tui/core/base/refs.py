"""References, such as `nexus:7`: the plain text by which people name things."""

import re
from typing import Literal

SourceName = Literal["nexus", "change"]
"""How the references and the keys of each source of tasks begin."""

_KINDS_BY_PREFIX = {
    "": "nexus",
    "t": "task",
    "r": "run",
    "p": "project",
    "m": "milestone",
    "n": "note",
    "a": "automation",
    "app": "app",
}


def spelt_out(ref: str) -> str:
    """The screen shows an id alone. A number is a Nexus task's, and a letter before it gives the kind."""
    ref = ref.strip()
    bare = re.fullmatch(r"(app|[trpmna]|)[0-9]+", ref)
    return f"{_KINDS_BY_PREFIX[bare[1]]}:{ref}" if bare else ref


def short_name(ref: str) -> str:
    """What a row calls it."""
    return ref.partition(":")[2]
