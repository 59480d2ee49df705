"""`nexus-tui diff`, `accept`, `send-back` and `discard`: reviewing a task's code without the dashboard."""

import sys
import time
from argparse import Namespace
from collections.abc import Callable

from nexus_tui.cli.commands import night
from nexus_tui.cli.output import say, say_json
from nexus_tui.cli.patches import say_files, say_patch, size_of
from nexus_tui.core import user_writes
from nexus_tui.core.base.errors import Conflict, Error, InvalidInput
from nexus_tui.core.base.home import refuse_inside_a_run
from nexus_tui.core.base.text import one_line
from nexus_tui.core.work.store.errors import CheckFailed, OnlyRevert
from nexus_tui.core.work.tasks.state import TaskState
from nexus_tui.core.workspace import Workspace

_POLL_SECONDS = 0.05
_CHECK_LINES = 15


def run(args: Namespace) -> int:
    if args.verb != "diff":
        refuse_inside_a_run(args.verb)
    if args.verb == "diff" and (args.all == bool(args.ref) or (args.commits and args.ref)):
        raise InvalidInput("Give either a reference such as nexus:7, or --all, perhaps with --commits")
    workspace = Workspace.open(args.root, readonly=args.readonly)
    if args.ref is None:
        return night.show(workspace, args)
    state = workspace.work.find(args.ref)
    if state.task.done and not (args.verb == "accept" and (args.undo or args.revert)):
        state = workspace.remarks.under_way(state.task.id)
    # This repairs whatever a process that was killed has left half done.
    workspace.follow_up()
    return _VERBS[args.verb](workspace, state, args)


def _diff(workspace: Workspace, state: TaskState, args: Namespace) -> int:
    diff = workspace.work.landing.current(state.task.id)
    if args.json:
        say_json({"files": [file.summary() for file in diff.files], "isolated": diff.isolated})
        return 0
    say(one_line(f"{state.name} {state.task.title}: {size_of(diff.files)}"))
    if not diff.isolated:
        say("It ran in your own folder, so this may hold other people's edits too.")
    say_files(diff.files)
    for path in diff.left_out:
        say(one_line(f"  left out {path}"))
    if diff.left_out:
        say(f"What is left out cannot land. Its copies go to {workspace.home.kept_with(diff.result.git_ref)}")
    if diff.files and not args.stat:
        say_patch(diff.patch())
    return 0


def _accept(workspace: Workspace, state: TaskState, args: Namespace) -> int:
    landing, task_id = workspace.work.landing, state.task.id
    if args.with_dependents and not args.revert:
        raise InvalidInput("--with-dependents goes with --revert")
    if args.undo or args.revert:
        return _take_back(workspace, state, args)
    if args.message is not None:
        landing.set_message(task_id, args.message)
    if not state.task.done:
        try:
            user_writes.perform(
                workspace,
                f"accepted {state.name}",
                lambda: landing.accept(task_id, force=args.force, onto=args.onto),
                "work",
            )
        except CheckFailed as error:
            raise Error(
                f"{error}. Send it back, or land it anyway with --force{_check_output(state)}"
            ) from error
    state = _follow(workspace, task_id)
    result = state.result
    if state.task.done:
        if landed := workspace.delivery.landed([task_id]).get(task_id):
            branch = landed.moved_to or landed.result.branch
            say(one_line(f"{state.name} has landed on {branch} as {landed.commit[:7]}."))
        else:
            say(f"{state.name} is done." + (" It had nothing to land." if result and result.isolated else ""))
        return 0
    reason = ((result and result.reason) or "It was taken out of the merge queue").rstrip(".")
    if result and result.state == "waiting":
        raise Error(f"{state.name} has not landed yet. {reason}. It lands by itself once that is over")
    sent = ". It has gone back to its agent" if state.active_run else ""
    raise Error(f"{state.name} has not landed. {reason}{sent}{_check_output(state)}")


def _follow(workspace: Workspace, task_id: str) -> TaskState:
    """Returns once the merge queue has done what it can, and the task's original has been told."""
    told = False
    while True:
        # If the process that has the queue dies, this starts another.
        workspace.follow_up()
        state = workspace.work.landing.state(task_id)
        result = state.result
        if not result or result.state not in ("queued", "checking", "landing"):
            workspace.follow_up()
            return state
        if result.state == "checking" and not told and sys.stderr.isatty():
            say(f"Checking it with the latest {result.branch}. This goes on if you press Ctrl+C.", sys.stderr)
            told = True
        elif result.state == "queued" and result.reason and not told:
            say(one_line(f"{result.reason}. This goes on if you press Ctrl+C."), sys.stderr)
            told = True
        time.sleep(_POLL_SECONDS)


def _check_output(state: TaskState) -> str:
    check = state.result.check if state.result and state.result.check_failed else None
    lines = [f"$ {check.command}", *check.output.splitlines()[-_CHECK_LINES:]] if check else []
    return "".join(f"\n  {line}" for line in lines)


def _take_back(workspace: Workspace, state: TaskState, args: Namespace) -> int:
    landing, task_id = workspace.work.landing, state.task.id
    later = ", ".join(each.known_as for each in reversed(landing.dependents(task_id)))
    offer = f". These build on it, and --with-dependents reverts them too: {later}" if later else ""
    try:
        if args.revert:
            landing.revert(task_id, with_dependents=args.with_dependents, force=args.force)
        else:
            landing.take_back(task_id)
    except OnlyRevert as error:
        raise Error(f"{error}. Use --revert to add a commit that reverts it{offer}") from error
    except CheckFailed as error:
        alone = "" if args.with_dependents else offer
        raise Error(f"{error}{alone}. --force reverts it unchecked") from error
    except Conflict as error:
        raise Error(f"{error}{'' if args.with_dependents else offer}") from error
    workspace.follow_up()
    say(f"{state.name} {'has been reverted, and is' if args.revert else 'is'} back in review.")
    if later:
        say(
            f"So are those that built on it: {later}."
            if args.with_dependents
            else f"These build on it, and stay: {later}."
        )
    return 0


def _send_back(workspace: Workspace, state: TaskState, args: Namespace) -> int:
    note = (sys.stdin.read() if args.note == "-" else args.note).strip()
    if not note:
        raise InvalidInput("Say with --note what the agent should change")
    if not state.run:
        raise InvalidInput(f"{state.name} has not been started, so there is nothing to send back")
    sent = user_writes.perform(
        workspace, f"sent back {state.name}", lambda: workspace.remarks.send_back(state.task.id, note), "work"
    )
    if sent.run and sent.task.id != state.task.id:
        say(
            one_line(
                f"Its agent follows up on {state.name} as {sent.task.ref}, to land on {sent.run.executor.branch}."
            )
        )
    elif sent.run:
        say(f"{state.name} has gone back to its agent, as attempt {sent.run.attempt}.")
    else:
        say(
            one_line(
                f"{state.name} goes back once this is over: {'; '.join(w.question for w in sent.blocked_by)}"
            )
        )
    return 0


def _discard(workspace: Workspace, state: TaskState, args: Namespace) -> int:
    landing, task_id = workspace.work.landing, state.task.id
    if args.undo:
        landing.restore(task_id)
        say(f"{state.name} is back in review.")
    else:
        user_writes.perform(workspace, f"discarded {state.name}", lambda: landing.discard(task_id), "work")
        say(f"{state.name} is discarded. `nexus-tui discard {state.task.ref} --undo` brings it back.")
    return 0


_VERBS: dict[str, Callable[[Workspace, TaskState, Namespace], int]] = {
    "diff": _diff,
    "accept": _accept,
    "send-back": _send_back,
    "discard": _discard,
}
