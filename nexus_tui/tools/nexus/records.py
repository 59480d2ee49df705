"""The tools for what is kept: the history and artifacts."""

from typing import Any

from pydantic import Field

from nexus_tui.core.workspace import Workspace
from nexus_tui.tools.nexus.params import ShortParams
from nexus_tui.tools.nexus.shapes import cycle_summary
from nexus_tui.tools.tool import Integer, Params, Result, Tool


class SearchParams(ShortParams):
    query: str = Field(
        "", description="Text to find anywhere in a cycle, in any case. Leave out to match all"
    )
    last_n: Integer = Field(10, description="How many of the latest matches to return; at least 1")


def _search(workspace: Workspace, params: SearchParams) -> Result:
    found = workspace.history.search(params.query, params.last_n)
    return {
        "total": found.total,
        "showing": len(found.cycles),
        "cycles": [params.shorten(cycle_summary(each)) for each in found.cycles],
    }


class ArtifactParams(Params):
    filename: str = Field(description="A name such as findings.md. It may have subfolders, but no way out")
    content: str = Field(description="The file's whole text")


def _write(workspace: Workspace, params: ArtifactParams) -> Result:
    return {"success": True, "path": str(workspace.artifacts.write(params.filename, params.content))}


TOOLS: tuple[Tool[Any], ...] = (
    Tool(
        "history_search",
        "reads",
        SearchParams,
        _search,
        "Search closed cycles for earlier decisions, research and tasks; do so before planning something similar. "
        "The query is one literal phrase. Returns the total, and the latest matches, oldest first, each with its "
        "topic, decisions and number of tasks. Decisions can be long: for less, pass max_chars: 200 or lower last_n.",
    ),
    Tool(
        "artifact_write",
        "overwrites",
        ArtifactParams,
        _write,
        "Save a report or analysis under .nexus/state/artifacts/, where the user can read it in the dashboard. "
        "A file of the same name is replaced. Returns its absolute path.",
    ),
)
