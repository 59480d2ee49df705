"""Durable work, driven as an agent drives it: through `xopc_use`."""

import json
import sys
import textwrap
import time
from unittest import mock

import psutil

from nexus_tui.core.work.runner import reports
from nexus_tui.core.work.runner.supervisor import supervise
from nexus_tui.core.work.tasks import requests
from nexus_tui.demo.runs import stop_runs
from nexus_tui.tools.table import call
from tests.support.patience import PATIENCE_SECONDS

EXTERNAL = {"kind": "external"}


def eventually(condition, seconds=PATIENCE_SECONDS):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def supervise_here(ledger, run, lease):
    with lease:
        supervise(ledger, run.id)


def start_linked_run(work, number):
    """Starts a run, which reports from outside, on the Nexus task with this id."""
    workspace = work.workspace
    source = workspace.sources.nexus.original(workspace.tasks.get(number), None)
    start = requests.Start.parse({"executor": EXTERNAL})
    run = workspace.sources.start_run(source, start).value.run
    workspace.follow_up()
    return run.id


class WorkDriver:
    def __init__(self, workspace):
        self.workspace, self.home = workspace, workspace.home

    def configure(self, text):
        self.home.config.mkdir(parents=True, exist_ok=True)
        with open(self.home.config_file, "a", encoding="utf-8") as file:
            file.write(text + "\n")

    def agent(self, code, name="main", more=""):
        """Configures a Python script as an agent. It finds its prompt in `prompt`."""
        script = "import json, os, subprocess, sys, time\nprompt = sys.stdin.read()\n" + textwrap.dedent(code)
        self.configure(
            f"[agents.{name}]\ncommand = {json.dumps([sys.executable, '-u', '-c', script])}\n{more}"
        )

    def use(self, mode, command, /, dry=False, **args):
        given = {"mode": mode, "command": command, "args": args, "dryRun": dry}
        return json.loads(json.dumps(call(self.workspace, "xopc_use", given).result))

    def ok(self, mode, command, /, **args):
        result = self.use(mode, command, **args)
        assert result["ok"], result
        return result

    def new(self, objective="Ship it", criteria=(), **args):
        return self.ok("task", "create", objective=objective, acceptanceCriteria=list(criteria), **args)[
            "task"
        ]["id"]

    def get(self, task):
        return self.ok("task", "get", taskId=task)

    def do(self, task, kind, dry=False, **args):
        version = self.get(task)["task"]["version"]
        return self.use(
            "task", "command", dry, taskId=task, expectedVersion=version, type=kind, commandArgs=args
        )

    def as_user(self, task, kind, **args):
        asked = requests.COMMANDS[kind].parse(args)
        done = self.workspace.work.command(task, None, asked).value
        self.workspace.follow_up()
        return done

    def start(self, task, executor=None):
        result = self.do(task, "start", executor=executor)
        assert result["ok"], result
        return result["runId"]

    def run(self, run):
        return self.ok("task_run", "get", runId=run)

    def reaches(self, run, *statuses):
        return eventually(lambda: (found := self.run(run))["run"]["status"] in statuses and found)

    def ended(self, run):
        return self.reaches(run, "succeeded", "failed", "cancelled")

    def cancel(self, run):
        return self.use("task_run", "cancel", runId=run, expectedVersion=self.run(run)["run"]["version"])

    def report(self, run, response="Done.", **more):
        """To save a process, the review takes place in this one."""
        with mock.patch.object(reports, "start_supervisor", supervise_here):
            result = call(self.workspace, "run_report", {"runId": run, "response": response, **more}).result
        return json.loads(json.dumps(result))

    def log(self, run):
        return "".join(path.read_text() for path in self.home.logs.glob(f"{run}-*.log"))

    def dump(self):
        return self.workspace.work.read(lambda tx: list(tx.connection.iterdump()))

    def stop(self):
        stop_runs(self.workspace)
