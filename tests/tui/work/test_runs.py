import os
import sys

import pytest

from tests.support.dashboard import dashboard
from tests.support.judges import verdict
from tests.support.project import TASKS, task
from tests.support.terminal import NEXUS_TUI, Terminal
from tests.support.work import EXTERNAL, eventually

GATED = """
print("working on it")
while not os.path.exists("go"): time.sleep(0.01)
print("port", "8080" in prompt)
"""
DELTA = """## ADDED Requirements
### Requirement: Lock
It SHALL lock.
#### Scenario: Sixth try
- **WHEN** it fails six times
- **THEN** it locks
"""
BOXES = "openspec/changes/add-lock/tasks.md"


@pytest.fixture
def change(project):
    project.write("openspec/changes/add-lock/specs/auth/spec.md", DELTA)
    project.write(BOXES, "## 1. Work\n- [ ] 1.1 Count tries\n- [ ] 1.2 Lock\n")


def statuses(project):
    return [each["status"] for each in project.json(TASKS)["tasks"]]


@pytest.mark.slow
def test_a_whole_run_in_a_terminal_survives_quitting(work, judge, project):
    project.fill(tasks=[task(1, acceptance="- It listens\n- It logs"), task(2, [1])])
    work.agent(GATED)
    work.configure(judge.settings())
    judge.script = [verdict(needsUser=True, nextAction="Which port?"), verdict(0, 1)]
    command = (*NEXUS_TUI, "--root", str(project.root))
    with Terminal(*command, "--view", "tasks") as terminal:
        terminal.sees("s start")
        terminal.type("s")
        terminal.sees("working on it")
        terminal.type("q")
        assert (terminal.exit_status(), statuses(project)) == (0, ["in_progress", "pending"])
    project.write("go", "")
    with Terminal(*command) as terminal:
        terminal.sees("Answer 1 Which port?")
        terminal.type("a8080\r")
        terminal.sees("○ 2 Job 2")
    assert statuses(project) == ["completed", "pending"]
    assert work.get("t1")["receipts"][0]["summary"].endswith("port True")
    assert "0. It listens\n1. It logs" in judge.material


async def test_the_person_ticks_sends_back_and_accepts(work, project):
    project.fill(tasks=[task(1, acceptance="It listens")])
    work.agent("print('Told:', 'Use TLS' in prompt)")
    async with dashboard(project.workspace) as ui:
        await ui.press("s")
        await ui.sees("Review 1")
        await ui.press("a")
        assert "No judge is configured" in ui.prose and "Told: False" in ui.prose
        assert "not judged" in ui.prose and "0 of 1 met" not in ui.prose
        await ui.press("b", *"Use TLS", "enter")
        await ui.until(lambda: len(work.get("t1")["receipts"]) == 2)
        await ui.sees("Review 1")
        await ui.press("a", "space")
        assert "1 of 1 met" in ui.prose and "Told: True" in ui.prose
        await ui.press("y")
    assert statuses(project) == ["completed"]
    assert [each["provenance"] for each in work.get("t1")["task"]["evidence"]] == ["user"]


async def test_the_judge_can_be_asked_again_without_the_agent(work, judge, project):
    work.configure(judge.settings())
    judge.script = ["nonsense", verdict(0)]
    work.report(work.start(work.new(criteria=["A"]), EXTERNAL), "The proof")
    async with dashboard(project.workspace) as ui:
        await ui.press("a", "r")
        await ui.until(lambda: work.get("t1")["task"]["phase"] == "closed")
    assert [each["completionVerdict"] for each in work.get("t1")["receipts"]] == ["achieved", "partial"]
    assert "The proof" in judge.material


@pytest.mark.parametrize(
    ("keys", "criteria", "ticked"),
    [
        (["s"], ["Sixth try: WHEN it fails six times THEN it locks"], 2),
        (["enter", "G", "s"], ["1.2 Lock"], 1),
    ],
)
async def test_accepting_a_run_on_a_change_or_a_box_ticks_the_boxes(
    work, project, change, keys, criteria, ticked
):
    work.agent("print('ok')")
    async with dashboard(project.workspace, view="specs") as ui:
        await ui.press(*keys)
    assert work.ended("r1")["receipt"]["remainingWork"] == criteria
    project.write(BOXES, project.bytes(BOXES).replace(b"Work\n", b"Work\n- [ ] 1.0 Added since\n"))
    work.do("t1", "close", resolution="done")
    assert (project.bytes(BOXES).count(b"[x]"), b"[x] 1.2" in project.bytes(BOXES)) == (ticked, True)


@pytest.mark.parametrize(
    "edit", [{"title": "Another job"}, {"created_at": "2026-04-01T00:00:00Z"}, {"acceptance": "More"}]
)
async def test_an_original_that_is_no_longer_the_same_is_left_alone(work, project, edit):
    project.fill(tasks=[task(1)])
    work.agent("print('ok')")
    async with dashboard(project.workspace) as ui:
        await ui.press("s")
    work.ended("r1")
    project.fill(tasks=[task(1, **edit)])
    work.do("t1", "close", resolution="done")
    assert (statuses(project), "nexus:1" in work.get("t1")["task"]["origin"]["remark"]) == (["pending"], True)


async def test_a_failed_run_is_run_again_on_the_same_linked_task_or_given_up(work, project):
    project.fill(tasks=[task(1)])
    work.agent("print('half way'); sys.exit('No credit')")
    async with dashboard(project.workspace) as ui:
        await ui.press("s")
        await ui.sees("Failed 1")
        await ui.press("a")
        assert "No credit" in ui.prose and "half way" in ui.prose
        await ui.press("y")
        await ui.until(lambda: len(work.get("t1")["receipts"]) == 2)
        await ui.sees("Failed 1")
        await ui.press("a", "x", *"won", "enter")
    assert (work.ok("task", "list")["total"], statuses(project)) == (1, ["pending"])


async def test_with_no_agent_those_on_path_are_offered_and_the_choice_is_saved(
    work, project, tmp_path, monkeypatch
):
    (tmp_path / "codex").write_text(f"#!{sys.executable}\nprint('hello from codex')")
    monkeypatch.setenv("PATH", str(tmp_path))
    work.configure("# mine\n[dashboard]\nascii = false")
    project.fill(tasks=[task(1)])
    async with dashboard(project.workspace) as ui:
        await ui.press("s")
        assert "None of claude, codex, opencode, gemini is on PATH" in ui.prose
        os.chmod(tmp_path / "codex", 0o755)
        await ui.press("escape", "s")
        assert "Codex" in ui.prose and "Claude" not in ui.prose
        await ui.press("enter")
    assert work.ended("r1")["receipt"]["summary"] == "hello from codex"
    assert (
        work.home.config_file.read_text()
        == '# mine\n[dashboard]\nascii = false\n\n[agents.codex]\npreset = "codex"\nmay_edit = true\n'
    )


async def test_any_other_program_is_set_up_on_the_way_to_its_first_run(work, project, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    work.configure("")
    project.fill(tasks=[task(1)])
    async with dashboard(project.workspace) as ui:
        await ui.press("s", "enter", *"/bin/echo hi", "enter")
    assert work.ended("r1")["receipt"]["summary"] == "hi"


@pytest.mark.parametrize(("keys", "may_edit"), [((), True), (("down",), False)])
async def test_an_agent_is_offered_with_and_without_leave_to_edit(
    work, project, tmp_path, monkeypatch, keys, may_edit
):
    (tmp_path / "claude").write_text(f"#!{sys.executable}\nimport sys; print('acceptEdits' in sys.argv)")
    os.chmod(tmp_path / "claude", 0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    async with dashboard(project.fill(tasks=[task(1)]).workspace) as ui:
        await ui.press("s", *keys, "enter")
    assert work.ended("r1")["receipt"]["summary"] == str(may_edit)


async def test_a_task_is_made_edited_and_closed_by_key_and_each_step_undone(work, project):
    work.new("First")
    async with dashboard(project.workspace) as ui:
        await ui.press("t", *"Second", "tab", "A", "ctrl+j", "B", "tab", "1", "enter")
        assert "t2" in ui.cursor and "← t1" in ui.cursor
        await ui.press("e", "tab", "ctrl+j", "C", "enter", "x", "X", *"dup", "enter")
        found = work.get("t2")["task"]
        assert (found["contract"]["acceptanceCriteria"], found["resolution"]) == (
            ["A", "B", "C"],
            "duplicate",
        )
        await ui.press("u", "u")
        found = work.get("t2")["task"]
        assert (found["contract"]["acceptanceCriteria"], found["phase"]) == (["A", "B"], "ready")
        await ui.press("h", "e", "tab", "tab", *"t2", "enter")
        assert "loop: t1 → t2 → t1" in ui.prose
        await ui.press("escape", "u")
    assert work.ok("task", "list")["total"] == 1


async def test_an_approval_is_given_in_the_dashboard(work, project):
    work.do(work.new(approvalRequired=["Drop the table"]), "start", executor=EXTERNAL)
    async with dashboard(project.workspace) as ui:
        assert "Approve t1 Drop the table" in ui.prose
        await ui.press("a", "y", "u")
        assert "cannot be undone" in ui.prose
    assert work.get("t1")["operationalState"] == "running"


async def test_an_answer_to_a_question_that_is_gone_is_kept_and_not_sent(work, project):
    work.start(work.new(), EXTERNAL)
    work.do("t1", "add_wait", wait={"kind": "input", "reason": "Which port?"})
    async with dashboard(project.workspace) as ui:
        await ui.press("a", *"8080")
        work.do("t1", "resolve_wait", waitId="w1")
        work.do("t1", "add_wait", wait={"kind": "input", "reason": "Delete it all?"})
        await ui.press("enter")
        assert "your text is kept" in ui.prose and "8080" in ui.prose
    assert work.get("t1")["operationalState"] == "waiting"


async def test_a_run_is_read_paused_resumed_and_cancelled_by_key(work, project):
    work.agent("print(*range(200), sep='\\n'); time.sleep(300)")
    run = work.start(work.new())
    async with dashboard(project.workspace, view="runs") as ui:
        await ui.sees("198 199")
        await ui.press("p")
        await ui.sees("a resume")
        await ui.press("a", "enter")
        await ui.until(lambda: work.log(run).count("199") == 2)
        await ui.press("x", "y", "enter")
        assert "Cancelled by the user" in ui.prose and "EVENTS" in ui.prose
        await ui.press("j")
        await ui.sees("198 199")
    eventually(lambda: not list((work.home.data / "leases").iterdir()))


async def test_read_only_offers_no_run_and_starts_none(work, project):
    work.agent("open('ran', 'w')")
    project.fill(tasks=[task(1)])
    async with dashboard(project.open(readonly=True)) as ui:
        await ui.press("s")
        assert "start" not in ui.footer and "Read-only" in ui.prose
    assert not work.home.database.exists()


async def test_starting_again_tells_the_agent_what_the_original_says_now(work, project):
    work.agent("sys.exit(prompt.split('\\n')[4])")
    async with dashboard(project.workspace, view="tasks") as ui:
        for attempt, context in enumerate(("Use Redis", "Do not use Redis"), 1):
            project.fill(tasks=[task(1, status="in_progress", context=context)])
            await ui.press("r", "s")
            assert work.ended(f"r{attempt}")["receipt"]["summary"].endswith(f": {context}")
