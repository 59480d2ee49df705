"""Follows an agent's output in bounded memory: writes it to a readable log, and keeps what the judge needs."""

import codecs
import json
import re
from collections.abc import Callable
from typing import NamedTuple

from nexus_tui.core.base import limits
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.secrets import SecretFilter, Secrets
from nexus_tui.core.work.agents.meter import Meter
from nexus_tui.core.work.agents.rate_limits import RateLimitReader
from nexus_tui.core.work.agents.streams import Kind, Piece, in_words, read_event

_SESSION = re.compile(r"\w[\w.:-]{0,200}", re.ASCII)
_MOST_CALLS, _MOST_CHANGES = 200, 20_000
_LEADS: dict[Kind, str] = {
    "user": "> ",
    "tool": "$ ",
    "result": "  ",
    "warning": "! ",
    "setback": "! ",
    "failure": "! ",
}


class RefusedCall(NamedTuple):
    tool: str
    path: str = ""
    """The file that it would have changed."""


class _Lines:
    """Parts a stream into lines that may be JSON events, which it holds until they are whole, and other text."""

    def __init__(self, plain: Callable[[str], None], event: Callable[[str], None]) -> None:
        self._plain, self._event = plain, event
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._held, self._mid_line = "", False

    def feed(self, data: bytes, *, last: bool = False) -> None:
        text, self._held = self._held + self._decoder.decode(data, last), ""
        at = 0
        while at < len(text):
            if text[at] == "{" and not self._mid_line:
                end = text.find("\n", at) + 1
                if not (end or last or len(text) - at > limits.DOCUMENT_BYTES):
                    self._held = text[at:]
                    return
                end = end or len(text)
                self._event(text[at:end])
            else:
                end = text.find("\n{", at) + 1 or len(text)
                self._plain(text[at:end])
            self._mid_line, at = text[end - 1] != "\n", end


class Transcript:
    def __init__(
        self,
        write: Callable[[str], None],
        kept: int,
        secrets: Secrets | None = None,
        *,
        preset: bool = False,
        meter: Meter | None = None,
    ) -> None:
        """`kept` is how many characters of the response to remember.

        Events are made readable whoever prints them. Only those of a `preset` are believed, because any other
        program may be quoting them.
        """
        self._write, self._kept, self._preset = write, kept, preset
        self.secrets = secrets or Secrets()
        self._said = self._printed = self._complaints = self._failure = self._setback = ""
        self._in_message = self._had_setback = False
        self._changing: list[tuple[str, str]] = []
        self.session: str | None = None
        self.changes: dict[str, None] = {}
        self.refused: list[RefusedCall] = []
        self.acted = False
        """The agent has said or done something."""
        self.finished = False
        """The agent has given its final result, and has done nothing since."""
        self.meter, self.rate_limit = meter or Meter(), RateLimitReader()
        self.listeners: list[Callable[[Raw], None]] = (
            [self.meter.take, self.rate_limit.take] if preset else []
        )
        """Each is given every event, before it is made readable."""
        self.on_tool: Callable[[str], None] = lambda _: None
        """Is told of each call of a tool, in words."""
        self._plain = SecretFilter(self.secrets, self._print)
        self._fragments = SecretFilter(self.secrets, self._extend_message)
        self._complaining = SecretFilter(self.secrets, self._complain)
        self._output = _Lines(self._plain.feed, self._take_line)
        self._errors = _Lines(self._complaining.feed, self._complaining.feed)
        self.sinks = (self._output.feed, self._errors.feed)

    @property
    def response(self) -> str:
        """An agent's last message. Of any other program, it is the end of its output."""
        return ((self._preset and self._said) or self._printed).strip()

    @property
    def failure(self) -> str:
        """Why the agent says that its turn failed. Empty if it does not."""
        return (self._failure or self._setback)[:2000] if self._preset else ""

    @property
    def recovered(self) -> bool:
        """It went on after an error, and finished. OpenCode then still ends with status 1."""
        return self._had_setback and self.finished and not self.failure

    @property
    def complaint(self) -> str:
        """The last line on its error stream."""
        return self._complaints.strip().rpartition("\n")[2]

    def end(self) -> None:
        self._output.feed(b"", last=True)
        self._errors.feed(b"", last=True)
        self._plain.flush()
        self._complaining.flush()
        self._end_message()

    def take(self, piece: Piece) -> None:
        kind, text, call = piece
        if kind in ("say", "fragment", "tool", "began", "finished"):
            self.finished = kind == "finished" and self._preset
        if kind in ("say", "fragment", "tool"):
            self._setback, self.acted = "", True
        if kind == "fragment":
            self._fragments.feed(text)
            return
        text = self.secrets.hide(text)
        if kind == "tool":
            self.on_tool(text)
        if kind in ("began", "finished"):
            self._end_message()
        elif kind == "session":
            # It goes on a command line, where it must not pass for an option.
            self.session = text if _SESSION.fullmatch(text) else self.session
        elif kind == "changing":
            self._changing = [*self._changing, (call, text)][-_MOST_CALLS:]
        elif kind == "worked":
            changed = [path for each, path in self._changing if each == call]
            self._changing = [pair for pair in self._changing if pair[0] != call]
            self.changes.update(dict.fromkeys(changed[: _MOST_CHANGES - len(self.changes)]))
        elif kind == "refused":
            self._take_refusal(text, call)
        elif kind == "failure" and not text.strip():
            self._failure = self._setback or "The agent failed without saying why"
        elif text.strip():
            self._show(kind, text)

    def _take_refusal(self, tool: str, call: str) -> None:
        paths = dict.fromkeys(path for each, path in self._changing if each == call) or [""]
        if self._preset:
            self.refused = [*self.refused, *(RefusedCall(tool, path) for path in paths)][-_MOST_CALLS:]
        self._show("warning", f"The agent was not permitted to use {tool}")

    def _show(self, kind: Kind, text: str) -> None:
        self._end_message()
        # Claude Code's result repeats its last message, also when that was an error.
        repeated = kind in ("answer", "failure") and text.strip().endswith(self._said.strip() or "\0")
        if kind == "failure":
            self._failure = text
        elif kind == "setback":
            self._setback, self._had_setback = text, True
        if repeated:
            return
        if kind in ("say", "answer"):
            self._said = text[-self._kept :]
        lead = _LEADS.get(kind, "")
        shown = lead + text.strip("\n").replace("\n", "\n" + " " * len(lead)) + "\n"
        (self._write if kind in ("user", "tool", "result") else self._print)(shown)

    def _take_line(self, line: str) -> None:
        try:
            event = json.loads(line)
            pieces = read_event(event)
            unknown = pieces is None or not (pieces or self._preset or self.session)
            words = in_words(event) if unknown else ""
        except (ValueError, RecursionError):
            self._plain.feed(line)
            return
        for listener in self.listeners:
            listener(event)
        if unknown:
            self._print(self.secrets.hide(line), self.secrets.hide(words) + "\n")
        for piece in pieces or ():
            self.take(piece)

    def _print(self, text: str, shown: str = "") -> None:
        self._printed = (self._printed + text)[-self._kept :]
        self._write(shown or text)

    def _complain(self, text: str) -> None:
        self._complaints = (self._complaints + text)[-500:]
        self._write(text)

    def _extend_message(self, text: str) -> None:
        self._said = ((self._said if self._in_message else "") + text)[-self._kept :]
        self._in_message = True
        self._print(text)

    def _end_message(self) -> None:
        self._fragments.flush()
        if self._in_message:
            self._in_message = False
            self._print("\n")
