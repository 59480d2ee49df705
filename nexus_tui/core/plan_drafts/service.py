"""The named operations on drafts of plans."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from nexus_tui.core.base import github, log
from nexus_tui.core.base.clock import Clock
from nexus_tui.core.base.errors import BadFile, Conflict, InvalidInput, NotFound
from nexus_tui.core.base.home import refuse_inside_a_run
from nexus_tui.core.base.text import count, shortened
from nexus_tui.core.base.written import Written
from nexus_tui.core.nexus.history import History
from nexus_tui.core.nexus.store import Store
from nexus_tui.core.plan_drafts import lists, prompts, splitting
from nexus_tui.core.plan_drafts.accepting import Accepted, Acceptor
from nexus_tui.core.plan_drafts.draft import MOST_TASKS, Drafting, DraftTask, Existing, PlanDraft
from nexus_tui.core.plan_drafts.github_issues import IssueQuery, read_issues
from nexus_tui.core.plan_drafts.planner import Planner
from nexus_tui.core.plan_drafts.records import Acceptance, DraftEdit
from nexus_tui.core.plan_drafts.store import DraftStore
from nexus_tui.core.work.agents.presets import choose_agent
from nexus_tui.core.work.runner import launcher
from nexus_tui.core.work.service import Work

_IDEA_CHARS, _TOPIC_CHARS = 200_000, 60


class PlanDrafts:
    """The `from_…` operations only make a draft. `keep` or `begin` stores it."""

    def __init__(self, nexus: Store, clock: Clock, work: Work) -> None:
        self._nexus, self._clock, self._work, self._ledger = nexus, clock, work, work.ledger
        self._acceptor = Acceptor(nexus, clock, work)
        self._store = DraftStore(work.ledger.home, work.ledger.root, readonly=nexus.readonly)

    def latest(self) -> PlanDraft:
        for draft in self._store.all():
            return draft
        raise NotFound("There is no draft. Say what you want, or give --file, --issue or --label")

    def from_idea(self, idea: str) -> PlanDraft:
        if not idea.strip():
            raise InvalidInput("There is nothing to plan: the text is empty")
        if len(idea) > _IDEA_CHARS:
            raise InvalidInput(
                f"The text has {len(idea):,} characters, and at most {_IDEA_CHARS:,} are taken"
            )
        return self._new("idea", idea)

    def from_list(self, text: str, file: Path | None = None) -> PlanDraft:
        found, name = lists.read_list(text), str(file or "The list")
        if not found.tasks:
            raise InvalidInput(" ".join((f"{name} has no open item.", *found.notes)))
        if len(found.tasks) > MOST_TASKS:
            raise InvalidInput(
                f"{name} has {len(found.tasks)} open items, and a draft holds at most {MOST_TASKS}"
            )
        return self._listed(
            "list", text, found._replace(tasks=[self._with_files(each) for each in found.tasks])
        )

    def from_issues(self, query: "IssueQuery") -> PlanDraft:
        """It has no tasks if there is no new issue. Its notes then say why."""
        planned = defaultdict(list)
        for task in self._acceptor.board().tasks:
            planned[task.github_issue or ""].append(task.ref)
        earlier = [task for cycle in History(self._nexus).cycles() for task in cycle.work.tasks]
        done = frozenset(task.github_issue for task in earlier if task.github_issue and task.done)
        found = read_issues(github.connect(self._ledger.root), query, planned, done)
        if not (found.tasks or found.notes):
            raise NotFound(f"No open issue has the label {query.label}")
        return self._listed("issues", str(query), found)

    def from_task(self, task: Existing) -> PlanDraft:
        """A draft of the parts that will take its place."""
        original = splitting.find_original(self._work, self._acceptor.board(), task)
        draft = self._new("split", splitting.describe(self._work, original), task.title)
        return self.with_existing(draft.but(replaces=task, existing={}))

    def with_existing(self, draft: PlanDraft) -> PlanDraft:
        """Lets it name what is in the plan now. What it already names keeps its meaning."""
        plan, board, old = self._acceptor.plans.current(), self._acceptor.board(), draft.replaces
        if old and not old.ref.startswith("nexus:"):
            return draft
        split = board.by_key.get(old.key) if old else None
        barred = {board.node(split), *board.graph.downstream(board.node(split))} if split else set()
        found = [
            *(
                Existing(ref=t.ref, key=t.key, title=t.title)
                for t in board.tasks
                if board.node(t) not in barred
            ),
            *(
                Existing(ref=i.ref, key=plan.key, title=i.title)
                for i in (plan.issues if plan else ())
                if plan
            ),
        ]
        named = {key for task in draft.tasks for key in (*task.needs, task.question)}
        kept = {ref: each for ref, each in draft.existing.items() if ref in named}
        return draft.but(existing={each.ref: each for each in reversed(found)} | kept)

    def keep(self, draft: PlanDraft) -> PlanDraft:
        with self._store.turn():
            self._store.save(draft)
            self._store.remove_repeats(draft)
        return draft

    # The planner

    def begin(self, draft: PlanDraft, agent: str | None = None, remark: str = "") -> PlanDraft:
        """Stores a new draft as being drafted. Then `detach` or `carry_out` must follow."""
        return self.keep(self._to_draft(draft, agent, remark))

    def redraft(self, seen: PlanDraft, remark: str, agent: str | None = None) -> Written[PlanDraft]:
        written = self.edit(seen, lambda draft: self._to_draft(draft, agent, remark))
        self.detach(written.value)
        return written

    def detach(self, draft: PlanDraft) -> None:
        """A process of its own carries the drafting out, so that it outlives the dashboard."""
        launcher.spawn("nexus_tui.cli.planner", self._ledger.home, [str(self._ledger.root), draft.id])

    def carry_out(self, draft_id: str, tell: Callable[[str], None] = lambda _: None) -> PlanDraft | None:
        """Returns the draft once its drafting has ended. None if it was discarded meanwhile."""
        draft = self._store.find(draft_id)
        if draft and draft.drafting:
            plan, tasks, past = self._acceptor.plans.current(), self._acceptor.board().tasks, []
            with log.surviving(BadFile):
                request = " ".join((draft.idea, draft.drafting.remark, *(task.title for task in draft.tasks)))
                past = prompts.related_decisions(request, History(self._nexus).cycles())
            known = [
                *(["the open plan"] if plan or tasks else []),
                *([count(len(past), "past decision")] if past else []),
            ]
            Planner(self._store, self._ledger, draft, self._clock, tell).run(
                prompts.prompt(draft, draft.drafting.remark, plan, tasks, past),
                f"It is given {' and '.join(known)}" if known else "Starting the agent",
            )
        return self._store.find(draft_id)

    def stop(self, draft_id: str) -> None:
        with self._store.turn():
            if (draft := self._store.find(draft_id)) and draft.drafting:
                failure = "You stopped the drafting"
                self._store.save(
                    draft.but(drafting=None, failure=failure, unsent_remark=draft.drafting.remark)
                )

    # The user's writes

    def edit(self, seen: PlanDraft, change: Callable[[PlanDraft], PlanDraft]) -> Written[PlanDraft]:
        with self._store.turn():
            before = self._at_rest(self._store.unchanged(seen))
            after = change(before.but(failure="")).but(revision=before.revision + 1)
            self._store.save(after)
        return Written(after, DraftEdit(before.document(), after.revision))

    def discard(self, seen: PlanDraft) -> Written[None]:
        with self._store.turn():
            draft = self._store.unchanged(seen)
            self._store.remove(draft)
        return Written(None, DraftEdit(draft.but(drafting=None).document(), None))

    def accept(self, seen: PlanDraft) -> Written[Accepted]:
        refuse_inside_a_run("Accepting a plan")
        with self._store.turn():
            draft = self._at_rest(self._store.unchanged(seen))
            written = self._acceptor.accept(draft)
            self._store.remove(draft)
        return written

    def undo(self, edit: DraftEdit | Acceptance) -> None:
        before = PlanDraft.model_validate(edit.draft if isinstance(edit, Acceptance) else edit.before)
        with self._store.turn():
            now = self._store.find(before.id)
            if isinstance(edit, Acceptance):
                self._acceptor.take_back(edit)
            elif (now.revision if now else None) != edit.revision:
                raise Conflict("The draft has changed since")
            self._store.save(before.but(usage=now.usage) if now else before)

    def _at_rest(self, draft: PlanDraft) -> PlanDraft:
        if draft.is_drafting(self._clock()):
            raise Conflict("The agent is still drafting")
        return draft.but(drafting=None)

    def _to_draft(self, draft: PlanDraft, agent: str | None, remark: str) -> PlanDraft:
        name, now = choose_agent(self._ledger.config(), agent), self._clock()
        drafting = Drafting(id=os.urandom(6).hex(), agent=name, remark=remark, began_at=now, alive_at=now)
        return self.with_existing(draft).but(drafting=drafting, failure="", unsent_remark="")

    def _new(
        self, source: Literal["idea", "list", "issues", "split"], idea: str, topic: str = ""
    ) -> PlanDraft:
        words = " ".join((topic or idea)[: 10 * _TOPIC_CHARS].split()) or "A plan"
        topic = words if topic else shortened(words, _TOPIC_CHARS)
        return self.with_existing(
            PlanDraft(id=os.urandom(6).hex(), created_at=self._clock(), source=source, idea=idea, topic=topic)
        )

    def _listed(self, source: Literal["list", "issues"], text: str, found: lists.TaskList) -> PlanDraft:
        draft = self._new(source, text, found.topic or _topic_of(found.tasks))
        return draft.with_tasks(found.tasks).but(notes=tuple(found.notes))

    def _with_files(self, task: DraftTask) -> DraftTask:
        words = lists.paths_in("\n".join((task.title, task.context, *task.criteria)))
        return task.but(files=tuple(w for w in words if "/" in w or os.path.isfile(self._ledger.root / w)))


def _topic_of(tasks: Sequence[DraftTask]) -> str:
    return (
        f"{tasks[0].title}, and {len(tasks) - 1} more" if len(tasks) > 1 else "".join(t.title for t in tasks)
    )
