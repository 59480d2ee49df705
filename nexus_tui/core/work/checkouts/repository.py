"""The user's repository: its lock, its branches, and the private refs that keep snapshots."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from nexus_tui.core.base import git
from nexus_tui.core.base.disk.folder_lock import folder_lock
from nexus_tui.core.base.errors import Error, WriteFailed
from nexus_tui.core.base.git import Git, Output
from nexus_tui.core.base.git.objects import find_objects, read_objects
from nexus_tui.core.base.values import immutable
from nexus_tui.core.work.store.results import Result

PRIVATE_REFS = "refs/nexus-tui"
CHECKING_REFS = f"{PRIVATE_REFS}/checking"
"""One for each clean checkout. They hold no snapshot."""
LONG_SECONDS = 600.0
"""For git calls that read or write a whole checkout."""
SIGNING_SECONDS = 60.0

NO_HOOKS = {"core.hooksPath": os.devnull}
_OUR_IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "nexus-tui"), ("EMAIL", "nexus-tui@localhost"))
}


@immutable
class Repository:
    top: Path
    """The top folder of the user's checkout."""
    common: Path
    """The git folder that all its worktrees share."""
    borrowed: Path | None = None
    """A further folder of objects that git may read."""
    aside: Path | None = None
    """The folder that new objects go to, if not the repository's own."""

    @classmethod
    def around(cls, folder: Path | str) -> "Repository":
        top = git.top_level(Path(folder)) if os.path.isdir(folder) else None
        common = git.common_folder(top) if top else None
        if not top or not common:
            raise Error(
                f"{folder} is not in a git repository" if os.path.isdir(folder) else f"{folder} is gone"
            )
        return cls(top, common)

    @classmethod
    def of(cls, result: Result) -> "Repository":
        """The one that can read the result's base and tree."""
        repository = cls.around(result.repository)
        has_store = not result.isolated and os.path.isdir(repository.store_of(result.git_ref))
        return repository.set_aside(result.git_ref) if has_store else repository

    @property
    def own(self) -> Path:
        """The git folder of the user's checkout. In a linked worktree it is not the common one."""
        return Path(os.path.realpath(git.git_folder(self.top) or self.common))

    def borrowing(self, objects: Path) -> "Repository":
        return replace(self, borrowed=objects)

    def store_of(self, ref: str) -> Path:
        return self.common / "nexus-tui" / ref.rpartition("/")[2]

    def set_aside(self, ref: str) -> "Repository":
        """Writes objects where no ref can lead, so that no push can publish them and no `git gc` deletes them."""
        return replace(self, aside=self.store_of(ref), borrowed=self.common / "objects")

    @property
    def git(self) -> Git:
        variables = {"GIT_OBJECT_DIRECTORY": str(self.aside)} if self.aside else {}
        if self.borrowed:
            # In quotes, a colon does not part two folders.
            variables["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = json.dumps(str(self.borrowed), ensure_ascii=False)
        return Git(self.top, variables)

    def copy_objects(self, ids: Sequence[str], *but: str) -> list[str]:
        """Makes the objects that `ids` need its own, but for those that `but` leads to. Returns the new packs."""
        packs = []
        words = ("rev-list", "--objects", "--missing=allow-promisor", *ids, "--not", *but)
        if ids and (wanted := self.git.look(*words, seconds=LONG_SECONDS).data):
            pack = (self.aside or self.common / "objects") / "pack/pack"
            packs = self.git.run(
                "pack-objects", "--quiet", str(pack), input=wanted, seconds=LONG_SECONDS
            ).text.split()
            if self.aside:
                self.git.run("prune-packed", "--quiet")
        return packs

    def pin(self, ref: str, ids: Sequence[str], *but: str) -> None:
        """Keeps objects from `git gc` until `unpin`, although no ref leads to them."""
        with explained(self.common):
            for pack in self.copy_objects(ids, *but):
                with open(self.common / f"objects/pack/pack-{pack}.keep", "a") as file:
                    file.write(f"{ref}\n")

    def unpin(self, refs: Sequence[str]) -> None:
        with explained(self.common):
            for file in self.common.glob("objects/pack/*.keep"):
                owners = set(file.read_text(errors="replace").split())
                if left := owners.difference(refs):
                    if left != owners:
                        file.write_text("".join(f"{each}\n" for each in left))
                elif owners:
                    file.unlink()

    def contents(self, ids: Sequence[str]) -> dict[str, bytes]:
        """Of files."""
        return read_objects(self.git._replace(seconds=LONG_SECONDS), ids)

    @contextmanager
    def locked(self) -> Iterator[None]:
        with explained(self.common), folder_lock(self.common, LONG_SECONDS):
            yield

    def resolve(self, name: str) -> str | None:
        """The id of an object or ref, or None if there is none of that name."""
        words = ("rev-parse", "--verify", "--quiet", "--end-of-options", name)
        return git.loose_ref(self.common, name) or self.git.look(*words, ok=(0, 1)).text or None

    def find_commit(self, name: str) -> str | None:
        """None if the name leads to no commit that this repository has."""
        return self.resolve(f"{name}^{{commit}}")

    def tip(self, branch: str) -> str | None:
        return self.resolve(f"refs/heads/{branch}")

    def tree_of(self, commit: str) -> str:
        """`commit` is an id."""
        return _tree_of(self, commit)

    def file_at(self, tree: str, path: str) -> Output:
        """Empty if the tree or commit has no such file."""
        return self.git.look("cat-file", "blob", f"{tree}:{path}", ok=(0, 128))

    def sizes(self, ids: Sequence[str]) -> dict[str, int]:
        """Of those that are files."""
        return {each.id: each.size for each in find_objects(self.git, ids).values() if each.kind == "blob"}

    def is_ancestor(self, commit: str, of: str) -> bool:
        return self.git.look("merge-base", "--is-ancestor", commit, of, ok=(0, 1)).status == 0

    def holds_all(self, tip: str, commits: Sequence[str]) -> bool:
        """False too if git has lost one of them."""
        asked = "".join(f"{each}\n" for each in (*commits, f"^{tip}")).encode()
        return not commits or self.git.look("rev-list", "-1", "--stdin", input=asked, ok=(0, 128)) == (0, b"")

    def merge_base(self, one: str, other: str) -> str | None:
        return self.git.look("merge-base", one, other, ok=(0, 1)).text or None

    def is_on_branch(self, commit: str, branch: str) -> bool:
        tip = self.tip(branch)
        return tip is not None and self.is_ancestor(commit, tip)

    def is_pushed(self, commit: str) -> bool:
        return bool(self.git.look("for-each-ref", "--count=1", "--contains", commit, "refs/remotes").data)

    def setting(self, key: str) -> str:
        """From git's config. Empty if it is not set."""
        return self.git.look("config", key, ok=(0, 1)).text

    def remotes(self) -> list[str]:
        return self.git.look("remote").text.splitlines()

    def hook(self, name: str) -> Path | None:
        """The user's own copy, even where the repository tracks its hooks and an agent has edited them."""
        named = self.git.run("rev-parse", "--git-path", f"hooks/{name}").data
        hook = self.top / os.fsdecode(named).removesuffix("\n")
        return hook if os.path.isfile(hook) and os.access(hook, os.X_OK) else None

    def current_branch(self) -> str | None:
        """The branch that the user is on, also while they rebase or bisect it."""
        named = self.git.look("symbolic-ref", "--quiet", "HEAD", ok=(0, 1)).data
        if named:
            return os.fsdecode(named).rstrip("\n").removeprefix("refs/heads/")
        return next((name for name in suspended_branches(self.top) if self.tip(name)), None)

    def private_commit(self, tree: str, parents: Iterable[str], message: str) -> str:
        """A commit that no branch will ever hold. It needs no identity and no signature. `tree` may be a commit."""
        words = [word for each in dict.fromkeys(parents) for word in ("-p", each)]
        text = f"{message}\n".encode(errors="replace")
        return self.git.using(_OUR_IDENTITY).run("commit-tree", *words, f"{tree}^{{tree}}", input=text).text

    def keep(self, ref: str, trees: Sequence[str], message: str, also: Iterable[str] = ()) -> str:
        """Adds snapshots to a private ref, unless it ends with them already, and returns its last commit.

        The earlier snapshots, and the commits in `also`, stay reachable from the ref.
        """
        words = (
            "rev-list",
            "--first-parent",
            "-2",
            "--no-commit-header",
            "--format=%H %T",
            "--ignore-missing",
        )
        latest = [line.split() for line in self.git.look(*words, ref, "--").text.splitlines()]
        wanted, parents = list(dict.fromkeys(trees)), list(also)
        ends_so = [tree for _, tree in latest[: len(wanted)]] == wanted[::-1]
        if ends_so and self.holds_all(latest[0][0], parents):
            return latest[0][0]
        return self.keep_new(ref, trees, message, parents)

    def keep_new(self, ref: str, trees: Sequence[str], message: str, also: Iterable[str] = ()) -> str:
        """`keep`, for a caller who knows that the ref does not end with these snapshots."""
        commit = earlier = self.resolve(ref) or ""
        for tree in dict.fromkeys(trees):
            commit, also = self.private_commit(tree, filter(None, (commit, *also)), message), ()
        self.set_private_ref(ref, commit, earlier)
        return commit

    def set_private_ref(self, ref: str, commit: str, earlier: str = "") -> None:
        """Fails unless the ref is at `earlier`, or does not exist if that is empty."""
        # Only we write this ref, and under the repository's lock. A lock on it was left by a git that was killed.
        (self.common / f"{ref}.lock").unlink(missing_ok=True)
        self.update_ref(ref, commit, earlier)

    def update_ref(self, *words: str, input: bytes = b"") -> None:
        """For refs of our own, which the user's hooks need not hear of."""
        self.git.using(config=NO_HOOKS).run("update-ref", *words, input=input)

    def private_refs(self) -> dict[str, int]:
        """Each with the time of its last snapshot."""
        listed = self.git.look("for-each-ref", "--format=%(refname) %(committerdate:unix)", PRIVATE_REFS)
        lines = (line.partition(" ") for line in listed.text.splitlines())
        return {ref: int(time or 0) for ref, _, time in lines if not ref.startswith(CHECKING_REFS)}

    def users_commit(self, tree: str, parent: str, message: str, merged: str | None = None) -> str:
        """A commit with the user's identity, signed if their settings ask for that."""
        signed = self.git.look("config", "--type=bool", "commit.gpgSign", ok=(0, 1)).text == "true"
        words = (
            "commit-tree",
            *(["-S"] if signed else []),
            "-p",
            parent,
            *(["-p", merged] if merged else []),
            tree,
        )
        text = message.replace("\0", " ").encode(errors="replace")
        try:
            in_utf8 = self.git.using(config={"i18n.commitEncoding": "UTF-8"})
            return in_utf8.run(*words, input=text, seconds=SIGNING_SECONDS).text
        except git.GitFailed as error:
            if any(self.git.ask("var", f"GIT_{role}_IDENT") is None for role in ("AUTHOR", "COMMITTER")):
                raise Error("git does not know who you are. Set user.name and user.email") from error
            raise Error(f"The commit could not be {'signed' if signed else 'made'}: {error}") from error


@lru_cache(maxsize=64)
def _tree_of(repository: Repository, commit: str) -> str:
    if tree := repository.resolve(f"{commit}^{{tree}}"):
        return tree
    raise git.GitFailed(f"git has no object {commit}")


def suspended_branches(checkout: Path) -> Iterator[str]:
    """The branches that a rebase or a bisect in this checkout will return to."""
    folder = git.git_folder(checkout)
    for name in ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START") if folder else ():
        with suppress(OSError):
            yield os.fsdecode(Path(folder or "", name).read_bytes()).strip().removeprefix("refs/heads/")


@contextmanager
def scratch_index(copy_of: Path | None = None) -> Iterator[Path]:
    """A temporary index in a folder of its own, with which git leaves the real one and its lock alone."""
    with explained(Path(tempfile.gettempdir())), tempfile.TemporaryDirectory(prefix="nexus-tui-") as folder:
        index = Path(folder, "index")
        if copy_of:
            with suppress(FileNotFoundError):
                copy_index(copy_of, index)
        yield index


def copy_index(source: Path, target: Path) -> None:
    """Git compares the index's own time with its entries to find edits made in the same second, so that is kept."""
    with open(source, "rb") as original, open(target, "wb") as copy:
        found = os.fstat(original.fileno())
        shutil.copyfileobj(original, copy)
    os.chmod(target, found.st_mode)
    os.utime(target, ns=(found.st_atime_ns, found.st_mtime_ns))


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turns a refusal by the system, such as a full disk, into an error that names the file."""
    try:
        yield
    except OSError as error:
        raise WriteFailed.because(Path(error.filename or path), error) from error
