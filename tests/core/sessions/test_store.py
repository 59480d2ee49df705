import fcntl
import os
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from nexus_tui.core.sessions.models import Answer, Option, Question, Request, Session
from nexus_tui.core.sessions.store import SessionStore
from tests.support.patience import PATIENCE_SECONDS

SESSION = Session("claude", "s1", "/shop")
ASKED = Request("permission", "make", "make", "command", ("To build",), choices=("allow", "refuse"))


@pytest.fixture
def store(tmp_path):
    return SessionStore(tmp_path / "data")


def test_an_answer_reaches_only_its_own_request_and_leaves_nothing_behind(store):
    with store.post(SESSION, ASKED) as first, store.post(SESSION, ASKED) as second:
        assert store.load(SESSION.key).requests == (first.request, second.request)
        assert store.answer(SESSION.key, second.request, Answer("refuse", "안 돼"))
        assert (first.wait(), second.wait()) == (None, Answer("refuse", "안 돼"))
        assert store.load(SESSION.key).requests == (first.request,)
    assert os.listdir(store.folder) == ["claude-s1.json"]
    assert "make" not in Path(store.path(SESSION.key)).read_text()


def test_a_request_that_was_replaced_or_altered_is_not_answered(store):
    with store.post(SESSION, ASKED) as old:
        pass
    with store.post(SESSION, ASKED) as new:
        assert not store.answer(SESSION.key, old.request, Answer("allow"))
        assert not store.answer(SESSION.key, new.request._replace(body="ls"), Answer("allow"))
        assert not store.answer(SESSION.key, new.request, Answer("always"))
        assert new.wait() is None
        assert store.load(SESSION.key).requests == (new.request,)


def test_of_several_answers_at_once_exactly_one_counts(store):
    with store.post(SESSION, ASKED) as ticket, ThreadPoolExecutor(8) as pool:
        answers = [Answer("refuse", str(number)) for number in range(8)]
        taken = list(pool.map(lambda each: store.answer(SESSION.key, ticket.request, each), answers))
        assert taken.count(True) == 1
        assert (ticket.wait(), ticket.wait()) == (answers[taken.index(True)], None)


def test_an_answer_larger_than_a_pipe_arrives_whole(store):
    asked = Request("question", questions=(Question("Why?", (Option("A", "a"),), True),), choices=("answer",))
    answer = Answer("answer", answers=(("A", "왜" * 100_000),))
    with store.post(SESSION, asked) as ticket, ThreadPoolExecutor() as pool:
        sent = pool.submit(store.answer, SESSION.key, store.load(SESSION.key).requests[0], answer)
        assert ticket.wait(PATIENCE_SECONDS) == answer and sent.result()


def test_only_the_user_can_read_or_answer(store):
    with store.post(SESSION, ASKED):
        paths = [Path(store.folder), *Path(store.folder).iterdir()]
        assert [stat.S_IMODE(each.stat().st_mode) for each in paths] == [0o700, 0o600, 0o600]


@pytest.mark.parametrize("name", ["../../out", "a/b", "\0", "\ud800", "x" * 5000, ""])
def test_any_session_id_stays_in_the_folder(store, name):
    session = SESSION._replace(id=name)
    store.change(session.key, lambda _: session)
    assert [store.load(key) for key in store.names()] == [session]


@pytest.mark.parametrize(
    "content",
    [
        "",
        "[]",
        '{"version": 2, "agent": "claude", "id": "s1"}',
        '{"version": 1, "agent": "claude", "id": "s1", "said": 7}',
        '{"version": 1, "agent": "claude", "id": "s1", "requests": [{"notes": [1]}]}',
        "[" * 100_000,
    ],
    ids=range(6),
)
def test_a_damaged_file_is_no_session_and_is_written_anew(store, content):
    store.change(SESSION.key, lambda _: SESSION)
    Path(store.path(SESSION.key)).write_text(content)
    assert store.load(SESSION.key) is None
    assert store.change(SESSION.key, lambda old: old or SESSION) == store.load(SESSION.key) == SESSION


def test_a_lock_that_is_never_released_is_given_up_on(store, monkeypatch):
    monkeypatch.setattr("nexus_tui.core.sessions.store._LOCK_SECONDS", 0.01)
    store.end(SESSION.key)
    folder = os.open(store.folder, os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    with pytest.raises(OSError):
        store.post(SESSION, ASKED)
    os.close(folder)
    assert os.listdir(store.folder) == []
