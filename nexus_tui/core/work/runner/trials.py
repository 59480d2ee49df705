"""Tries an agent, the judge or a check once, outside any task, so that the user sees whether its settings work."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base.config.settings import Config
from nexus_tui.core.base.errors import Error
from nexus_tui.core.work.agents.read_only import ReadOnlyAgent
from nexus_tui.core.work.agents.site import Site
from nexus_tui.core.work.judge.judge import Case, judge
from nexus_tui.core.work.judge.review import run_command
from nexus_tui.core.work.judge.verdicts import NoVerdict
from nexus_tui.core.work.store.models import Contract, Turn

Stop = Callable[[], bool]

_AGENT_SECONDS = 120
_GREETING = "This is a test of the connection. Use no tool, and reply with one short greeting.\n"
_CRITERIA = ("The file hello.txt holds the word hello", "The file goodbye.txt holds the word goodbye")
_HALF_DONE = """\
$ echo hello > hello.txt
$ cat hello.txt
hello
$ cat goodbye.txt
cat: goodbye.txt: No such file or directory"""


class Trial(NamedTuple):
    works: bool
    summary: str
    output: str = ""


def try_agent(config: Config, name: str, stop: Stop) -> Trial:
    """Asks for a greeting in an empty folder, where the agent can change nothing of the user's."""
    with ReadOnlyAgent(config, name, seconds=_AGENT_SECONDS, stop=stop) as agent:
        answer = agent.ask(_GREETING)
    if answer.problem or not answer.text:
        return Trial(False, answer.problem or "It ended without saying anything", answer.log)
    return Trial(True, "It answered", answer.text)


def try_judge(config: Config, stop: Stop) -> Trial:
    """Shows it made-up work that meets the first of two criteria, and is claimed to meet both."""
    contract = Contract(objective="Write hello.txt and goodbye.txt", acceptance_criteria=_CRITERIA)
    turn = Turn(id="trial", created_at=0, response="Both files are written.", transcript=_HALF_DONE)
    try:
        verdict = judge(config, Case(contract, turn, ()), stop, lambda _: None)
    except NoVerdict as error:
        return Trial(False, str(error))
    reasons = "\n".join(verdict.judgment.reasons)
    if 1 in verdict.completed:
        return Trial(False, "It passed work that was plainly not done. Choose a more capable model", reasons)
    if 0 not in verdict.completed:
        return Trial(False, "It failed work that was plainly done. Choose a more capable model", reasons)
    return Trial(True, "It passed the criterion that was met, and not the other", reasons)


def try_check(config: Config, root: Path, stop: Stop) -> Trial:
    """Runs it in the workspace itself."""
    settings = config.for_workspace(root)
    if settings.mistaken or not settings.check:
        raise Error(config.mistake_in("workspaces") or "This workspace has no check")
    with tempfile.TemporaryDirectory(prefix="nexus-tui-trial-") as folder:
        seconds, log = settings.check_timeout_minutes * 60, Path(folder, "check.log")
        result = run_command(config, settings.check, seconds, Site(root), log, stop)
    return Trial(not result.problem, result.problem or "It passed", result.output)
