"""Every screen, command and message says the same of a task, whatever has happened to it."""

import json
import os
import random
from contextlib import suppress

import pytest

from nexus_tui.cli.main import main
from nexus_tui.core.graphs import step
from nexus_tui.core.needs import attention, notifier
from nexus_tui.core.sources.candidates import Candidates
from nexus_tui.core.sources.linked_tasks import start_linked
from nexus_tui.core.work.judge import outcomes
from nexus_tui.core.work.store.errors import InvalidTransition
from nexus_tui.core.work.store.graphs import GraphRun, current_graph
from nexus_tui.core.work.store.models import Task, Turn
from nexus_tui.core.work.store.results import ChangedFile, CheckOutcome, Result
from nexus_tui.core.work.tasks import lifecycle, queries, requests, results, runs
from nexus_tui.core.work.tasks.graph_status import summary
from nexus_tui.core.work.tasks.status import Status
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.results import result_page
from nexus_tui.tui.subjects.tasks import TaskSubject
from nexus_tui.tui.subjects.work import subject_of
from tests.support.project import task
from tests.support.repository import Repository

HISTORIES = int(os.environ.get("NEXUS_TUI_HISTORIES", "10"))


class History:
    """Nexus task 1, which task 2 needs. It makes the writes of supervisors, the merge queue and the user."""

    def __init__(self, work, project):
        project.fill(tasks=[task(1), task(2, [1])])
        work.agent("")
        Repository(project.root).commit({"a": ""})
        self.workspace, self.ledger, self.leases = work.workspace, work.workspace.work.ledger, {}
        self.is_stepped = False
        """The scheduler has seen everything that happened."""

    def do(self, *names):
        for name in names:
            with self.ledger.writing("user") as tx:
                self.tx, self.task = tx, tx.find(Task, "t1")
                self.run = queries.active_run(tx, "t1")
                self.result = tx.last(Result, task_id="t1")
                getattr(self, name)()
            self.workspace.sources.update_originals()
            self.is_stepped = name == "step"

    def choices(self):
        with self.ledger.reading() as tx:
            found, graph = tx.find(Task, "t1"), current_graph(tx)
            state = found and queries.state_of(tx, found)
        names = (
            ["step"] * 4 + ["stop_graph"] if graph and graph.open else [] if graph else ["begin_graph"] * 2
        )
        if not state:
            return [*names, "start"]
        if state.closed:
            return [*names, "reopen", "take_back", "take_back"]
        if state.waits:
            return [*names, "answer", "answer", "discard"]
        if state.active_run and state.active_run.status == "queued":
            return [*names, *["begin_turn"] * 6, "cancel"]
        if state.active_run:
            return [
                *names,
                *["passes", "fails_check"] * 3,
                "crashes",
                "meets_limit",
                "dies",
                "asks",
                "pause",
                "cancel",
            ]
        if state.result and state.result.accepted:
            return [*names, "land", "land", "check_merge", "cannot_land", "conflict", "take_back"]
        return [*names, "start", "accept", "accept", "discard", "pause"]

    def start(self):
        start_linked(
            self.tx,
            self.workspace.sources.nexus.original(self.workspace.tasks.get(1), None),
            requests.Start(),
        )

    def begin_turn(self):
        self.leases[self.run.id] = (
            self.ledger.leases.take(self.run.workspace, self.run.id) or self.leases[self.run.id]
        )
        runs.move(self.tx, self.run, "running", "Started")
        if not results.unfinished(self.tx, "t1"):
            where = {
                "repository": self.run.workspace,
                "branch": "main",
                "git_ref": "kept",
                "base": "0",
                "tree": "1",
            }
            self.tx.add(
                Result, task_id="t1", isolated=True, files=(ChangedFile(path="a", status="added"),), **where
            )

    def passes(self, problem=""):
        run, tree = runs.move(self.tx, self.run, "verifying", "Checking"), self.run.id
        self.tx.put(
            self.result.but(
                tree=tree, conflicts=(), check=CheckOutcome(tree=tree, command="t", problem=problem)
            )
        )
        turn = Turn(id=run.id, created_at=0, response="Done")
        outcomes.conclude(
            self.tx, run, outcomes.Review(turn, outcomes.CheckResult("t", problem, ""), None, "No judge")
        )

    def fails_check(self):
        self.passes("exit 1")

    def crashes(self):
        runs.abandon(self.tx, self.run, "failed", "agent_failed", "It crashed")

    def meets_limit(self):
        runs.abandon(self.tx, self.run, "failed", "rate_limited", "Later")

    def dies(self):
        if lease := self.leases.pop(self.run.id, None):
            lease.release()

    def cancel(self):
        runs.cancel(self.tx, self.run.id, None)

    def command(self, kind, **args):
        lifecycle.command(self.tx, "t1", None, requests.COMMANDS[kind].parse(args))

    def asks(self):
        self.command("add_wait", wait={"kind": "input", "reason": "Which?"})

    def pause(self):
        self.command("add_wait", wait={"kind": "paused", "reason": "Later"})

    def answer(self):
        lifecycle.settle(self.tx, queries.open_waits(self.tx, "t1")[0], {"answer": "This"})

    def reopen(self):
        self.command("reopen")

    def accept(self):
        lifecycle.accept(self.tx, self.task, "user")

    def discard(self):
        lifecycle.close(self.tx, self.task, "cancelled", "user")

    def check_merge(self):
        results.move(self.tx, self.result, "checking")

    def cannot_land(self):
        results.move(self.tx, self.result, "waiting", reason="Your edits are in the way")

    def conflict(self):
        results.back_to_review(self.tx, self.result.but(conflicts=("a",)), "It conflicts with main in a")

    def land(self):
        results.finish(self.tx, self.result.but(commit="c0ffee1"), landed=True)
        lifecycle.close(self.tx, self.task, "done", "user")

    def take_back(self):
        if self.result:
            results.back_to_review(self.tx, self.result)

    def begin_graph(self, accept="check"):
        here = self.tx.workspace
        graph = self.tx.add(
            GraphRun, workspace=here, start=here, branch="main", slots=1, accept=accept, most_attempts=2
        )
        self.leases[graph.id] = self.ledger.drivers.take(here, graph.id)
        self.tx.put(
            graph.but(entries=tuple(step.new_entries(self.tx, graph, self.candidates().named("nexus:1"))))
        )
        self.step()

    def stop_graph(self):
        self.tx.put(current_graph(self.tx).but(stop_reason="You stopped it", stopped_by_user=True))
        self.step()

    def step(self):
        self.tx.put(step.take_step(self.tx, current_graph(self.tx), self.candidates()))

    def candidates(self):
        return Candidates(self.tx, self.workspace.sources)


@pytest.fixture
def history(work, project):
    made = History(work, project)
    yield made
    for lease in made.leases.values():
        lease.release()


def assert_agreement(history):
    """Returns the status of the task."""
    workspace = history.workspace
    snapshot, now = workspace.observer.refresh("state", "work"), workspace.clock()
    if (node := snapshot.durable.board.find("t1")) is None:
        return None
    scene, status = Scene(snapshot, now, 80, {}), snapshot.status(node).status
    report = workspace.graphs.report()
    assert subject_of(node, scene).look(scene) == status.look
    reopened_after_landing = snapshot.board.tasks[0].done and status.state == "pending"
    if not (node.state.closed or reopened_after_landing):
        assert TaskSubject(snapshot.board.tasks[0], snapshot.board).look(scene) == status.look
    if node.state.receipt and status.state in ("failed", "landing"):
        assert result_page(node, scene).badge[-1].text == status.look.word
    assert {item.state for item in report.items if item.ref == "nexus:1"} <= {status.state}
    assert (node in attention.at_work(snapshot)) == (status.state in ("working", "checking"))

    kinds = [need.kind for need in attention.needs(snapshot, now) if need.about is node]
    asked = {Status.ASKS: ["answer"], Status.CANNOT_LAND: ["landing"]}.get(status, [])
    assert kinds == ([status.state] if status.state in ("review", "failed") else asked)
    messages = [message for _, message in notifier._messages(snapshot, now)]
    assert [each["kind"] for each in messages if each.get("ref") == node.ref] == kinds

    if (graph := snapshot.work.graph) and graph.entries:
        assert summary(report.graph) == summary(graph)
        entry = graph.entries[0]
        assert entry.state == status.state
        assert all(each["tasks"][0]["state"] == status.state for each in messages if "tasks" in each)
        if entry.task_id and history.is_stepped and status is not Status.DIED:
            assert workspace.graphs.current().entry_of("t1").state == status.state
    return status


@pytest.mark.parametrize("seed", range(HISTORIES))
def test_every_surface_agrees_after_each_step_of_a_random_history(history, seed):
    chance = random.Random(seed)
    for _ in range(30):
        print(name := chance.choice(history.choices()))
        with suppress(InvalidTransition):
            history.do(name)
        assert_agreement(history)


@pytest.mark.parametrize(
    ("story", "status", "line"),
    [
        ("start begin_turn fails_check", Status.CHECK_FAILED, "1 failed"),
        ("start begin_turn dies", Status.DIED, "1 failed"),
        ("start begin_turn asks", Status.ASKS, "1 to answer"),
        ("start begin_turn passes accept conflict", Status.CONFLICT, "1 failed"),
        ("start begin_turn passes accept land take_back", Status.REVIEW, "1 to review"),
        ("begin_graph begin_turn step fails_check", Status.CHECKING, "nothing needs you"),
        ("begin_graph begin_turn step meets_limit step", Status.TO_RETRY, "nothing needs you"),
        ("begin_graph begin_turn stop_graph", Status.STOPPED, "1 to read"),
    ],
)
def test_the_command_line_tells_the_same_story(history, capsys, story, status, line):
    history.do(*story.split())
    assert assert_agreement(history) is status
    root = ["--root", str(history.workspace.root), "--readonly"]
    main([*root, "status"])
    assert capsys.readouterr().out.startswith(line)
    main([*root, "report", "--json"])
    assert json.loads(capsys.readouterr().out)["tasks"][0]["state"] == status.state


def test_a_report_follows_what_the_user_does_after_the_graph_run(history):
    history.do("begin_graph", *["begin_turn", "fails_check", "step"] * 2)
    assert summary(history.workspace.graphs.report().graph) == "0/2 landed · 1 failed · 1 blocked"
    history.do("accept", "land")
    report = history.workspace.graphs.report()
    assert summary(report.graph) == "1/2 landed"
    assert [(item.state, item.reason) for item in report.items] == [
        ("landed", None),
        ("pending", "The graph run ended before it could start"),
    ]


def test_a_result_cannot_land_twice(history):
    history.do("start", "begin_turn", "passes", "accept", "land")
    with pytest.raises(InvalidTransition, match="is landed, so it cannot become checking"):
        history.do("check_merge")
