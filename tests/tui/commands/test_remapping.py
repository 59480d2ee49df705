import json

import pytest

from nexus_tui.tui.commands.remapping import keys_for
from tests.support.dashboard import dashboard
from tests.support.project import PLAN, plan


async def test_a_remapped_key_replaces_the_old_one_everywhere(project, work):
    work.configure('[keys]\nissue.decide = "ctrl+o"\n"help" = ["f1", "f2"]\ntask.new = "+"\nquit = "3"')
    project.fill(plan=plan())
    async with dashboard(project.workspace) as ui:
        assert "ctrl+o decide" in ui.footer and "f1 help" in ui.footer
        await ui.press("d")
        assert "Question 2" in ui.screen
        await ui.press("escape", "ctrl+o", *"Yes", "enter", "3")
        assert "or press +." in ui.prose
    assert project.json(PLAN)["issues"][0]["decision"] == "Yes"


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ('issue.decid = "D"', "no command issue.decid"),
        ('quit = "hyper+q"', "quit cannot be 'hyper+q'"),
        ('open = "ctrl+m"', "open cannot be 'ctrl+m'"),
        ("quit = []", "quit cannot be []"),
        ('issue.decide = "q"', "q is the key of both issue.decide and quit"),
        ('task.status = "s"', "s is the key of both task.status and run.start"),
        ('issue.decide = "space"', "space is the key of both issue.decide and"),
        ('note.rename = "n"', "n is the key of both note.rename and project.new"),
    ],
)
def test_a_bad_remapping_is_a_finding_with_its_line(project, work, line, says):
    work.configure(f'[keys]\nreload = "f5"\n{line}')
    (finding,) = json.loads(project.cli("doctor", "--json").stdout)["status"]
    assert (says in finding["message"], finding["line"]) == (True, 3)


def test_a_newer_command_gives_up_its_key_to_the_users_choice(project, work):
    work.configure('[keys]\nreload = "M"')
    keys = keys_for(project.workspace.config, project.workspace.home.config_file)
    assert (keys.of["reload"], keys.of["mark"], keys.findings) == (("M",), (), ())
