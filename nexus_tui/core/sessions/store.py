"""One private file for each session, in the user's data folder.

An answer never touches the disk. It goes through a named pipe that only the asking process holds open, so it
cannot be kept for later, or reach any request but its own.
"""

import json
import os
import select
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from nexus_tui.core.base.disk.folder_lock import folder_lock
from nexus_tui.core.base.log import surviving
from nexus_tui.core.sessions.models import Answer, Option, Pane, Process, Question, Request, Session
from nexus_tui.core.sessions.processes import identify

FOLDER = "sessions"
VERSION = 1
_LOCK_SECONDS = 1.0
_SEND_SECONDS = 5.0
_FILE_BYTES = 64 * 1024 * 1024

R = TypeVar("R", Session, Request, Question, Option, Process, Pane, Answer)


class SessionStore:
    """Its methods raise `OSError` when the folder cannot be used. Reading never does."""

    def __init__(self, data_folder: "str | os.PathLike[str]") -> None:
        self.folder = os.path.join(data_folder, FOLDER)

    def path(self, key: str) -> str:
        return os.path.join(self.folder, f"{key}.json")

    def names(self) -> list[str]:
        try:
            return sorted(name[:-5] for name in os.listdir(self.folder) if name.endswith(".json"))
        except OSError:
            return []

    def load(self, key: str) -> Session | None:
        """None if it is missing, damaged or from another release. The agent's next event writes it anew."""
        try:
            with open(self.path(key), "rb", opener=_without_waiting) as file:
                raw = json.loads(file.read(_FILE_BYTES))
            session = _build(Session, raw)
            return session if raw["version"] == VERSION and session.key == key else None
        except (OSError, ValueError, TypeError, KeyError, RecursionError):
            return None

    def change(self, key: str, edit: Callable[[Session | None], Session | None]) -> Session | None:
        """Replaces a session with what `edit` makes of it, and returns that. None removes it."""
        self._make_folder()
        with folder_lock(self.folder, _LOCK_SECONDS):
            old = self.load(key)
            new = edit(old)
            if new is None:
                _remove(self.path(key))
            elif new != old:
                self._write(new)
            left = {each.id for each in new.requests} if new else set()
            for request in old.requests if old else ():
                if request.id not in left:
                    _remove(self._pipe(request.id))
        return new

    def end(self, key: str) -> None:
        self.change(key, lambda _: None)

    def end_if_same(self, session: Session) -> None:
        """Another process may have resumed it since it was read."""
        self.change(session.key, lambda stored: None if stored == session else stored)

    def post(self, session: Session, request: Request) -> "Ticket":
        """Opens a request. `session` is stored too, unless it is there already."""
        request = request._replace(id=os.urandom(8).hex(), asked_at=time.time())
        self._make_folder()
        try:
            inbox = _Inbox(self._pipe(request.id)) if request.choices else None
        except OSError:
            # Some file systems have no named pipes.
            inbox, request = None, request._replace(choices=())
        if inbox:
            request = request._replace(asker=identify(os.getpid()))
        ticket = Ticket(self, session.key, request, inbox)

        def add(stored: Session | None) -> Session:
            stored = stored or session
            return stored._replace(requests=(*stored.requests, request), updated=request.asked_at)

        try:
            self.change(session.key, add)
        except BaseException:
            ticket.close()
            raise
        return ticket

    def withdraw(self, key: str, request_id: str) -> None:
        self.change(key, lambda stored: stored and stored.without(request_id)._replace(updated=time.time()))

    def answer(self, key: str, shown: Request, answer: Answer) -> bool:
        """Answers exactly the request that was shown. False if that one no longer waits."""
        pipe = None

        def claim(stored: Session | None) -> Session | None:
            nonlocal pipe
            if stored is None or shown not in stored.requests or answer.choice not in shown.choices:
                return stored
            pipe = _connect(self._pipe(shown.id))
            return stored.without(shown.id)._replace(updated=time.time())

        try:
            self.change(key, claim)
            return pipe is not None and _send(pipe, answer._asdict())
        finally:
            if pipe is not None:
                os.close(pipe)

    def _pipe(self, name: str) -> str:
        return os.path.join(self.folder, f"{os.path.basename(name)}.pipe")

    def _make_folder(self) -> None:
        if not os.path.isdir(self.folder):
            os.makedirs(os.path.dirname(self.folder), 0o700, exist_ok=True)
            os.makedirs(self.folder, 0o700, exist_ok=True)

    def _write(self, session: Session) -> None:
        # One name will do, because the lock is held.
        temporary = os.path.join(self.folder, ".new")
        _remove(temporary)
        with open(temporary, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(json.dumps({"version": VERSION, **_plain(session)}))
        os.replace(temporary, self.path(session.key))


class _Inbox:
    """The reading end of a request's pipe."""

    def __init__(self, path: str) -> None:
        os.mkfifo(path, 0o600)
        # Held for writing too, so that a sender's leaving does not look like the end of the file.
        self._path, self._pipe, self._received = path, os.open(path, os.O_RDWR | os.O_NONBLOCK), b""

    def receive(self, seconds: float = 0) -> dict[str, Any] | None:
        """The message, or None if none comes in that time."""
        while b"\n" not in self._received:
            if not select.select([self._pipe], [], [], seconds)[0]:
                return None
            self._received += os.read(self._pipe, 1 << 16)
        line, _, self._received = self._received.partition(b"\n")
        try:
            message = json.loads(line)
        except ValueError:
            return None
        return message if isinstance(message, dict) else None

    def close(self) -> None:
        os.close(self._pipe)
        _remove(self._path)


class Ticket:
    """An open request, as its asker holds it. Closing it, or leaving its `with` block, withdraws it."""

    def __init__(self, store: SessionStore, key: str, request: Request, inbox: _Inbox | None) -> None:
        self._store, self.key, self.request, self._inbox = store, key, request, inbox

    def __enter__(self) -> "Ticket":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def wait(self, seconds: float = 0) -> Answer | None:
        """The user's answer, or None if none comes in that time."""
        if self._inbox is None:
            time.sleep(seconds)
        elif message := self._inbox.receive(seconds):
            with suppress(TypeError):
                answer = _build(Answer, message)
                return answer if answer.choice in self.request.choices else None
        return None

    def close(self) -> None:
        if self._inbox:
            self._inbox.close()
            self._inbox = None
        with surviving(OSError):
            self._store.withdraw(self.key, self.request.id)


def _without_waiting(name: str, flags: int) -> int:
    return os.open(name, flags | os.O_NONBLOCK)


def _remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)


def _connect(path: str) -> int | None:
    """The writing end of a pipe, or None if nobody holds its reading end."""
    try:
        return _without_waiting(path, os.O_WRONLY) if stat.S_ISFIFO(os.lstat(path).st_mode) else None
    except OSError:
        return None


def _send(pipe: int, message: dict[str, Any]) -> bool:
    left = json.dumps(message).encode() + b"\n"
    with suppress(BrokenPipeError):
        while left and select.select([], [pipe], [], _SEND_SECONDS)[1]:
            left = left[os.write(pipe, left) :]
    return not left


def _plain(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        return {name: _plain(each) for name, each in value._asdict().items()}
    return [_plain(each) for each in value] if isinstance(value, tuple) else value


def _build(record: type[R], raw: Any) -> R:
    """A record from its JSON form. Each value must have the type of its field's default."""
    if not isinstance(raw, dict):
        raise TypeError(record)
    values = {}
    for name, default in record._field_defaults.items():
        if name in raw:
            values[name] = _READERS[name](raw[name]) if name in _READERS else _checked(raw[name], default)
    return record(**values)


def _checked(value: Any, like: Any) -> Any:
    if not isinstance(value, (int, float) if isinstance(like, float) else type(like)):
        raise TypeError(value)
    return value


def _texts(raw: Any) -> tuple[str, ...]:
    return tuple(_checked(each, "") for each in raw)


_READERS: dict[str, Callable[[Any], Any]] = {
    "process": lambda raw: _build(Process, raw),
    "asker": lambda raw: _build(Process, raw),
    "pane": lambda raw: _build(Pane, raw),
    "requests": lambda raw: tuple(_build(Request, each) for each in raw),
    "questions": lambda raw: tuple(_build(Question, each) for each in raw),
    "options": lambda raw: tuple(_build(Option, each) for each in raw),
    "answers": lambda raw: tuple(map(_texts, raw)),
    "notes": _texts,
    "choices": _texts,
}
