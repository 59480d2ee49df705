"""A repository whose tasks run in worktrees. Supervisors and the merge queue run in the test's own process."""

import json

from nexus_tui.core import user_writes
from nexus_tui.core.sources.linked_tasks import start_linked
from nexus_tui.core.work.runner import landings, runner
from nexus_tui.core.work.runner.supervisor import supervise
from nexus_tui.core.work.store.models import Executor
from nexus_tui.core.work.tasks.requests import NewTask, Start
from nexus_tui.core.workspace import Workspace
from tests.support.repository import Repository

CART = "".join(f"line {number}\n" for number in range(1, 21))
FILES = {"cart.py": CART, "README.md": "# Shop\n", ".gitignore": "*.log\n.env\nbuild/\n"}


class Shop(Repository):
    """Its agent is a shell script, which each run is given anew."""

    def __init__(self, folder, monkeypatch, files=FILES):
        super().__init__(folder / "shop", files)
        self.agent, self.prompt = folder / "agent.sh", folder / "prompt.txt"
        self.workspace = Workspace(self.path)
        self.home, self._started = self.workspace.home, []
        self.configure()
        self.start_supervisor = runner.start_supervisor
        monkeypatch.setattr(runner, "start_supervisor", lambda _, *started: self._started.append(started))
        monkeypatch.setattr(landings, "detach", lambda home, root, job, lease: lease.release())

    def configure(self, check=None, setup=None, runs='isolation = "worktree"', more=""):
        commands = {"check": check, "setup": setup}
        lines = [f"{name} = {json.dumps(['sh', '-c', body])}" for name, body in commands.items() if body]
        self.home.config.mkdir(parents=True, exist_ok=True)
        self.home.config_file.write_text(
            f"[agents.main]\ncommand = {json.dumps(['sh', str(self.agent)])}\n[runs]\n{runs}\n{more}\n"
            f"[workspaces.{json.dumps(str(self.path))}]\n" + "\n".join(lines)
        )

    @property
    def work(self):
        return self.workspace.work

    @property
    def landing(self):
        return self.work.landing

    def run(self, script, title="Change the cart", task=None, **executor) -> str:
        """Has the agent do this for a new task, or for `task`. Returns the task's id."""
        task = task or self.work.create_task(NewTask(title=title, objective=title)).value.task.id
        self.work.command(task, None, Start(executor=Executor(**executor)))
        self.go_on(script)
        return task

    def run_linked(self, source, script) -> str:
        task = self.work.write(lambda tx: start_linked(tx, source, Start())).value.task.id
        self.workspace.follow_up()
        self.go_on(script)
        return task

    def go_on(self, script=""):
        """Sees through the runs that have been started."""
        self.agent.write_text(f"cat > {self.prompt}\nset -e\n{script}\n")
        while self._started:
            run, lease = self._started.pop(0)
            with lease:
                supervise(self.work.ledger, run.id, self.work.task_lists)
            self.workspace.follow_up()

    def serve(self):
        self.workspace.follow_up(lands_here=True)

    def accept(self, task, **options):
        """Accepts, and returns the result once the queue has done what it can."""
        user_writes.perform(self.workspace, "accepted", lambda: self.landing.accept(task, **options))
        self.serve()
        return self.result(task)

    def undo(self):
        user_writes.undo(self.workspace, self.workspace.journal.latest())

    def state(self, task):
        return self.work.task(task).state

    def result(self, task):
        return self.state(task).result

    def changed(self, task):
        return {file.path: file.status for file in self.result(task).files}

    def subjects(self, branch="main"):
        return self.git("log", "--format=%s", branch).splitlines()

    def status(self):
        return self.git("--no-optional-locks", "status", "--porcelain").splitlines()

    def kept(self, task, text) -> bool:
        """Whether any commit that the task's private ref keeps, or a copy beside it, has this text."""
        commits = self.git("rev-list", self.result(task).git_ref).split()
        copies = (
            path for path in self.home.kept_with(self.result(task).git_ref).rglob("*") if path.is_file()
        )
        return bool(self.git("grep", "-lF", text, *commits, check=False)) or any(
            text.encode() in path.read_bytes() for path in copies
        )


def edit(line, text, file="cart.py"):
    """A shell command that replaces one line."""
    return f"sed '{line}s/.*/{text}/' {file} > .edited && cat .edited > {file} && rm .edited"
