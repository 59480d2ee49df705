"""A scratch repository with Nexus tasks, and a shell script as the agent that a graph run gives them to."""

import json
import os
import signal
import subprocess
import sys

from tests.support.project import TASKS
from tests.support.repository import Repository
from tests.support.work import WorkDriver, eventually

# The last word of a task's title is its name. `$tries` counts its attempts, and `$notes` is outside the repository.
AGENT = """
notes=$1 prompt=$(cat)
name=$(printf '%s\\n' "$prompt" | sed -n '1s/.* //p')
test "$name" != Rehearsal || { echo ready > rehearsal.txt; exit; }
echo "$name" >> "$notes/started"
tries=$(grep -cx "$name" "$notes/started")
printf '%s\\n' "$prompt" > "$notes/$name.$tries.prompt"
await() { while ! test -e "$notes/$1"; do test -d "$notes" || exit; sleep 0.05; done; }
for script in "$notes/$name.sh" "$notes/any.sh"; do
    if test -e "$script"; then . "$script"; exit; fi
done
echo "$name" > "$name.txt"; echo "Wrote $name.txt"
"""


class Night(WorkDriver):
    def __init__(self, project, check="true", agent="main", agent_settings="", git=True):
        super().__init__(project.workspace)
        self.project, self.notes = project, project.root.parent / f"{project.root.name}-notes"
        self.notes.mkdir()
        (self.notes / "started").touch()
        (self.notes / "agent").write_text(AGENT)
        if git:
            self.repository = Repository(project.root, {"README": "Shop\n", ".gitignore": ".nexus/state/\n"})
        command = ["sh", str(self.notes / "agent"), str(self.notes)]
        self.configure(f"[agents.{agent}]\ncommand = {json.dumps(command)}\n{agent_settings}")
        if check:
            words = ["true"] if check == "true" else ["sh", "-c", check]
            self.configure(f'[workspaces."{project.root}"]\ncheck = {json.dumps(words)}')

    @property
    def graphs(self):
        return self.workspace.graphs

    def script(self, name, text):
        (self.notes / f"{name}.sh").write_text(text + "\n")

    def release(self, name):
        (self.notes / name).touch()

    def prompt(self, name, attempt=1):
        return (self.notes / f"{name}.{attempt}.prompt").read_text()

    @property
    def started(self):
        return (self.notes / "started").read_text().split()

    @property
    def commits(self):
        """Their subjects, oldest first, without the repository's first."""
        return self.repository.git("log", "--reverse", "--format=%s").splitlines()[1:]

    @property
    def statuses(self):
        return [each["status"] for each in self.project.json(TASKS)["tasks"]]

    def cli(self, *words):
        """The exit status, and the JSON that the command prints."""
        done = self.project.cli(*words, "--json")
        return done.returncode, json.loads(done.stdout)

    def spawn(self, *words, stdout=subprocess.PIPE):
        command = [sys.executable, "-m", "nexus_tui", *words]
        return subprocess.Popen(
            command,
            cwd=self.project.root,
            stdout=stdout,
            stderr=subprocess.DEVNULL,
            text=True,
            start_new_session=True,
            # A shell has its background jobs ignore Ctrl+C, and the tests may be one.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def rests(self):
        return eventually(lambda: not (graph := self.graphs.current()).driven and graph)

    def holders(self, kind):
        """The ids of the processes that hold this data folder's `leases` or `drivers`."""
        found = []
        for path in (self.home.data / kind).glob("*"):
            leases = (
                self.workspace.work.ledger.drivers if kind == "drivers" else self.workspace.work.ledger.leases
            )
            try:
                pid = int(path.read_text().split()[1])
            except (OSError, IndexError):
                continue
            if pid != os.getpid() and leases.is_held(str(self.project.root), path.suffix[1:]):
                found.append(pid)
        return found

    def stop(self):
        if self.home.database.exists():
            if (graph := self.graphs.current()) and graph.open:
                # By its id, since it may end by itself in between.
                self.graphs.stop(graph.id)
            super().stop()
            eventually(lambda: not self.holders("drivers"))


def states(graph):
    """Of a graph run, or of its JSON: each task's state and attempts, by its reference."""
    if isinstance(graph, dict):
        return {each["ref"]: (each["state"], each["attempts"]) for each in graph["tasks"]}
    return {each.ref: (each.state, each.attempts) for each in graph.entries}
