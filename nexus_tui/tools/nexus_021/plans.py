"""The six plan tools."""

from typing import Literal

from pydantic import Field

from nexus_tui.core.base.dag.board import Id
from nexus_tui.core.base.disk.jsonfile import present
from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.base.validation import whole
from nexus_tui.core.nexus.models import Issue
from nexus_tui.core.workspace import Workspace
from nexus_tui.tools.nexus import plans
from nexus_tui.tools.nexus.shapes import stored_entry
from nexus_tui.tools.nexus_021.params import LenientParams, Positive
from nexus_tui.tools.tool import Result, Tools

TOOLS = Tools()


def _brief(issue: Issue) -> Result:
    return {"id": issue.id, "title": issue.title, "status": issue.status}


def _with_decision(issue: Issue) -> Result:
    return _brief(issue) | present(decision=issue.decision)


class StartParams(LenientParams, plans.StartParams):
    model_config = LenientParams.model_config
    dialect = "0.21"


@TOOLS.add("nx_plan_start", "overwrites", like=plans.start)
def _start(workspace: Workspace, params: StartParams) -> Result:
    if not params.research_summary.strip():
        raise InvalidInput("research_summary is blank. Research the topic first, and say what you found")
    return plans.start(workspace, params)


@TOOLS.add("nx_plan_status", "reads")
def _status(workspace: Workspace, _: LenientParams) -> Result:
    """Read the active plan: each issue with its status and decision. The user may decide issues from the dashboard
    at any time. Returns {exists: false} if there is no plan.
    """
    plan = workspace.plans.current()
    if plan is None:
        return {"exists": False}
    statuses = [issue.status for issue in plan.issues]
    return present(
        exists=True,
        id=plan.id,
        topic=plan.topic,
        summary={
            "total": len(statuses),
            "pending": statuses.count("pending"),
            "decided": statuses.count("decided"),
        },
        issues=[_with_decision(issue) for issue in plan.issues],
    )


class UpdateParams(LenientParams):
    action: Literal["add", "remove", "modify", "reopen"] = Field(description="What to do")
    issue_id: float | None = Field(None, description="The issue to remove, modify or reopen")
    title: str | None = Field(None, description="The title, for add and modify")

    def required_id(self) -> Id:
        if self.issue_id is None:
            raise InvalidInput(f"issue_id is required for {self.action}")
        number: Id = whole(self.issue_id)
        return number

    def required_title(self) -> str:
        if not self.title:
            raise InvalidInput(f"title is required for {self.action}")
        return self.title


@TOOLS.add("nx_plan_update", "overwrites")
def _update(workspace: Workspace, params: UpdateParams) -> Result:
    """Add, remove, modify (rename) or reopen an issue of the active plan. Reopening deletes its decision and keeps
    its analysis.
    """
    more: Result
    match params.action:
        case "add":
            issue = workspace.plans.add(params.required_title()).value
            more = {"issue": _brief(issue)}
        case "remove":
            issue, more = workspace.plans.remove(params.required_id()).value, {}
        case "modify":
            issue = workspace.plans.rename(params.required_id(), params.required_title()).value
            more = {"title": issue.title}
        case "reopen":
            issue = workspace.plans.reopen(params.required_id()).value
            more = {"status": issue.status}
    return {"updated": True, "action": params.action, "issue_id": issue.id, **more}


class DecideParams(LenientParams):
    issue_id: Positive = Field(description="The issue being decided")
    decision: str = Field(description="What was decided, and why")


@TOOLS.add("nx_plan_decide", "adds")
def _decide(workspace: Workspace, params: DecideParams) -> Result:
    """Record the decision on one issue. A decided issue is refused until you reopen it. Returns the issues that
    remain.
    """
    decided = workspace.plans.decide(params.issue_id, params.decision, overwrite=False).value
    workspace.follow_up()
    return present(
        decided=True,
        issue=_with_decision(decided.issue),
        allComplete=not decided.remaining,
        remaining=[_brief(issue) for issue in decided.remaining],
        message=None if decided.remaining else plans.ALL_DECIDED,
    )


class ResumeParams(LenientParams):
    role: str = Field(description="The role whose agent you want back, such as architect")


@TOOLS.add("nx_plan_resume", "reads")
def _resume(workspace: Workspace, params: ResumeParams) -> Result:
    """Find the agent that last analysed an issue of this plan in a role, so that you can resume it."""
    plan = workspace.plans.current()
    latest = plan.latest_remark_by(params.role) if plan else None
    return {
        "role": params.role,
        "resumable": latest is not None,
        "agent_id": latest[1].agent_id if latest else None,
        "issue_id": latest[0].id if latest else None,
    }


class AnalysisParams(LenientParams):
    issue_id: Positive = Field(description="The issue that was analysed")
    role: str = Field(description="The role of the agent that analysed it")
    agent_id: str | None = Field(None, description="That agent's instance id, to resume it later")
    summary: str = Field(description="Its position, in brief")


@TOOLS.add("nx_plan_analysis_add", "adds")
def _add_analysis(workspace: Workspace, params: AnalysisParams) -> Result:
    """Add one agent's position to an issue. The user reads it when deciding."""
    written = workspace.plans.add_position(params.issue_id, params.role, params.summary, params.agent_id)
    entries = stored_entry(written)["analysis"]
    return {
        "added": True,
        "issue_id": params.issue_id,
        "role": params.role,
        "recorded_at": entries[-1]["recorded_at"],
        "total_entries": len(entries),
    }
