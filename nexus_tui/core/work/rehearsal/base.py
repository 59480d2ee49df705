"""The steps that try the branch, and the check on it."""

import os
import posixpath
from functools import partial

from nexus_tui.core.base import git
from nexus_tui.core.base.config.typed import as_typed
from nexus_tui.core.base.errors import Conflict, Error
from nexus_tui.core.base.text import count
from nexus_tui.core.work.agents.site import Site
from nexus_tui.core.work.checkouts import trees
from nexus_tui.core.work.checkouts.folder import including
from nexus_tui.core.work.checkouts.repository import LONG_SECONDS, Repository
from nexus_tui.core.work.guard.check_files import CheckFiles
from nexus_tui.core.work.guard.layouts import Role, is_ci, role_of
from nexus_tui.core.work.judge.outcomes import CheckResult
from nexus_tui.core.work.rehearsal.proposals import propose
from nexus_tui.core.work.rehearsal.sandbox import writable_cache
from nexus_tui.core.work.rehearsal.stage import Stage
from nexus_tui.core.work.rehearsal.ticks import Fix, Tick
from nexus_tui.core.work.tasks.failing import failed_tests, what_failed

_REMOTE_SECONDS = 10.0
_FAILURE_CHARS = 160
_SOURCE = "py js jsx mjs cjs ts tsx go rs java kt scala rb php c cc cpp cs swift ex dart lua hs ml zig"
_BUILD_SCRIPTS = ("setup.py", "build.rs", "manage.py", "conf.py")
_BROKEN = b"))) This file was broken on purpose, to see whether the check notices. (((\n"


def try_branch(stage: Stage) -> Tick:
    """It asks the remote, and changes no ref: a branch that was last fetched a week ago only seems up to date."""
    repository, (branch, tip) = stage.repository, stage.target
    fields = "--format=%(upstream:short)%00%(upstream:remotename)%00%(upstream:remoteref)%00"
    listed = repository.git.look("for-each-ref", fields, f"refs/heads/{branch}").data
    upstream, remote, ref, _ = (os.fsdecode(listed) or "\0\0\0").split("\0", 3)
    if not upstream:
        return Tick("passed", f"Work starts from {branch}")
    try:
        answer = repository.git.run(
            "ls-remote", "--end-of-options", remote, ref, seconds=_REMOTE_SECONDS
        ).text
        theirs, doubt = next(iter(answer.split()), None), ""
    except git.GitFailed as error:
        theirs, doubt = repository.resolve(upstream), str(error)
    is_fetched = theirs and repository.find_commit(theirs)
    if not theirs or (is_fetched and repository.is_ancestor(theirs, tip)):
        if doubt:
            return Tick(
                "doubtful", f"{remote} could not be asked whether {branch} is up to date", None, doubt
            )
        return Tick("passed", f"{branch} is up to date with {upstream}" if theirs else f"{upstream} is gone")
    behind = int(repository.git.look("rev-list", "--count", f"{tip}..{theirs}").text) if is_fetched else 0
    summary = f"{branch} is {count(behind, 'commit') + ' ' if behind else ''}behind {upstream}"
    if not repository.is_ancestor(tip, theirs if is_fetched else repository.resolve(upstream) or tip):
        return Tick("failed", f"{summary}, and has commits of its own", Fix("Merge or rebase it: git pull"))
    return Tick(
        "failed",
        summary,
        Fix("Fast-forward it: git pull --ff-only", partial(_pull, repository, branch, remote)),
    )


def _pull(repository: Repository, branch: str, remote: str) -> None:
    """Git refuses rather than touch a file that the user has edited or ignores."""
    repository.git.run("fetch", "--end-of-options", remote, seconds=LONG_SECONDS)
    with repository.locked():
        upstream = repository.git.look("rev-parse", "--symbolic-full-name", f"{branch}@{{upstream}}").text
        if repository.current_branch() != branch:
            repository.git.run("fetch", ".", f"{upstream}:refs/heads/{branch}")
        elif git.branch(repository.top) == branch:
            safely = ("--ff-only", "--no-autostash", "--no-overwrite-ignore")
            repository.git.run("merge", *safely, upstream, seconds=LONG_SECONDS)
        else:
            raise Conflict(f"Finish the rebase or the bisect of {branch} first")


def try_check(stage: Stage) -> Tick:
    stage.check = tick = _try_check(stage)
    return tick


def _try_check(stage: Stage) -> Tick:
    settings, proposal = stage.settings, propose(stage.root)
    if settings.mistaken:
        raise Error(stage.config.mistake_in("workspaces") or stage.config.mistake_in("workspace"))
    step, outcome = _run_check(stage, again=stage.afresh)
    if step == "check" and outcome.problem and not stage.commands.stop():
        first, (step, outcome) = outcome, _run_check(stage, again=True)
        if not outcome.problem:
            return Tick("doubtful", f"It is flaky. It passed after {_failure(first)}", None, first.output)
    if outcome.problem:
        stage.setup_failed = step == "setup"
        return _explained(stage, step, outcome)
    if not settings.check:
        fix = (
            stage.setting(f'Set check = "{proposal.check}"', check=proposal.check) if proposal.check else None
        )
        return Tick("doubtful", "There is none, so nothing tests the work", fix)
    where = "in your own folder" if stage.in_place else "in a clean checkout"
    return Tick("passed", f"It passes {where}", None, outcome.output)


def _run_check(stage: Stage, *, again: bool) -> tuple[str, CheckResult]:
    """The step that failed or came last, and its outcome."""
    settings = stage.settings
    if not stage.in_place:
        checked = stage.checker.check(stage.target[1], stage.target[1], again=again)
        return checked.step, checked.outcome
    if not settings.check:
        return "check", CheckResult("", "", "")
    return "check", stage.commands.run(Site(stage.root), settings.check, settings.check_timeout_minutes)


def _explained(stage: Stage, step: str, outcome: CheckResult) -> Tick:
    setup, failure = propose(stage.root).setup, _failure(outcome)
    if cache := writable_cache(stage, outcome.output):
        return Tick("failed", f"The {step} fails in the sandbox: {failure}", cache, outcome.output)
    wanted = stage.setting(f'Set setup = "{setup}"', setup=setup)
    if step == "setup":
        is_other = setup and setup != as_typed(stage.settings.setup)
        return Tick("failed", f"The setup fails: {failure}", wanted if is_other else None, outcome.output)
    fix = Fix("Fix that first, unless one of the tasks is meant to")
    if outcome.problem.endswith("is not on PATH"):
        fix = Fix("Install that program, or correct the check")
    if stage.in_place:
        return Tick("failed", f"It already fails: {failure}", fix, outcome.output)
    if setup and not stage.settings.setup:
        fix = wanted._replace(says=f"{wanted.says}, since a clean checkout has no dependencies")
    elif step == "hook":
        fix = stage.setting("Set commit_hooks = false", commit_hooks=False)
    elif missing := _ignored_files_named(stage, outcome.output):
        fix = Fix(f"Name {missing} in {including.INCLUDE_FILE}: git ignores it, so a clean checkout lacks it")
    elif outcome.output and not (stage.settings.setup or failed_tests(outcome.output)):
        fix = Fix("If it passes in your own folder, add a setup command that installs what it needs")
    what = "Your pre-commit hook" if step == "hook" else "It"
    return Tick("failed", f"{what} already fails on {stage.target[0]}: {failure}", fix, outcome.output)


def _failure(outcome: CheckResult) -> str:
    is_plain_exit = "ended with status" in outcome.problem
    said = (is_plain_exit and what_failed(outcome.output)) or outcome.problem
    return said if len(said) <= _FAILURE_CHARS else f"{said[:_FAILURE_CHARS]}…"


def _ignored_files_named(stage: Stage, output: str) -> str | None:
    """One of the user's ignored files that the output speaks of, or else the usual suspect."""
    words = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    ignored = {*stage.repository.git.look(*words).fields} - {*including.included(stage.repository)}
    files = sorted(path for path in ignored if not path.endswith("/"))
    return next((path for path in files if posixpath.basename(path) in output), None)


def try_broken_source(stage: Stage) -> Tick:
    """Breaks every source file, and no test. A check that then passes is testing some other copy, or nothing."""
    if stage.check and stage.check.state == "failed":
        return Tick("skipped", "Not tried, since the check fails anyway")
    repository, tip = stage.repository, stage.target[1]
    if not (files := _source_files(stage)):
        return Tick("doubtful", "There is no source file to break")
    blob = trees.store(repository, _BROKEN)
    tree = trees.edited(repository, tip, {path: trees.TreeEntry(mode, blob) for path, mode in files.items()})
    outcome = stage.checker.check(repository.private_commit(tree, [tip], "Broken on purpose")).outcome
    if not outcome.problem:
        better, setup = propose(stage.root)
        fix = Fix("Have it run the tests on the files of the folder that it is started in")
        if better and better != as_typed(stage.settings.check):
            values = {"check": better, **({"setup": setup} if setup else {})}
            fix = stage.setting("Set " + " and ".join(f'{k} = "{v}"' for k, v in values.items()), **values)
        summary = f"The check is blind: it passes with {count(len(files), 'source file')} broken"
        return Tick("failed", summary, fix, outcome.output)
    if "ran for over" in outcome.problem:
        return Tick("doubtful", f"The check gave no answer: {outcome.problem}", None, outcome.output)
    return Tick("passed", "The check notices it")


def _source_files(stage: Stage) -> dict[str, str]:
    """Each with its mode. The check's own scripts are left whole, since it would then fail for the wrong reason."""
    own = [CheckFiles(words) for words in (stage.settings.check, stage.settings.setup)]
    inside = stage.root.relative_to(stage.repository.top)
    listed = stage.repository.git.look("ls-tree", "-r", "-z", stage.target[1], seconds=LONG_SECONDS).fields
    modes = {path: facts[:6] for facts, path in (line.split("\t", 1) for line in listed)}

    def is_source(path: str) -> bool:
        name, from_root = posixpath.basename(path), posixpath.relpath(path, inside)
        of_the_check = any(from_root in each.scripts or each.has_settings_in(path) for each in own)
        for_building = name in _BUILD_SCRIPTS or ".config." in name or name.startswith(".") or is_ci(path)
        return role_of(path) is Role.SOURCE and not (
            of_the_check or for_building or from_root.startswith("../")
        )

    for endings in (tuple(f".{each}" for each in _SOURCE.split()), (".sh",)):
        named = (path for path, mode in modes.items() if mode.startswith("100") and path.endswith(endings))
        if found := {path: modes[path] for path in named if is_source(path)}:
            return found
    return {}
