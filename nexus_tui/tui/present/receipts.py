"""A run's result in words: how it ended, each criterion with its evidence, and what the judge thought."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.needs.attention import run_quiet_since
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.work.tasks.failing import failed_tests, what_failed
from nexus_tui.core.work.tasks.state import Attempt, TaskState
from nexus_tui.core.work.tasks.status import Look, Status, of_run
from nexus_tui.tui.present.lines import Para, Span, dim, line
from nexus_tui.tui.present.pages import bullets, field, section, text
from nexus_tui.tui.present.scene import Scene

if TYPE_CHECKING:
    from nexus_tui.core.work.store.models import Receipt, Run, Wait
    from nexus_tui.core.work.store.results import Result

_MET, _UNMET = Span("✓", "good"), dim("-")
_SILENT_ON_THE_RUN = (
    Status.REVIEW,
    Status.DONE,
    Status.STOPPED,
    Status.READY,
    Status.BACKLOG,
    Status.PROPOSED,
    Status.AFTER_OTHERS,
)
_OUTPUT_LINES = 80
_OUTPUT_TONES = {"$ ": "code", "! ": "bad", "  ": "dim"}


def glyph_span(look: Look) -> Span:
    return Span(look.glyph, look.tone)


def word_span(look: Look) -> Span:
    return Span(look.word, look.tone)


def quiet_look(scene: Scene, since: float) -> Look:
    return Look("●", f"quiet {scene.age(since)}", "warn")


def task_look(scene: Scene, node: TaskNode) -> Look:
    status, run = scene.snapshot.status(node).status, node.state.active_run
    since = run_quiet_since(scene.snapshot, run, scene.now) if run and status.at_work else None
    return status.look if since is None else quiet_look(scene, since)


def attempt_look(scene: Scene, node: TaskNode, attempt: Attempt) -> Look:
    """The latest attempt stands where its task does. A plain review, or an earlier attempt, shows how it ended."""
    run, receipt, status = attempt.run, attempt.receipt, scene.snapshot.status(node).status
    if node.state.run and run.id == node.state.run.id:
        if status is Status.DONE and node.state.task.closed_by == "user" and run.status == "succeeded":
            return Look("✓", "accepted", "good")
        if status not in _SILENT_ON_THE_RUN:
            return task_look(scene, node)
    if receipt is None or run.status != "succeeded":
        return of_run(run.status).look
    if receipt.verification.status == "failed":
        return Status.CHECK_FAILED.look
    if receipt.completion_verdict == "achieved":
        return Look("✓", "verified", "good")
    checks = receipt.verification.checks
    passed = sum(check.status == "passed" for check in checks)
    return Look("!", "not judged" if receipt.unjudged else f"{passed}/{len(checks)} met", "warn")


def run_status(scene: Scene, node: TaskNode, attempt: Attempt) -> Span:
    return word_span(attempt_look(scene, node, attempt))


def agent_of(run: Run) -> str:
    return "recheck" if run.review_of else run.executor.agent_id or "external"


def who_ran(run: Run) -> str:
    """An agent's name alone could be taken for a branch's, such as `main`."""
    if run.review_of:
        return "Checked again"
    return f"By the agent {run.executor.agent_id}" if run.executor.agent_id else "By an agent elsewhere"


def duration(scene: Scene, run: Run) -> str:
    if run.started_at is None:
        return ""
    seconds = ((run.completed_at or scene.now * 1000) - run.started_at) / 1000
    return f"{seconds:.0f}s" if seconds < 59.5 and not run.active else scene.age(scene.now - seconds)


def criteria_marks(state: TaskState) -> list[tuple[str, Span, str]]:
    """Each criterion of the task as it is now, with its mark and who says that it is met."""
    proven = {
        criterion: "judge"
        for wait in state.waits
        if wait.opened_by == "system"
        for criterion in wait.condition.get("met", ())
    }
    checks = state.receipt.verification.checks if state.receipt else ()
    proven |= {check.criterion: "judge" for check in checks if check.status == "passed"}
    proven |= {each: "you" for evidence in state.task.evidence or () for each in evidence.verifies}
    return [
        (each, _MET if each in proven else _UNMET, proven.get(each, ""))
        for each in state.task.contract.acceptance_criteria
    ]


def criteria_count(state: TaskState) -> str:
    """Such as `2 of 3 met`. It is empty until the judge or the user has looked, since 0 would read as a verdict."""
    marks = criteria_marks(state)
    met = sum(bool(by) for *_, by in marks)
    judged = state.receipt and state.receipt.judgment and not state.receipt.unjudged
    return f"{met} of {len(marks)} met" if met or judged else ""


def criteria_paras(state: TaskState) -> list[Para]:
    marks = criteria_marks(state)
    paras = [Para(line(each, dim(by and f"  ({by})")), line(mark, " ")) for each, mark, by in marks]
    met = criteria_count(state)
    return section(f"Done when: {met}" if met else "Done when", paras)


def checks_paras(receipt: Receipt) -> list[Para]:
    """The criteria as they stood for that run."""
    unmet = "" if receipt.unjudged else "  (no evidence)"
    paras = [
        Para(
            line(check.criterion, dim("  (judge)" if check.status == "passed" else unmet)),
            line(_MET if check.status == "passed" else _UNMET, " "),
        )
        for check in receipt.verification.checks
    ]
    return section("Done when", paras)


def _failed_check(outcome: str, output: str) -> list[Para]:
    named = [text(Span(what_failed(output), "strong"))] if failed_tests(output) else []
    return section("Check", [text(Span(outcome, "bad")), *named, *output_paras(output, 12)])


def receipt_paras(receipt: Receipt, code: Result | None = None) -> Iterator[Para]:
    """The task's `code` knows its files, and a check that ran later, better than the receipt does."""
    later = code.check if code and code.check_failed and receipt.verification.status != "failed" else None
    if later:
        yield from _failed_check(f"{later.command}: {later.problem}", later.output)
    for evidence in () if later else receipt.evidence:
        if evidence.provenance == "tool":
            first, _, output = evidence.summary.partition("\n")
            if receipt.verification.status == "failed":
                yield from _failed_check(first, output)
            else:
                yield from section("Check", [text(Span(first, "good"))])
    if receipt.unjudged:
        yield from section("Not judged", f"{receipt.unjudged}.")
    elif receipt.judgment:
        yield from judgment_paras(receipt.judgment.document())
    yield from section("Next", receipt.next_action)
    yield from section("The agent's report" if receipt.status == "succeeded" else "Why", receipt.summary)
    yield from section("Files changed", bullets(() if code else receipt.changes))


def judgment_paras(judgment: Raw) -> list[Para]:
    rejected = (f"{each['option']} ({each['reason']})" for each in judgment["rejectedAlternatives"])
    return section(
        f"The judge · confidence {judgment['confidence']:.2g}",
        [
            text(judgment["recommendation"]),
            *bullets(judgment["reasons"]),
            *(para for each in rejected for para in field("Rejected", each)),
            *field("Unsure", judgment.get("uncertainty")),
        ],
    )


def wait_paras(scene: Scene, wait: Wait) -> list[Para]:
    title = {"input": "Question", "approval": "Needs your approval"}.get(wait.kind, f"Waits: {wait.kind}")
    until = field("Until", scene.when(wait.resume_at / 1000)) if wait.resume_at else []
    return section(title, [text(Span(wait.question, "strong")), *until])


def advice_paras(wait: Wait) -> list[Para]:
    """What the judge said when it asked. An agent's own wait may hold anything under the same key."""
    judgment = wait.condition.get("judgment") if wait.opened_by == "system" else None
    return judgment_paras(judgment) if judgment else []


def output_paras(output: str, most: int = _OUTPUT_LINES) -> list[Para]:
    # A progress bar redraws its line after each carriage return.
    lines = (each.rstrip("\r").rpartition("\r")[2] for each in output.rstrip().split("\n")[-most:])
    return [text(Span(each, _OUTPUT_TONES.get(each[:2], ""))) for each in lines] if output.strip() else []
