"""Makes the git that a checkout has to itself. It borrows the user's objects, and can change nothing of theirs."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress

from nexus_tui.core.base.disk.files import read_bytes
from nexus_tui.core.base.errors import Error
from nexus_tui.core.work.checkouts.folder.copying import delete
from nexus_tui.core.work.checkouts.folder.worktree import Worktree
from nexus_tui.core.work.checkouts.repository import Repository, copy_index

_NOWHERE = "pushing-is-switched-off-in-this-checkout"
_LARGEST_REFS = 1 << 28
# They describe the user's own git folder, or would have git act on it.
_NOT_CARRIED = re.compile(
    r"core\.(worktree|bare|hookspath|splitindex|fsmonitor|sparsecheckout)|index\.sparse|lfs\.storage"
    r"|include(if)?\..*|extensions\.(worktreeconfig|refstorage|relativeworktrees)"
    r"|remote\..*\.(pushurl|mirror)|url\..*\.pushinsteadof|submodule\..*\.url"
)
# An `includeIf` in the user's global settings may give these, and it does not match a checkout of ours.
_CARRIED_FROM_ANYWHERE = re.compile(r"(user|author|committer|gpg|filter)\..*|core\.(excludesfile|sshcommand)")

Setting = tuple[str, str]


def settings_of(repository: Repository) -> list[Setting]:
    """The user's settings that a private git needs, in the order in which git reads them."""
    fields = repository.git.look("config", "-z", "--list", "--show-scope").fields
    found = []
    for scope, entry in zip(fields[::2], fields[1::2], strict=True):
        key, has_value, value = entry.partition("\n")
        if scope in ("local", "worktree") or _CARRIED_FROM_ANYWHERE.fullmatch(key):
            found.append((key, value if has_value else "true"))
    return found


def make(worktree: Worktree, commit: str, settings: Iterable[Setting], *, sparse: bool) -> None:
    """Replaces whatever `.git` it has. Its index is a copy of ours, and its HEAD is detached at `commit`."""
    own, repository = worktree.private_git, worktree.repository
    delete(own)
    for name in ("objects/info", "objects/pack", "refs/heads", "refs/tags", "info"):
        (own / name).mkdir(parents=True)
    (own / "config").write_bytes(os.fsencode("".join(map(_config_entry, _carried(settings, sparse)))))
    (own / "packed-refs").write_bytes(_refs(repository))
    for name in ("info/exclude", "info/attributes", "shallow"):
        with suppress(FileNotFoundError):
            shutil.copyfile(repository.common / name, own / name)
    with suppress(FileNotFoundError):
        shutil.copyfile(repository.own / "info/sparse-checkout", own / "info/sparse-checkout")
    with suppress(FileNotFoundError):
        shutil.copytree(repository.own / "git-crypt", own / "git-crypt")
    copy_index(worktree.index, own / "index")
    (own / "HEAD").write_text(f"{commit}\n")
    # It comes last, because it marks the git as whole.
    (own / "objects/info/alternates").write_bytes(os.fsencode(repository.common / "objects") + b"\n")


def set_head(worktree: Worktree, commit: str) -> None:
    _replace(worktree, "HEAD", f"{commit}\n".encode())


def update_refs(worktree: Worktree) -> None:
    """Shows it where the user's branches are now, unless its own git has packed refs since, and added a header."""
    if not (read_bytes(worktree.private_git / "packed-refs", _LARGEST_REFS) or b"").startswith(b"#"):
        _replace(worktree, "packed-refs", _refs(worktree.repository))


def ignore(worktree: Worktree, paths: Iterable[str]) -> None:
    """For a git that has just been made."""
    escaped = (re.sub(r"([\\*?\[ ])", r"\\\1", path) for path in paths)
    with open(worktree.private_git / "info/exclude", "ab") as file:
        file.write(os.fsencode("".join(f"\n/{path}\n" for path in escaped)))


def _replace(worktree: Worktree, name: str, content: bytes) -> None:
    """It never writes through a link that someone has put there."""
    if not worktree.is_sound:
        raise Error(f"{worktree.private_git} has been removed or replaced")
    delete(fresh := worktree.private_git / f"{name}.new")
    fresh.write_bytes(content)
    fresh.replace(worktree.private_git / name)


def _refs(repository: Repository) -> bytes:
    words = ("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags")
    return repository.git.look(*words).data


def _carried(settings: Iterable[Setting], sparse: bool) -> Iterator[Setting]:
    for key, value in settings:
        if not _NOT_CARRIED.fullmatch(key):
            yield key, value
        if re.fullmatch(r"remote\..*\.url", key):
            yield key.removesuffix("url") + "pushurl", _NOWHERE
    # The empty prefix also catches a push to an address that is spelt out.
    yield f"url.{_NOWHERE}/.pushinsteadof", ""
    yield "core.sparsecheckout", str(sparse).lower()
    yield from (("core.logallrefupdates", "true"), ("core.splitindex", "false"), ("gc.auto", "0"))


def _config_entry(setting: Setting) -> str:
    def quoted(text: str) -> str:
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'

    section, _, rest = setting[0].partition(".")
    subsection, has_one, name = rest.rpartition(".")
    header = f"{section} {quoted(subsection)}" if has_one else section
    return f"[{header}]\n\t{name} = {quoted(setting[1])}\n"
