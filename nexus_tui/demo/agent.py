"""The stand-in agent: it follows a script, but through the real services and files."""

import threading
from contextlib import suppress

from nexus_tui.core.base.disk.writes import write_atomic
from nexus_tui.core.base.errors import Error
from nexus_tui.core.nexus.links import awaited_issue
from nexus_tui.core.nexus.models import Board, Owner, Plan, Result, Task
from nexus_tui.core.nexus.tasks import NewTask
from nexus_tui.core.sources.keys import task_origin
from nexus_tui.core.workspace import Workspace
from nexus_tui.demo import shop, story
from nexus_tui.demo.project import tell

_BEAT_SECONDS = 0.5
_BEATS_PER_MOVE = 8
_BEATS_BEFORE_NEXT_PLAN = 30
_AT_ONCE = 3
# The tasks that have code to show are at first left for the user to start.
_BEATS_LEFT_TO_THE_USER = 320


class Agent:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._beats = self._idle = 0
        plan = workspace.plans.current()
        self._answered = {(plan.key, each.id, each.decision) for each in plan.decided} if plan else set()

    def work_until(self, stop: threading.Event) -> None:
        while not stop.wait(_BEAT_SECONDS):
            # The user may change or break any file meanwhile; the next beat looks again.
            with suppress(Error, OSError):
                self.beat()

    def beat(self) -> None:
        """Answers decisions at once, and moves the work on every few beats."""
        plan, work = self._workspace.plans.current(), self._workspace.tasks.current()
        self._beats += 1
        self._idle = 0 if plan or work else self._idle + 1
        if self._idle >= _BEATS_BEFORE_NEXT_PLAN:
            tell(self._workspace, story.NEXT)
        elif plan and self._answer(plan):
            return
        elif work and (graph := self._workspace.graphs.current()) and graph.open:
            self._hand_over(Board(work.tasks))
        elif work and self._beats % _BEATS_PER_MOVE == 0:
            self._move(plan, Board(work.tasks))

    def _answer(self, plan: Plan) -> bool:
        for issue in plan.decided:
            # A drafted question, which has options, already has the tasks that wait for it.
            if not issue.options and (key := (plan.key, issue.id, issue.decision)) not in self._answered:
                self._answered.add(key)
                title, context = f"Apply your decision: {issue.decision}", f"You decided “{issue.title}”."
                self._workspace.tasks.add(
                    NewTask(
                        title,
                        context,
                        acceptance="The code follows it.",
                        plan_issue=issue.id,
                        owner=Owner("lead"),
                    )
                )
                return True
        return False

    def _own_tasks(self, board: Board) -> list[Task]:
        """What a run is doing is left to that run."""
        runs = self._workspace.observer.refresh("work").durable.latest_for
        theirs = {key for key, node in runs.items() if node.done or not node.state.closed}
        return [task for task in board.by_state["working"] if task_origin(task) not in theirs]

    def _hand_over(self, board: Board) -> None:
        """A graph run would wait for the tasks that this agent has taken, so it finishes them and takes no more."""
        for task in self._own_tasks(board):
            self._finish(task)

    def _finish(self, task: Task) -> None:
        self._workspace.tasks.set_status(
            task, "completed", result=Result("success", task.acceptance or "Done.")
        )

    def _move(self, plan: Plan | None, board: Board) -> None:
        working = self._own_tasks(board)
        kept = shop.EDITS if self._beats < _BEATS_LEFT_TO_THE_USER else ()
        # So are the tasks that the user has planned, which have no owner.
        ready = [
            task
            for task in board.by_state["ready"]
            if task.owner.role and not awaited_issue(task, plan) and task.title not in kept
        ]
        # The security review is left for last, so that the demo has a quiet task to show.
        busy = [task for task in working if task.owner.role != "security"]
        if ready and len(working) < _AT_ONCE:
            self._workspace.tasks.set_status(ready[0], "in_progress")
        elif finishing := busy or (working if not (plan and plan.pending) else []):
            self._finish(finishing[0])
            self._tick_a_box()
        elif plan and plan.pending:
            self._think_aloud(plan)

    def _think_aloud(self, plan: Plan) -> None:
        if issue := next(
            (each for each in plan.pending if all(p.role != "lead" for p in each.positions)), None
        ):
            self._workspace.plans.add_position(
                issue.id, "lead", "The next tasks wait for your decision on this."
            )
        else:
            self._tick_a_box()

    def _tick_a_box(self) -> None:
        for path in sorted(self._workspace.root.glob("openspec/changes/*/tasks.md")):
            if b"- [ ]" in (content := path.read_bytes()):
                write_atomic(path, content.replace(b"- [ ]", b"- [x]", 1), sync=False)
                return
