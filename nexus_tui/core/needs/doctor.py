"""Gathers every finding of a snapshot, and adds those that take more than one file to see."""

import os
from collections.abc import Callable, Iterator

from nexus_tui.core.base.config.settings import Config, real_folder
from nexus_tui.core.base.diagnostics import RUN_FIX, SEVERITIES, Diagnostic
from nexus_tui.core.live.snapshot import Snapshot, per_snapshot
from nexus_tui.core.nexus.links import stems_from
from nexus_tui.core.nexus.models import TaskList


@per_snapshot
def diagnose(snapshot: Snapshot) -> list[Diagnostic]:
    """Every finding, worst first."""
    return worst_first(_findings(snapshot))


def worst_first(found: list[Diagnostic]) -> list[Diagnostic]:
    return sorted(found, key=lambda each: (not each.urgent, SEVERITIES.index(each.severity)))


def findings_to_repair(look: Callable[[], Snapshot]) -> Iterator[Diagnostic]:
    """Each finding that has a repair, once. It looks again after each, because one repair can reveal the next."""
    tried: set[object] = set()
    while left := [
        each for each in diagnose(look()) if each.mendable and (each.code, each.file) not in tried
    ]:
        # Stale locks are mended first. Otherwise the other repairs would remove them without telling the user.
        finding = min(left, key=lambda each: each.code != "stale_lock")
        tried.add((finding.code, finding.file))
        yield finding


def _findings(snapshot: Snapshot) -> list[Diagnostic]:
    state = snapshot.state
    return [
        *(snapshot.history.diagnostics if snapshot.history else ()),
        *state.plan.diagnostics,
        *state.tasks.diagnostics,
        *state.findings,
        *_interrupted_close(snapshot),
        *_dangling_issues(snapshot),
        *(snapshot.openspec.diagnostics),
        *(snapshot.work.diagnostics if snapshot.work else ()),
        *snapshot.agents.diagnostics,
        *snapshot.config.findings,
        *_judges_key_reaches_claude(snapshot.config),
        *_missing_workspaces(snapshot),
    ]


def _missing_workspaces(snapshot: Snapshot) -> Iterator[Diagnostic]:
    config, root = snapshot.config, snapshot.paths.root
    for name in config.workspaces:
        if not os.path.isdir(real_folder(name)):
            yield Diagnostic(
                # With no check here, the name may be a misspelling of this folder's.
                "info" if config.for_workspace(root).check else "warning",
                "workspace_missing",
                f"config.toml: {name} is not a folder, so its check and setup are never used",
                "settings:workspaces",
                "Correct the path under [workspaces], or remove its table.",
                snapshot.home.config_file,
                config.lines.get(("workspaces", name, "check")),
            )


def _judges_key_reaches_claude(config: Config) -> Iterator[Diagnostic]:
    judge, name = config.judge, "ANTHROPIC_API_KEY"
    if not (judge and judge.address and judge.key_variable == name and judge.key):
        return
    for agent_name, agent in config.agents.items():
        if agent.preset == "claude" and name not in (*agent.unset_env, *(agent.env or ())):
            yield Diagnostic(
                "warning",
                "judge_key_shared",
                f"The agent {agent_name} also gets the judge's ${name}, so Claude Code bills that key "
                "instead of using your subscription",
                "settings:agents",
                f'Add unset_env = ["{name}"] to [agents.{agent_name}]. If you mean to pay by key, give the '
                "judge a variable of its own with api_key_env.",
            )


def _interrupted_close(snapshot: Snapshot) -> Iterator[Diagnostic]:
    state, history, plan, tasks = snapshot.state, snapshot.history, snapshot.plan, snapshot.board.tasks
    if not (history and history.value and (plan or tasks)) or history.modified != state.history_modified:
        return
    if history.problem or state.plan.problem or state.tasks.problem or state.tasks.unread:
        return
    last = max(history.value, key=lambda cycle: cycle.index)
    live = state.tasks.value or TaskList()
    # The server leaves these two fields out of the cycles that it archives, so a missing one is no difference.
    pairs = ((live.goal, last.work.goal), (live.decisions, last.work.decisions))
    same_work = tasks in ((), last.work.tasks) and not any(
        now and then and now != then for now, then in pairs
    )
    # Starting a plan archives the old one without its tasks.
    if plan in (None, last.plan) and (same_work or (plan and tasks and not last.work.tasks)):
        yield Diagnostic(
            "warning",
            "close_interrupted",
            f"A close was interrupted: “{last.title}” is in the history, but still live too",
            "nexus.state",
            f"Finish the close: {RUN_FIX}.",
            snapshot.paths.plan if plan else snapshot.paths.tasks,
            mendable=True,
        )


def _dangling_issues(snapshot: Snapshot) -> Iterator[Diagnostic]:
    plan = snapshot.plan
    known = {None, *(issue.id for issue in plan.issues)} if plan else set()
    for task in snapshot.board.tasks if plan else ():
        if plan and task.plan_issue not in known and stems_from(task, plan):
            message = f"Task {task.id} comes from issue {task.plan_issue}, which is not in the plan"
            fix = "Correct or remove its plan_issue."
            yield Diagnostic("info", "plan_issue_dangling", message, task.ref, fix, snapshot.paths.tasks)
