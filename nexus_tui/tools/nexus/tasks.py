"""The tools for the current cycle's tasks."""

from collections import Counter

from pydantic import Field

from nexus_tui.core.base.disk.jsonfile import present
from nexus_tui.core.nexus.models import Owner, ReusePolicy, TaskList, TaskStatus
from nexus_tui.core.nexus.tasks import NewTask
from nexus_tui.core.workspace import Workspace
from nexus_tui.tools import unlanded
from nexus_tui.tools.in_a_run import add_nexus_task
from nexus_tui.tools.nexus.params import ShortParams
from nexus_tui.tools.nexus.shapes import full_task
from nexus_tui.tools.tool import Integer, Params, Result, Tools

TOOLS = Tools()
_OWN_FIELDS = {"title", "context", "deps", "approach", "acceptance", "risk", "plan_issue"}


def _counts(work: TaskList) -> Result:
    statuses = Counter(task.status for task in work.tasks)
    return {"total": len(work.tasks), "completed": statuses["completed"], "pending": statuses["pending"]}


class ListParams(ShortParams):
    include_completed: bool = Field(True, description="Pass false to leave completed tasks out of the list")


@TOOLS.add("task_list", "reads")
def _list(workspace: Workspace, params: ListParams) -> Result:
    """Read the current cycle's tasks. summary.ready holds the ids of the pending tasks whose dependencies are all
    completed: take your next task from there. summary.blocked counts the tasks in progress. Returns {exists: false}
    if there are no tasks yet. For less, pass include_completed: false or max_chars.
    """
    work = workspace.tasks.current()
    if work is None:
        return {"exists": False}
    states = work.board.by_state
    summary = _counts(work) | {
        "blocked": len(states["working"]),
        "ready": [task.id for task in states["ready"]],
    }
    tasks = [full_task(task) for task in work.tasks if params.include_completed or not task.done]
    return params.shorten({"goal": work.goal, "tasks": tasks, "summary": summary})


class AddParams(Params):
    title: str = Field(description="What to do, in one line")
    context: str = Field(description="The background that someone needs to do it")
    deps: list[Integer] = Field([], description="Ids of the tasks that must be completed first")
    approach: str | None = Field(None, description="How to go about it")
    acceptance: str | None = Field(None, description="How to tell that it is done")
    risk: str | None = Field(None, description="What could go wrong")
    plan_issue: Integer | None = Field(None, description="The id of the plan's issue that it carries out")
    goal: str | None = Field(None, description="Replaces the goal of the whole task list")
    decisions: list[str] = Field([], description="Added to the decisions of the whole task list")
    owner: str | None = Field(None, description="The agent or role that will do it")
    owner_agent_id: str | None = Field(None, description="The id of an agent instance to resume for it")
    owner_reuse_policy: ReusePolicy | None = Field(
        None, description="Start a fresh agent, resume one only if it touched the same file, or always resume"
    )


@TOOLS.add("task_add", "adds")
def _add(workspace: Workspace, params: AddParams) -> Result:
    """Add a pending task to the current cycle and return it with its new id. Add a task's dependencies first and
    use the ids returned: deps are not checked, and a task with an unknown one never becomes ready.
    """
    owner = Owner(params.owner, params.owner_agent_id, params.owner_reuse_policy)
    new = NewTask(owner=owner, **params.model_dump(include=_OWN_FIELDS))
    added, warning = add_nexus_task(
        workspace,
        lambda: workspace.tasks.add(new, goal=params.goal, decisions=params.decisions, caller="0.12"),
    )
    return present(task=full_task(added.value), warning=warning)


class UpdateParams(Params):
    id: Integer = Field(description="The task's id")
    status: TaskStatus = Field(description="Its new status")


@TOOLS.add("task_update", "overwrites")
def _update(workspace: Workspace, params: UpdateParams) -> Result:
    """Set a task's status: in_progress when you begin, completed once its acceptance is met. The user watches this
    live. Returns the task.
    """
    held = params.status == "completed" and unlanded.awaits_landing(workspace, params.id)
    task = workspace.tasks.set_status(params.id, "in_progress" if held else params.status).value
    return present(task=full_task(task), warning=unlanded.HELD_BACK if held else None)


@TOOLS.add("task_close", "overwrites")
def _close(workspace: Workspace, _: Params) -> Result:
    """End the cycle: move the active plan and all tasks to the history and clear both. It closes even if work is
    unfinished, so list the tasks first. Task ids then start again from 1. Returns what was archived.
    """
    closed = workspace.cycles.close().value
    cycle, plan = closed.cycle, closed.cycle.plan
    decisions, tasks = len(plan.decided) if plan else 0, len(cycle.work.tasks)
    topics = [topic for topic in (plan.topic if plan else "", cycle.work.goal) if topic]
    return {
        "closed": True,
        "cycle": cycle.completed_at,
        "branch": cycle.branch,
        "archived": {"plan": plan is not None, "decisions": decisions, "tasks": tasks},
        "deleted": list(closed.deleted),
        "total_cycles": closed.total_cycles,
        "memoryHint": {"taskCount": tasks, "decisionCount": decisions, "cycleTopics": topics},
        **present(warning=unlanded.left_behind(workspace, "nexus")),
    }


@TOOLS.add("context", "reads")
def _context(workspace: Workspace, params: ShortParams) -> Result:
    """Get your bearings at the start of a session: the git branch, the goal, how many tasks are done and the
    decisions recorded with them. activeMode is team while a task list exists, else null. For less, pass max_chars.
    """
    context = workspace.tasks.context()
    summary = {"goal": context.work.goal, "tasksSummary": _counts(context.work)} if context.work else {}
    mode = "team" if context.has_tasks else None
    return params.shorten(
        {"branch": context.branch, "activeMode": mode, **summary, "decisions": list(context.decisions)}
    )
