"""Finds the secrets of given files in a result, and keeps them out of every ref, which a push could publish."""

from collections.abc import Iterable, Mapping, Sequence

from nexus_tui.core.base.text import some_of
from nexus_tui.core.work.checkouts import trees
from nexus_tui.core.work.checkouts.commands import learn_secrets
from nexus_tui.core.work.checkouts.folder.worktree import Worktree
from nexus_tui.core.work.checkouts.repository import LONG_SECONDS, Repository


def reason(worktree: Worktree, base: str, tree: str) -> str | None:
    leaks = _in_tree(worktree, base, tree)
    return f"A secret of yours was copied into {some_of(leaks)}" if leaks else None


def for_ref(worktree: Worktree, ref: str, base: str, tree: str) -> str:
    """The tree without its changes to files that hold a secret. The whole tree is then pinned."""
    if not (leaks := _in_tree(worktree, base, tree)):
        return tree
    repository = worktree.repository
    repository.pin(ref, [tree], f"{base}^{{tree}}")
    changed = trees.changes(repository, base, tree)
    return trees.edited(repository, tree, {path: changed[path].old for path in leaks})


def commits_for_ref(worktree: Worktree, ref: str, base: str, commits: Sequence[str]) -> Sequence[str]:
    """An agent's own commits. If they hold a secret, they are pinned instead."""
    if not (secrets := learn_secrets(worktree) if commits else None):
        return commits
    repository = worktree.repository
    words = ("rev-list", "--objects", "--no-object-names", "--missing=allow-promisor", *commits)
    ids = repository.git.look(*words, "--not", "--all", seconds=LONG_SECONDS).text.split()
    if not _holding(repository, base, secrets, {id: id for id in ids}):
        return commits
    repository.pin(ref, commits, base)
    return ()


def is_public(repository: Repository, base: str, value: bytes) -> bool:
    """A value that the branch holds already, such as one from `.env.example`, is no secret."""
    words = ("grep", "--quiet", "--fixed-strings", "--no-recurse-submodules", "-f", "-", base)
    return repository.git.look(*words, input=value, ok=(0, 1), seconds=LONG_SECONDS).status == 0


def _in_tree(worktree: Worktree, base: str, tree: str) -> list[str]:
    if not (secrets := learn_secrets(worktree)):
        return []
    changed = trees.changes(worktree.repository, base, tree).items()
    files = {path: new.id for path, (_, new) in changed if new and new.mode != trees.SUBMODULE}
    return _holding(worktree.repository, base, secrets, files)


def _holding(
    repository: Repository, base: str, secrets: Iterable[str], objects: Mapping[str, str]
) -> list[str]:
    """The names of those that hold a secret. Each name comes with an id."""
    contents = repository.contents([*objects.values()])
    values = (value.encode(errors="replace") for value in secrets)
    leaked = [
        value
        for value in values
        if any(value in content for content in contents.values()) and not is_public(repository, base, value)
    ]
    return [name for name, id in objects.items() if any(value in contents[id] for value in leaked)]
