"""Follows each guide in a project like the one that it speaks of: saves its settings and runs its commands."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from nexus_tui.cli.parser import build_parser
from tests.support import claude
from tests.support.manual import GUIDES, PAGES, SCREENSHOTS, code_in, pictures_shown
from tests.support.openspec import ADDED, MODIFIED, change, fill, requirement, spec
from tests.support.project import Project, plan, task
from tests.support.repository import Repository, write_files
from tests.support.terminal import Terminal
from tests.support.work import WorkDriver, eventually

AUTH = "openspec/specs/auth/spec.md"


class Reader(WorkDriver):
    """Someone with the project ~/code/shop, and with a stand-in for Claude Code."""

    def __init__(self, monkeypatch):
        self.project = Project(Path.home() / "code/shop")
        super().__init__(self.project.workspace)
        files = {"Makefile": "test:\n\t@true\n", ".gitignore": ".nexus/state/\n"}
        self.repository = Repository(self.project.root, files)
        (programs := Path.home() / ".local/bin").mkdir(parents=True)
        (programs / "nexus-tui").write_bytes(Path(sys.executable).with_name("nexus-tui").read_bytes())
        (programs / "claude").write_text(f"#!{sys.executable}\n{Path(claude.__file__).read_text()}")
        for program in programs.iterdir():
            program.chmod(0o755)
        monkeypatch.setenv("PATH", os.pathsep.join((str(programs), os.defpath)))

    def follow(self, language, text):
        if language == "toml" and "mcp_servers" not in text:
            self.configure(text)
            assert "config_" not in self.run("nexus-tui doctor --json").stdout
        elif language == "sh":
            for line in text.splitlines():
                self.type(line.partition(" #")[0].strip())
        elif language == "console":
            command, _, shown = text.removeprefix("$ ").partition("\n")
            assert re.search(pattern_of(shown), self.in_terminal(command)[1])

    def in_terminal(self, command):
        """Agrees to whatever it asks. Returns its exit status and its words."""
        with Terminal("sh", "-c", command, size=(200, 50), cwd=self.project.root) as terminal:
            terminal.until(lambda: terminal.process.poll() is not None or "[y/n]" in terminal.screen.lower())
            if terminal.process.poll() is None:
                terminal.type("y\n")
            status = terminal.exit_status()
            return status, " ".join(terminal.screen.replace(str(Path.home()), "/home/you").split())

    def type(self, command):
        if command in ("nexus-tui", "nexus-tui --demo"):
            with Terminal(*command.split(), cwd=self.project.root) as terminal:
                terminal.sees("1 Now")
                terminal.type("\x11")
                assert terminal.exit_status() == 0
        else:
            status, printed = self.in_terminal(command)
            # A graph run that ends with a question open exits with 1.
            assert status == ("1 waiting" in printed), f"{command}\n{printed}"
            if self.home.database.exists() and self.workspace.graphs.current():
                eventually(self.is_at_rest)

    def run(self, command):
        return subprocess.run(
            command, shell=True, cwd=self.project.root, input="", capture_output=True, text=True
        )

    def is_at_rest(self):
        runs = self.ok("task_run", "list")["items"]
        busy = any(each["status"] in ("queued", "running", "verifying") for each in runs)
        return not busy and not self.workspace.graphs.current().driven


def pattern_of(shown):
    """An ellipsis stands for any text, and a commit's id for any other."""
    words = re.escape(" ".join(shown.split())).replace("…", ".*")
    return re.sub(r"\b[0-9a-f]{7}\b", "[0-9a-f]{7}", words)


def with_tasks(reader):
    titles = ("Add the cart", "Add the checkout", "Write the help page")
    tasks = [task(n, [1] * (n == 2), title=title, acceptance="It works") for n, title in enumerate(titles, 1)]
    reader.project.fill(plan=plan(), tasks=tasks)


def with_an_agent(reader):
    with_tasks(reader)
    reader.configure('[agents.main]\npreset = "claude"')


def with_a_spec(reader):
    fill(
        reader.project,
        {"specs/auth/spec.md": spec(requirement("Session timeout", "It SHALL end in 30 minutes."))},
    )
    reader.project.commit()


def with_a_finished_change(reader):
    with_a_spec(reader)
    fill(reader.project, change("add-bell"))


def with_a_faulty_branch(reader):
    with_a_spec(reader)
    reader.repository.git("switch", "-qc", "oauth")
    reader.project.write(AUTH, reader.project.bytes(AUTH) + b"- **AND** it says so\n")
    delta = ADDED + requirement("Sign-in", scenarios=("Usual", "Refused"))
    fill(
        reader.project,
        change("add-oauth", delta + requirement("Token refresh", scenarios=()), capability="auth"),
    )


def with_a_change_that_is_behind(reader):
    with_a_spec(reader)
    delta = MODIFIED + requirement("Session timeout", "It SHALL end in 30 minutes. It SHALL warn first.")
    fill(reader.project, change("add-login", delta, capability="auth")).commit()
    reader.repository.commit({AUTH: reader.project.bytes(AUTH).replace(b"30", b"15")})


def with_claude_code(_):
    write_files(Path.home(), {".claude/settings.json": "{}", ".claude.json": "{}"})


def has_landed(*names):
    return lambda reader: eventually(lambda: all(map(reader.project.has, names)))


# For each guide that has commands: what its reader starts with, and what is true at its end.
STORIES = {
    "first-ten-minutes": (None, lambda reader: not reader.repository.git("status", "--porcelain")),
    "answer-the-agent-next-door": (
        with_claude_code,
        lambda _: "hook" in (Path.home() / ".claude/settings.json").read_text(),
    ),
    "review-and-land": (with_an_agent, has_landed("cart.py")),
    "overnight": (with_tasks, has_landed("cart.py", "checkout.py")),
    "steer-a-run": (None, lambda reader: reader.workspace.config.agents["main"].live),
    "openspec-day": (
        with_a_finished_change,
        lambda reader: not reader.project.has("openspec/changes/add-bell"),
    ),
    "openspec-in-ci": (
        with_a_faulty_branch,
        lambda reader: reader.run("nexus-tui openspec validate --changed").returncode,
    ),
    "archive-and-rebase": (
        with_a_change_that_is_behind,
        lambda reader: (
            b"15 minutes. It SHALL warn"
            in reader.project.bytes("openspec/changes/add-login/specs/auth/spec.md")
        ),
    ),
    "switch-from-nexus": (with_tasks, lambda reader: not reader.repository.git("status", "--porcelain")),
}


@pytest.mark.slow
@pytest.mark.parametrize("guide", GUIDES, ids=lambda path: path.stem)
def test_a_guides_commands_do_what_it_says(guide, monkeypatch):
    reader, (prepare, has_worked) = Reader(monkeypatch), STORIES[guide.stem]
    if prepare:
        prepare(reader)
    try:
        for language, text in code_in(guide):
            reader.follow(language, text)
        assert has_worked(reader)
    finally:
        if reader.home.database.exists():
            reader.stop()


def test_every_command_within_a_guides_sentence_is_one_that_we_take():
    found = [text for guide in GUIDES for language, text in code_in(guide) if language == "inline"]
    commands = [shlex.split(text)[1:] for text in found if text.startswith("nexus-tui ")]
    assert commands
    for words in commands:
        assert build_parser().parse_known_args(words)[1] == [] or words[0] == "openspec"


def test_the_screenshots_are_those_that_the_manual_shows():
    assert {path.stem for path in SCREENSHOTS.iterdir()} == pictures_shown()


def test_the_readme_leads_to_every_page():
    readme, *pages = PAGES
    text = readme.read_text("utf-8")
    assert [page.name for page in pages if f"({page.relative_to(readme.parent)})" not in text] == []
