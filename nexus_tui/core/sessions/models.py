"""A session, the requests that it has open, and an answer to one."""

from typing import Literal, NamedTuple

State = Literal["ready", "working", "background", "idle", "failed"]
"""`idle` has finished a turn that the user has not seen. `ready` has nothing to show. `background` has
ended its turn, but tasks that it started still run and will begin the next."""

_LONGEST_TITLE = 300
AgentName = Literal["claude", "codex", "gemini", "opencode"]
AGENT_TITLES: dict[AgentName, str] = {
    "claude": "Claude Code",
    "codex": "Codex",
    "gemini": "Gemini CLI",
    "opencode": "OpenCode",
}

Choice = Literal["allow", "always", "refuse", "answer"]


class Process(NamedTuple):
    pid: int = 0
    """0 when it is not known."""
    started: str = ""
    """Tells it from a later process with the same id."""


class Option(NamedTuple):
    label: str = ""
    description: str = ""


class Question(NamedTuple):
    text: str = ""
    options: tuple[Option, ...] = ()
    multiple: bool = False


class Request(NamedTuple):
    kind: Literal["permission", "question", "plan"] = "permission"
    title: str = ""
    """What a row says: the command, `Edit src/app.py`, or the first question."""
    body: str = ""
    """All that would be allowed."""
    form: Literal["text", "command", "diff", "markdown"] = "text"
    notes: tuple[str, ...] = ()
    """Shown above the body: the agent's reason, and parameters that change what the body does."""
    questions: tuple[Question, ...] = ()
    choices: tuple[Choice, ...] = ()
    """The answers that the agent takes from us. With none, it can only be answered in its pane."""
    always: str = ""
    """What `always` would allow from now on."""
    takes_reason: bool = False
    """A refusal's reason reaches the agent."""
    call: str = ""
    """Names the tool call, so that the event for its end can close the request."""
    subagent: str = ""
    id: str = ""
    """The store gives each request a new one, and sets the fields below."""
    asked_at: float = 0.0
    asker: Process = Process()
    """The process that waits for our answer, if one does. The request ends with it."""


class Answer(NamedTuple):
    choice: Choice = "refuse"
    reason: str = ""
    answers: tuple[tuple[str, ...], ...] = ()
    """For each question, the labels that were chosen or the text that was typed."""


class Pane(NamedTuple):
    program: Literal["", "tmux", "zellij", "wezterm", "kitty"] = ""
    id: str = ""
    server: str = ""
    """The program's socket, or zellij's session."""
    device: int = 0
    """The agent's terminal, or 0. It tells the pane from an editor that only inherited the pane's variables."""


class Session(NamedTuple):
    agent: Literal[AgentName, "acp", ""] = ""
    """Only one of our own runs can have `acp`, or none."""
    id: str = ""
    folder: str = ""
    """A real path. The session is shown in the workspace that holds it."""
    started_in: str = ""
    """Its first folder. It is still shown there after it has moved to another."""
    process: Process = Process()
    """The session ends with it."""
    pane: Pane = Pane()
    status_file: str = ""
    """Where Claude Code says whether it is busy."""
    run: str = ""
    """Set, with `task`, for a run that we started. Such a session shows only its requests."""
    task: str = ""
    state: State = "ready"
    since: float = 0.0
    """When it entered that state."""
    updated: float = 0.0
    prompt: str = ""
    prompted: float = 0.0
    """When it was given that prompt."""
    doing: str = ""
    said: str = ""
    """Its last words, or why it failed."""
    requests: tuple[Request, ...] = ()

    @property
    def key(self) -> str:
        return session_key(self.agent, self.id)

    @property
    def ref(self) -> str:
        return f"run:{self.run}" if self.run else f"agent:{self.key}"

    @property
    def name(self) -> str:
        """What a row calls it."""
        return self.task or self.agent

    @property
    def is_working(self) -> bool:
        return self.state in ("working", "background")

    @property
    def activity(self) -> str:
        return self.doing or title_of(self.prompt) or "working"

    @property
    def outcome(self) -> str:
        """Its last words as one plain line."""
        prose = (line for line in self.said.split("\n", 20) if not line.startswith(("#", "```")))
        return title_of(" ".join(prose).replace("**", "").replace("`", "")) or "its turn has ended"

    def without(self, request_id: str) -> "Session":
        return self._replace(requests=tuple(each for each in self.requests if each.id != request_id))


class AgentMatter(NamedTuple):
    """What a need is about: a session, and one of its requests unless its turn has simply ended."""

    session: Session
    request: Request | None = None

    @property
    def ref(self) -> str:
        return self.session.ref


def title_of(text: str) -> str:
    """One line, which ends in an ellipsis if anything was left out."""
    title = " ".join(text.split(None, _LONGEST_TITLE))
    return title if len(title) <= _LONGEST_TITLE else f"{title[: _LONGEST_TITLE - 1]}…"


def session_key(agent: str, session_id: str) -> str:
    """A name that is safe for a file, whatever the agent sent."""
    name = f"{agent}-{session_id}"
    if len(name) <= 100 and name.isascii() and name.replace("-", "").replace("_", "").isalnum():
        return name
    import hashlib

    return hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:32]
