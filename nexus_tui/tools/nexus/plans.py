"""The four plan tools."""

from typing import ClassVar

from pydantic import Field

from nexus_tui.core.base.disk.jsonfile import present
from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.nexus.models import Dialect
from nexus_tui.core.workspace import Workspace
from nexus_tui.tools.nexus.params import ShortParams
from nexus_tui.tools.nexus.shapes import brief_issue, full_issue
from nexus_tui.tools.tool import Integer, Params, Result, Tools

TOOLS = Tools()
ALL_DECIDED = "Every issue is decided. Next, add the tasks that carry the decisions out."


class StartParams(Params):
    dialect: ClassVar[Dialect] = "0.12"
    topic: str = Field(description="What the plan is about, in one line")
    issues: list[str] = Field(description="The questions to decide, in order. They get the ids 1, 2, …")
    research_summary: str = Field(description="What you found out beforehand. Research first, then plan")


@TOOLS.add("plan_start", "overwrites")
def start(workspace: Workspace, params: StartParams) -> Result:
    """Start a plan: a topic with the issues to decide before work begins. A project has one active plan, so this
    moves any current one to the history; its tasks stay. Look at the plan's status first. Returns plan_id,
    issueCount and previousArchived.
    """
    started = workspace.cycles.start_plan(
        params.topic, params.issues, params.research_summary, dialect=params.dialect
    ).value
    return {
        "created": True,
        "plan_id": started.plan.id,
        "topic": started.plan.topic,
        "issueCount": len(started.plan.issues),
        "previousArchived": started.previous_archived,
    }


@TOOLS.add("plan_status", "reads")
def _status(workspace: Workspace, params: ShortParams) -> Result:
    """Read the active plan: its topic, research, and each issue with its status and decision. The user may decide
    or change issues from the dashboard at any time, so read this again before relying on it. Returns {active:
    false} if there is no plan. For less, pass max_chars.
    """
    plan = workspace.plans.current()
    if plan is None:
        return {"active": False}
    status = present(
        active=True,
        plan_id=plan.id,
        topic=plan.topic,
        issues=[full_issue(issue) for issue in plan.issues],
        research_summary=plan.research,
        summary={"total": len(plan.issues), "pending": len(plan.pending), "decided": len(plan.decided)},
    )
    return params.shorten(status)


class UpdateParams(Params):
    action: str = Field(description="One of: add, remove, edit, reopen")
    issue_id: Integer | None = Field(None, description="The issue to remove, edit or reopen")
    title: str | None = Field(None, description="The title, for add and edit")


@TOOLS.add("plan_update", "overwrites")
def _update(workspace: Workspace, params: UpdateParams) -> Result:
    """Change the active plan's issues. add needs title; edit renames, and needs issue_id and title; remove needs
    issue_id; reopen needs issue_id, and deletes that issue's decision. Returns the issue.
    """
    plans, issue_id, title = workspace.plans, params.issue_id, params.title
    plans.require()
    match params.action:
        case "add" if title:
            return {"added": True, "issue": brief_issue(plans.add(title).value)}
        case "add":
            raise InvalidInput("title is required for add")
        case "edit" if title and issue_id is not None:
            return {"edited": True, "issue": {"id": plans.rename(issue_id, title).value.id, "title": title}}
        case "edit":
            raise InvalidInput("issue_id and title are required for edit")
        case "remove" if issue_id is not None:
            return {"removed": True, "issue": {"id": plans.remove(issue_id).value.id}}
        case "reopen" if issue_id is not None:
            return {"reopened": True, "issue": brief_issue(plans.reopen(issue_id).value)}
        case "remove" | "reopen":
            raise InvalidInput(f"issue_id is required for {params.action}")
    raise InvalidInput("Unknown action")


class DecideParams(Params):
    issue_id: Integer = Field(description="The issue being decided")
    decision: str = Field(description="What was decided, and why")
    how_agents: list[str] | None = Field(None, description="The agents that analysed the issue")
    how_summary: dict[str, str] | None = Field(None, description="Each agent's position, by agent name")
    how_agent_ids: dict[str, str] | None = Field(
        None, description="Each agent's instance id, to resume it later"
    )


@TOOLS.add("plan_decide", "overwrites")
def _decide(workspace: Workspace, params: DecideParams) -> Result:
    """Record the decision on one issue of the active plan. This replaces an earlier decision, even the user's.
    Returns allComplete, and the remaining issues while there are any.
    """
    decided = workspace.plans.decide(
        params.issue_id,
        params.decision,
        how_agents=params.how_agents,
        how_summary=params.how_summary,
        how_agent_ids=params.how_agent_ids,
    ).value
    workspace.follow_up()
    result = {"decided": True, "issue": decided.issue.title, "allComplete": not decided.remaining}
    if decided.remaining:
        return result | {"remaining": [brief_issue(issue) for issue in decided.remaining]}
    return result | {"message": ALL_DECIDED}
