"""Shows one request of an agent, whole, and takes the answer. It never turns to another request."""

import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace

from nexus_tui.core.base.errors import Conflict, Error
from nexus_tui.core.sessions.models import Answer, Choice, Question
from nexus_tui.tui.dialogs.base import CANCEL_KEYS, Dialog, PagedDialog, rows_for
from nexus_tui.tui.dialogs.form import Field, Form, FormSpec
from nexus_tui.tui.inputs import Input
from nexus_tui.tui.present.bars import Hint
from nexus_tui.tui.present.lines import dim
from nexus_tui.tui.present.pages import Page
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.agents import AgentSubject, question_paras
from nexus_tui.tui.target import Target

_ALLOWING: dict[str, Choice] = {"y": "allow", "A": "always"}


class RequestDialog(PagedDialog):
    def __init__(
        self,
        target: Target[AgentSubject],
        send: Callable[[Answer], Awaitable[None]],
        open_next: Callable[[Dialog], Awaitable[None]],
        go_to_pane: Callable[[], Awaitable[None]],
    ) -> None:
        super().__init__(target)
        assert target.subject.request
        self._subject, self._request = target.subject, target.subject.request
        self._send, self._open_next, self._go_to_pane = send, open_next, go_to_pane
        self._chosen: list[list[str]] = [[] for _ in self._request.questions]
        self._step = 0
        self._gone = self._notice = ""
        self._shown_at, self._seen_whole = math.inf, False

    @property
    def _question(self) -> Question | None:
        return self._request.questions[self._step] if "answer" in self._request.choices else None

    def redraw(self) -> None:
        try:
            self._must_wait(self.target.scene)
        except Conflict as conflict:
            self._gone = f"{conflict}. Nothing was sent."
        questions = tuple(question_paras(self._question, self._chosen[self._step])) if self._question else ()
        page = self._subject.request_page(self.target.scene, questions)
        if len(self._chosen) > 1:
            page = replace(page, badge=(dim(f"{self._step + 1} of {len(self._chosen)}"),))
        self._pager.show(self._step, page)
        self._shown_at = min(self._shown_at, time.monotonic())
        hints: list[Hint] = [("esc", "close", "escape")] if self._gone else self._hints()
        self.draw_bottom(hints, self._gone or self._notice, "bad" if self._gone else "warn")

    def _hints(self) -> list[Hint]:
        request, question = self._request, self._question
        options = min(9, len(question.options)) if question else 0
        offered = (
            (
                f"1-{options}" if options > 1 else "1",
                "tick" if question and question.multiple else "choose",
                options,
            ),
            (
                "enter",
                "send" if self._step + 1 == len(self._chosen) else "next",
                question and question.multiple,
            ),
            ("t", "type", question),
            ("y", "approve" if request.kind == "plan" else "allow", "allow" in request.choices),
            ("A", "always", "always" in request.choices),
            ("n", "refuse", "refuse" in request.choices),
            ("r", "say why not", request.takes_reason and not question),
            ("esc", "later", True),
            ("p", "pane", self._subject.session.pane.program),
            ("j/k", "scroll", True),
        )
        keys = {"esc": "escape", "j/k": "j"}
        return [(name, label, keys.get(name, name)) for name, label, applies in offered if applies]

    async def press(self, given: Input) -> None:
        reader, self._notice = self._pager.reader, ""
        self._seen_whole = self._seen_whole or reader.shows_end
        if given.key in ("q", *CANCEL_KEYS):
            await self.leave()
        elif rows := rows_for("pagedown" if given.key == "space" else given.key, reader.body_height):
            reader.scroll_by(rows)
        elif given.key in ("G", "end"):
            reader.scroll_to_end()
        elif given.key == "p" and self._subject.session.pane.program:
            await self.leave(then=self._go_to_pane)
        elif not self._gone:
            await self._decide(given)
        if self.is_current:
            self.redraw()

    async def _decide(self, given: Input) -> None:
        request, key = self._request, given.key
        if given.at < self._shown_at:
            self._notice = "That key came before this was on screen. Read it, and press the key again."
        elif _ALLOWING.get(key) in request.choices:
            await self._allow(key)
        elif key == "n" and "refuse" in request.choices:
            await self._finish(Answer("refuse"))
        elif key == "r" and request.takes_reason:
            await self._write_instead("Why not?", "refuse", Field("reason"))
        elif key == "t" and self._question:
            names = (
                ["answer"]
                if len(self._chosen) == 1
                else [f"answer {n + 1}" for n in range(len(self._chosen))]
            )
            fields = (
                Field(name, ", ".join(each), True) for name, each in zip(names, self._chosen, strict=True)
            )
            await self._write_instead("Your answer", "answer", *fields)
        elif self._question:
            await self._choose(self._question, key)

    async def _allow(self, key: str) -> None:
        if self._seen_whole:
            await self._finish(Answer(_ALLOWING[key]))
            return
        self._pager.reader.scroll_by(self._pager.reader.body_height)
        self._shown_at = math.inf
        self._notice = f"There is more. {key} works once you have seen the end; G goes there."

    async def _choose(self, question: Question, key: str) -> None:
        chosen = self._chosen[self._step]
        labels = {str(number): each.label for number, each in enumerate(question.options[:9], 1)}
        if key in labels and question.multiple:
            chosen[:] = [each for each in labels.values() if (each in chosen) != (each == labels[key])]
        elif key in ("left", "backspace"):
            self._step = max(0, self._step - 1)
        elif key in labels or (key == "enter" and chosen):
            chosen[:] = [labels[key]] if key in labels else chosen
            if self._step + 1 < len(self._chosen):
                self._step += 1
            else:
                await self._finish(Answer("answer", answers=tuple(map(tuple, self._chosen))))

    async def _finish(self, answer: Answer) -> None:
        try:
            with self.acting():
                await self._send(answer)
        except Error as error:
            self._notice = self.host.explain(error)
        else:
            await self.leave()

    async def _write_instead(self, caption: str, choice: Choice, *fields: Field) -> None:
        def context(scene: Scene) -> Page:
            self._must_wait(scene)
            return self._subject.page(scene)

        async def submit(values: dict[str, str]) -> None:
            if choice == "refuse":
                await self._send(Answer(choice, values["reason"]))
                return
            typed = zip(values.values(), self._chosen, strict=True)
            answers = (tuple(chosen) if value == ", ".join(chosen) else (value,) for value, chosen in typed)
            await self._send(Answer(choice, answers=tuple(answers)))

        # A draft outlives the request, so its label must not quote it.
        key, about = f"agent:{self._request.id}:{choice}", f"A reply to {self._subject.title}"
        form = Form(self.target, FormSpec(caption, choice, key, fields, context, submit, about))
        await self.leave(then=lambda: self._open_next(form))

    def _must_wait(self, scene: Scene) -> None:
        if not any(self._request in each.requests for each in scene.snapshot.agents.sessions):
            raise Conflict("This no longer waits: it was answered elsewhere, or the agent has stopped")
