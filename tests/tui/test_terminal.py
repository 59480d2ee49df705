"""What the dashboard does to the terminal itself."""

import signal
import sys

import psutil
import pytest

from nexus_tui.core.needs.inbox import Newness, gather
from tests.stress import stress
from tests.support.patience import PATIENCE_SECONDS
from tests.support.project import issue, plan
from tests.support.terminal import NEXUS_TUI, Terminal

LEFT_THE_SCREEN, CURSOR_SHOWN = b"\x1b[?1049l", b"\x1b[?25h"


def opened(project, **options):
    terminal = Terminal(*NEXUS_TUI, "--root", str(project.root), **options)
    terminal.sees("Nothing needs you")
    return terminal


@pytest.fixture(autouse=True)
def decided(project):
    project.fill(plan=plan(issue(1, status="decided", decision="So")))


@pytest.mark.parametrize(
    ("notify", "env", "sequence"),
    [
        ("bell", {}, b"\a"),
        ("osc9", {}, b"\x1b]9;nexus-tui: shop: A, \xef\xbf\xbdb\x1b\\"),
        ("osc777", {"TMUX": "yes"}, b"\x1bPtmux;\x1b\x1b]777;notify;nexus-tui;shop: A, "),
    ],
)
def test_a_new_need_is_counted_in_the_title_and_told_once(project, work, notify, env, sequence):
    work.configure(f'[dashboard]\nnotify = "{notify}"')
    with opened(project, env=env) as terminal:
        terminal.type("2jo")
        terminal.emits("\x1b]2;(1) shop")
        assert sequence not in terminal.output
        project.workspace.plans.add("A; \ab")
        terminal.emits("\x1b]2;(2) shop")
        project.workspace.plans.add_position(2, "architect", "More")
        terminal.sees("1 position")
        terminal.type("q")
        terminal.exit_status()
        assert terminal.output.count(sequence) == 1 and terminal.output.endswith(b"\x1b[23;2t")


def test_what_flickers_is_not_new_but_what_is_reopened_is(project):
    newness = Newness()

    def new(*issues):
        snapshot = project.fill(plan=plan(*issues)).workspace.observer.refresh()
        return [need.ref for need in newness.sift([snapshot], gather([snapshot], 0), 0)]

    one, two = issue(1), issue(2)
    steps = [[one], [one, two], [one], [one, two], [issue(1, status="decided"), two], [one, two]]
    assert [new(*each) for each in steps] == [[], ["issue:2"], [], [], [], ["issue:1"]]


@pytest.mark.parametrize("name", ["SIGINT", "SIGQUIT", "SIGUSR1", "SIGKILL", "SIGSEGV"])
def test_the_terminal_is_restored_after_any_signal(project, name):
    with opened(project) as terminal:
        assert not terminal.echoes
        mark = len(terminal.output)
        terminal.process.send_signal(number := getattr(signal, name))
        assert terminal.exit_status() in (128 + number, -number)
        terminal.until(
            lambda: LEFT_THE_SCREEN in terminal.output[mark:] and CURSOR_SHOWN in terminal.output[mark:]
        )
        assert terminal.echoes and b"Traceback" not in terminal.output


@pytest.mark.parametrize("signalled", [True, False])
def test_closing_the_terminal_ends_the_dashboard_while_it_paints(project, signalled):
    painting = (
        "from nexus_tui.tui.app import Dashboard; mount = Dashboard.on_mount\n"
        "def paint(app): mount(app); app.set_interval(0.001, lambda: app.write_to_terminal('\\0' * 999))\n"
        "Dashboard.on_mount = paint; from nexus_tui.cli.main import main; exit(main([]))"
    )
    with Terminal(sys.executable, "-c", painting, cwd=project.root) as terminal:
        terminal.emits("\0" * 999)
        terminal.hang_up()
        if signalled:
            terminal.process.send_signal(signal.SIGHUP)
        assert terminal.process.wait(PATIENCE_SECONDS) == 128 + signal.SIGHUP
    assert not (project.workspace.home.data / "crash.log").exists()


def test_a_crash_names_a_log_in_place_of_a_traceback(project):
    broken = "from nexus_tui.tui.main_screen import MainScreen; MainScreen.on_resize = lambda self: 1 / 0"
    with Terminal(
        sys.executable, "-c", f"{broken}; from nexus_tui.cli.main import main; exit(main([]))"
    ) as terminal:
        assert terminal.exit_status() == 1
        assert b"crash.log" in terminal.output and b"Traceback" not in terminal.output and terminal.echoes
    assert "ZeroDivisionError" in (project.workspace.home.data / "crash.log").read_text()


@pytest.mark.slow
def test_a_few_seconds_of_stress_lose_no_key_and_no_write(tmp_path):
    assert stress(tmp_path / "stressed", 5).switches


def test_the_whole_screen_comes_back_after_a_suspend_and_after_the_editor(project):
    with opened(project, env={"EDITOR": "true"}) as terminal:
        terminal.type("2")
        terminal.sees("Question 1")
        mark = len(terminal.output)
        terminal.process.send_signal(signal.SIGTSTP)
        terminal.until(lambda: psutil.Process(terminal.process.pid).status() == psutil.STATUS_STOPPED)
        terminal.process.send_signal(signal.SIGCONT)
        terminal.emits("Question 1", mark)
        mark = len(terminal.output)
        terminal.type("e")
        terminal.emits("Question 1", mark)
