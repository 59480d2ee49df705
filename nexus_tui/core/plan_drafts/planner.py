"""Has an agent draft a plan. All that it does shows in the draft's file, and a change to that file stops it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from nexus_tui.core.base import log
from nexus_tui.core.base.clock import Clock
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.text import one_line
from nexus_tui.core.plan_drafts import prompts
from nexus_tui.core.plan_drafts.answers import read_outline
from nexus_tui.core.plan_drafts.copies import readable_copy
from nexus_tui.core.plan_drafts.draft import Outline, PlanDraft
from nexus_tui.core.plan_drafts.store import DraftStore
from nexus_tui.core.work.agents.read_only import ReadOnlyAgent
from nexus_tui.core.work.ledger import Ledger
from nexus_tui.core.work.store.usage import Usage, total

RETRIES = 2
_SECONDS = 30 * 60
_BEAT_SECONDS = 0.5
_STEPS_KEPT, _STEP_CHARS = 40, 300


class Planner:
    def __init__(
        self, store: DraftStore, ledger: Ledger, draft: PlanDraft, clock: Clock, tell: Callable[[str], None]
    ) -> None:
        """`draft` is stored, with its `drafting`. `tell` gets each step."""
        assert draft.drafting
        self._store, self._ledger, self._draft, self._clock, self._tell = store, ledger, draft, clock, tell
        self._drafting = draft.drafting
        self._steps: tuple[str, ...] = ()
        self._spent = draft.usage
        self._turn: Usage | None = None
        self._stopped = threading.Event()

    def run(self, prompt: str, told: str) -> None:
        """`told` says what the prompt holds besides the request."""
        outcome: Outline | str = "The drafting was stopped"
        try:
            with self._beating():
                self.step(told)
                with readable_copy(self._ledger.root) as folder:
                    outcome = self._converse(folder, prompt)
        except Error as error:
            outcome = str(error)
        finally:
            self._update(lambda draft: self._finished(draft, outcome), last=True)

    def step(self, text: str) -> None:
        self._steps = (*self._steps, one_line(text)[:_STEP_CHARS])[-_STEPS_KEPT:]
        self._tell(self._steps[-1])

    def _converse(self, folder: Path, prompt: str) -> Outline | str:
        def progress(step: str, usage: Usage) -> None:
            self._turn = usage
            self.step(step.replace(f"{folder}/", "").replace(str(folder), "."))

        name, faults = self._drafting.agent, list[str]()
        with ReadOnlyAgent(
            self._ledger.config(),
            name,
            folder,
            seconds=_SECONDS,
            stop=self._stopped.is_set,
            progress=progress,
        ) as agent:
            for _ in range(1 + RETRIES):
                if faults:
                    self.step(f"Sent back: {faults[0]}")
                answer = agent.ask(prompts.retry(faults) if faults else prompt)
                self._spent, self._turn = total((self._spent, answer.usage)), None
                if answer.problem:
                    said = answer.log.strip().splitlines()[-1:] if answer.how == "exited" else []
                    return ": ".join((answer.problem, *(each for each in said if each not in answer.problem)))
                # The tasks' agents work elsewhere, so a path must not lead into this copy.
                read = read_outline(
                    answer._replace(text=answer.text.replace(f"{folder}/", "")).value, self._draft
                )
                if isinstance(read, Outline):
                    return read
                faults = read
        said = [] if answer.value or not answer.text else [f"It said: {answer.text[-_STEP_CHARS:]}"]
        return ". ".join((f"The agent {name} gave no usable draft in {1 + RETRIES} tries", *faults, *said))

    def _finished(self, draft: PlanDraft, outcome: Outline | str) -> PlanDraft:
        draft, remark = draft.but(drafting=None), self._drafting.remark
        if isinstance(outcome, str):
            return draft.but(failure=outcome, unsent_remark=remark)
        return draft.but(
            topic=outcome.topic,
            questions=outcome.questions,
            tasks=outcome.tasks,
            earlier=draft.outline if draft.tasks else None,
            remarks=(*draft.remarks, remark) if remark else draft.remarks,
        )

    @contextmanager
    def _beating(self) -> Iterator[None]:
        def alive(draft: PlanDraft) -> PlanDraft:
            return draft.but(drafting=self._drafting.but(alive_at=self._clock(), steps=self._steps))

        def beat() -> None:
            while not self._stopped.wait(_BEAT_SECONDS):
                with log.surviving(Error):
                    self._update(alive)

        heart = threading.Thread(target=beat, daemon=True)
        heart.start()
        try:
            yield
        finally:
            self._stopped.set()
            heart.join()

    def _update(self, change: Callable[[PlanDraft], PlanDraft], *, last: bool = False) -> None:
        """Changes the stored draft, as long as this drafting is still wanted."""
        if not self._store.folder.is_dir():
            self._stopped.set()
            return
        with self._store.turn():
            draft = self._store.find(self._draft.id)
            if draft and draft.drafting and draft.drafting.id == self._drafting.id:
                self._store.save(change(draft).but(usage=total((self._spent, self._turn))), sync=last)
            else:
                self._stopped.set()
