"""The tools for durable work. Their handlers are imported when called, so that the other tools start as fast."""

from importlib import resources
from typing import Any, Literal

from pydantic import Field

from nexus_tui.core.base.disk.jsonfile import present
from nexus_tui.core.workspace import Workspace
from nexus_tui.tools.documents import cut_texts
from nexus_tui.tools.tool import Integer, Params, Result, Tools
from nexus_tui.tools.work.failures import refusal

TOOLS = Tools()
MODE_NAMES: list[Any] = ["task", "task_run", "project", "note", "automation", "local_app", "settings"]
_HISTORIES = ("runs", "receipts", "events", "revisions")


class UseParams(Params):
    mode: str = Field(description="The kind of object", json_schema_extra={"enum": MODE_NAMES})
    command: str = Field(description="Such as list, get or create; tool_manual has them all")
    args: dict[str, Any] = Field(default_factory=dict, description="The command's arguments")
    dry_run: bool = Field(False, alias="dryRun", description="Run every check, and write nothing")
    max_chars: Integer | None = Field(
        None,
        ge=100,
        alias="maxChars",
        description="Cut each text of the result to this length, and end it with …",
    )
    last_n: Integer | None = Field(
        None,
        ge=1,
        alias="lastN",
        description="Keep only this many of the latest runs, receipts, events and revisions",
    )


@TOOLS.add(
    "xopc_use",
    "overwrites",
    failure=refusal,
    slow=lambda arguments: arguments.get("command") == "preview_edit",
)
def _use(workspace: Workspace, params: UseParams) -> Result:
    """Work with the user's durable tasks, their runs, projects, notes, automations and panels, which outlive this
    repository's files. One command a call; read tool_manual first. Check `ok` in the result: a refusal is {ok:
    false, error, reason}. Changing a task needs its current version, from `get`. For less, pass maxChars or lastN,
    or give a list a limit.
    """
    from nexus_tui.tools.work.use import use

    result = use(workspace, params.mode, params.command.strip(), params.args, params.dry_run)
    return cut_texts(_latest(result, params.last_n) if params.last_n else result, params.max_chars)


def _latest(result: Result, most: int) -> Result:
    """Events are listed oldest first, and the rest newest first. `omitted` counts what was left out."""
    omitted = {key: len(result[key]) - most for key in _HISTORIES if len(result.get(key, ())) > most}
    kept = {key: result[key][-most:] if key == "events" else result[key][:most] for key in omitted}
    return result | kept | present(omitted=omitted or None)


class ReportParams(Params):
    run_id: str = Field(alias="runId", description="A run that was started with the executor kind external")
    response: str = Field(description="What you did in this turn, with the evidence for each criterion")
    transcript: str = Field("", description="The commands that you ran, and their output")
    aborted: bool = Field(False, description="The turn was interrupted. It is not reviewed; the run goes on")
    error: str | bool = Field("", description="Why the work cannot be done. The run fails")
    skip_review: bool = Field(False, alias="skipReview", description="Only progress. The run goes on")


@TOOLS.add("run_report", "adds", failure=refusal, slow=lambda _: True)
def _report(workspace: Workspace, params: ReportParams) -> Result:
    """Report a turn of a run that you are doing yourself. An independent judge checks it against the task's
    criteria, and counts only evidence. Returns after the review, with the receipt, or with the question that the
    user is being asked in activeWaits. If the call times out, send the same report again.
    """
    from nexus_tui.core.work.runner.reports import Report
    from nexus_tui.tools.work.use import report

    error = "The agent reported an error" if params.error is True else params.error or ""
    turn = Report(params.response, params.transcript, params.aborted, error, params.skip_review)
    return report(workspace, params.run_id, turn)


class ManualParams(Params):
    tool: Literal["xopc_use", "run_report"] = Field("xopc_use", description="One manual covers both")


@TOOLS.add("tool_manual", "reads")
def _manual(workspace: Workspace, params: ManualParams) -> Result:
    """The manual of xopc_use and run_report: every mode, command and argument, and what to do about each refusal."""
    return {
        "tool": params.tool,
        "manual": resources.files(__package__).joinpath("manual.md").read_text("utf-8"),
    }
