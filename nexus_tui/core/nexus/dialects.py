"""The forms that Nexus releases give their JSON. A field of the wrong type costs only that field."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from nexus_tui.core.base.dag.board import NO_ID, Id
from nexus_tui.core.base.disk.jsonfile import Raw, present
from nexus_tui.core.nexus.models import (
    Cycle,
    Dialect,
    How,
    Issue,
    Owner,
    Plan,
    Position,
    Result,
    Task,
    TaskList,
)

TIER_OF_POLICY = {"fresh": "ephemeral", "resume_if_same_artifact": "bounded", "resume": "persistent"}
POLICY_OF_TIER = {tier: policy for policy, tier in TIER_OF_POLICY.items()}
UNASSIGNED = "unassigned"

_WHOLE_NUMBER = re.compile(r"\s*(-?[0-9]{1,18})(?:\.0+)?\s*")
_SPEAKER = re.compile(r"\[([\w -]{1,30})\] +")


def as_id(value: Any) -> Id | None:
    """`3`, `3.0` and `"3"` are the same id."""
    if type(value) is int:
        return value
    if isinstance(value, str | float):
        number = _WHOLE_NUMBER.fullmatch(str(value))
        return int(number[1]) if number else str(value) or None
    return None


def as_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        return "\n".join(value)
    return json.dumps(value, ensure_ascii=False)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def as_texts(value: Any) -> tuple[str, ...]:
    return tuple(text for item in as_list(value) if (text := as_text(item)) is not None)


def first_text(raw: Raw, *keys: str) -> str | None:
    for key in keys:
        if (value := raw.get(key)) is not None:
            return value if type(value) is str else as_text(value)
    return None


def objects(value: Any) -> Iterator[tuple[int, Raw]]:
    """The objects in a list, each with its place in that list."""
    return ((index, item) for index, item in enumerate(as_list(value)) if isinstance(item, dict))


def _some_id(value: Any) -> Id:
    found = as_id(value)
    return NO_ID if found is None else found


def read_plan(raw: Raw) -> Plan:
    return Plan(
        id=as_id(raw.get("id")),
        topic=first_text(raw, "topic") or "",
        issues=tuple(read_issue(index, issue) for index, issue in objects(raw.get("issues"))),
        research=first_text(raw, "research_summary", "researchSummary"),
        created_at=first_text(raw, "created_at"),
    )


def read_issue(index: int, raw: Raw) -> Issue:
    return Issue(
        index=index,
        id=_some_id(raw.get("id")),
        title=first_text(raw, "title") or "",
        status=first_text(raw, "status") or "pending",
        decision=first_text(raw, "decision"),
        how=How(
            None if raw.get("how_agents") is None else as_texts(raw["how_agents"]),
            _pairs(raw.get("how_summary")),
            _pairs(raw.get("how_agent_ids")),
        ),
        remarks=tuple(_remarks(raw)),
        options=as_texts(raw["options"]) if isinstance(raw.get("options"), list) else (),
    )


def _pairs(value: Any) -> tuple[tuple[str, str], ...] | None:
    if not isinstance(value, dict):
        return None
    return tuple((role, text) for role, item in value.items() if (text := as_text(item)) is not None)


def _remarks(raw: Raw) -> Iterator[Position]:
    if isinstance(raw.get("how_summary"), str):
        yield Position("agents", raw["how_summary"])
    for entry in (*as_list(raw.get("discussion")), *as_list(raw.get("analysis"))):
        if isinstance(entry, dict):
            role = first_text(entry, "role", "speaker")
            yield Position(
                role="note" if role is None else role,
                summary=first_text(entry, "summary", "content", "message") or "",
                agent_id=first_text(entry, "agent_id"),
                recorded_at=first_text(entry, "recorded_at", "timestamp"),
            )
        elif text := as_text(entry):
            speaker = _SPEAKER.match(text)
            yield Position(speaker[1], text[speaker.end() :]) if speaker else Position("note", text)


def read_tasks(raw: Raw) -> TaskList:
    return TaskList(
        tasks=tuple(read_task(index, task) for index, task in objects(raw.get("tasks"))),
        goal=first_text(raw, "goal") or "",
        decisions=read_decisions(raw.get("decisions")),
    )


def read_decisions(value: Any) -> tuple[str, ...]:
    return as_texts([_decision_text(item) if isinstance(item, dict) else item for item in as_list(value)])


def _decision_text(raw: Raw) -> str | None:
    text = first_text(raw, "summary", "decision") or as_text(raw)
    return f"(revoked) {text}" if raw.get("status") == "revoked" else text


def read_task(index: int, raw: Raw) -> Task:
    link = raw.get("plan_issue")
    return Task(
        index=index,
        id=_some_id(raw.get("id")),
        title=first_text(raw, "title") or "",
        status=first_text(raw, "status") or "pending",
        # A dependency that is not an id still counts, as a dangling one, so the task is not called ready.
        deps=tuple(_some_id(dep) for dep in as_list(raw.get("deps")) if dep is not None),
        context=first_text(raw, "context") or "",
        approach=first_text(raw, "approach"),
        acceptance=first_text(raw, "acceptance"),
        risk=first_text(raw, "risk"),
        plan_issue=as_id(raw.get("meet_issue") if link is None else link),
        owner=_owner(raw),
        result=_result(raw.get("result")),
        created_at=first_text(raw, "created_at"),
        github_issue=first_text(raw, "github_issue"),
    )


def _owner(raw: Raw) -> Owner:
    owner = raw.get("owner")
    if not isinstance(owner, dict):
        return Owner(as_text(owner), first_text(raw, "owner_agent_id"), first_text(raw, "owner_reuse_policy"))
    role, tier = first_text(owner, "role"), first_text(owner, "resume_tier")
    policy = POLICY_OF_TIER.get(tier or "", tier)
    return Owner(None if role == UNASSIGNED else role, first_text(owner, "agent_id"), policy)


def write_owner(owner: Owner, dialect: Dialect) -> Raw:
    """The keys that give a task this owner. A key whose value is None is to be left out."""
    if dialect == "0.12":
        return {"owner": owner.role, "owner_agent_id": owner.agent_id, "owner_reuse_policy": owner.policy}
    role = UNASSIGNED if owner.role is None else owner.role
    given = present(role=role, agent_id=owner.agent_id, resume_tier=tier_of(owner))
    return {"owner": given, "owner_agent_id": None, "owner_reuse_policy": None}


def tier_of(owner: Owner) -> str | None:
    return TIER_OF_POLICY.get(owner.policy or "", owner.policy)


def dialect_of_tasks(tasks: Any) -> Dialect | None:
    """That of the latest task with an owner, if there is one."""
    owners = [task["owner"] for _, task in objects(tasks) if task.get("owner") is not None]
    return None if not owners else "0.21" if isinstance(owners[-1], dict) else "0.12"


def has_analysis(plan: Any) -> bool:
    """Only releases after 0.12 write an issue's `analysis`."""
    return isinstance(plan, dict) and any("analysis" in issue for _, issue in objects(plan.get("issues")))


def is_later_cycle(cycle: Raw) -> bool:
    """True if a release after 0.12 took part in the cycle."""
    omits_plan = "schema_version" in cycle and cycle.keys().isdisjoint({"plan", "meet", "consult"})
    return omits_plan or has_analysis(cycle.get("plan")) or dialect_of_tasks(cycle.get("tasks")) == "0.21"


def _result(value: Any) -> Result | None:
    if value is None:
        return None
    raw = value if isinstance(value, dict) else {"summary": value}
    return Result(
        outcome=first_text(raw, "outcome") or "",
        summary=first_text(raw, "summary") or "",
        artifacts=as_texts(raw.get("artifacts")),
        recorded_at=first_text(raw, "recorded_at"),
    )


def read_cycles(raw: Raw) -> tuple[Cycle, ...]:
    """The cycles, oldest first. One with no usable time stays behind its neighbour in the file."""
    timed, moment = [], 0.0
    for index, entry in objects(raw["cycles"]):
        cycle = read_cycle(index, entry)
        moment = cycle.closed or moment
        timed.append((moment, index, cycle))
    return tuple(cycle for _, _, cycle in sorted(timed))


def read_cycle(index: int, raw: Raw) -> Cycle:
    found = next((raw[key] for key in ("plan", "meet", "consult") if isinstance(raw.get(key), dict)), None)
    plan = None if found is None else read_plan(found)
    work = {**raw, **raw["tasks"]} if isinstance(raw.get("tasks"), dict) else raw
    if plan and found is raw.get("consult"):
        plan, unclaimed = _claim_decisions(plan, as_list(raw.get("decisions")))
        work = {**work, "decisions": unclaimed}
    completed_at, branch = first_text(raw, "completed_at") or "", first_text(raw, "branch") or ""
    return Cycle(index, completed_at, branch, plan, read_tasks(work), raw)


def plan_of(cycle: Raw) -> Raw:
    """The plan as 0.21 finds it, which knows no `meet` or `consult`."""
    plan = cycle.get("plan")
    return plan if isinstance(plan, dict) else {}


def tasks_of(cycle: Raw) -> list[Any]:
    tasks = cycle.get("tasks")
    return as_list(tasks.get("tasks") if isinstance(tasks, dict) else tasks)


def _claim_decisions(plan: Plan, decisions: list[Any]) -> tuple[Plan, list[Any]]:
    """A `consult` keeps each issue's decision in the cycle's list. Returns the others as well."""
    texts: dict[Id | None, list[str]] = {issue.id: [] for issue in plan.issues if issue.decision is None}
    unclaimed = []
    for entry in decisions:
        if isinstance(entry, dict) and (issue_id := as_id(entry.get("consult"))) in texts:
            texts[issue_id].append(_decision_text(entry) or "")
        else:
            unclaimed.append(entry)
    issues = (replace(i, decision="\n".join(texts[i.id])) if texts.get(i.id) else i for i in plan.issues)
    return replace(plan, issues=tuple(issues)), unclaimed
