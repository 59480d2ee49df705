"""The steps of a rehearsal, in their order. To add one, write a function of the `Stage` and list it here."""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from nexus_tui.core.work.rehearsal import base
from nexus_tui.core.work.rehearsal.agent import try_agent
from nexus_tui.core.work.rehearsal.judging import try_judge
from nexus_tui.core.work.rehearsal.sandbox import try_sandbox
from nexus_tui.core.work.rehearsal.stage import Stage
from nexus_tui.core.work.rehearsal.ticks import Part, Tick
from nexus_tui.core.work.sandbox.bubblewrap import is_available


class Step(NamedTuple):
    title: str
    part: Part
    run: Callable[[Stage], Tick]
    """An `Error` that it raises fails the step."""
    settings: object = None
    """A pass holds until these change. With None it holds only for now."""


def steps_for(stage: Stage, agents: Sequence[str]) -> Iterator[Step]:
    config, own = stage.config, stage.settings
    commands = (
        own.check,
        own.setup,
        own.commit_hooks,
        config.runs.isolation,
        config.runs.sandbox,
        own.writable,
    )
    if config.runs.sandbox:
        yield Step("Sandbox", "check", try_sandbox, commands)
        if sys.platform != "darwin" and not is_available():
            return  # Every further step would fail for the same reason.
    if not stage.in_place:
        yield Step("Branch", "branch", base.try_branch)
    yield Step("Check", "check", base.try_check, commands)
    if own.check and not stage.in_place:
        yield Step("Broken source", "check", base.try_broken_source, commands)
    for name in agents:
        title = "Agent" if len(agents) == 1 else f"Agent {name}"
        yield Step(title, "agent", partial(try_agent, name), (config.agents.get(name), commands))
    if judge := config.judge:
        judging = dict(config.agents) if judge.provider == "agent" else judge.address
        yield Step("Judge", "judge", try_judge, (judge, judging))
