"""A run's result in words: how it ended, each criterion with its evidence, and what the judge thought."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.needs.attention import run_quiet_since
from nexus_tui.core.work.tasks.state import Attempt, TaskState
from nexus_tui.tui.present.lines import Para, Span, dim, line
from nexus_tui.tui.present.pages import bullets, field, section, text
from nexus_tui.tui.present.scene import Scene

if TYPE_CHECKING:
    from nexus_tui.core.work.store.models import Receipt, Run, Wait
    from nexus_tui.core.work.store.results import Result

_MET, _UNMET = Span("✓", "good"), dim("-")
_ACTIVE = {
    "queued": Span("queued", "dim"),
    "running": Span("working", "accent"),
    "waiting": Span("waits", "warn"),
    "verifying": Span("checking", "accent"),
}
_OUTPUT_LINES = 80
_OUTPUT_TONES = {"$ ": "code", "! ": "bad", "  ": "dim"}


def run_status(scene: Scene, attempt: Attempt) -> Span:
    run, receipt, work = attempt.run, attempt.receipt, scene.snapshot.work
    if work and run.id in work.orphaned:
        return Span("died", "bad")
    if (since := run_quiet_since(scene.snapshot, run, scene.now)) is not None:
        return Span(f"quiet {scene.age(since)}", "warn")
    if run.active or receipt is None:
        return _ACTIVE.get(run.status, dim(run.status))
    if run.status != "succeeded":
        return Span(run.status, "bad" if run.status == "failed" else "dim")
    if receipt.verification.status == "failed":
        return Span("check failed", "bad")
    if receipt.completion_verdict == "achieved":
        return Span("verified", "good")
    checks = receipt.verification.checks
    passed = sum(check.status == "passed" for check in checks)
    return Span("unverified" if receipt.unjudged else f"{passed}/{len(checks)} met", "warn")


def run_glyph(scene: Scene, attempt: Attempt) -> Span:
    return glyph_of(run_status(scene, attempt), attempt.run)


def glyph_of(status: Span, run: Run) -> Span:
    glyph = {
        "good": "✓",
        "bad": "✗",
        "accent": "●",
        "warn": "?" if run.status == "waiting" or run.asking else "!",
    }.get(status.tone)
    return Span(glyph or ("◇" if run.active else "-"), status.tone)


def agent_of(run: Run) -> str:
    return "judge" if run.review_of else run.executor.agent_id or "external"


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


def criteria_paras(state: TaskState) -> list[Para]:
    marks = criteria_marks(state)
    paras = [Para(line(each, dim(by and f"  ({by})")), line(mark, " ")) for each, mark, by in marks]
    return section(f"Criteria: {sum(bool(by) for *_, by in marks)} of {len(marks)} met", paras)


def checks_paras(receipt: Receipt) -> list[Para]:
    """The criteria as they stood for that run."""
    paras = [
        Para(
            line(check.criterion, dim(f"  ({', '.join(check.evidence_titles) or 'no evidence'})")),
            line(_MET if check.status == "passed" else _UNMET, " "),
        )
        for check in receipt.verification.checks
    ]
    return section("Criteria", paras)


def receipt_paras(receipt: Receipt, code: Result | None = None) -> Iterator[Para]:
    """The task's `code` knows its files, and a check that ran later, better than the receipt does."""
    later = code.check if code and code.check_failed and receipt.verification.status != "failed" else None
    if later:
        first = f"{later.command}: {later.problem}"
        yield from section("Check", [text(Span(first, "bad")), *output_paras(later.output, 12)])
    for evidence in () if later else receipt.evidence:
        if evidence.provenance == "tool":
            tone = "bad" if receipt.verification.status == "failed" else "good"
            first, _, output = evidence.summary.partition("\n")
            yield from section("Check", [text(Span(first, tone)), *output_paras(output, 12)])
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
