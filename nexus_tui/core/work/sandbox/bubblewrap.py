"""The words that go before a command to confine it. The whole machine is read-only, but for what is named here."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from nexus_tui.core.base import git
from nexus_tui.core.base.config.settings import AgentConfig, Config, real_folder
from nexus_tui.core.base.data_folder import SOCKET
from nexus_tui.core.base.disk.writes import make_folder
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.home import Home
from nexus_tui.core.base.system.programs import find_program, output_of
from nexus_tui.core.work.sandbox.agent_state import SHELL_SNAPSHOTS, state_of

_ISOLATED = (
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
    *("--unshare-pid", "--unshare-ipc", "--die-with-parent", "--new-session", "--cap-drop", "ALL"),
)
# They hold the sockets of tmux, Docker and ssh-agent, and a socket works on a read-only disk too.
_PRIVATE = (Path("/tmp"), Path("/var/tmp"), Path("/run"))
_CREDENTIALS = (
    *(".ssh", ".gnupg", ".git-credentials", ".config/git/credentials", ".config/gh", ".config/glab-cli"),
    *(".kube", ".docker"),
)
_TRIAL_SECONDS = 30

Mount = tuple[Path, tuple[str, ...]]
"""A place, and the options that go before it."""


class NoSandbox(Error):
    """The message says why, and how to mend it."""


def wrapper(
    config: Config,
    home: Home,
    workspace: Path,
    folder: Path,
    command: Sequence[str],
    agent: AgentConfig | None = None,
    relay: Path | None = None,
) -> tuple[str, ...]:
    """For a command in the checkout that holds `folder`. Empty if the user wants no sandbox, and on macOS."""
    if not is_wanted(config) or sys.platform == "darwin":
        return ()
    program, settings = working_bubblewrap(), config.for_workspace(workspace)
    top, own = _checkout_of(folder, home.worktrees), _top(workspace)
    # The data folder is hidden, not just read-only, because requests are answered through its named pipes.
    data = real_folder(str(home.data))
    ours = {data, real_folder(str(home.config))}
    private = {real_folder(str(path)) for path in _PRIVATE if path.is_dir()}
    hidden = {*ours, *(real_folder(f"~/{name}") for name in _CREDENTIALS)}
    writable = [top, *map(real_folder, settings.writable)]
    # In the user's own folder, their git's hooks and config would later run outside.
    read_only = [own / ".git", workspace / ".nexus"] if top == own else []
    if agent:
        state, settings_files = state_of(agent)
        writable, read_only = [*writable, *state], [*read_only, *settings_files]
    for path in writable:
        if not path.exists():
            make_folder(path)
    commands = (*command, *settings.check)
    covered = [
        path
        for path in _needed(own, commands)
        if path not in private | ours
        and any(map(path.is_relative_to, private | ours))
        and not any(map(path.is_relative_to, (*writable, *(hidden - ours))))
    ]
    emptied = [path for path in sorted(hidden - {*writable}) if path.is_dir()]
    mounts: list[Mount] = [
        *((path, ("--tmpfs",)) for path in (*sorted(private), *emptied)),
        *((path, ("--ro-bind", os.devnull)) for path in hidden - {*writable} if path.is_file()),
        *((path, ("--ro-bind-try", str(path))) for path in covered),
        *((path, ("--bind", str(path))) for path in writable),
        *((path, ("--ro-bind-try", str(path))) for path in read_only),
        *((path, ("--tmpfs",)) for path in read_only if path.name == SHELL_SNAPSHOTS),
        *([(data / SOCKET, ("--bind", str(relay)))] if relay else []),
    ]
    # A mount covers those that were made below it before.
    mounts.sort(key=lambda mount: len(mount[0].parts))
    return (
        program,
        *_ISOLATED,
        *(word for path, options in mounts for word in (*options, str(path))),
        *(word for path in emptied for word in ("--remount-ro", str(path))),
        *("--setenv", "TMPDIR", "/tmp", "--setenv", "XDG_RUNTIME_DIR", "/run", "--"),
    )


def is_wanted(config: Config) -> bool:
    """Raises NoSandbox if a mistake in the settings leaves that in doubt."""
    mistakes = (
        each.message for each in config.findings if re.search(r"setting sandb|: sandbox ", each.message)
    )
    if not config.runs.sandbox and (mistake := next(mistakes, None)):
        raise NoSandbox(mistake)
    return config.runs.sandbox


def is_available() -> bool:
    try:
        return bool(working_bubblewrap())
    except NoSandbox:
        return False


def working_bubblewrap() -> str:
    if not (program := find_program("bwrap")):
        raise NoSandbox(
            "The sandbox needs bubblewrap. Install that package, as with `apt install bubblewrap`"
        )
    _try_once(program)
    return program


@cache
def _try_once(program: str) -> None:
    try:
        output_of(program, *_ISOLATED, "/bin/sh", "-c", ":", seconds=_TRIAL_SECONDS)
    except Error as error:
        raise NoSandbox(
            f"bubblewrap cannot start a sandbox ({error}). It needs user namespaces. "
            "On Ubuntu 24.04 or later, enable the AppArmor profile bwrap-userns-restrict from apparmor-profiles"
        ) from error


def _checkout_of(folder: Path, pool: Path) -> Path:
    """An agent may have removed its `.git`, or put a link in its folder's place. Neither may widen the sandbox."""
    if not folder.is_relative_to(pool):
        return _top(folder)
    inside = (each for each in reversed(folder.parents) if pool in each.parents)
    top = next((each for each in inside if os.path.lexists(each / ".git")), folder)
    if real_folder(str(top)) != top:
        raise NoSandbox(f"{top} has been replaced by a link")
    return top


def _top(folder: Path) -> Path:
    return real_folder(str(git.top_level(folder) or folder))


def _needed(checkout: Path, commands: Sequence[str]) -> list[Path]:
    """What must stay readable even if it lies in a folder that is replaced."""

    def paths() -> Iterator[object]:
        yield from (
            checkout,
            git.common_folder(checkout),
            Path.home(),
            "/etc/resolv.conf",
            "/run/current-system",
        )
        yield from (sys.prefix, Path(__file__).parents[3], *commands)
        yield from (os.environ.get(f"XDG_{name}_HOME") for name in ("CONFIG", "DATA", "STATE", "CACHE"))
        for each in map(Path, os.get_exec_path()):
            yield from (each, each.parent if each.name in ("bin", ".bin") else None)

    found = {real_folder(str(each)) for each in paths() if os.path.isabs(str(each))}
    # A socket that a command names stays out.
    return sorted(path for path in found if os.path.isdir(path) or os.path.isfile(path))
