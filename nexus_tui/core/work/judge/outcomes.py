"""Turns the review of a turn into a question or a receipt, and moves the task on."""

from typing import NamedTuple

from nexus_tui.core.work.judge.verdicts import Verdict
from nexus_tui.core.work.store.errors import InvalidTransition
from nexus_tui.core.work.store.graphs import accepts
from nexus_tui.core.work.store.models import (
    Check,
    Evidence,
    Judgment,
    Proof,
    Run,
    Task,
    Terms,
    Turn,
    Verification,
)
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import lifecycle, queries, results, runs
from nexus_tui.core.work.tasks.waits import open_wait

_SUMMARY_CHARS = 2000
_JUDGED = "independent review"


class CheckResult(NamedTuple):
    command: str
    problem: str
    output: str

    @property
    def failed(self) -> bool:
        return self.problem not in ("", "stopped")

    @property
    def text(self) -> str:
        return f"{self.command}: {self.problem or 'passed'}\n{self.output}".strip()


class Review(NamedTuple):
    turn: Turn
    check: CheckResult | None
    verdict: Verdict | None
    unjudged: str | None = None
    idle: str | None = None
    """Set if the agent changed nothing: what the user is told."""


def conclude(tx: Transaction, reviewed: Run, review: Review) -> None:
    """Changes nothing if the run has moved on meanwhile, as after a cancel."""
    run, verdict = tx.get(Run, reviewed.id), review.verdict
    if run.version != reviewed.version:
        return
    if verdict and verdict.needs_user:
        question = verdict.next_action or verdict.judgment.recommendation
        criteria = queries.contract_of(tx, run).acceptance_criteria
        condition = {
            "question": question,
            "judgment": verdict.judgment.document(),
            "met": [criteria[at] for at in sorted(verdict.completed)],
        }
        runs.hold(tx, run, open_wait(tx, run.task_id, "input", question, condition, run.id))
        return
    achieved, task = _issue_receipt(tx, run, review), tx.get(Task, run.task_id)
    judged = queries.contract_of(tx, run)
    # A contract that was revised meanwhile may ask for things that nobody has checked.
    same = task.contract.only(Terms) == judged.only(Terms)
    passed_check = review.check is not None and not review.check.problem
    accepted = {"judge": achieved, "check": passed_check, "review": False}[accepts(tx, task)]
    if accepted and same and task.phase != "review" and judged.acceptance_policy == "verified_auto":
        lifecycle.accept(tx, task, "system")
    elif (result := results.unfinished(tx, task.id)) and result.holds and not result.check_failed:
        results.back_to_review(tx, result, result.held)
    else:
        tx.revise(task, phase="review")


def confirm(tx: Transaction, task_id: str, version: int, criterion: str, met: bool) -> Task:
    """Records that the person has, or has not, seen a criterion met."""
    task = tx.expect(Task, task_id, version)
    kept = tuple(each for each in task.evidence or () if each.verifies != (criterion,))
    ticked = Evidence(
        kind="state",
        title="Ticked in review",
        summary="The user confirmed it.",
        verifies=(criterion,),
        provenance="user",
        strength="verified",
        observed_at=tx.now,
    )
    return tx.revise(task, evidence=(*kept, ticked) if met else kept or None)


def judge_again(tx: Transaction, task_id: str, version: int) -> Run:
    """A receipt never changes, so a second opinion is a run of its own."""
    task = tx.expect(Task, task_id, version)
    last = tx.last(Run, task_id=task.id)
    turn = tx.find(Turn, last.id) if last else None
    # A turn that failed or was cancelled may have left work in a worktree, which the user can finish.
    result = results.unfinished(tx, task.id)
    in_review = task.phase == "review" or bool(result and result.isolated and result.state == "open")
    if last and in_review and not turn and result and result.isolated:
        turn = Turn(id=last.id, created_at=tx.now, response="")
    if not in_review or not last or not turn or last.active or queries.open_waits(tx, task.id):
        raise InvalidTransition(f"Task {task.id} has no finished result to judge")
    run = runs.open_run(tx, task, last.executor, review_of=last.id)
    tx.put(turn.but(id=run.id))
    tx.revise(task, phase="active")
    return run


def _issue_receipt(tx: Transaction, run: Run, review: Review) -> bool:
    criteria, verdict, check = queries.contract_of(tx, run).acceptance_criteria, review.verdict, review.check
    broken = bool(check and check.problem)
    met = verdict.completed if verdict and not broken else frozenset()
    achieved = bool(criteria) and len(met) == len(criteria)
    status: Proof = "failed" if broken else "passed" if achieved else "unverified"
    checks = tuple(
        Check(criterion=each, status="passed", evidence_titles=(_JUDGED,))
        if at in met
        else Check(criterion=each, status="unverified")
        for at, each in enumerate(criteria)
    )
    result = results.unfinished(tx, run.task_id)
    mend = [f"Make `{check.command}` pass"] if check and broken else []
    runs.finish(
        tx,
        run,
        "succeeded",
        "no_work" if review.idle else None,
        review.idle
        or review.unjudged
        or f"{len(met)} of {len(criteria)} criteria passed" + ("; the check failed" if broken else ""),
        summary=review.turn.response[-_SUMMARY_CHARS:],
        changes=review.turn.changes,
        evidence=_evidence(tx, review, tuple(criteria[at] for at in sorted(met))),
        verification=Verification(status=status, checks=checks),
        remaining_work=(*mend, *(each.criterion for each in checks if each.status != "passed")),
        next_action=verdict.next_action if verdict else None,
        completion_verdict="achieved" if achieved else "partial",
        judgment=verdict.judgment if verdict else _left_to_the_user(review.unjudged),
        unjudged=review.unjudged,
        tree=result.tree if result and not result.reason else None,
    )
    return achieved


def _left_to_the_user(why: str | None) -> Judgment:
    return Judgment(recommendation="Review the result yourself.", reasons=(f"{why}.",), confidence=0)


def _evidence(tx: Transaction, review: Review, met: tuple[str, ...]) -> tuple[Evidence, ...]:
    found = []
    if check := review.check:
        title = f"{check.command} {'failed' if check.problem else 'passed'}"
        found.append(
            Evidence(
                kind="test",
                title=title,
                summary=check.text,
                provenance="tool",
                strength="verified",
                observed_at=tx.now,
            )
        )
    if review.verdict and met:
        found.append(
            Evidence(
                kind="state",
                title=_JUDGED,
                summary="\n".join(review.verdict.judgment.reasons),
                verifies=met,
                provenance="judge",
                strength="observed",
                observed_at=tx.now,
            )
        )
    return tuple(found)
