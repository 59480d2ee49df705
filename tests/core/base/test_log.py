import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest

from nexus_tui.core.base import log
from nexus_tui.core.base.crashes import log_crash
from nexus_tui.core.base.errors import LockBusy
from nexus_tui.core.base.git import Git
from nexus_tui.core.base.secrets import Secrets
from nexus_tui.core.work.agents.processes import run_program


@pytest.fixture
def path(monkeypatch):
    monkeypatch.setattr(log, "_last_written", {})
    found = Path(log.location())
    found.parent.mkdir()
    return found


def run(*words):
    return run_program(words, Path.cwd(), "", (len, len), seconds=30, stop=lambda: False)


def test_a_command_is_logged_with_how_it_ended(path, tmp_path):
    run("sh", "-c", "exit 3")
    run("no-such-program")
    Git(tmp_path).run("init", "-q")
    Git(tmp_path).look("rev-parse", "--git-dir")
    assert Git(tmp_path).ask("cat-file", "blob", "nothing") is None
    failed, missing, wrote, read = path.read_text().splitlines()
    assert f"ran sh -c 'exit 3' in {tmp_path}" in failed and failed.endswith("sh ended with status 3")
    assert missing.endswith("is not on PATH")
    assert "ran git init -q" in wrote and wrote.endswith("exit 0")
    assert "exit 128, fatal: Not a valid object name nothing" in read
    assert path.stat().st_mode & 0o077 == 0


def test_an_error_that_keeps_coming_is_logged_once_with_its_place(path):
    for _ in range(3):
        with log.surviving(LockBusy):
            raise LockBusy("busy\n\x1b[2J")
    (line,) = path.read_text().splitlines()
    assert "survived LockBusy in tests.core.base.test_log.test_an_error_that" in line and line.isprintable()
    with pytest.raises(KeyError), log.surviving(LockBusy):
        raise KeyError


@pytest.mark.parametrize(
    "words",
    [
        ["of-the-environment"],
        ["x" * 290 + "of-the-environment"],
        ["of-the-config"],
        ["--api-key", "of-the-option"],
        ["API_TOKEN=of-the-command make"],
        ["Authorization: Bearer of-the-header"],
        ["https://me:of-the-address@host/"],
    ],
)
def test_secrets_are_hidden(path, monkeypatch, words):
    monkeypatch.setenv("SHOP_TOKEN", "of-the-environment")
    Secrets(["of-the-config"])
    run("true", *words)
    shown = log_crash(ValueError(" ".join(words)))
    for text in (shown, path.read_text(), path.with_name("crash.log").read_text()):
        assert "[hidden]" in text and "of-the" not in text


def test_writers_at_once_keep_it_bounded_and_each_line_whole(path, monkeypatch):
    monkeypatch.setattr(log, "MAX_BYTES", 2000)
    with ProcessPoolExecutor(3, get_context("fork")) as pool:
        list(pool.map(log.note, ["word " * 10 + "end"] * 300))
    files = list(path.parent.iterdir())
    assert len(files) <= 2 and sum(each.stat().st_size for each in files) < 5000
    assert all(line.endswith("end") for each in files for line in each.read_text().splitlines())


def test_it_makes_no_data_folder_and_never_fails():
    log.note("anything")
    assert not os.path.exists(os.path.dirname(log.location()))
