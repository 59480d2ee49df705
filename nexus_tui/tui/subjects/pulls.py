"""A branch that waits to be pushed, or its pull request."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING

from nexus_tui.core.base.text import count
from nexus_tui.tui.present.lines import Para, Span, dim, line
from nexus_tui.tui.present.pages import Page, field, section, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject, subject_class

if TYPE_CHECKING:
    from nexus_tui.core.work.store.pulls import Pull

_JOB_MARKS = {"failed": Span("✗ ", "bad"), "running": Span("● ", "accent"), "passed": Span("✓ ", "good")}
_MOST_JOBS, _REMARK_CHARS = 12, 600


@subject_class
class PullSubject(Subject):
    noun = "a pull request"
    tabs = ("now",)

    pull: Pull

    @property
    def key(self) -> Hashable:
        return ("pull request", self.pull.id)

    @property
    def state(self) -> Hashable:
        return self.pull.status

    @property
    def ref(self) -> str:
        return self.pull.url or self.pull.branch

    @property
    def mark(self) -> Span:
        return Span(self.pull.status.glyph, self.pull.status.tone)

    @property
    def status(self) -> Span:
        """While the remote cannot be asked, what was last seen may no longer hold."""
        look = self.pull.status
        return (
            dim(f"was: {look.word}")
            if self.pull.trouble and not self.pull.sending
            else Span(look.word, look.tone)
        )

    def page(self, scene: Scene) -> Page:
        pull = self.pull
        warnings = (pull.trouble, pull.problem, pull.clash.reason if pull.clash else None)
        jobs = sorted(pull.jobs, key=lambda job: list(_JOB_MARKS).index(job.state))
        fixing = ", ".join(scene.snapshot.durable.name_of(fix.task_id) for fix in pull.fixes)
        paras = (
            *(text(Span(f"{each.rstrip('.')}.", "warn")) for each in warnings if each),
            *field("Branch", pull.branch, dim(f" → {pull.base}") if pull.base else None),
            *field("Address" if pull.number else "Open it at", pull.url),
            *field("To push", count(pull.ahead, "task") if pull.ahead else None),
            *field("Base", f"{pull.base} has moved" if pull.behind else None),
            *field("Fixing", fixing),
            *field("By itself", pull.rounds_in_words if pull.automatic and pull.number else None),
            *section(
                f"CI: {count(len(jobs), 'job')}",
                (Para(line(job.name), (_JOB_MARKS[job.state],)) for job in jobs[:_MOST_JOBS]),
            ),
            *section(f"Unresolved: {len(pull.threads)}", self._threads()),
        )
        return Page(pull.heading, (self.status,), paras)

    def _threads(self) -> Iterator[Para]:
        new = self.pull.new_remarks
        for thread in self.pull.threads:
            last = thread.remarks[-1]
            who = last.author if last.trusted else f"{last.author}, not a collaborator"
            said = last.text.strip()[:_REMARK_CHARS] or "Changes are needed."
            mark = Span("? ", "warn") if last in new else dim("· ")
            yield Para(line(dim(f"{thread.place} · {who}\n"), said), (mark,))
