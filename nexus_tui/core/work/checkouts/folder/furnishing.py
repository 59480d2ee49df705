"""Makes an agent's folder ready: the result's files, and all that it is given besides."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from nexus_tui.core.base import git
from nexus_tui.core.base.home import Home
from nexus_tui.core.work.checkouts import ticks
from nexus_tui.core.work.checkouts.folder import filling, including, kept
from nexus_tui.core.work.checkouts.folder.copying import make_parents, mirror
from nexus_tui.core.work.checkouts.folder.given import Given, content_id
from nexus_tui.core.work.checkouts.folder.worktree import Worktree
from nexus_tui.core.work.checkouts.repository import explained
from nexus_tui.core.work.checkouts.task_lists import TaskLists
from nexus_tui.core.work.store.models import Task
from nexus_tui.core.work.store.results import Result


def furnish(home: Home, worktree: Worktree, result: Result, task: Task, lists: TaskLists) -> None:
    repository, folder, workspace = worktree.repository, worktree.path, Path(task.workspace)
    own = {path for file in result.files for path in (file.path, file.old_path)}
    with explained(folder), ThreadPoolExecutor(1) as beside:
        env_files = beside.submit(including.env_files, repository)
        kept.restore_lfs(home, result.git_ref, repository)
        folders = filling.fill(worktree, result.base, result.tree)
        git.mark_pooled(folder, workspace, folder / workspace.relative_to(repository.top))
        instructions = including.instructions(repository, workspace, folders)
        filling.include(worktree, {path: source for path, source in instructions.items() if path not in own})
        filling.note_env_files(worktree, env_files.result())
        documents = including.uncommitted_documents(repository.top, folder, lists.change_folder(task))
        _copy_documents(worktree, lists, [path for path in documents if path not in own])
        kept.restore(home, result.git_ref, folder, result.ignored)
        ticks.into_folder(folder, lists, result.ticks)


def _copy_documents(worktree: Worktree, lists: TaskLists, paths: list[str]) -> None:
    if not paths:
        return
    top, given = worktree.repository.top, Given.load(worktree.path)
    for path in paths:
        content = (top / path).read_bytes()
        given.rewritten[path] = content_id(content)
        given.documents[path] = sorted(lists.ticked(content)) if lists.is_task_file(path) else []
    given.save(worktree.path)
    for path in paths:
        if make_parents(worktree.path, path):
            mirror(Path(os.path.realpath(top / path)), worktree.path / path)
