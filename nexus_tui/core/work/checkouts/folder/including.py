"""Copies into a checkout what its commit lacks: included files, agents' instructions, and an uncommitted change."""

import filecmp
import os
import shutil
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from nexus_tui.core.base import git
from nexus_tui.core.work.checkouts.folder import untracked
from nexus_tui.core.work.checkouts.folder.copying import make_parents, mirror
from nexus_tui.core.work.checkouts.repository import LONG_SECONDS, Repository

INCLUDE_FILE = ".worktreeinclude"
PERSONAL = ("CLAUDE.local.md", ".claude/settings.local.json", ".gemini/.env")
"""Agents keep these for one person, so they never land, whoever has written them."""
EXAMPLES = (".example", ".sample", ".template")
_ENV_NAMES = (".env*", "*.env")
_IN_ANY_FOLDER = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md")
_AT_THE_TOP = (
    *PERSONAL,
    *(".mcp.json", "opencode.json", "opencode.jsonc", ".gemini/settings.json", ".codex/config.toml"),
    *(
        f".claude/{name}"
        for name in ("settings.json", "CLAUDE.md", "rules", "commands", "agents", "skills", "hooks")
    ),
)


def included(repository: Repository) -> list[str]:
    """The user's files and folders that are both ignored and named by `.worktreeinclude`."""
    if not os.path.isfile(repository.top / INCLUDE_FILE):
        return []
    words = ("ls-files", "-z", "--others", "--ignored", "--directory", f"--exclude-from={INCLUDE_FILE}")
    listed = {Path(path) for path in repository.git.look(*words, seconds=LONG_SECONDS).fields}
    # Git also lists a folder for holding nothing but named files, though the folder itself may hold empty ones.
    uppermost = sorted(str(path) for path in listed if listed.isdisjoint(path.parents))

    def ask(paths: bytes) -> list[str]:
        return repository.git.look(
            *untracked.CHECK_IGNORE, input=paths, ok=(0, 1), seconds=LONG_SECONDS
        ).fields

    return untracked.split(repository.top, uppermost, ask)[1]


def env_files(repository: Repository) -> list[str]:
    """The user's uncommitted `.env` files. An agent can read them even if it is not given them."""
    # Such files are listed even if they are ignored, but ignored folders are not entered.
    rules = [f"--exclude={rule}" for name in _ENV_NAMES for rule in (f"!{name}", f"{name}/")]
    names = [f":(glob)**/{name}" for name in _ENV_NAMES]
    words = ("ls-files", "-z", "--others", "--exclude-standard", *rules, "--", *names)
    found = repository.git.look(*words, seconds=LONG_SECONDS).fields
    return [path for path in found if not path.endswith(("/", *EXAMPLES))]


def instructions(repository: Repository, workspace: Path, folders: Iterable[str]) -> dict[str, Path]:
    """The agents' instruction and settings files that the user has, each with its source. `folders` are tracked."""
    top = repository.top
    inside = workspace.relative_to(top)
    names = [
        *_IN_ANY_FOLDER,
        *(f"{folder}/{name}" for folder in folders for name in _IN_ANY_FOLDER),
        *(str(folder / name) for folder in (inside, *inside.parents) for name in _AT_THE_TOP),
    ]
    # In a linked worktree, Claude Code follows the personal settings of the main checkout.
    main = git.worktrees(top)[0]
    found = {name: main / name for name in PERSONAL if os.path.exists(main / name)}
    for name in (name for name in names if os.access(f"{top}/{name}", os.F_OK)):
        files = _files_in(top / name) if os.path.isdir(top / name) else [top / name]
        found |= {str(file.relative_to(top)): file for file in files}
    return found


def uncommitted_documents(top: Path, checkout: Path, change: Path | None) -> list[str]:
    """The change's files that the checkout lacks or has otherwise, with the OpenSpec root if it lacks that too."""
    if change is None or not change.is_relative_to(top):
        return []
    root = change.parents[1]
    wanted = list(_files_in(change))
    if not os.path.isdir(checkout / root.relative_to(top)):
        wanted += (file for file in _files_in(root) if not file.is_relative_to(change.parent))
    paths = (str(file.relative_to(top)) for file in wanted if file.is_file())
    return [
        path
        for path in paths
        if not ((checkout / path).is_file() and filecmp.cmp(top / path, checkout / path, False))
    ]


def copy_in(top: Path, checkout: Path, sources: dict[str, Path]) -> None:
    """Nothing that is done to a copy can reach the original."""
    links: list[tuple[Path, Path]] = []
    for path, source in sources.items():
        if make_parents(checkout, path):
            if os.path.islink(source) and not Path(os.path.realpath(source)).is_relative_to(top):
                source = Path(os.path.realpath(source))
            mirror(source, checkout / path, lambda *link: links.append(link))
    # Links come last, so that each can tell whether what it leads to has been copied too.
    for source, target in links:
        mode = target.parent.stat().st_mode
        target.parent.chmod(0o700)
        _copy_link(top, checkout, source, target)
        target.parent.chmod(mode)


def _copy_link(top: Path, checkout: Path, source: Path, target: Path) -> None:
    text = os.readlink(source)
    leads_to = Path(os.path.normpath(os.path.join(os.path.realpath(source.parent), text)))
    if not leads_to.is_relative_to(top):
        os.symlink(leads_to, target)
        return
    counterpart = checkout / leads_to.relative_to(top)
    if os.path.exists(counterpart) or os.path.islink(leads_to) or not os.path.exists(leads_to):
        os.symlink(os.path.relpath(counterpart, target.parent) if os.path.isabs(text) else text, target)
    else:
        copy = partial(shutil.copytree, symlinks=True) if os.path.isdir(source) else shutil.copy2
        copy(source, target)


def _files_in(folder: Path) -> Iterator[Path]:
    return (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
