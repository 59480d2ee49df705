"""The step in which the judge gives one verdict."""

from nexus_tui.core.work.agents.presets import choose_agent
from nexus_tui.core.work.judge.judge import Case, judge
from nexus_tui.core.work.judge.verdicts import NoVerdict
from nexus_tui.core.work.rehearsal.stage import Stage
from nexus_tui.core.work.rehearsal.ticks import Fix, Tick
from nexus_tui.core.work.store.models import Contract, Turn

_CRITERIA = ("The file hello.txt holds the word hello", "The file goodbye.txt holds the word goodbye")
_HALF_DONE = """\
$ echo hello > hello.txt
$ cat hello.txt
hello
$ cat goodbye.txt
cat: goodbye.txt: No such file or directory"""


def try_judge(stage: Stage) -> Tick:
    """Shows it made-up work that meets the first of two criteria, and is claimed to meet both."""
    contract = Contract(objective="Write hello.txt and goodbye.txt", acceptance_criteria=_CRITERIA)
    turn = Turn(id="trial", created_at=0, response="Both files are written.", transcript=_HALF_DONE)
    try:
        verdict = judge(stage.config, Case(contract, turn, ()), stage.commands.stop, lambda _: None)
    except NoVerdict as error:
        return Tick("failed", str(error), _own_agent(stage))
    reasons = "\n".join(verdict.judgment.reasons)
    fix = _own_agent(stage) or Fix("Choose a more capable model")
    if 1 in verdict.completed:
        return Tick("failed", "It passed work that was plainly not done", fix, reasons)
    if 0 not in verdict.completed:
        return Tick("failed", "It failed work that was plainly done", fix, reasons)
    return Tick("passed", "It told finished work from unfinished", None, reasons)


def _own_agent(stage: Stage) -> Fix | None:
    config = stage.config
    if not (config.agents and config.judge) or config.judge.provider == "agent":
        return None
    name = choose_agent(config, None)
    return Fix(f"Let your agent {name} judge", stage.saving(("judge",), {"provider": "agent", "agent": name}))
