"""Issues, tasks and cycles in the shape of Nexus 0.12, whatever dialect their file is in."""

from nexus_tui.core.base.disk.jsonfile import present
from nexus_tui.core.base.written import Written
from nexus_tui.core.nexus.edits import EntryEdit
from nexus_tui.core.nexus.models import Cycle, Issue, Task
from nexus_tui.tools.tool import Result


def stored_entry(written: Written[Issue] | Written[Task]) -> Result:
    """The issue or task as a write left it in the file."""
    assert isinstance(written.edit, EntryEdit) and written.edit.after
    return written.edit.after


def brief_issue(issue: Issue) -> Result:
    return {"id": issue.id, "title": issue.title, "status": "decided" if issue.decided else "pending"}


def full_issue(issue: Issue) -> Result:
    how = issue.how
    agents, summaries, ids = list(how.agents or ()), dict(how.summaries or ()), dict(how.agent_ids or ())
    for remark in issue.remarks:
        agents += [] if remark.role in agents else [remark.role]
        summaries[remark.role] = "\n\n".join(filter(None, (summaries.get(remark.role), remark.summary)))
        ids |= {remark.role: remark.agent_id} if remark.agent_id else {}
    return brief_issue(issue) | present(
        decision=issue.decision if issue.decided else None,
        how_agents=agents if agents or how.agents is not None else None,
        how_summary=summaries if summaries or how.summaries is not None else None,
        how_agent_ids=ids if ids or how.agent_ids is not None else None,
    )


def full_task(task: Task) -> Result:
    return present(
        id=task.id,
        title=task.title,
        context=task.context,
        approach=task.approach,
        acceptance=task.acceptance,
        risk=task.risk,
        status=task.status,
        deps=list(task.deps),
        plan_issue=task.plan_issue,
        owner=task.owner.role,
        owner_agent_id=task.owner.agent_id,
        owner_reuse_policy=task.owner.policy,
        created_at=task.created_at,
    )


def cycle_summary(cycle: Cycle) -> Result:
    plan = cycle.plan
    return present(
        completed_at=cycle.completed_at,
        branch=cycle.branch,
        topic=plan.topic if plan else None,
        decisions=[present(title=each.title, decision=each.decision) for each in plan.decided]
        if plan
        else None,
        task_count=None if cycle.raw.get("tasks") is None else len(cycle.work.tasks),
    )
