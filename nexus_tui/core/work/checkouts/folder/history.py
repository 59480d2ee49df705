"""What an agent has done in its own git: where its changes start, and the commits that only it has.

Its refs are read as files and its objects are borrowed, so its config plays no part.
"""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base import git, log
from nexus_tui.core.base.disk.files import read_bytes, walk
from nexus_tui.core.base.errors import BadFile
from nexus_tui.core.work.checkouts import trees
from nexus_tui.core.work.checkouts.folder.given import Given
from nexus_tui.core.work.checkouts.folder.worktree import Worktree
from nexus_tui.core.work.checkouts.repository import LONG_SECONDS, Repository

_ID = r"\b(?!0{40})(?:[0-9a-f]{64}|[0-9a-f]{40})\b"
_LARGEST = 1 << 28


class _Refs(NamedTuple):
    named: dict[str, str]
    """Those that the agent has written. Each holds an id, or `ref:` and another name."""
    head: str | None


def start_of_changes(worktree: Worktree, base: str, branch: str | None) -> str:
    """The commit that the files are to be compared with. Other people's commits are not the agent's changes."""
    refs, repository = _refs(worktree), _with_its_objects(worktree)
    head, reflog = refs.head, _text(worktree.private_git / "logs/HEAD")
    if head is None or head == base or not worktree.is_sound or not repository.find_commit(head):
        return base
    start = base
    merged_on_request = "\tmerge " in reflog and repository.is_ancestor(base, head)
    if re.search(r"\t(checkout|reset|rebase|pull)", reflog) and not merged_on_request:
        fetched = (id for name, id in refs.named.items() if name.startswith("refs/remotes/"))
        start = _first_of_others(repository, head, [base, *fetched]) or base
    tip = repository.tip(branch) if branch else None
    if tip and (shared := repository.merge_base(head, tip)) and repository.is_ancestor(start, shared):
        start = shared
    if start != base:
        repository.copy_objects([start], "--all")
    return start


def own_commits(worktree: Worktree, base: str) -> list[str]:
    """The tips of its commits and stashes that the user's repository has not kept yet. They are copied there."""
    logs = (Path(entry.path) for entry in walk(worktree.private_git / "logs") if entry.is_file())
    refs = _refs(worktree)
    ids = set(re.findall(_ID, "\n".join([refs.head or "", *refs.named.values(), *map(_text, logs)]))) - {base}
    repository = _with_its_objects(worktree)
    # Commits whose objects the agent has damaged cannot be saved. Its files can.
    with log.surviving(git.GitFailed):
        parents = _walk(repository, ids, "--parents", "--topo-order", "--reverse", "--not", "--all")
        cleaned = _without_given(repository, [line.split() for line in parents], Given.load(worktree.path))
        tips = sorted(cleaned.keys() - {each for line in parents for each in line.split()[1:]})
        repository.copy_objects([cleaned[tip] for tip in tips], "--all")
        return [cleaned[tip] for tip in tips]
    return []


def _without_given(repository: Repository, commits: list[list[str]], given: Given) -> dict[str, str]:
    """For each commit, which comes with its parents and after them, one that holds nothing that we put there."""
    names = given.paths
    asked = "".join(f"{commit}\n" for commit, *_ in commits).encode()
    words = ("diff-tree", "--stdin", "-r", "-m", "--root", "-z", "--name-only", "--no-commit-id")
    touched = (
        repository.git.look(*words, input=asked, seconds=LONG_SECONDS).fields if names and commits else []
    )
    unwanted = {path: None for path in touched if names & {path, *map(str, Path(path).parents)}}
    cleaned: dict[str, str] = {}
    for commit, *parents in commits:
        cleaned[commit] = commit
        if unwanted:
            tree = trees.edited(repository, commit, unwanted)
            new_parents = (cleaned.get(p, p) for p in parents)
            cleaned[commit] = repository.private_commit(
                tree, new_parents, f"The agent's commit {commit[:12]}"
            )
    return cleaned


def _first_of_others(repository: Repository, head: str, others: Iterable[str]) -> str | None:
    """Going back from `head`, the first commit that the agent has not made. None if it has made them all."""
    ids = [head, *(f"^{each}" for each in others if re.fullmatch(_ID, each))]
    own = _walk(repository, ids, "--first-parent", "--parents", "--not", "--branches", "--tags", "--remotes")
    return next(iter(own[-1].split()[1:]), None) if own else head


def _walk(repository: Repository, ids: Iterable[str], *options: str) -> list[str]:
    asked = "".join(f"{each}\n" for each in ids).encode()
    words = ("rev-list", "--ignore-missing", "--stdin", *options)
    return repository.git.look(*words, input=asked, seconds=LONG_SECONDS).text.splitlines() if asked else []


def _with_its_objects(worktree: Worktree) -> Repository:
    return worktree.repository.borrowing(worktree.private_git / "objects")


def _refs(worktree: Worktree) -> _Refs:
    own = worktree.private_git
    text = _text(own / "packed-refs")
    packed = {name: id for id, name in re.findall(rf"(?m)^({_ID}) (.+)$", text)}
    files = (Path(entry.path) for entry in walk(own / "refs") if entry.is_file())
    loose = {str(file.relative_to(own)): _text(file).strip() for file in files}
    head = _text(own / "HEAD").strip()
    head = (packed | loose).get(head.removeprefix("ref: "), head)
    # Only git writes a header. Without one, the packed refs are the user's.
    return _Refs(packed | loose if text.startswith("#") else loose, head if re.fullmatch(_ID, head) else None)


def _text(file: Path) -> str:
    try:
        return (read_bytes(file, _LARGEST) or b"").decode(errors="replace")
    except BadFile:
        return ""
