"""Commands and lengths of time as people type them."""

import json
import subprocess

import pytest

from nexus_tui.core.base.clock import read_duration
from nexus_tui.core.base.config.typed import as_typed
from nexus_tui.core.base.config.user_config import read_config
from nexus_tui.core.work.agents.presets import command_line


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("make  test", ("make", "test")),
        ("pytest -k 'a or (b)' \"my tests\"", ("pytest", "-k", "a or (b)", "my tests")),
        ("git diff HEAD~1", ("git", "diff", "HEAD~1")),
        ("sh -c 'a && b'", ("sh", "-c", "a && b")),
        *(
            (each, ("sh", "-c", each))
            for each in ("a && b", "CI=1 make", 'echo "$A"', "~/t", "! grep a", "a\nb")
        ),
        ("make 'test", ()),
        (" ", ()),
    ],
)
def test_a_command_may_be_one_text(project, typed, words):
    config = read_config(project.write("config.toml", f'[workspaces."/a"]\ncheck = {json.dumps(typed)}'))
    settings = config.workspaces["/a"]
    assert (settings.check, settings.mistaken) == (words, not words)
    again = read_config(project.write("config.toml", f"[notify]\ncommand = {json.dumps(as_typed(words))}"))
    assert again.notifier.command == words


def test_arguments_reach_an_agent_whose_command_needs_a_shell(project):
    text = '[agents.main]\ncommand = "A=1 printf %s,"\nargs = "--model \'a b\'"'
    agent = read_config(project.write("config.toml", text)).agents["main"]
    assert subprocess.check_output(command_line(agent)) == b"--model,a b,"


@pytest.mark.parametrize(
    ("typed", "minutes"),
    [
        *((each, 90) for each in ("90m", "1h30m", "1H 30M", "1h30", "1.5h", "1 hour 30 mins", "5400s")),
        ("2 days", 2880),
        *((each, None) for each in ("", "8", "h", "-1h", "1h90", "1 month", "1e9h", "17:30")),
    ],
)
def test_a_length_of_time(typed, minutes):
    assert read_duration(typed) == (minutes and minutes * 60)
