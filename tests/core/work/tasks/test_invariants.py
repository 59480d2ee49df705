import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from nexus_tui.core.base.dag.graph import Graph
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.home import Home
from nexus_tui.core.work.store.edits import RowsEdit
from nexus_tui.core.work.store.models import Receipt, Run, Task, Wait
from nexus_tui.core.work.tasks import queries
from nexus_tui.core.work.tasks.lifecycle import command
from nexus_tui.core.work.tasks.requests import COMMANDS
from nexus_tui.core.workspace import Workspace
from tests.support.work import EXTERNAL, WorkDriver

TASKS = st.sampled_from(["t1", "t2", "t3"])
ASKED = st.sampled_from(
    [
        ("mark_ready", {}),
        *[("start", {"executor": EXTERNAL})] * 3,
        ("request_review", {}),
        ("close", {"resolution": "done"}),
        ("close", {"resolution": "cancelled"}),
        ("reopen", {"phase": "active"}),
        ("add_wait", {"wait": {"kind": "input", "reason": "?"}}),
        ("add_wait", {"wait": {"kind": "approval", "reason": "Pay"}}),
        ("delegate", {"agentId": "main"}),
        ("revise_contract", {"contract": {"objective": "New", "approvalRequired": ["Deploy"]}}),
        ("revise_contract", {"contract": {"objective": "Newer"}}),
    ]
)
REASONS = {None, "invalid_transition", "blocked", "cycle"}


class Commands(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.work = WorkDriver(Workspace(Path(self.folder.name), home=Home.at(Path(self.folder.name))))
        self.edits = []
        self.work.new(dependsOnTaskIds=[self.work.new(), self.work.new()])

    def teardown(self):
        self.folder.cleanup()

    @rule(task=TASKS, asked=ASKED)
    def an_agent_commands(self, task, asked):
        allowed, before = self.work.get(task)["allowedCommands"], self.work.dump()
        rehearsed = self.work.do(task, asked[0], dry=True, **asked[1])
        assert self.work.dump() == before
        result = self.work.do(task, asked[0], **asked[1])
        assert result.get("reason") == rehearsed.get("reason") in REASONS
        assert (result.get("reason") != "invalid_transition") == (asked[0] in allowed)

    @rule(task=TASKS, asked=ASKED)
    def the_user_commands(self, task, asked):
        if asked[0] in self.work.get(task)["allowedCommands"]:
            request = COMMANDS[asked[0]].parse(asked[1])
            self.edits.append(
                self.work.workspace.work.write(lambda tx: command(tx, task, None, request), "user").edit
            )

    @rule()
    def the_user_undoes(self):
        if self.edits and isinstance(edit := self.edits.pop(), RowsEdit):
            before = self.work.dump()
            try:
                self.work.workspace.work.undo(edit)
            except Error:
                assert self.work.dump() == before

    @rule(task=TASKS, approved=st.booleans())
    def the_user_resolves(self, task, approved):
        for wait in [each for each in self.work.get(task)["waits"] if each["kind"] != "dependency"][:1]:
            self.work.as_user(task, "resolve_wait", waitId=wait["id"], resolution={"approved": approved})

    @rule(task=TASKS, needs=st.lists(TASKS, max_size=2))
    def dependencies_change(self, task, needs):
        version = self.work.get(task)["task"]["version"]
        result = self.work.use(
            "task", "update_dependencies", taskId=task, expectedVersion=version, dependsOnTaskIds=needs
        )
        assert result.get("reason") in REASONS

    @rule(task=TASKS, how=st.sampled_from([None, {}, {"error": "Broke"}, {"skipReview": True}]))
    def the_run_ends(self, task, how):
        for run in self.work.get(task)["runs"][:1]:
            result = self.work.cancel(run["id"]) if how is None else self.work.report(run["id"], **how)
            assert result.get("reason") in REASONS

    @invariant()
    def holds(self):
        with self.work.workspace.work.ledger.reading() as tx:
            tasks, runs = tx.all(Task), tx.all(Run)
            assert sorted(each.run_id for each in tx.all(Receipt)) == sorted(
                r.id for r in runs if not r.active
            )
            ids = [task.id for task in tasks]
            assert not Graph([ids.index(each) for each in task.depends_on_task_ids] for task in tasks).loops
            for task in tasks:
                own = [run for run in runs if run.task_id == task.id]
                active, waits = [run for run in own if run.active], queries.open_waits(tx, task.id)
                assert [run.attempt for run in own] == list(range(1, len(own) + 1))
                assert active in ([], own[-1:])
                assert (task.phase == "closed") == (task.resolution is not None)
                assert task.phase != "closed" or not (active or waits)
                assert not active or task.phase in ("active", "review")
                assert all((run.status == "waiting") == bool(waits) for run in active)
                assert not task.pending_start or (waits and not active)
            assert all(wait.status != "active" or wait.resolved_at is None for wait in tx.all(Wait))


TestCommands = Commands.TestCase
TestCommands.settings = settings(max_examples=30, stateful_step_count=30)
