import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nexus_tui.core.base import secrets
from nexus_tui.core.base.config.effective import effective_settings
from nexus_tui.core.base.config.secrets import secrets_of
from nexus_tui.core.base.config.settings import Config
from nexus_tui.core.base.secrets import Secrets
from nexus_tui.core.needs import doctor
from nexus_tui.core.work.agents.transcript import Transcript
from tests.support.judges import verdict

KEY = 'sk-made"up-sk-key'
COLOURS = ["\x1b[0m", "\x1b[1;31m", "\x1b]8;;link\x07", "\x1b(B"]


def followed(pieces, stream=0):
    log = []
    transcript = Transcript(log.append, 1000, Secrets([KEY, "sk-other-secret"]), preset=True)
    for piece in pieces:
        transcript.sinks[stream](piece.encode())
    transcript.end()
    return "".join(log), transcript.response


@st.composite
def in_pieces(draw):
    """The key between two words, with colour codes anywhere in it, cut at any places."""
    text = "".join(draw(st.sampled_from(["", "", *COLOURS])) + char for char in f"sk-{KEY} s")
    cuts = [0, *sorted(draw(st.lists(st.integers(0, len(text))))), len(text)]
    return [text[start:end] for start, end in pairwise(cuts)]


@given(in_pieces())
def test_a_secret_is_hidden_wherever_colours_and_boundaries_fall(pieces):
    fragments = ({"type": "message", "role": "assistant", "delta": True, "content": each} for each in pieces)
    assert followed(pieces) == ("sk-[hidden] s", "sk-[hidden] s")
    assert followed(pieces, stream=1)[0] == "sk-[hidden] s"
    assert followed(json.dumps(each) + "\n" for each in fragments) == ("sk-[hidden] s\n", "sk-[hidden] s")


@pytest.mark.parametrize(
    "event",
    [
        {"type": "novel", "inner": {"key": KEY}},
        {"type": "tool_use", "tool_name": "call", "parameters": {"headers": [KEY]}},
        {"type": "item.completed", "item": {"type": "command_execution", "command": "x " * 94 + KEY + " y"}},
        {"type": "result", "is_error": True, "result": "x" * 1990 + KEY},
    ],
)
def test_no_part_of_a_secret_in_an_event_is_kept(event):
    assert "made" not in "".join(followed([json.dumps(event) + "\n"]))


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        ("GITHUB_TOKEN", "made-up-value", "[hidden]"),
        ("AWS_SECRET_ACCESS_KEY", "/made+up/value", "[hidden]"),
        ("PGPASSWORD", "made up value", "[hidden]"),
        ("npm_config__authToken", "made-up-value", "[hidden]"),
        ("DEPLOY_KEY", "first-made-up\nsecond-made-up\n", "[hidden]\n[hidden]\n"),
        ("DATABASE_URL", "postgres://me:made-up-value@db/shop", "postgres://me:[hidden]@db/shop"),
        ("MAX_TOKENS", "32000", "32000"),
        ("GIT_AUTHOR_NAME", "Somebody Else", "Somebody Else"),
        ("KEYBOARD_LAYOUT", "international", "international"),
        ("SSH_KEY", __file__, __file__),
    ],
)
def test_variables_that_are_named_like_secrets_are_hidden(monkeypatch, name, value, shown):
    monkeypatch.setenv(name, value)
    assert secrets_of(Config()).hide(value) == shown


def test_an_agent_gets_its_own_variables_and_no_secret_is_stored_or_judged(work, judge, project, monkeypatch):
    for name in ("CLAUDECODE", "GEMINI_CLI", "CODEX_THREAD_ID", "UNWANTED", "KEPT"):
        monkeypatch.setenv(name, "1")
    monkeypatch.setenv("GITHUB_TOKEN", "made-up-token")
    work.agent(
        """
        json.dump(dict(os.environ), open("environment", "w"))
        print(os.environ["GITHUB_TOKEN"].replace("-", "\\x1b[1m-"), os.environ["OWN_KEY"])
        """,
        more='env = { OWN_KEY = "made-up-key" }\nunset_env = ["UNWANTED"]',
    )
    work.configure(f'[workspaces."{project.root}"]\ncheck = ["printenv", "GITHUB_TOKEN"]\n{judge.settings()}')
    judge.script = [verdict(0)]
    receipt = work.ended(work.start(work.new(criteria=["It works"])))["receipt"]
    got = project.json("environment")
    assert got.keys() & {"CLAUDECODE", "GEMINI_CLI", "CODEX_THREAD_ID", "UNWANTED", "KEPT"} == {"KEPT"}
    assert (got["OWN_KEY"], receipt["summary"]) == ("made-up-key", "[hidden] [hidden]")
    assert "made-up" not in work.log("r1") + "".join(work.dump()) + judge.material


def test_what_an_agent_reads_from_the_users_env_files_is_hidden(work, judge, project, monkeypatch):
    monkeypatch.setattr(secrets, "_in_files", set())
    project.write(".env.local", b"API_KEY=made-up-key\n")
    project.write(".env.example", b"API_KEY=placeholder\n")
    work.agent('print(open(".env.local").read(), open(".env.example").read())')
    work.configure(judge.settings())
    judge.script = [verdict(0)]
    work.ended(work.start(work.new(criteria=["It works"])))
    assert "API_KEY=[hidden]" in judge.material and "API_KEY=placeholder" in judge.material
    assert "made-up" not in work.log("r1") + "".join(work.dump()) + judge.material


@pytest.mark.parametrize(
    ("agent", "more", "warned"),
    [
        ('preset = "claude"', "", True),
        ('preset = "claude"\nunset_env = ["ANTHROPIC_API_KEY"]', "", False),
        ('preset = "claude"', 'api_key_env = "JUDGE_KEY"', False),
        ('preset = "codex"', "", False),
    ],
)
def test_doctor_warns_when_claude_code_would_pay_with_the_judges_key(work, monkeypatch, agent, more, warned):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up-key")
    work.configure(f'[agents.main]\n{agent}\n[judge]\nprovider = "anthropic"\nmodel = "m"\n{more}')
    codes = [each.code for each in doctor.diagnose(work.workspace.observer.refresh())]
    assert ("judge_key_shared" in codes) == warned


def test_the_settings_show_where_the_judges_key_really_goes(work, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1/v1")
    work.configure(
        '[judge]\nmodel = "m"\n[agents.main]\npreset = "codex"\nenv = { CI = "1", A_TOKEN = "made-up" }'
    )
    shown = {each.path[-1]: (each.value, each.source) for each in effective_settings(work.workspace.config)}
    assert shown["base_url"] == ("http://127.0.0.1:1/v1", "$OPENAI_BASE_URL")
    assert shown["key"] == ("set, and hidden; sent to http://127.0.0.1:1/v1", "$OPENAI_API_KEY")
    assert shown["env"][0] == "CI=1 A_TOKEN=***"
