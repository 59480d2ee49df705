import json

import pytest

from nexus_tui.tui.commands.remapping import keys_for
from tests.support.dashboard import dashboard
from tests.support.project import PLAN, plan


async def test_a_remapped_key_replaces_the_old_one_everywhere(project, work):
    work.configure('[keys]\nissue.decide = "ctrl+o"\n"help" = ["f1", "f2"]\ntask.new = "+"')
    project.fill(plan=plan())
    async with dashboard(project.workspace) as ui:
        assert "ctrl+o decide" in ui.footer and "f1 help" in ui.footer
        await ui.press("d")
        assert "Question 2" in ui.screen
        await ui.press("escape", "ctrl+o", *"Yes", "enter", "3")
        assert "+ adds one task." in ui.prose
    assert project.json(PLAN)["issues"][0]["decision"] == "Yes"


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ('issue.decid = "D"', "no command issue.decid"),
        ('quit = "hyper+q"', "quit cannot be 'hyper+q'"),
        ('open = "ctrl+m"', "open cannot be 'ctrl+m'"),
        ("quit = []", "quit cannot be []"),
    ],
)
def test_a_bad_remapping_is_a_finding_with_its_line(project, work, line, says):
    work.configure(f'[keys]\nreload = "f5"\n{line}')
    (finding,) = json.loads(project.cli("doctor", "--json").stdout)["status"]
    assert (says in finding["message"], finding["line"]) == (True, 3)


@pytest.mark.parametrize(
    ("command", "key", "other", "left"),
    [
        ("reload", "M", "mark", ()),
        ("issue.decide", "q", "quit", ("ctrl+c", "ctrl+q")),
        ("task.status", "s", "run.start", ()),
        ("note.rename", "n", "project.new", ()),
        ("down", "n", "diff.next_match", ()),
        ("diff.comment", "j", "down", ("down",)),
        ("diff.comment", "q", "quit", ("q", "ctrl+c", "ctrl+q")),
    ],
)
def test_the_users_key_beats_a_default_that_it_could_meet(project, work, command, key, other, left):
    work.configure(f'[keys]\n{command} = "{key}"')
    keys = keys_for(project.workspace.config, project.workspace.home.config_file)
    assert (keys.of[command], keys.of[other], keys.findings) == ((key,), left, ())


def test_two_lines_that_clash_are_both_ignored(project, work):
    work.configure('[keys]\nissue.decide = "z"\nquit = "z"')
    keys = keys_for(project.workspace.config, project.workspace.home.config_file)
    assert (keys.of["issue.decide"], [each.line for each in keys.findings]) == (("d",), [2, 3])
    assert "z is the key of both issue.decide and quit" in keys.findings[0].message
