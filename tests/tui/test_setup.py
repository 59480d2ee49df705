"""Setting up an agent, the judge and the check from the dashboard, and trying each."""

import shlex
import shutil
import sys

from tests.support.dashboard import dashboard
from tests.support.judges import verdict
from tests.support.night import Night
from tests.support.project import task
from tests.support.repository import Repository
from tests.support.sandbox import needs_bubblewrap
from tests.support.work import eventually, is_alive


async def test_an_agent_is_set_up_and_tried_and_the_users_lines_stay(project, work):
    work.configure("# mine")
    async with dashboard(project.workspace) as ui:
        await ui.press(",", "e", *"Another", "enter")
        await ui.paste(shlex.join([sys.executable, "-c", "open('a', 'w'); print('Hi', input())"]))
        await ui.press("enter", "s")
        assert "✓ Agent It edited a file without asking AGENT Hi # Rehearsal" in ui.prose
    assert work.home.config_file.read_text().startswith("# mine\n")


async def test_the_judge_is_set_up_from_the_palette_and_tried(project, judge):
    judge.script = [verdict(0)]
    async with dashboard(project.workspace) as ui:
        await ui.press(
            ":", *"set up judge", "enter", "enter", *"small", "tab", *f"{judge.address}/v1", "enter", "s"
        )
        assert "✓ Judge It told finished work from unfinished" in ui.prose
    assert judge.requests[0]["model"] == "small"


async def test_a_failing_check_shows_its_output(project):
    async with dashboard(project.workspace) as ui:
        await ui.press(",", "j", "j", "e", *"echo broken && exit 3", "enter", "s")
        assert "✗ Check It already fails: broken" in ui.prose


async def test_leaving_a_trial_stops_it(project, work):
    work.configure(f'[workspaces."{project.root}"]\ncheck = ["sh", "-c", "echo $$ > pid; exec sleep 600"]')
    async with dashboard(project.workspace) as ui:
        await ui.press(",", "j", "j")
        await ui.pilot.press("s")
        await ui.until(lambda: project.has("pid") and project.bytes("pid"))
        await ui.press("escape")
        assert eventually(lambda: not is_alive(int(project.bytes("pid"))))


async def test_the_first_run_is_set_up_and_rehearsed_and_starts_once_its_fix_is_taken(project):
    night = Night(project, check=None)
    night.repository.commit({"Makefile": "test:\n\t@grep -q PRICE shop.py\n", "shop.py": "PRICE = 1\n"})
    project.fill(tasks=[task(1)])
    try:
        async with dashboard(project.workspace) as ui:
            await ui.press("S")
            assert "make test" in ui.prose
            await ui.press(*"true", "enter", "y")
            assert "The check is blind" in ui.prose and '1 Set check = "make test"' in ui.prose
            assert night.graphs.current() is None
            await ui.press("1")
            await ui.until(lambda: night.started == ["1"])
        assert not project.workspace.rehearsal(["main"], afresh=False).is_due
    finally:
        night.stop()


@needs_bubblewrap
async def test_the_sandbox_is_offered_first_for_unattended_work(project, tmp_path, monkeypatch):
    Repository(project.root, {"shop.py": "PRICE = 1\n"})
    project.fill(tasks=[task(1)])
    (programs := tmp_path / "bin").mkdir()
    for name, program in {"git": "git", "bwrap": "bwrap", "claude": "true"}.items():
        (programs / name).symlink_to(shutil.which(program))
    monkeypatch.setenv("PATH", str(programs))
    async with dashboard(project.workspace) as ui:
        await ui.press("S")
        assert "in the sandbox" in ui.cursor and "It can still use the network" in ui.prose
        await ui.press("down", "enter", *"true", "enter")
        assert not project.workspace.config.runs.sandbox
        await ui.press("s")
        assert project.workspace.config.runs.sandbox and "s turns on" not in ui.prose
