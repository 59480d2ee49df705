"""Keeps every test away from the user's own folders, and gives it a project."""

import os
import time

import pytest
from hypothesis import HealthCheck, settings

from tests.support.agents import StandIn
from tests.support.github.hub import Hub
from tests.support.judges import ScriptedJudge
from tests.support.project import Project
from tests.support.work import WorkDriver

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
os.environ["TZ"] = "UTC"
time.tzset()


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    for name in ("NEXUS_TUI_HOME", "HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name.lower()))
    for name in (
        "NEXUS_PROJECT_ROOT",
        "NO_COLOR",
        "COLORFGBG",
        "VISUAL",
        "EDITOR",
        "OPENAI_API_KEY",
        "ANTHROPIC_API_KEY",
        "TMUX",
        "TMUX_PANE",
        "CLAUDE_CONFIG_DIR",
        "CLAUDE_PID",
        "CLAUDE_CODE_SESSION_ATTENDED",
        "CODEX_HOME",
        "GEMINI_CLI_HOME",
        "NEXUS_TUI_RUN",
        "GH_REPO",
        "GIT_DIR",
        "GIT_INDEX_FILE",
    ):
        monkeypatch.delenv(name, raising=False)
    # Runs ask the system to stay awake, which a test must not.
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", f"unix:path={tmp_path}/no-bus")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "shop")


@pytest.fixture
def short_wait(monkeypatch):
    monkeypatch.setattr("nexus_tui.core.base.disk.locks.WAIT_SECONDS", 0.1)


@pytest.fixture
def work(project):
    driver = WorkDriver(project.workspace)
    yield driver
    if driver.home.database.exists():
        driver.stop()


@pytest.fixture
def judge():
    scripted = ScriptedJudge()
    yield scripted
    scripted.close()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A stand-in for GitHub, to which `gh` is pointed. A test that uses it is marked `needs_gh`."""
    made = Hub(tmp_path / "hub")
    for name, value in made.environment.items():
        monkeypatch.setenv(name, value)
    yield made
    made.close()


@pytest.fixture
def stand_in(project):
    """Makes agents in another pane, by default Claude Code in the project."""
    made = []

    def make(name="claude", session="s1", folder=None):
        made.append(StandIn(folder or project.root, name, session))
        return made[-1]

    yield make
    for each in made:
        each.close()
