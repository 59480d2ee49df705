"""Reads the active plan and changes its issues."""

from collections.abc import Callable, Mapping, Sequence

from nexus_tui.core.base.clock import Clock, to_iso
from nexus_tui.core.base.dag.board import Id
from nexus_tui.core.base.disk.jsonfile import Raw, present
from nexus_tui.core.base.errors import Conflict, NotFound
from nexus_tui.core.base.values import immutable
from nexus_tui.core.base.written import Written
from nexus_tui.core.nexus.dialects import as_list, read_issue, read_plan
from nexus_tui.core.nexus.edits import EntryEdit, next_id
from nexus_tui.core.nexus.models import Issue, Plan
from nexus_tui.core.nexus.store import NO_PLAN, Store


@immutable
class SeenIssue:
    """An issue as a person saw it. A write to it is refused if it has changed since."""

    plan: Plan
    issue: Issue

    def find(self, plan: Plan | None) -> Issue:
        seen = self.issue
        twins = [issue for issue in same_plan(self.plan, plan).issues if issue.id == seen.id]
        if not twins:
            raise Conflict(f"Issue {seen.id} was removed")
        issue = min(twins, key=lambda twin: (twin.title != seen.title, twin.index != seen.index))
        if issue.title != seen.title:
            raise Conflict(f"Issue {seen.id} now reads “{issue.title}”")
        if (issue.decided, issue.decision) != (seen.decided, seen.decision):
            what = f"decided meanwhile: {issue.decision or ''}" if issue.decided else "reopened meanwhile"
            raise Conflict(f"Issue {seen.id} was {what}")
        return issue


IssueTarget = Id | SeenIssue


@immutable
class Decided:
    issue: Issue
    remaining: tuple[Issue, ...]


def same_plan(seen: Plan, now: Plan | None) -> Plan:
    if now is None:
        raise Conflict(f"{seen.name.capitalize()} was closed")
    if now.key != seen.key:
        raise Conflict(f"{seen.name.capitalize()} was replaced by a new plan, “{now.topic}”")
    return now


class Plans:
    def __init__(self, store: Store, clock: Clock) -> None:
        self._store = store
        self._clock = clock

    def current(self) -> Plan | None:
        file = self._store.plan()
        return read_plan(file.value) if file else None

    def require(self) -> Plan:
        plan = self.current()
        if plan is None:
            raise NotFound(NO_PLAN)
        return plan

    def add(self, title: str, *, seen: Plan | None = None, options: Sequence[str] = ()) -> Written[Issue]:
        with self._store.edit_plan() as raw:
            plan = same_plan(seen, read_plan(raw)) if seen else read_plan(raw)
            issues = raw["issues"]
            entry = {"id": next_id(issues), "title": title, "status": "pending"}
            issues.append(entry | {"options": list(options)} if options else entry)
        index = len(issues) - 1
        return Written(
            read_issue(index, issues[index]), EntryEdit("issue", index, None, issues[index], plan.key)
        )

    def remove(self, target: IssueTarget) -> Written[Issue]:
        with self._store.edit_plan() as raw:
            plan = read_plan(raw)
            issue = _find(plan, target)
            before = raw["issues"].pop(issue.index)
        return Written(issue, EntryEdit("issue", issue.index, before, None, plan.key))

    def rename(self, target: IssueTarget, title: str) -> Written[Issue]:
        return self._change(target, lambda issue: {**issue, "title": title})[0]

    def reopen(self, target: IssueTarget) -> Written[Issue]:
        def reopened(issue: Raw) -> Raw:
            return {key: value for key, value in issue.items() if key != "decision"} | {"status": "pending"}

        return self._change(target, reopened)[0]

    def decide(
        self,
        target: IssueTarget,
        decision: str,
        *,
        how_agents: Sequence[str] | None = None,
        how_summary: Mapping[str, str] | None = None,
        how_agent_ids: Mapping[str, str] | None = None,
        overwrite: bool = True,
    ) -> Written[Decided]:
        how = present(
            how_agents=None if how_agents is None else list(how_agents),
            how_summary=None if how_summary is None else dict(how_summary),
            how_agent_ids=None if how_agent_ids is None else dict(how_agent_ids),
        )

        def decided(issue: Raw) -> Raw:
            if not overwrite and read_issue(0, issue).decided:
                raise Conflict(
                    f"Issue {issue.get('id')} is already decided. Reopen it before deciding it again"
                )
            return issue | {"status": "decided", "decision": decision, **how}

        written, plan = self._change(target, decided)
        return Written(Decided(written.value, plan.pending), written.edit)

    def add_position(
        self, target: IssueTarget, role: str, summary: str, agent_id: str | None = None
    ) -> Written[Issue]:
        now = to_iso(self._clock())
        entry = present(role=role, summary=summary, recorded_at=now, agent_id=agent_id)
        return self._change(
            target, lambda issue: issue | {"analysis": [*as_list(issue.get("analysis")), entry]}
        )[0]

    def _change(self, target: IssueTarget, change: Callable[[Raw], Raw]) -> tuple[Written[Issue], Plan]:
        with self._store.edit_plan() as raw:
            index = _find(read_plan(raw), target).index
            before = raw["issues"][index]
            after = raw["issues"][index] = change(before)
        plan = read_plan(raw)
        return Written(read_issue(index, after), EntryEdit("issue", index, before, after, plan.key)), plan


def _find(plan: Plan, target: IssueTarget) -> Issue:
    if isinstance(target, SeenIssue):
        return target.find(plan)
    for issue in plan.issues:
        if issue.id == target:
            return issue
    raise NotFound(f"Issue {target} not found")
