"""Rebasing a change: its conflicts one by one, then a preview."""

import asyncio
from collections.abc import Iterator, Mapping
from functools import partial

from nexus_tui.core.base import log
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.text import count
from nexus_tui.core.openspec.live.models import Change
from nexus_tui.core.openspec.parse.markdown import Text
from nexus_tui.core.openspec.parse.sentences import sentences
from nexus_tui.core.openspec.rebase.conflicts import RebaseConflict, with_markers
from nexus_tui.core.openspec.rebase.rebase import RebasePlan
from nexus_tui.core.openspec.service import Changes
from nexus_tui.core.sources.openspec.rebase_agent import AgentAnswer, ask_agent
from nexus_tui.core.user.drafts import Draft
from nexus_tui.core.workspace import Workspace
from nexus_tui.tui.actions.batch import Job, Wording, confirm_each
from nexus_tui.tui.actions.setup import with_agent
from nexus_tui.tui.commands.areas.spec_history import REBASE, change_of
from nexus_tui.tui.dialogs.confirm import Confirm, Option, choice
from nexus_tui.tui.dialogs.waiting import Waiting
from nexus_tui.tui.editor import edit_text
from nexus_tui.tui.present.lines import Para, Span, dim, line
from nexus_tui.tui.present.pages import Page, bullets, section, text
from nexus_tui.tui.present.word_diff import word_diff
from nexus_tui.tui.subjects.base import FindingSubject
from nexus_tui.tui.subjects.openspec.specs import ChangeSubject
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles

_SPECS = "openspec"


@handles(REBASE)
async def rebase(ui: Ui, target: Target[ChangeSubject | FindingSubject]) -> None:
    found = (change_of(item.subject, item.scene) for item in target.items)
    changes = list({change.path: change for change in found if change}.values())
    if target.is_group:
        ui.say(f"Trying the rebase of {count(len(changes), 'change')}…")
        jobs, left_out = await asyncio.to_thread(_plan_many, target.workspace, changes)
        await confirm_each(ui, target, Wording("rebase", "rebased", "change"), jobs, _SPECS, left_out)
    else:
        await Rebasing(ui, target, changes[0]).go_on()


def _plan_many(workspace: Workspace, changes: list[Change]) -> tuple[list[Job], list[tuple[str, str]]]:
    jobs, left_out = [], []
    for package in dict.fromkeys(change.package for change in changes):
        service = workspace.changes.in_package(package)
        group = [each for each in changes if each.package == package]
        for change, plan in zip(group, service.plan_rebases([each.name for each in group]), strict=True):
            if isinstance(plan, Error):
                left_out.append((change.label, str(plan)))
            elif plan.conflicts:
                left_out.append((change.label, f"{count(len(plan.conflicts), 'question')}; rebase it alone"))
            elif plan.statements:
                left_out.append((change.label, "both sides edited a statement; rebase it alone to read it"))
            elif plan.changed:
                jobs.append(Job(change.label, partial(service.rebase, plan), count(len(plan.notes), "edit")))
            else:
                left_out.append((change.label, _why_nothing(service, plan)))
    return jobs, left_out


def _why_nothing(service: Changes, plan: RebasePlan) -> str:
    refusals = service.why_not_archivable(plan.name)
    why = f"A rebase cannot fix this. Archive will refuse: {refusals[0]}" if refusals else "Nothing to rebase"
    return ". ".join([why, *plan.notes])


class Rebasing:
    """One change's way through its conflicts. Nothing is written until the preview at the end is accepted."""

    def __init__(self, ui: Ui, target: Target, change: Change) -> None:
        self._ui, self._target, self._change = ui, target, change
        self._service = target.workspace.changes.in_package(change.package)
        self._drafts = target.workspace.drafts
        self._answers: dict[str, str] = {}
        self._reasons: dict[str, str] = {}
        """For the answers that an agent gave."""

    async def go_on(self, problem: str = "") -> None:
        plan = await asyncio.to_thread(self._service.plan_rebase, self._change.name, self._answers)
        back = (Option("u", "back", self._back),) if self._answers else ()
        if plan.conflicts:
            await self._ui.open(self._conflict_dialog(plan, problem, back))
        elif plan.changed:
            page = Page(f"Rebase {self._change.label}?", paras=tuple(_effects(plan, self._reasons)))
            await self._ui.open(
                Confirm(self._target, "rebase", page, lambda _: self._write(plan), options=back)
            )
        else:
            raise Error(f"{await asyncio.to_thread(_why_nothing, self._service, plan)}.")

    def _conflict_dialog(self, plan: RebasePlan, problem: str, back: tuple[Option, ...]) -> Confirm:
        conflict, done = plan.conflicts[0], len(self._answers)
        paras = (*([text(Span(problem, "bad"))] if problem else []), *_question(conflict))
        page = Page(f"Question {done + 1} of {done + len(plan.conflicts)}", line(dim(conflict.spec)), paras)
        sides = (
            Option(side[0], side, partial(self._answer, conflict, written))
            for side, written in conflict.sides.items()
        )
        more = (
            Option("e", "edit", lambda _: self._edit(conflict)),
            Option(
                "a", "agent", lambda _: with_agent(self._ui, self._target, partial(self._hand_over, plan))
            ),
        )
        return choice(self._target, page, *sides, *more, *back)

    async def _answer(self, conflict: RebaseConflict, written: str, _: object = None) -> None:
        self._answers[conflict.id] = written
        await self.go_on()

    async def _back(self, _: object) -> None:
        self._reasons.pop(self._answers.popitem()[0], None)
        await self.go_on()

    async def _edit(self, conflict: RebaseConflict) -> None:
        """What is typed is kept as a draft until the rebase is written, so cancelling loses none of it."""
        draft, offered = self._drafts.current(key := f"rebase:{conflict.id}"), with_markers(conflict)
        written, failure = edit_text(self._ui, draft.fields["text"] if draft else offered)
        if not written.strip() and all(conflict.sides.values()):
            self._drafts.discard(key)
            await self.go_on("The text was empty, so it is not used.")
            return
        if written != offered:
            label = f"A question on {self._change.label}"
            with log.surviving(Error):
                self._drafts.save(Draft(key, label, {"text": written}, self._target.scene.now))
        if failure or Text(written).conflict_markers:
            await self.go_on(
                failure or "The text still has conflict markers. Edit it again, or choose a side."
            )
        else:
            await self._answer(conflict, written)

    async def _hand_over(self, plan: RebasePlan) -> None:
        async def answered(found: list[AgentAnswer]) -> None:
            for conflict, written, reason in found:
                self._answers[conflict.id] = written
                self._reasons[conflict.id] = reason or "It gave no reason."
            await self.go_on("The agent left this one to you.")

        ask = partial(
            ask_agent, self._target.workspace.config, self._service, self._change.name, dict(self._answers)
        )
        about = f"An agent is answering {count(len(plan.conflicts), 'question')}. A preview follows."
        await self._ui.open(
            Waiting(
                self._target,
                f"Rebase {self._change.label}",
                about,
                ask,
                answered,
                lambda error: self.go_on(f"{error}."),
            )
        )

    async def _write(self, plan: RebasePlan) -> None:
        write = partial(self._service.rebase, plan)
        await self._ui.write(self._target, f"rebased {self._change.label}", write, _SPECS)
        for name in self._answers:
            self._drafts.discard(f"rebase:{name}")


def _question(conflict: RebaseConflict) -> Iterator[Para]:
    change, spec = conflict.sides["change"], conflict.sides["spec"]
    yield text(Span(conflict.requirement, "strong"))
    yield text(Span(f"{conflict.question}.", "warn"))
    yield Para()
    for side, label in conflict.labels.items():
        yield text(Span(side[0], "key"), f"  {label}")
    yield Para()
    yield text(Span("[-the spec's-]", "bad"), "  ", Span("{+the change's+}", "good"))
    yield from _compared(spec, change)
    if (both := conflict.sides.get("both")) and not both.startswith(f"{spec}\n\n#"):
        yield from section("With b", _compared(spec, both))
    if conflict.base and conflict.base not in (change, spec):
        yield from section("What the spec changed", _compared(conflict.base, spec))


def _compared(old: str, new: str) -> tuple[Para, ...]:
    return word_diff(_by_sentence(old), _by_sentence(new), context=1)


def _by_sentence(text: str) -> str:
    """With a paragraph for each sentence, a diff leaves out those that are not in question."""
    return "".join(
        f"\n\n{each.lstrip()}" if each.lstrip()[0].isalpha() else each for each in sentences(text)
    ).lstrip()


def _effects(plan: RebasePlan, reasons: Mapping[str, str]) -> Iterator[Para]:
    by_agent = {
        note: f". The agent: {reasons[name]}" for name, note in plan.answered.items() if name in reasons
    }
    yield from bullets(note + by_agent.get(note, "") for note in plan.notes)
    for statement in plan.statements:
        yield from section(
            "Both sides edited this", [text(Span(statement.requirement, "strong")), text(statement.text)]
        )
    for each in plan.files:
        if each.readable[0] != each.readable[1]:
            yield from section(
                f"{each.spec}: {'changed' if each.new else 'deleted'}", word_diff(*each.readable, context=2)
            )
