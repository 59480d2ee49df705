"""An agent in another pane, or a request of one of our live runs."""

from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache

from nexus_tui.core.sessions.models import AGENT_TITLES, Question, Request, Session
from nexus_tui.tui.present.lines import Para, Span, brief, dim, line
from nexus_tui.tui.present.pages import Page, field, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject, subject_class

_ASKS = {"permission": "asks permission", "question": "asks you", "plan": "has a plan to approve"}
_STATES = {"idle": "finished its turn", "failed": "failed", "ready": "is at rest"}
_DIFF_TONES = {"+": "good", "-": "bad", "@": "dim", "*": "head"}
_PROMPT_SHOWN = 300


@subject_class
class AgentSubject(Subject):
    noun = "an agent"
    tabs = ("now",)

    session: Session
    request: Request | None = None

    @property
    def key(self) -> Hashable:
        return ("agent", self.session.key, self.request and self.request.id)

    @property
    def state(self) -> Hashable:
        return (self.session.state, self.session.since) if self.request is None else None

    @property
    def ref(self) -> None:
        """So that `y` copies the page, with the command or the last words."""

    @property
    def search_text(self) -> str:
        return f"{self.title} {self.session.prompt[:_PROMPT_SHOWN]}"

    @property
    def title(self) -> str:
        agent = self.session.agent
        return "The agent" if agent in ("acp", "") else AGENT_TITLES[agent]

    @property
    def can_be_answered(self) -> bool:
        return bool(self.request and self.request.choices)

    def page(self, scene: Scene) -> Page:
        session, request = self.session, self.request
        if request:
            asked = (para for each in request.questions for para in (*question_paras(each), Para()))
            return self.request_page(scene, tuple(asked))
        title = f"{self.title} {_STATES.get(session.state, 'is working')}"
        prompt = brief(session.prompt.strip(), _PROMPT_SHOWN)
        paras = (*field("Latest", session.doing), *field("You said", prompt), *self._folder(scene))
        if session.said:
            return Page(title, (dim(scene.age(session.since)),), (*paras, Para()), markdown=session.said)
        return Page(title, (dim(scene.age(session.since)),), paras)

    def request_page(self, scene: Scene, questions: tuple[Para, ...]) -> Page:
        request = self.request
        assert request
        elsewhere = "" if request.choices else "It can only be answered in its own pane."
        node = scene.snapshot.durable.board.find(self.session.task) if self.session.task else None
        named = request.kind == "permission" and request.form != "command"
        always = f"“Always” allows {request.always} for the rest of this conversation."
        paras = (
            *([text(Span(elsewhere, "warn"))] if elsewhere else []),
            *([text(Span(request.title, "strong"))] if named else []),
            *(text(dim(note)) for note in request.notes),
            *field("Task", node.title if node else None),
            *self._folder(scene),
            *questions,
            *_body(request),
            *([Para(), text(dim(always))] if request.always else []),
        )
        badge = (dim(scene.age(request.asked_at)),)
        plan = request.body if request.form == "markdown" else ""
        return Page(f"{self.title} {_ASKS[request.kind]}", badge, paras, markdown=plan)

    def _folder(self, scene: Scene) -> list[Para]:
        return (
            [] if self.session.folder == str(scene.snapshot.paths.root) else field("In", self.session.folder)
        )


def question_paras(question: Question, chosen: Sequence[str] = ()) -> Iterator[Para]:
    yield text(Span(question.text, "strong"))
    for number, option in enumerate(question.options, 1):
        box = ("[x] " if option.label in chosen else "[ ] ") if question.multiple else ""
        about = dim(f"  {option.description}" if option.description else "")
        yield Para(line(option.label, about), line(Span(f"{number} ", "key"), box))


@lru_cache(maxsize=8)
def _body(request: Request) -> tuple[Para, ...]:
    lines = [each.removesuffix("\r") for each in request.body.split("\n")] if request.body else []
    match request.form:
        case "markdown":
            return ()
        case "command":
            # A line that was wrapped must not look like a command of its own.
            return tuple(Para((Span(each, "code"),), (dim("$ "),)) for each in lines)
        case "diff":
            return tuple(map(_diff_line, lines))
    return tuple(text(each) for each in lines)


def _diff_line(content: str) -> Para:
    sign, tone = content[:1], _DIFF_TONES.get(content[:1], "")
    if sign in ("+", "-", " "):
        return Para((Span(content[1:], tone),), (Span(f"{sign} ", tone),))
    return text(Span(content, tone))
