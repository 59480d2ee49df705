import os
import shutil

import pytest

from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.home import Home
from nexus_tui.core.sessions import signs
from nexus_tui.core.sessions.models import Pane, Session
from nexus_tui.core.sessions.service import Sessions
from tests.support.tmux import Tmux


@pytest.fixture
def tmux():
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    server = Tmux()
    yield server
    server.close()


@pytest.fixture
def pane(tmux, tmp_path, monkeypatch):
    """As a hook in that pane records it. Another window is in front."""
    name = tmux.open(tmp_path, "sleep", "600").name
    monkeypatch.setenv("TMUX", f"{tmux.socket},1,0")
    monkeypatch.setenv("TMUX_PANE", name)
    device = os.stat(tmux("display-message", "-p", "#{pane_tty}")).st_rdev
    tmux.open(tmp_path, "sleep", "600")
    return signs.own_pane(device)


def jump(pane):
    Sessions(Home.find(), readonly=True).jump(Session(pane=pane))


def test_the_jump_goes_only_to_a_pane_that_is_the_agents_own_terminal(tmux, pane):
    for wrong in (pane._replace(device=pane.device + 1), pane._replace(id="%99")):
        with pytest.raises(Error, match="pane is gone"):
            jump(wrong)
    assert tmux("display-message", "-p", "#{pane_id}") != pane.id
    jump(pane)
    assert tmux("display-message", "-p", "#{pane_id}") == pane.id


def test_an_agent_without_a_terminal_has_no_pane(pane):
    assert signs.own_pane(0) == Pane()


def test_a_panes_title_tells_whether_the_agent_still_asks(tmux, pane):
    titles = {
        ("gemini", "✋  Action Required (shop)"): "asking",
        ("gemini", "✦  Working… (shop)"): "working",
        ("gemini", "◇  Ready (shop)"): "resting",
        ("gemini", "Gemini CLI"): None,
        ("codex", "[ ! ] Action Required | Paint | shop"): "asking",
        ("codex", "⠋ Paint | shop"): "working",
        ("codex", "Paint | shop"): "resting",
        ("codex", "my own title"): None,
    }
    for (agent, title), sign in titles.items():
        tmux("select-pane", "-t", pane.id, "-T", title)
        assert signs.sign_of(Session(agent, pane=pane)) == sign, title


def test_a_codex_without_a_pane_is_found_only_if_one_title_fits(tmux, pane, tmp_path):
    title = "[ ! ] Action Required | Paint | shop"
    assert signs.asking_codex_pane(str(tmp_path)) is None
    tmux("select-pane", "-t", pane.id, "-T", title)
    assert signs.asking_codex_pane(str(tmp_path)) == pane
    assert signs.asking_codex_pane(str(tmp_path / "other")) is None
    tmux("select-pane", "-T", title)
    assert signs.asking_codex_pane(str(tmp_path)) is None


@pytest.mark.parametrize(
    ("variable", "program", "words"),
    [
        ("ZELLIJ_PANE_ID", "zellij", "action focus-pane-id 7"),
        ("WEZTERM_PANE", "wezterm", "cli activate-pane --pane-id 7"),
        ("KITTY_WINDOW_ID", "kitten", "@ focus-window --match id:7"),
    ],
)
def test_another_terminals_refusal_is_passed_on(tmp_path, monkeypatch, variable, program, words):
    for name in [name for name in os.environ if name.startswith(("ZELLIJ", "WEZTERM", "KITTY"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv(variable, "7")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Error, match="cannot be run"):
        jump(signs.own_pane(1))
    (tmp_path / program).write_text('#!/bin/sh\necho "no $*" >&2; exit 1')
    (tmp_path / program).chmod(0o755)
    with pytest.raises(Error, match=f"refused: no {words}$"):
        jump(signs.own_pane(1))
