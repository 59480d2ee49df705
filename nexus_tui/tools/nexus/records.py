"""The tools for what is kept: the history and artifacts."""

from pydantic import Field

from nexus_tui.core.workspace import Workspace
from nexus_tui.tools.nexus.params import ShortParams
from nexus_tui.tools.nexus.shapes import cycle_summary
from nexus_tui.tools.tool import Integer, Params, Result, Tools

TOOLS = Tools()


class SearchParams(ShortParams):
    query: str = Field(
        "", description="Text to find anywhere in a cycle, in any case. Leave out to match all"
    )
    last_n: Integer = Field(10, description="How many of the latest matches to return; at least 1")


@TOOLS.add("history_search", "reads")
def _search(workspace: Workspace, params: SearchParams) -> Result:
    """Search closed cycles for earlier decisions, research and tasks; do so before planning something similar. The
    query is one literal phrase. Returns the total, and the latest matches, oldest first, each with its topic,
    decisions and number of tasks. Decisions can be long: for less, pass max_chars: 200 or lower last_n.
    """
    found = workspace.history.search(params.query, params.last_n)
    return {
        "total": found.total,
        "showing": len(found.cycles),
        "cycles": [params.shorten(cycle_summary(each)) for each in found.cycles],
    }


class ArtifactParams(Params):
    filename: str = Field(description="A name such as findings.md. It may have subfolders, but no way out")
    content: str = Field(description="The file's whole text")


@TOOLS.add("artifact_write", "overwrites")
def _write(workspace: Workspace, params: ArtifactParams) -> Result:
    """Save a report or analysis under .nexus/state/artifacts/, where the user can read it in the dashboard. A file
    of the same name is replaced. Returns its absolute path.
    """
    return {"success": True, "path": str(workspace.artifacts.write(params.filename, params.content))}
