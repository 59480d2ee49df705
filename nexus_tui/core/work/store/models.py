"""Tasks, runs and receipts, as they are stored and as the tools return them."""

from typing import Any, Literal

from pydantic import field_validator

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.refs import short_name
from nexus_tui.core.work.store.errors import refuse_kind
from nexus_tui.core.work.store.records import Flag, Json, Record, Stored, Text, Texts, Versioned
from nexus_tui.core.work.store.usage import Usage, total

Phase = Literal["backlog", "ready", "active", "review", "closed"]
Resolution = Literal["done", "cancelled", "duplicate", "wont_do"]
Priority = Literal["low", "normal", "high", "critical"]
RunStatus = Literal["queued", "running", "waiting", "verifying", "succeeded", "failed", "cancelled"]
WaitKind = Literal["dependency", "approval", "input", "schedule", "external", "paused"]
Proof = Literal["passed", "failed", "unverified"]
Actor = Literal["user", "agent", "system"]
# A record with another code or type would not be read, so those that a release has stored stay listed.
TerminalCode = Literal[
    "agent_error",
    "agent_failed",
    "agent_unavailable",
    "budget_reached",
    "cancelled_by_agent",
    "cancelled_by_system",
    "cancelled_by_user",
    "execution_failed",
    "execution_interrupted",
    "graph_stopped",
    "no_work",
    "rate_limited",
    "task_closed",
    "timeout",
    "worktree_unavailable",
]
EventType = Literal[
    "check.changed",
    "check.flaky",
    "check.tidied",
    "landing.check_failed",
    "landing.conflict",
    "landing.discarded",
    "landing.landed",
    "landing.message",
    "landing.queued",
    "landing.restored",
    "landing.stopped",
    "landing.undone",
    "landing.waiting",
    "landing.withdrawn",
    "message.sent",
    "permission.granted",
    "run.cancelled",
    "run.failed",
    "run.queued",
    "run.running",
    "run.succeeded",
    "run.verifying",
    "run.waiting",
    "turn.reported",
    "wait.added",
    "wait.resolved",
    "wrote.outside",
]


class Terms(Record):
    objective: Text
    expected_outputs: Texts = ()
    acceptance_criteria: Texts = ()
    constraints: Texts = ()
    approval_required: Texts = ()
    assumptions: Texts = ()
    risks: Texts = ()
    acceptance_policy: Literal["verified_auto", "verified_then_review", "manual"] = "verified_auto"


class Contract(Terms):
    version: int = 1


class Executor(Record):
    kind: Literal["agent", "external"] = "agent"
    agent_id: Text | None = None
    isolation: Literal["worktree", "none"] | None = None
    """None leaves it to the settings."""
    branch: Text | None = None
    """Where the work of a worktree starts and lands. None means the branch that the user is on."""

    @field_validator("kind", mode="before")
    @classmethod
    def _refuse_unknown_kind(cls, kind: Any) -> Any:
        refuse_kind("executor", kind, ("agent", "external"))
        return kind


class Origin(Record):
    """The Nexus task, change or checkbox that a task was made from."""

    kind: Literal["nexus", "change", "section", "checkbox", "document", "verification"]
    ref: str
    key: str
    """Tells it from a later thing with the same reference."""
    start: str
    """The folder from which its OpenSpec root is found."""
    boxes: tuple[tuple[str, str, int], ...] = ()
    """The checkboxes that acceptance ticks."""
    digest: str = ""
    """Of the original's criteria and outputs, to notice when they change."""
    objective_digest: str = ""
    """Of the original's description."""
    asked: tuple[tuple[str, ...], tuple[str, ...]] | None = None
    """The criteria and outputs that came from the original, to tell them from the user's own."""
    background: tuple[str, ...] | None = None
    """For the agent's prompt: the plan's decisions, and what the original's dependencies achieved."""
    due: bool = False
    """The task has started or closed, and the original has yet to be updated."""
    remark: str | None = None
    """Why the original could not be updated."""

    @property
    def works_in_place(self) -> bool:
        """A worktree would lack the user's uncommitted code, and edits to an uncommitted change never land."""
        return self.kind in ("document", "verification")


class Task(Versioned):
    table, noun, prefix = "tasks", "task", "t"

    title: str
    workspace: str
    phase: Phase = "backlog"
    resolution: Resolution | None = None
    priority: Priority = "normal"
    due_at: int | None = None
    closed_at: int | None = None
    closed_by: Actor | None = None
    """`system` stands for the judge."""
    project_id: str | None = None
    milestone_id: str | None = None
    delegate_agent_id: str | None = None
    contract: Contract
    depends_on_task_ids: tuple[str, ...] = ()
    pending_start: Executor | None = None
    """A start that was blocked, and happens once nothing blocks it."""
    pending_note: str | None = None
    proposed: bool | None = None
    """No graph run starts it until the user has taken it."""
    kept_approvals: tuple[str, ...] | None = None
    """Approvals that an agent took out of the contract. They are still needed."""
    evidence: tuple["Evidence", ...] | None = None
    """The criteria that the person has ticked. Receipts cannot change, so these are kept here."""
    origin: Origin | None = None
    graph_id: str | None = None
    follows: str | None = None
    """For a follow-up: the task whose landed work it goes on with, or itself if no task wrote that."""
    idempotency_key: str | None = None

    @property
    def known_as(self) -> str:
        """The reference of its original, or else its own."""
        return self.origin.ref if self.origin else self.ref

    @property
    def name(self) -> str:
        """What its row calls it: its original's number or name, such as `7` or `add-oauth#2.1`."""
        return short_name(self.origin.ref) if self.origin else self.id

    @property
    def done(self) -> bool:
        return self.resolution == "done"

    @property
    def approvals(self) -> tuple[str, ...]:
        """All that the user must allow before it starts."""
        return (*self.contract.approval_required, *(self.kept_approvals or ()))


class OfTask(Stored):
    task_id: str


class PastContract(OfTask):
    table, noun, prefix = "contracts", "contract", "c"

    contract: Contract


class Run(Versioned, OfTask):
    table, noun, prefix = "runs", "run", "r"

    workspace: str
    attempt: int
    status: RunStatus
    executor: Executor
    contract_version: int
    started_at: int | None = None
    completed_at: int | None = None
    terminal_code: TerminalCode | None = None
    terminal_message: str | None = None
    note: str | None = None
    """What the person said when they sent the work back."""
    confirmed: tuple[str, ...] | None = None
    """The criteria that they had ticked by then."""
    review_of: str | None = None
    """No agent works in this run: it has that run's result judged again."""
    resolves: bool | None = None
    """It is to resolve a conflict with the branch, and so costs no attempt."""
    session_id: str | None = None
    turns: int = 0
    answers_given: int = 0
    turn_usage: tuple[Usage, ...] | None = None
    """What each of the agent's turns took. The last one grows while the agent works."""
    judge_usage: Usage | None = None
    session_usage: Usage | None = None
    """The agent's own last total for `session_id`, if it counts on over a resume."""
    limit_resets_at: int | None = None
    """With the terminal code `rate_limited`: when the agent can work again, if it said so."""
    adds_tasks: bool | None = None
    """Its agent has used a tool that may have added a Nexus task, perhaps behind our back."""
    asking: bool | None = None
    """While it is `running`: its live agent has a request open, and waits for the user."""
    question: str | None = None
    """What it is asking."""

    @property
    def usage(self) -> Usage | None:
        """Of the agent and the judge together. None until one of them has been started."""
        return total((*(self.turn_usage or ()), self.judge_usage))

    @property
    def active(self) -> bool:
        return self.completed_at is None

    @property
    def environment(self) -> dict[str, str]:
        """For its agent and its check."""
        return {
            "NEXUS_PROJECT_ROOT": self.workspace,
            "NEXUS_TUI_TASK": self.task_id,
            "NEXUS_TUI_RUN": self.id,
        }

    @property
    def supervised(self) -> bool:
        return self.executor.kind == "agent" or self.review_of is not None


class Turn(Stored):
    """The end of what an agent last said and did. Its id is the run's."""

    table, noun, prefix = "turns", "turn", ""

    response: str
    transcript: str = ""
    changes: tuple[str, ...] = ()


class TaskEvent(OfTask):
    table, noun, prefix = "events", "event", "v"

    run_id: str
    sequence: int
    type: EventType
    summary: str
    actor: Actor
    payload: Raw | None = None


class Wait(OfTask):
    table, noun, prefix = "waits", "wait", "w"

    run_id: str | None = None
    kind: WaitKind
    reason: str
    condition: Json
    status: Literal["active", "resolved", "cancelled"] = "active"
    opened_by: Actor
    resume_at: int | None = None
    resolution: Any = None
    resolved_at: int | None = None
    resolved_by: Actor | None = None

    @property
    def question(self) -> str:
        question = self.condition.get("question")
        return question if isinstance(question, str) and question.strip() else self.reason


class Grant(OfTask):
    table, noun, prefix = "grants", "grant", "g"

    capability: str
    granted_by: Actor
    run_id: str | None = None
    """Set if it answered a request of that run's agent. It then allows nothing in any other run."""


class Link(Record):
    target_kind: Literal["document", "file", "url", "session", "memory", "task", "artifact", "source"]
    target_id: Text
    role: Literal["input", "reference", "constraint", "deliverable", "evidence"] = "reference"
    title: str | None = None
    pinned: Flag = False
    retrieval_policy: Json
    metadata: Json


class Edge(Link, OfTask):
    table, noun, prefix = "edges", "context edge", "e"


class Evidence(Record):
    kind: Literal["state", "test"]
    title: str
    summary: str
    verifies: tuple[str, ...] = ()
    provenance: Literal["judge", "tool", "user"]
    strength: Literal["observed", "verified"]
    observed_at: int


class Check(Record):
    criterion: str
    status: Proof
    evidence_titles: tuple[str, ...] = ()


class Verification(Record):
    status: Proof
    checks: tuple[Check, ...] = ()


class Alternative(Record):
    option: str
    reason: str


class Judgment(Record):
    recommendation: str
    reasons: tuple[str, ...]
    rejected_alternatives: tuple[Alternative, ...] = ()
    uncertainty: str | None = None
    confidence: float


class Receipt(OfTask):
    """Its id is the run's."""

    table, noun, prefix = "receipts", "receipt", ""

    run_id: str
    status: RunStatus
    summary: str
    changes: tuple[str, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    verification: Verification
    remaining_work: tuple[str, ...] = ()
    next_action: str | None = None
    needs_user: bool = False
    completion_verdict: Literal["achieved", "partial", "not_achieved"]
    judgment: Judgment | None = None
    unjudged: str | None = None
    """Why no judge gave a verdict."""
    tree: str | None = None
    """The git tree that was checked and judged."""

    @property
    def check_output(self) -> str:
        return next((each.summary for each in self.evidence if each.kind == "test"), "")
