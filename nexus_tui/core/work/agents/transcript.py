"""Follows an agent's output in bounded memory: writes it to a readable log, and keeps what the judge needs."""

import codecs
import json
import re
from collections.abc import Callable

from nexus_tui.core.base import limits
from nexus_tui.core.work.agents.streams import Piece, in_words, read_event

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-B])")
_SESSION = re.compile(r"\w[\w.:-]{0,200}", re.ASCII)
_MOST_CHANGES = 200
_SHORTEST_SECRET = 8
HIDDEN = "[hidden]"


def without_secret(text: str, secret: str) -> str:
    return text.replace(secret, HIDDEN) if len(secret) >= _SHORTEST_SECRET else text


class _Lines:
    """Holds text back only while it may be the start of a JSON event, or of the secret."""

    def __init__(self, plain: Callable[[str], None], event: Callable[[str], None], secret: str) -> None:
        self._plain, self._event, self._secret = plain, event, secret
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._held, self._mid_line = "", False

    def feed(self, data: bytes, *, last: bool = False) -> None:
        text, self._held = without_secret(self._held + self._decoder.decode(data, last), self._secret), ""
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
                end = text.find("\n{", at) + 1 or len(text) - (0 if last else self._secret_start(text))
                if end <= at:
                    break
                self._plain(text[at:end])
            self._mid_line, at = text[end - 1] != "\n", end
        self._held = text[at:]

    def _secret_start(self, text: str) -> int:
        return next((n for n in range(len(self._secret) - 1, 0, -1) if text.endswith(self._secret[:n])), 0)


class Transcript:
    def __init__(
        self, write: Callable[[str], None], kept: int, secret: str = "", *, preset: bool = False
    ) -> None:
        """`kept` is how many characters of the response to remember; `secret` is never written.

        Events are made readable whoever prints them, but only a `preset` is believed: another program may be quoting.
        """
        self._write, self._kept, self._preset = write, kept, preset
        self._said = self._printed = self._complaints = ""
        self._in_fragments = False
        self.session: str | None = None
        self.failure = ""
        self.changes: dict[str, None] = {}
        self._changing: dict[str, str] = {}
        self._output = _Lines(self._print, self._take_line, secret)
        self._errors = _Lines(self._complain, self._complain, secret)
        self.sinks = (self._output.feed, self._errors.feed)

    @property
    def response(self) -> str:
        """An agent's last message; of any other program, the end of its output."""
        return ((self._preset and self._said) or self._printed).strip()

    @property
    def complaint(self) -> str:
        """The last line on its error stream."""
        return self._complaints.strip().rpartition("\n")[2]

    def end(self) -> None:
        self._output.feed(b"", last=True)
        self._errors.feed(b"", last=True)
        self._end_fragments()

    def _print(self, text: str, shown: str = "") -> None:
        text = _ESCAPES.sub("", text)
        self._printed = (self._printed + text)[-self._kept :]
        self._write(shown or text)

    def _complain(self, text: str) -> None:
        text = _ESCAPES.sub("", text)
        self._complaints = (self._complaints + text)[-500:]
        self._write(text)

    def _take_line(self, line: str) -> None:
        try:
            event = json.loads(line)
            pieces = read_event(event)
            if pieces is None or not (pieces or self._preset or self.session):
                self._print(line, in_words(event) + "\n")
        except (ValueError, RecursionError):
            self._print(line)
        else:
            for piece in pieces or ():
                self._take(piece._replace(text=_ESCAPES.sub("", piece.text)))

    def _take(self, piece: Piece) -> None:
        kind, text, call = piece
        if kind == "session":
            # It goes on a command line, where it must not pass for an option.
            self.session = text if _SESSION.fullmatch(text) else self.session
        elif kind == "changing":
            self._changing = dict([*self._changing.items(), (call, text)][-_MOST_CHANGES:])
        elif kind == "worked":
            if (path := self._changing.pop(call, None)) and len(self.changes) < _MOST_CHANGES:
                self.changes[path] = None
        elif kind == "fragment":
            self._said = ((self._said if self._in_fragments else "") + text)[-self._kept :]
            self._in_fragments = True
            self._print(text)
        elif text.strip() and not (kind == "answer" and text.strip().endswith(self._said.strip() or "\0")):
            self._end_fragments()
            self._said = text[-self._kept :] if kind in ("say", "answer") else self._said
            self.failure = text[:2000] if kind == "failure" and self._preset else self.failure
            lead = {"tool": "$ ", "result": "  ", "warning": "! ", "failure": "! "}.get(kind, "")
            shown = lead + text.strip("\n").replace("\n", "\n" + " " * len(lead)) + "\n"
            (self._write if kind in ("tool", "result") else self._print)(shown)

    def _end_fragments(self) -> None:
        if self._in_fragments:
            self._in_fragments = False
            self._print("\n")
