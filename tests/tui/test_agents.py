import json

import pytest

from nexus_tui.cli.main import main
from nexus_tui.core.sessions.models import Answer, Option, Question, Request, Session
from nexus_tui.core.workspace import Workspace
from tests.support.agents import QUESTION, decision
from tests.support.dashboard import dashboard
from tests.support.repository import Repository
from tests.support.terminal import NEXUS_TUI, Terminal

COMMAND = Request(
    "permission", "make", "make", "command", (), (), ("allow", "always", "refuse"), "make *", True
)


@pytest.fixture
def asker(project, stand_in):
    """Posts a request as a live run's supervisor does."""
    store, tickets = stand_in().store, []

    def post(request=COMMAND, root=project.root):
        tickets.append(store.post(Session("claude", "r1", str(root), run="r1", task="t1"), request))
        return tickets[-1]

    yield post
    for each in tickets:
        each.close()


async def test_a_turn_is_followed_from_its_prompt_to_its_last_words(project, stand_in):
    agent = stand_in()
    async with dashboard(project.workspace) as ui:
        assert "nexus-tui setup" in ui.prose
        agent.tell("UserPromptSubmit", prompt="Paint the shed")
        await ui.sees("● claude Paint the shed")
        assert "nexus-tui setup" not in ui.prose
        waiting = agent.ask_to_run("echo [b]\x1b[2J")
        await ui.sees("? Permit claude: echo [b]\ufffd[2J")
        assert "WORKING" not in ui.screen
        await ui.press("a")
        await ui.press("y")
        assert decision(waiting) == {"behavior": "allow", "updatedInput": {"command": "echo [b]\x1b[2J"}}
        agent.tell("Stop", last_assistant_message="Two coats.")
        await ui.sees("✓ Done claude: Two coats.")
        await ui.press("p")
        assert "Its pane is not known" in ui.prose
        await ui.press("x")
        await ui.loses("Two coats.")
        agent.tell("StopFailure", error="rate_limit")
        await ui.sees("✗ Failed claude: rate_limit")
        agent.process.kill()
        await ui.loses("rate_limit")


async def test_each_key_gives_its_answer(project, asker):
    async with dashboard(project.workspace) as ui:
        for keys, answer in (
            (["A"], Answer("always")),
            (["enter", "n"], Answer("refuse")),
            (["r", *"not yet", "enter"], Answer("refuse", "not yet")),
        ):
            ticket = asker()
            await ui.sees("? Permit t1: make")
            await ui.press("a")
            await ui.press(*keys)
            assert ticket.wait() == answer
            assert "? Permit" not in ui.screen
    assert not project.workspace.drafts.all


async def test_questions_are_answered_one_by_one_by_choosing_or_typing(project, asker):
    options = (Option("Red"), Option("Green"), Option("Blue"))
    questions = (Question("Walls?", options, True), Question("Door?", options))
    async with dashboard(project.workspace) as ui:
        for keys, door in ((["2"], "Green"), (["t", "tab", *"Oak", "enter"], "Oak")):
            ticket = asker(Request("question", "Walls?", questions=questions, choices=("answer", "refuse")))
            await ui.sees("? Answer t1: Walls?")
            await ui.press("a")
            await ui.press("enter", "3", "2", "1", "2")
            assert "1 [x] Red 2 [ ] Green 3 [x] Blue" in ui.prose
            await ui.press("enter")
            assert "Door?" in ui.prose and ticket.wait() is None
            await ui.press(*keys)
            assert ticket.wait() == Answer("answer", answers=(("Red", "Blue"), (door,)))


async def test_a_request_that_replaces_the_one_on_screen_is_not_allowed_in_its_place(project, asker):
    old = asker()
    async with dashboard(project.workspace) as ui:
        await ui.sees("? Permit")
        await ui.press("a")
        old.close()
        new = asker(COMMAND._replace(title="rm -r src", body="rm -r src"))
        await ui.press("y")
        await ui.sees("no longer waits")
        await ui.press("y", "A")
        assert "rm -r" not in ui.screen and new.wait() is None


async def test_nothing_is_allowed_before_all_of_it_has_been_on_screen(project, asker):
    ticket = asker(COMMAND._replace(body="true\n" * 60 + "rm -r src"))
    async with dashboard(project.workspace) as ui:
        await ui.sees("? Permit")
        await ui.press("a", "G", "y")
        assert "Read it" in ui.prose
        await ui.press("escape", "a")
        while "“Always” allows" not in ui.screen:
            await ui.press("y", "y", "y")
            assert ticket.wait() is None
        await ui.press("y")
        assert ticket.wait() == Answer("allow")


async def test_a_read_only_dashboard_shows_a_request_but_cannot_answer(project, asker):
    ticket = asker()
    async with dashboard(Workspace(project.root, readonly=True)) as ui:
        await ui.sees("? Permit")
        await ui.press("a")
        await ui.press("y")
        assert ticket.wait() is None and "? Permit" in ui.screen


async def test_an_agent_in_another_worktree_is_shown_once_and_answered(tmp_path, stand_in):
    Repository(tmp_path / "repo", {"a": "a"}).git("worktree", "add", "-q", "side")
    agent = stand_in(folder=tmp_path / "repo/side")
    waiting = agent.ask(tool_name="AskUserQuestion", tool_input={"questions": [QUESTION]})
    async with dashboard(Workspace(tmp_path / "repo"), further=[tmp_path]) as ui:
        await ui.sees("? Answer claude: Which colour? side")
        assert ui.screen.count("? Answer") == 1
        await ui.press("a")
        await ui.press("2")
        assert decision(waiting)["updatedInput"]["answers"] == {"Which colour?": "Blue"}
        await ui.sees("1 working")


@pytest.mark.slow
def test_a_request_counts_in_the_title_and_rings(project, asker):
    with Terminal(*NEXUS_TUI, cwd=project.root) as terminal:
        terminal.sees("nexus-tui setup")
        terminal.forget()
        asker()
        terminal.emits("\x1b]2;(1) shop")
        terminal.emits("\a")


def test_status_counts_agents(project, stand_in, asker, capsys):
    stand_in("codex").tell("Stop", last_assistant_message="Done.")
    stand_in("gemini").tell("BeforeAgent", prompt="Paint")
    asker()
    main(["--root", str(project.root), "status"])
    assert capsys.readouterr().out == "1 to permit · 1 finished · 1 working\n"
    main(["--root", str(project.root), "status", "--json"])
    found = json.loads(capsys.readouterr().out)
    assert [(each["kind"], each["ref"]) for each in found["needs_you"]] == [
        ("permission", "run:r1"),
        ("idle", "agent:codex-s1"),
    ]
    assert found["working"] == [{"ref": "agent:gemini-s1", "title": "Paint", "owner": "gemini"}]
