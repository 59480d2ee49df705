"""The tools for what is kept: the history and artifacts."""

import os
import sys
from itertools import chain, islice
from typing import Literal

from pydantic import Field

from nexus_tui.core.base.clock import to_iso
from nexus_tui.core.base.disk.jsonfile import Raw, present
from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.nexus.dialects import as_list, plan_of, tasks_of
from nexus_tui.core.nexus.history import Passage, Scope, passages
from nexus_tui.core.workspace import Workspace
from nexus_tui.tools.nexus_021.params import LenientParams, Positive
from nexus_tui.tools.tool import Result, Tools

TOOLS = Tools()
_EXCERPT_RADIUS = 120


class SearchParams(LenientParams):
    query: str = Field("", description="One literal phrase, in any case. Leave it out to list the cycles")
    last_n: Positive = Field(10, description="The most cycles to return, or hits if they are not grouped")
    scope: Scope = Field(
        "all", description="The fields to search. Titles, topics and contexts are not searched"
    )
    mode: Literal["snippet", "full"] = Field(
        "snippet", description="Give each hit an excerpt, or its whole issue or task"
    )
    group_by_cycle: bool = Field(True, description="Pass false to have last_n count hits")


@TOOLS.add("nx_history_search", "reads")
def _search(workspace: Workspace, params: SearchParams) -> Result:
    """Search the decisions, analyses and task results of closed cycles, newest first, or list the cycles. For less,
    lower last_n, choose a scope, or pass group_by_cycle: false.
    """
    cycles = workspace.history.stored()[::-1]
    most = min(params.last_n, sys.maxsize)
    if not params.query:
        listed = [_listed(cycle) for cycle in cycles[:most]]
        return {"total": len(cycles), "showing": len(listed), "cycles": listed}
    groups = (
        [_hit(cycle, each, params) for each in passages(cycle, params.scope, params.query)]
        for cycle in cycles
    )
    if not params.group_by_cycle:
        hits = list(islice(chain.from_iterable(groups), most))
        return {"total_hits": len(hits), "hits": hits}
    matched = list(islice(filter(None, groups), most))
    hits = list(chain.from_iterable(matched))
    return {"total_cycles": len(matched), "total_hits": len(hits), "hits": hits}


def _listed(cycle: Raw) -> Result:
    plan = plan_of(cycle)
    return present(
        cycle_id=cycle.get("completed_at"),
        branch=cycle.get("branch"),
        completed_at=cycle.get("completed_at"),
        plan_topic=plan.get("topic"),
        plan_issues_count=len(as_list(plan.get("issues"))),
        tasks_count=len(tasks_of(cycle)),
    )


def _hit(cycle: Raw, found: Passage, params: SearchParams) -> Result:
    place = present(cycle_id=cycle.get("completed_at"), path=found.path)
    return place | (
        {"parent": found.parent} if params.mode == "full" else {"excerpt": _excerpt(found.text, params.query)}
    )


def _excerpt(text: str, query: str) -> str:
    """The text around the first match, measured in UTF-16 units as JavaScript does."""
    units, before = _utf16(text), _utf16(text.lower().partition(query.lower())[0])
    start = max(0, len(before) - 2 * _EXCERPT_RADIUS)
    end = len(before) + len(_utf16(query)) + 2 * _EXCERPT_RADIUS
    return (
        ("…" if start > 0 else "")
        + units[start:end].decode("utf-16-le", "surrogatepass")
        + ("…" if end < len(units) else "")
    )


def _utf16(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


class WriteParams(LenientParams):
    filename: str = Field(description="A name such as findings.md. It may have subfolders")
    content: str = Field(description="The file's whole text")


@TOOLS.add("nx_artifact_write", "overwrites")
def _write(workspace: Workspace, params: WriteParams) -> Result:
    """Save a report under .nexus/state/artifacts/. A file of the same name is replaced. Returns its path from the
    project's folder.
    """
    parts = [part for part in params.filename.replace("\\", "/").split("/") if part not in ("", ".", "..")]
    if not parts:
        raise InvalidInput(f"{params.filename!r} is not a file name")
    path = workspace.artifacts.write("/".join(parts), params.content)
    return {"success": True, "path": os.path.relpath(path, workspace.root)}


class ListParams(LenientParams):
    prefix: str = Field("", description="List only the names that start with this")


@TOOLS.add("nx_artifact_list", "reads")
def _list(workspace: Workspace, params: ListParams) -> Result:
    """List the saved reports, with their sizes and times. For less, pass a prefix."""
    return {
        "artifacts": [
            {"filename": each.name, "size": each.size, "modified_at": to_iso(each.modified)}
            for each in workspace.artifacts.all()
            if each.name.startswith(params.prefix)
        ]
    }
