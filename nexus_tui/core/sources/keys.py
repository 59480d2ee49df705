"""The keys by which tasks and graph runs know their originals. They are stored, so their text never changes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from nexus_tui.core.nexus.models import Task

if TYPE_CHECKING:
    from nexus_tui.core.openspec.parse.tasks import Checkbox

WRITING, REVISING, VERIFYING = "write", "revise", "verify"
"""What an agent may do for a change besides implementing it."""

BoxIdentity = tuple[str, str, int]
"""A checkbox's section and text, and how many just like it come before it."""


class Key(NamedTuple):
    source: str
    """A `SourceName`, or `task` for a task that has no original."""
    name: str
    part: str | None = None
    package: str = ""
    """The folder of a monorepo's package, if the original is in one."""

    @classmethod
    def parse(cls, text: str) -> "Key":
        head, name, *part = text.split("/", 2)
        source, *folders = head.split("\t")
        return cls(source, name, part[0] if part else None, "/".join(folders))

    @property
    def text(self) -> str:
        head = "\t".join((self.source, *filter(None, self.package.split("/"))))
        text = f"{head}/{self.name}" if self.part is None else f"{head}/{self.name}/{self.part}"
        # SQLite's index would cut the key off at a NUL.
        return text.replace("\0", " ")

    @property
    def untitled(self) -> "Key":
        """What stays the same when another program renames a Nexus task."""
        return self._replace(part=None) if self.source == "nexus" else self

    @property
    def label(self) -> str:
        return f"{self.package}:{self.name}" if self.package else self.name


def task_origin(task: Task) -> str:
    """The key by which a task knows the Nexus task that it was made from."""
    return Key("nexus", task.key, task.title).text


def change_origin(
    name: str,
    box: BoxIdentity | None = None,
    *,
    section: str | None = None,
    purpose: str = "",
    package: str = "",
) -> str:
    """The key of the task for a change, one of its boxes or sections, or another purpose such as `WRITING`."""
    parts = (purpose,) if purpose else box or () if section is None else ("section", section)
    return Key("change", name, "/".join(map(str, parts)), package).text


def box_identity(boxes: Sequence["Checkbox"], box: "Checkbox") -> BoxIdentity:
    twins = [each for each in boxes if (each.section, each.text) == (box.section, box.text)]
    return (box.section, box.text, twins.index(box))


def box_ref(change: str, box: "Checkbox") -> str:
    return f"change:{change}#{box.number}" if box.number else f"change:{change}"
