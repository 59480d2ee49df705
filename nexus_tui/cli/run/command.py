"""`nexus-tui run`: works through tasks in the order of their dependencies, and shows how that goes."""

import signal
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import closing
from functools import partial

from nexus_tui.cli.commands.pr import outcome_text
from nexus_tui.cli.output import say_json, say_wrapped
from nexus_tui.cli.run import text as run_text
from nexus_tui.cli.run.progress import progress
from nexus_tui.cli.run.rehearse import rehearse
from nexus_tui.core.base.errors import InvalidInput, ReadOnly
from nexus_tui.core.base.refs import spelt_out
from nexus_tui.core.base.system.awake import awake
from nexus_tui.core.graphs.branches import Destination
from nexus_tui.core.graphs.plan import GraphRequest
from nexus_tui.core.work.store.graphs import GraphRun
from nexus_tui.core.work.store.leases import Lease
from nexus_tui.core.work.store.pulls import Pull
from nexus_tui.core.work.tasks.graph_status import graph_document
from nexus_tui.core.workspace import Workspace


def run(args: Namespace) -> int:
    if args.pr not in (None, "one", "each"):
        # In `run --pr nexus:7`, the word after the option is a task.
        args.refs, args.pr = [args.pr, *args.refs], "one"
    selects, controls = bool(args.refs or args.all or args.rehearse), args.pause or args.stop or args.resume
    if args.refs and args.all:
        raise InvalidInput("Give either references or --all")
    if controls and (selects or args.dry_run):
        raise InvalidInput(
            "--pause, --resume and --stop act on the graph run that has been started, so they stand alone"
        )
    destination = Destination(args.onto, args.start, args.pr)
    if any(destination) and not selects:
        raise InvalidInput("--onto, --from and --pr are for a new graph run, so say what to run")
    if not (selects or controls or (args.jobs and not args.dry_run)):
        raise InvalidInput("Say what to run: a reference such as nexus:7 or change:add-login, or --all")
    if args.readonly and not args.dry_run:
        raise ReadOnly
    workspace = Workspace.open(args.root, readonly=args.readonly)
    graphs, words = workspace.graphs, sys.stderr if args.json else sys.stdout
    refs = tuple(dict.fromkeys(map(spelt_out, args.refs)))
    request = GraphRequest(
        refs, args.jobs, args.agent, args.accept, args.attempts, args.budget, args.seconds, destination
    )
    if selects:
        plan = graphs.plan(request)
        if args.rehearse and not args.dry_run:
            return rehearse(partial(workspace.rehearsal, plan.agents, plan.start, parts=plan.parts), args)
        if not (args.json and args.dry_run):
            say_wrapped(run_text.plan_text(plan), words)
        if args.dry_run or not plan.graph.entries:
            if args.json:
                say_json(run_text.plan_document(plan))
            return 0
        graph, lease = graphs.begin(plan)
    elif args.resume:
        graph, lease = graphs.begin_again(request)
    else:
        graph = graphs.stop() if args.stop else graphs.pause() if args.pause else graphs.set_slots(args.jobs)
        _tell(args, graph, run_text.status_text(graph))
        return 0
    if args.detach and graph.driven:
        graphs.driver.detach(graph, lease)
        _tell(args, graph, "\nIt runs in the background. `nexus-tui report` shows how it is going.")
        return 0
    graph = _follow(workspace, graph, lease, args)
    if not graph.driven:
        graphs.driver.settle(graph)
        workspace.notify(wait=True)
        pulls = workspace.delivery.after(graph)
        _tell(args, graph, "\n".join((run_text.ending_text(graph), *map(outcome_text, pulls))), pulls)
        if not all(pull.was_sent for pull in pulls if pull.automatic):
            return 1
    return 0 if graph.landed == len(graph.entries) else 1


@awake()
def _follow(workspace: Workspace, graph: GraphRun, lease: Lease | None, args: Namespace) -> GraphRun:
    """Ctrl+C stops the graph run. If the terminal goes away instead, it goes on in the background."""
    caught: list[int] = []

    def catch(number: int, _: object) -> None:
        caught.append(number)
        signal.signal(number, signal.SIG_DFL if number != signal.SIGHUP else signal.SIG_IGN)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, catch)
    rounds = workspace.graphs.driver.drive(graph.id, lease, lambda: bool(caught))
    with closing(rounds), progress(sys.stderr if args.json else sys.stdout, ascii_only=args.ascii) as show:
        for graph in rounds:
            if signal.SIGHUP in caught:
                break
            if caught and graph.driven:
                workspace.graphs.stop(graph.id)
            caught.clear()
            show(graph)
            workspace.notify()
    return graph


def _tell(args: Namespace, graph: GraphRun, text: str, pulls: Sequence[Pull] = ()) -> None:
    if args.json:
        say_json(
            graph_document(graph) | ({"pullRequests": [pull.summary() for pull in pulls]} if pulls else {})
        )
    else:
        say_wrapped(text)
