"""The five task tools."""

from typing import Literal

from pydantic import Field

from nexus_tui.core.base.dag.board import Id
from nexus_tui.core.base.disk.jsonfile import present
from nexus_tui.core.nexus import dialects, models
from nexus_tui.core.nexus.tasks import NewResult, NewTask, OwnerChange, TaskChange
from nexus_tui.core.workspace import Workspace
from nexus_tui.tools import unlanded
from nexus_tui.tools.in_a_run import add_nexus_task
from nexus_tui.tools.nexus.shapes import stored_entry
from nexus_tui.tools.nexus_021.params import LenientParams, Positive
from nexus_tui.tools.tool import Result, Tools

TOOLS = Tools()
Tier = Literal["persistent", "bounded", "ephemeral"]
_AGENT_ID = "The id of the agent instance to resume for the task"
_TIER = "Always resume that agent, resume it only for the same files, or start a fresh one"


class OwnerParams(LenientParams):
    role: str = Field(description="The role that will do the task")
    agent_id: str | None = Field(None, description=_AGENT_ID)
    resume_tier: Tier | None = Field(None, description=_TIER)


class AddParams(LenientParams):
    title: str = Field(description="What to do, in one line")
    context: str = Field(description="The background that someone needs to do it")
    acceptance: str = Field(description="How to tell that it is done")
    approach: str | None = Field(None, description="How to go about it")
    risk: str | None = Field(None, description="What could go wrong")
    plan_issue: Positive | None = Field(None, description="The id of the plan's issue that it carries out")
    deps: list[Positive] = Field([], description="Ids of existing tasks that must be completed first")
    owner: OwnerParams = Field(description="Who will do it")
    goal: str | None = Field(None, description="Replaces the goal of the whole task list")
    decisions: list[str] = Field([], description="Added to the decisions of the whole task list")


@TOOLS.add("nx_task_add", "adds")
def _add(workspace: Workspace, params: AddParams) -> Result:
    """Add a pending task to the current cycle and return it with its new id. Add its dependencies first: an unknown
    one is refused.
    """
    policy = dialects.POLICY_OF_TIER.get(params.owner.resume_tier or "")
    owner = models.Owner(params.owner.role, params.owner.agent_id, policy)
    new = NewTask(owner=owner, **params.model_dump(exclude={"owner", "goal", "decisions"}))
    written, warning = add_nexus_task(
        workspace,
        lambda: workspace.tasks.add(new, goal=params.goal, decisions=params.decisions, caller="0.21"),
    )
    return present(task=stored_entry(written), warning=warning)


class ListParams(LenientParams):
    include_completed: bool = Field(True, description="Pass false for a shorter result")


@TOOLS.add("nx_task_list", "reads")
def _list(workspace: Workspace, params: ListParams) -> Result:
    """Read the current cycle's tasks, and a summary of the ids that are in progress, completed, blocked and ready.
    For less, pass include_completed: false; the summary still covers every task.
    """
    raw = workspace.tasks.stored() or {"tasks": []}
    tasks = dialects.read_tasks(raw).tasks
    done = {task.id for task in tasks if task.done}
    ids: dict[str, list[Id]] = {"in_progress": [], "completed": [], "blocked": [], "ready": []}
    for task in tasks:
        started = task.done or task.working
        ids[task.status if started else "ready" if done.issuperset(task.deps) else "blocked"].append(task.id)
    shown = [raw["tasks"][task.index] for task in tasks if params.include_completed or not task.done]
    return present(tasks=shown, summary={"total": len(tasks), **ids}, goal=raw.get("goal"))


class OwnerUpdateParams(LenientParams):
    takes_null = True

    agent_id: str | None = Field(None, description=f"{_AGENT_ID}. Null or an empty text removes it")
    resume_tier: Tier | None = Field(None, description=f"{_TIER}. Null removes it")

    def change(self) -> OwnerChange:
        change = OwnerChange()
        if "agent_id" in self.model_fields_set:
            change["agent_id"] = self.agent_id or None
        if "resume_tier" in self.model_fields_set:
            change["resume_tier"] = self.resume_tier
        return change


class ResultParams(LenientParams):
    outcome: Literal["success", "failure", "partial"] = Field(description="How it ended")
    summary: str = Field(description="What was done")
    artifacts: list[str] | None = Field(None, description="The files that it produced")

    def result(self) -> NewResult:
        new = NewResult(outcome=self.outcome, summary=self.summary)
        if self.artifacts is not None:
            new["artifacts"] = self.artifacts
        return new


class UpdateParams(LenientParams):
    id: Positive = Field(description="The task's id")
    status: models.TaskStatus | None = Field(None, description="Its new status")
    acceptance: str | None = Field(None, description="Replaces how to tell that it is done")
    approach: str | None = Field(None, description="Replaces how to go about it")
    risk: str | None = Field(None, description="Replaces what could go wrong")
    owner: OwnerUpdateParams | None = Field(None, description="Changes the fields given. The role stays")
    result: ResultParams | None = Field(None, description="Replaces its result. The time is added for you")


@TOOLS.add("nx_task_update", "overwrites")
def _update(workspace: Workspace, params: UpdateParams) -> Result:
    """Change the given fields of a task and return it. Its title, context, dependencies and role cannot change."""
    owner = params.owner.change() if params.owner else None
    result = params.result.result() if params.result else None
    held = params.status == "completed" and unlanded.awaits_landing(workspace, params.id)
    change = TaskChange(
        "in_progress" if held else params.status,
        params.acceptance,
        params.approach,
        params.risk,
        owner,
        result,
    )
    task = stored_entry(workspace.tasks.update(params.id, change))
    return present(task=task, warning=unlanded.HELD_BACK if held else None)


class CloseParams(LenientParams):
    force: bool = Field(False, description="Close even though tasks are not completed")


@TOOLS.add("nx_task_close", "overwrites")
def _close(workspace: Workspace, params: CloseParams) -> Result:
    """End the cycle: move the plan and all tasks to the history and clear both. It refuses while a task is not
    completed, unless you pass force.
    """
    cycle = workspace.cycles.close(dialect="0.21", force=params.force).value.cycle
    return {
        "closed": True,
        "plan_id": cycle.plan.id if cycle.plan else None,
        "task_count": len(cycle.work.tasks),
        "incomplete_count": len(cycle.work.tasks) - cycle.work.done,
        **present(warning=unlanded.left_behind(workspace, "nexus")),
    }


class ResumeParams(LenientParams):
    id: Positive = Field(description="The task's id")


@TOOLS.add("nx_task_resume", "reads")
def _resume(workspace: Workspace, params: ResumeParams) -> Result:
    """Find out which agent to resume for a task. It is resumable if its owner has a resume_tier."""
    task = workspace.tasks.get(params.id)
    tier = dialects.tier_of(task.owner)
    return {
        "task_id": task.id,
        "resumable": tier is not None,
        "agent_id": task.owner.agent_id,
        "resume_tier": tier,
    }
