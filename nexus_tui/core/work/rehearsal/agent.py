"""The step in which an agent must edit a file and run the check, with nobody there to ask."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from nexus_tui.core.base import git, limits
from nexus_tui.core.base.config.secrets import secrets_of
from nexus_tui.core.base.config.settings import AgentConfig
from nexus_tui.core.base.config.typed import as_typed
from nexus_tui.core.base.disk.folder_lock import folder_lock
from nexus_tui.core.base.disk.writes import make_folder
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.git import Git
from nexus_tui.core.base.text import some_of
from nexus_tui.core.sessions.models import Request
from nexus_tui.core.work.agents import permissions, presets
from nexus_tui.core.work.agents.conversation import Conversation
from nexus_tui.core.work.agents.gemini import inherited_trust, trust
from nexus_tui.core.work.agents.processes import Ending
from nexus_tui.core.work.agents.protocols import converse
from nexus_tui.core.work.agents.site import Site
from nexus_tui.core.work.agents.transcript import Transcript
from nexus_tui.core.work.agents.two_way.channel import Channel, Reply
from nexus_tui.core.work.checkouts.checking.clean import REHEARSAL
from nexus_tui.core.work.checkouts.folder import filling, including
from nexus_tui.core.work.checkouts.folder.worktree import Worktree, pool_folder, slot_name
from nexus_tui.core.work.checkouts.repository import explained
from nexus_tui.core.work.rehearsal.stage import Stage
from nexus_tui.core.work.rehearsal.ticks import Fix, Tick
from nexus_tui.core.work.sandbox.turns import confined
from nexus_tui.core.work.store import logs

FILE = "rehearsal.txt"
_SPARE_MINUTES = 5
_OTHER_SECONDS = 15.0
"""How long another rehearsal, which may just have been stopped, is waited for."""
_SHOWN_BYTES = 8000
_EDIT = f"""# Rehearsal

This only tests your permissions, in a copy of the project that will be thrown away. Be brief.

1. Create the file {FILE} in the current folder, holding the word ready.
"""
_RUN = "2. Run this command once, exactly as it is written. Mend nothing, whatever it says: `{}`\n"
_END = "\nThen end with one short sentence.\n"


class _Nobody(Channel):
    """Refuses every request, and remembers it."""

    def __init__(self, transcript: Transcript) -> None:
        super().__init__(None, transcript)
        self.asked: list[str] = []

    def ask(self, name: object, request: Request, reply: Reply) -> None:
        self.asked.append(self._transcript.secrets.hide(request.title))
        super().ask(name, request, reply)


def try_agent(name: str, stage: Stage) -> Tick:
    if stage.setup_failed:
        return Tick("skipped", "Not tried, since the setup fails")
    agent, check = stage.config.agents[presets.choose_agent(stage.config, name)], stage.settings.check
    calls: list[str] = []
    output = ""

    def write(text: str) -> None:
        nonlocal output
        output = (output + text)[-_SHOWN_BYTES:]
        logs.append(stage.commands.log, text)

    transcript = Transcript(write, limits.MIB, secrets_of(stage.config), preset=bool(agent.preset))
    transcript.on_tool, nobody = calls.append, _Nobody(transcript)
    with _folder(stage) as site:
        before = _state_of(site.folder)
        ending = _take_turn(stage, agent, site, transcript, nobody)
        edited = _state_of(site.folder) != before
    refused = [each.tool for each in transcript.refused]
    if nobody.asked:
        summary = f"It will stop to ask about {some_of(dict.fromkeys(nobody.asked), 2)}"
        return Tick("failed", summary, _permissions(stage, name), output)
    if ending.problem and not refused:
        return Tick("failed", ending.problem, _way_to_start(stage, name, ending, output), output)
    # A plain command does not say what it runs.
    ran = not (check and agent.preset) or any(_is_the_check(each, check) for each in calls)
    if refused or not (edited and ran):
        lacking = "It did not run the check" if edited else "It changed no file"
        summary = f"It is not permitted to use {some_of(dict.fromkeys(refused), 2)}" if refused else lacking
        fix = _way_to_start(stage, name, ending, output) or _permissions(stage, name)
        return Tick("failed", summary, fix, output)
    statuses = re.findall(r"(?m)exit status (\d+)$", output)
    if check and stage.check and stage.check.state == "passed" and statuses[-1:] not in ([], ["0"]):
        advice = (
            "Let its own sandbox write and reach what the check needs, or set sandbox = true under [runs]"
        )
        return Tick("failed", "The check fails when the agent runs it", Fix(advice), output)
    did = "edited a file and ran the check" if check and agent.preset else "edited a file"
    return Tick("passed", f"It {did} without asking", None, output)


def _take_turn(
    stage: Stage, agent: AgentConfig, site: Site, transcript: Transcript, nobody: _Nobody
) -> Ending:
    settings = stage.settings
    turn = Conversation(
        agent,
        site.folder,
        _EDIT + (_RUN.format(as_typed(settings.check)) if settings.check else "") + _END,
        transcript,
        seconds=(settings.check_timeout_minutes + _SPARE_MINUTES) * 60,
        stop=stage.commands.stop,
        environment={**site.for_agent(agent), **inherited_trust(agent, stage.root, site.folder)},
    )
    with confined(turn, stage.config, stage.home, str(stage.root), "rehearsal") as turn:
        return converse(turn, nobody)


@contextmanager
def _folder(stage: Stage) -> Iterator[Site]:
    """A folder like a task's. It is never one of the clean checkouts, in which no agent may have worked."""
    if stage.in_place:
        with tempfile.TemporaryDirectory(prefix="nexus-tui-", ignore_cleanup_errors=True) as folder:
            Git(Path(folder)).run("init", "--quiet", "--template=")
            yield Site(Path(folder).resolve())
        return
    repository, tip, commands = stage.repository, stage.target[1], stage.commands
    worktree = Worktree(
        repository, pool_folder(stage.home, repository) / REHEARSAL / slot_name(repository, 0)
    )
    make_folder(worktree.path.parent, 0o700)
    with explained(worktree.path), folder_lock(worktree.path.parent, _OTHER_SECONDS):
        try:
            folders = filling.fill(worktree, tip, tip)
            git.mark_pooled(worktree.path, stage.root, worktree.path / stage.root.relative_to(repository.top))
            filling.include(worktree, including.instructions(repository, stage.root, folders))
            if (done := commands.set_up(worktree)) and done.problem:
                raise Error(f"The setup failed: {done.problem}")
            yield commands.site(worktree)
        finally:
            commands.tear_down(worktree)
            filling.remove(worktree.path)


def _state_of(folder: Path) -> dict[str, int]:
    """When each file at its top was written. Folders are left out: a check makes its caches there."""
    with os.scandir(folder) as entries:
        return {
            each.name: each.stat().st_mtime_ns
            for each in entries
            if each.is_file(follow_symlinks=False) and each.name[0] != "."
        }


def _is_the_check(call: str, check: tuple[str, ...]) -> bool:
    """Agents show a command in many forms, some of them quoted for a shell or cut short."""
    programs = (each.split()[0].strip("'\"") for each in permissions.needed_for(check))
    return any(os.path.basename(each) in call for each in programs)


def _permissions(stage: Stage, name: str) -> Fix | None:
    agent, settings = stage.config.agents[name], stage.settings
    if agent.preset not in presets.PRESETS:
        return Fix("Give it the arguments with which it works without asking")
    new = [
        each for each in permissions.needed_for(settings.check, settings.setup) if each not in agent.may_run
    ]
    if agent.may_edit and not new:
        return Fix(
            "A rule in its own settings forbids that, or the check is too intricate for it: move it to a script"
        )
    says = f"Let it edit files and run {', '.join(new)}" if new else "Let it edit files"
    return Fix(says, stage.saving(("agents", name), permissions.widened(agent, settings)))


def _way_to_start(stage: Stage, name: str, ending: Ending, output: str) -> Fix | None:
    agent = stage.config.agents[name]
    if agent.preset == "gemini" and re.search(
        r"(?i)\b(un|not |not running in a )trusted", ending.problem + output
    ):
        return Fix(f"Have Gemini CLI trust {stage.root}", partial(trust, agent, stage.root))
    if ending.how == "unstartable":
        return Fix("Install it, or correct its command")
    if agent.preset and ending.how == "exited" and ending.problem:
        return Fix("Start it once yourself, to see that it is logged in")
    return None
