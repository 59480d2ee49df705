import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from nexus_tui.core.plan_drafts.answers import read_outline
from nexus_tui.core.plan_drafts.prompts import related_decisions
from tests.support.planner import CARDS, EXPIRY, Planner, drafted, outline
from tests.support.project import cycle, issue, plan, task
from tests.support.repository import Repository
from tests.support.work import eventually, is_alive

LOOP = outline(drafted("a", "b"), drafted("b", "a"))


def plan_it(project, idea="Sell gift cards"):
    drafts = project.workspace.plan_drafts
    return drafts.carry_out(drafts.begin(drafts.from_idea(idea)).id)


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        (None, "does not end with a whole JSON object"),
        (LOOP, "in a loop: a → b → a"),
        (outline(drafted("a", "a")), "in a loop: a → a"),
        (outline(drafted("a", "nexus:9")), "“a” needs “nexus:9”"),
        (outline(drafted("a", question="why")), "the question “why”"),
        (outline(drafted("a", depends_on=["b"])), "tasks[0].depends_on is not a field"),
        (outline(drafted("a"), drafted("a")), "“a” is used twice"),
        (outline(drafted("a"), questions=[EXPIRY, EXPIRY]), "“q” is used twice"),
        (outline(drafted("a", title=" ")), "tasks[0].title cannot be empty"),
        (outline(drafted("a", criteria="one")), "tasks[0].criteria must be a list"),
        (outline(drafted("a", githubIssue="https://github.com/a/b/issues/1")), "GitHub issue"),
        (outline(), "no tasks"),
        (outline(*(drafted(str(n)) for n in range(500))), "500 tasks"),
    ],
)
def test_a_faulty_answer_is_named(project, answer, fault):
    assert fault in "\n".join(read_outline(answer, project.workspace.plan_drafts.from_idea("x")))


def test_a_sloppy_answer_is_taken(project):
    answer = {"tasks": [drafted(2, 1, 1, question=None), drafted(1, title="A\nb\x1b\ud800", question="")]}
    read = read_outline(answer, project.workspace.plan_drafts.from_idea("The idea"))
    assert [(each.title, each.needs) for each in read.tasks] == [("A b\ufffd\ufffd", ()), ("Add 2", ("1",))]


@pytest.mark.parametrize("commits", [True, False, None], ids=["git", "no commit", "no git"])
def test_it_reads_a_copy_and_is_told_of_the_plan_and_of_related_decisions(project, work, commits):
    earlier = plan(issue(1, "Store card balances?", status="decided", decision="In cents"), issue(2))
    other = plan(issue(1, "Which font?", status="decided", decision="Sans"))
    project.fill(plan=plan(), tasks=[task(1)], cycles=[cycle(1, plan=earlier), cycle(2, plan=other)])
    project.write("shop.py", "x = 1\n")
    project.write(".env", "KEY=1\n")
    if commits is not None:
        Repository(project.root, {"shop.py": "x = 1\n"} if commits else None)
    planner, before = (
        Planner(work, LOOP, outline(drafted("a", "nexus:1", question="issue:2"))),
        project.files(),
    )
    draft = plan_it(project)
    first, second = planner.prompts
    assert "nexus:1 Job 1" in first and "In cents" in first and "Sans" not in first and "a → b → a" in second
    assert (draft.failure, draft.tasks[0].needs, draft.usage.cost_usd) == ("", ("nexus:1",), 0.5)
    folder, _, names = planner.place
    assert "shop.py" in names and ".env" not in names and not os.path.exists(folder)
    assert project.files() == before


def test_after_three_useless_answers_it_says_why_and_keeps_the_idea(project, work):
    planner = Planner(work, "Which cards do you mean?")
    draft = plan_it(project)
    assert "3 tries" in draft.failure and "Which cards do you mean?" in draft.failure
    assert (len(planner.prompts), draft.idea, draft.tasks, project.files()) == (3, "Sell gift cards", (), {})


def test_an_agent_that_fails_is_not_asked_again(project, work):
    work.agent("sys.exit('Not logged in')")
    assert "Not logged in" in plan_it(project).failure


def test_it_shows_what_it_reads_and_can_be_stopped(project, work):
    planner, drafts = Planner(work, CARDS), project.workspace.plan_drafts
    planner.hold()
    draft = drafts.begin(drafts.from_idea("Sell gift cards"))
    with ThreadPoolExecutor() as pool:
        done = pool.submit(drafts.carry_out, draft.id)
        try:
            eventually(lambda: any(step.endswith(" shop.py") for step in drafts.latest().drafting.steps))
        finally:
            drafts.stop(draft.id)
        assert (done.result().failure, done.result().tasks) == ("You stopped the drafting", ())
    assert not is_alive(planner.place[1])


def test_decisions_are_found_in_any_script(project):
    decided = [
        issue(n, title, status="decided", decision="예")
        for n, title in enumerate(("결제는 원화로?", "글꼴"), 1)
    ]
    cycles = project.fill(cycles=[cycle(1, plan=plan(*decided))]).workspace.history.cycles()
    (found,) = related_decisions("결제를 고치자", cycles)
    assert "원화" in found
