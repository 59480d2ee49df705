"""`history`."""

from typing import Annotated

from nexus_tui.core.base.diffs.diff import unified
from nexus_tui.core.base.disk.jsonfile import present
from nexus_tui.core.openspec.history.timeline import TimelineEntry, Touch, timeline
from nexus_tui.tools.openspec.answer import Document, Invocation, root_of
from nexus_tui.tools.openspec.command import Option, command
from nexus_tui.tools.openspec.items import kind_of


@command(
    "history",
    "show which changes edited a spec or a requirement",
    tool="Learn why a spec or one requirement reads as it does: the archived changes and commits that edited it, "
    "newest first, each with its date, author, reason and diff. For less, name a requirement, or pass limit or "
    "diffs: false.",
    pages=("history",),
)
def history(
    request: Invocation,
    spec: Annotated[str, Option("The spec's id", positional=True)],
    requirement: Annotated[str | None, Option("One requirement, by its name or number", short="-r")] = None,
    limit: Annotated[int | None, Option("At most this many, the newest", short="-n", only="cli")] = None,
    diffs: Annotated[bool, Option("With or without the diffs")] = True,
) -> Document:
    request.if_it_fails("history_error", {"history": []})
    library = request.library()
    kind_of(library, spec, "spec")
    entries, gap = timeline(library, spec, requirement)
    shown = entries if limit is None else entries[: max(limit, 0)]
    return present(
        history=[_entry(each, diffs) for each in shown],
        warnings=[gap] if gap else None,
        root=root_of(library.root),
    )


def _entry(entry: TimelineEntry, diffs: bool) -> Document:
    return {
        "change": entry.change,
        "archivedAs": entry.archived_as,
        "date": entry.day,
        "author": entry.author,
        "commit": entry.commit and entry.commit.id,
        "why": entry.why,
        "requirements": [
            present(
                name=each.name,
                operation=each.operation,
                formerName=each.old if each.operation == "RENAMED" else None,
            )
            for each in entry.touches
        ],
        **({"diff": "\n".join(map(_diff, entry.touches))} if diffs else {}),
    }


def _diff(touch: Touch) -> str:
    operation, name, old, new = touch
    if operation == "RENAMED":
        return f"--- {operation} {name}\n-### Requirement: {old}\n+### Requirement: {new}"
    if old and new:
        return f"--- {operation} {name}\n{unified(old, new, 2)}".rstrip()
    remark = " (the text before is not known)" if old is None else ""
    sign = "-" if old else "+" if old == "" else " "
    return "\n".join(
        [f"--- {operation} {name}{remark}", *(sign + line for line in (old or new).splitlines())]
    )
