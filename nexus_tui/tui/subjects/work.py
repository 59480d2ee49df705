"""A durable task."""

from collections.abc import Hashable, Iterable, Iterator
from os.path import basename
from typing import TYPE_CHECKING, ClassVar

from nexus_tui.core.base.tabs import TabName
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.work.tasks.state import Attempt
from nexus_tui.core.work.tasks.status import Look, Status
from nexus_tui.tui.present import receipts, results
from nexus_tui.tui.present.lines import Line, Para, Span, dim, line
from nexus_tui.tui.present.pages import Page, bullets, field, section, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject, subject_class
from nexus_tui.tui.subjects.graph import NodeSubject

if TYPE_CHECKING:
    from nexus_tui.core.work.store.models import Edge, Wait

_CLOSERS: dict[str | None, str] = {"user": "you", "agent": "an agent", "system": "the judge"}
_ATTEMPTS_SHOWN = 5
_GRANTS_SHOWN = 10


class Runnable(Subject):
    """Something that an agent can be started on."""

    noun = "a task or a change"
    tabs: ClassVar[tuple[TabName, ...]] = ("now", "tasks", "runs", "specs")

    def durable_task(self, scene: Scene) -> TaskNode | None:
        """The durable task that it is, that it belongs to, or that is doing it."""
        raise NotImplementedError

    def latest_task(self, scene: Scene) -> TaskNode | None:
        """Like `durable_task`, but also the one that did it earlier and is closed now."""
        return self.durable_task(scene)

    def why_no_run(self, scene: Scene) -> str:
        """Why no agent can be started on it while it has no durable task, or ""."""
        return ""


def is_endable(node: TaskNode, wait: "Wait") -> bool:
    """The user may simply end a wait that asks them nothing and is not for a task that must be done first."""
    return wait.kind not in ("input", "approval") and wait.condition.get("taskId") not in node.deps


def subject_of(node: TaskNode, scene: Scene) -> "DurableTaskSubject":
    return DurableTaskSubject(node, scene.snapshot.durable.board)


def linked_status(subject: Runnable, scene: Scene) -> Line:
    """How the durable task that does the subject's work is going, if there is one."""
    node = subject.durable_task(scene)
    return line(subject_of(node, scene).status(scene)) if node else ()


def live_paras(scene: Scene, node: TaskNode) -> list[Para]:
    """The end of the output, while the task's agent is at work."""
    run, work = node.state.active_run, scene.snapshot.work
    if not (run and work and run.status in ("running", "verifying")):
        return []
    output = receipts.output_paras(work.output.get(run.id, "")) or [text(dim("Nothing yet."))]
    judging = [text(Span("The work is being checked…", "accent"))] if run.status == "verifying" else []
    return section("Output", [*output, *judging])


@subject_class
class DurableTaskSubject(NodeSubject[TaskNode], Runnable):
    @property
    def state(self) -> Hashable:
        state = self.task.state
        return (
            state.task.phase,
            state.result and state.result.accepted,
            state.active_run and state.active_run.id,
            tuple(w.id for w in state.waits),
        )

    @property
    def ref(self) -> str:
        # Once it is closed, its original's number may come to mean another task.
        origin = self.task.state.task.origin
        return origin.ref if origin and not self.task.state.closed else self.task.ref

    @property
    def search_text(self) -> str:
        task = self.task.state.task
        terms = task.contract
        return " ".join(
            (
                task.id,
                self.task.name,
                task.phase,
                task.priority,
                task.title,
                terms.objective,
                *terms.acceptance_criteria,
            )
        )

    def durable_task(self, scene: Scene) -> TaskNode:
        return self.task

    def look(self, scene: Scene) -> Look:
        return receipts.task_look(scene, self.task)

    def worker(self, scene: Scene) -> str | None:
        state = self.task.state
        return receipts.agent_of(state.active_run) if state.active_run else state.task.delegate_agent_id

    def page(self, scene: Scene) -> Page:
        return self.page_with(self.relations(scene), scene)

    def page_with(self, relations: Iterable[Para], scene: Scene) -> Page:
        """An original has relations of its own, which include those of its linked task."""
        state, live = self.task.state, live_paras(scene, self.task)
        task, contract, receipt = state.task, state.task.contract, state.receipt
        status, reason = scene.snapshot.status(self.task)
        objective = f"{contract.objective}\n".removeprefix(f"{task.title}\n")
        paras = (
            text(Span(task.title, "strong")),
            *field("Closed by", _CLOSERS.get(task.closed_by)),
            *field("Graph run", reason if status in (Status.BLOCKED, Status.TO_RETRY) else None),
            *waits_paras(scene, self.task),
            *field(
                "Failed", Span(receipt.summary, "bad") if receipt and receipt.status == "failed" else None
            ),
            *field("Note", Span(task.origin.remark or "", "warn") if task.origin else None),
            *(results.state_paras(scene, state.result) if state.result else ()),
            *relations,
            *(results.files_paras(state.result) if state.result and state.result.files else ()),
            *receipts.criteria_paras(state),
            *(
                receipts.receipt_paras(receipt, state.result)
                if receipt and receipt.status == "succeeded"
                else ()
            ),
            *section("Context", objective),
            *section("Expected outputs", bullets(contract.expected_outputs)),
            *section("Constraints", bullets(contract.constraints)),
            *section("Assumptions", bullets(contract.assumptions)),
            *section("Risks", bullets(contract.risks)),
            *_links(self.task),
            *section(
                "Attempts",
                (_attempt_para(scene, self.task, each) for each in state.attempts[:_ATTEMPTS_SHOWN]),
            ),
            Para(),
            *self._facts(scene),
            *live,
        )
        return Page(f"Task {self.task.name}", (self.status(scene),), paras, follow=bool(live))

    def _facts(self, scene: Scene) -> Iterator[Para]:
        state = self.task.state
        task, catalogue, contract = state.task, scene.snapshot.catalogue, state.task.contract
        yield from _choices(scene, self.task)
        yield from field("Project", *(each.name for each in catalogue.projects if each.id == task.project_id))
        yield from field(
            "Milestone", *(each.title for each in catalogue.milestones if each.id == task.milestone_id)
        )
        yield from field("Reference", f"{task.origin.ref}, or {task.ref} in tools" if task.origin else None)
        spent = scene.snapshot.durable.spent.get(task.id)
        yield from results.cost_field(spent.usage if spent else None)
        if state.result and state.result.unlanded and state.result.worktree:
            shell = dim(scene.offer("  {} opens a shell there", "run.shell"))
            yield from field("Worktree", basename(state.result.worktree), shell)
        allowed = [each.capability for each in state.grants if each.run_id]
        earlier = [f"{len(allowed) - _GRANTS_SHOWN} earlier"] if len(allowed) > _GRANTS_SHOWN else []
        yield from field("Allowed", "; ".join(earlier + allowed[-_GRANTS_SHOWN:]))
        if not state.closed:
            judged = scene.snapshot.config.judge and contract.acceptance_criteria
            by_itself = judged and contract.acceptance_policy == "verified_auto"
            yield from field("Closes", "when the judge passes it" if by_itself else "when you accept it")
        if scene.snapshot.uses_nexus and not task.origin:
            yield from field("Kept", "outside the plan")
        yield from field("In", task.workspace if task.workspace != str(scene.snapshot.paths.root) else None)


@subject_class
class ContextLinkSubject(Subject):
    noun = "a link"
    tabs = ()

    edge: "Edge"

    @property
    def key(self) -> Hashable:
        return self.edge.id

    def page(self, scene: Scene) -> Page:
        return Page(self.edge.role, paras=(text(self.edge.target_id),))


def settings_paras(scene: Scene, record: TaskNode) -> list[Para]:
    """What the user has set on a Nexus task that has not been started."""
    contract = record.state.task.contract
    paras = [*section("Constraints", bullets(contract.constraints)), *_links(record)]
    by_hand = "when you accept it" if contract.acceptance_policy != "verified_auto" else None
    choices = [*_choices(scene, record), *field("Closes", by_hand)]
    return [*paras, *([Para(), *choices] if choices else [])]


def _links(node: TaskNode) -> list[Para]:
    return section(
        "Links", bullets(f"{edge.role}: {edge.title or edge.target_id}" for edge in node.state.context)
    )


def _choices(scene: Scene, node: TaskNode) -> Iterator[Para]:
    task, granted = node.state.task, {grant.capability for grant in node.state.grants}
    yield from field("Priority", task.priority if task.priority != "normal" else None)
    yield from field("Due", scene.when(task.due_at / 1000) if task.due_at is not None else None)
    yield from field("Agent", task.delegate_agent_id)
    yield from field(
        "Approvals", "; ".join(each + (" (given)" if each in granted else "") for each in task.approvals)
    )


def waits_paras(scene: Scene, node: TaskNode) -> Iterator[Para]:
    for wait in node.state.waits:
        yield from receipts.wait_paras(scene, wait)
        yield from receipts.advice_paras(wait)


def _attempt_para(scene: Scene, node: TaskNode, attempt: Attempt) -> Para:
    run = attempt.run
    times = dim(
        f"  {receipts.agent_of(run)}  {scene.time(run.created_at / 1000)}  {receipts.duration(scene, run)}"
        f"  {run.usage.price if run.usage else ''}"
    )
    return Para(line(receipts.run_status(scene, node, attempt), times), line(dim(f"{run.attempt} ")))
