"""The one place that runs git. Every call has a time limit and can never prompt.

A repository's own config can name programs: signature checkers, file monitors, diff drivers, filters and more.
`look` runs none of them, so it is safe in a folder that came from a stranger. `run` is for changes that the user
asked for, and honours their hooks, filters and signing settings.
"""

import os
import signal
import time
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from nexus_tui.core.base import log
from nexus_tui.core.base.errors import Error

if TYPE_CHECKING:
    from subprocess import Popen

SECONDS = 20.0

# Set when we are started from a git hook or alias, these would point git at another repository.
REPOSITORY_VARIABLES = frozenset(
    f"GIT_{name}"
    for name in (
        "DIR",
        "WORK_TREE",
        "INDEX_FILE",
        "COMMON_DIR",
        "OBJECT_DIRECTORY",
        "ALTERNATE_OBJECT_DIRECTORIES",
        "NAMESPACE",
        "PREFIX",
    )
)
_DROPPED = REPOSITORY_VARIABLES | {
    "GIT_DIFF_OPTS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_LITERAL_PATHSPECS",
    "GPG_TTY",
}
_NO_PROMPT = {"GIT_TERMINAL_PROMPT": "0", "GIT_EDITOR": "false", "LANGUAGE": "en"}
_ALWAYS = {"core.fsmonitor": "false", "safe.bareRepository": "explicit"}

NO_PROGRAMS = {
    "core.hooksPath": os.devnull,
    "core.alternateRefsCommand": "false",
    "diff.submodule": "short",
    "log.showSignature": "false",
    "submodule.recurse": "false",
    **{f"gpg.{kind}program": "false" for kind in ("", "openpgp.", "x509.", "ssh.")},
}
# A partial clone fetches missing objects on demand, through a program that its config names.
NO_FETCH = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_NO_DIFF_DRIVERS = ("--no-ext-diff", "--no-textconv")
# Git would look into each submodule under that submodule's own config.
_NO_SUBMODULES = ("--ignore-submodules=dirty",)
_SAFE_OPTIONS = {
    **dict.fromkeys(("log", "show", "diff-tree", "blame"), _NO_DIFF_DRIVERS),
    **dict.fromkeys(("diff", "diff-index", "diff-files"), _NO_DIFF_DRIVERS + _NO_SUBMODULES),
    "status": _NO_SUBMODULES,
}
# These read no file of the work tree and merge nothing, so they need no search for filters and merge drivers.
_WITHOUT_DRIVERS = frozenset(
    (
        "cat-file",
        "config",
        "diff-tree",
        "for-each-ref",
        "log",
        "ls-tree",
        "merge-base",
        "remote",
        "rev-list",
        "rev-parse",
        "symbolic-ref",
        "var",
        "version",
        "worktree",
    )
)


class GitFailed(Error):
    """Git could not be started, took too long, or ended with an error. The message has git's own last words."""


class Output(NamedTuple):
    status: int
    data: bytes

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace").strip()

    @property
    def fields(self) -> list[str]:
        """The output of a command with `-z`. File names keep their exact bytes, as in `os.listdir`."""
        return os.fsdecode(self.data).split("\0")[:-1]


class Git(NamedTuple):
    """Git in one folder, with the variables, settings and time limit that all its commands get."""

    folder: Path
    env: Mapping[str, str] = {}
    config: Mapping[str, str] = {}
    seconds: float | None = None

    def using(self, env: Mapping[str, str] = {}, config: Mapping[str, str] = {}) -> "Git":
        return self._replace(env={**self.env, **env}, config={**self.config, **config})

    def on_index(self, file: Path) -> "Git":
        return self.using({"GIT_INDEX_FILE": str(file)})

    def ask(self, *words: str) -> str | None:
        """What `look` prints, or None if git fails. Only for facts that can be left out."""
        try:
            return self.look(*words).text
        except GitFailed:
            return None

    def look(
        self, *words: str, input: bytes = b"", ok: Container[int] = (0,), seconds: float | None = None
    ) -> Output:
        """Runs a command that only reads. It takes no lock, and runs no program that the repository names."""
        at = next(index for index, word in enumerate(words) if not word.startswith("-"))
        drivers = {} if words[at] in _WITHOUT_DRIVERS else _disabled_drivers(self)
        words = (*words[: at + 1], *_SAFE_OPTIONS.get(words[at], ()), *words[at + 1 :])
        with self.using(NO_FETCH, NO_PROGRAMS | drivers).started(*words, only_reads=True) as process:
            return finish(process, input, ok, seconds or self.seconds)

    def run(
        self, *words: str, input: bytes = b"", ok: Container[int] = (0,), seconds: float | None = None
    ) -> Output:
        """Runs a command to its end. Raises GitFailed unless its exit status is in `ok`."""
        with self.started(*words) as process:
            return finish(process, input, ok, seconds or self.seconds)

    @contextmanager
    def started(self, *words: str, only_reads: bool = False) -> Iterator["Popen[bytes]"]:
        """A running git with three pipes. If it still runs when the block ends, it is stopped with its children.

        A dashboard reads all day, so a command that only reads is logged only if it fails.
        """
        from subprocess import PIPE, Popen

        settings = [
            word for key, value in {**_ALWAYS, **self.config}.items() for word in ("-c", f"{key}={value}")
        ]
        variables = {name: value for name, value in os.environ.items() if name not in _DROPPED}
        began = time.monotonic()
        try:
            # In a session of its own, neither git nor a signer that it starts can open the terminal.
            process = Popen(
                ["git", "--no-pager", "--no-optional-locks", *settings, *words],
                cwd=self.folder,
                env={**variables, **_NO_PROMPT, **self.env},
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                start_new_session=True,
            )
        except OSError as error:
            cause = (
                f"{error.filename}: {error.strerror}"
                if error.filename not in (None, "git")
                else error.strerror
            )
            log.ran(("git", *words), self.folder, f"cannot be run: {cause}", began)
            raise GitFailed(f"git cannot be run: {cause}") from error
        failure = ""
        with process:
            try:
                yield process
            except GitFailed as error:
                failure = f", {error}"
                raise
            finally:
                if process.returncode is None:
                    _stop(process)
                if failure or not only_reads:
                    log.ran(("git", *words), self.folder, f"exit {process.wait()}{failure}", began)


def finish(
    process: "Popen[bytes]", input: bytes = b"", ok: Container[int] = (0,), seconds: float | None = None
) -> Output:
    """Gives a started git its last input and waits for its end."""
    from subprocess import TimeoutExpired

    seconds = seconds or SECONDS
    try:
        printed, complaint = process.communicate(input, seconds)
    except TimeoutExpired as error:
        raise GitFailed(f"git took over {seconds:g} s") from error
    if process.returncode not in ok:
        said = " ".join(complaint.decode(errors="replace").split())[-300:]
        raise GitFailed(said or f"git ended with status {process.returncode}")
    return Output(process.returncode, printed)


def exchange(process: "Popen[bytes]", request: bytes, is_whole: Callable[[bytes], bool]) -> bytes | None:
    """Gives a started git a short request and reads its answer, leaving it running. None if it ends instead."""
    import selectors

    assert process.stdin and process.stdout
    with suppress(BrokenPipeError):
        os.write(process.stdin.fileno(), request)
    answer, deadline = b"", time.monotonic() + SECONDS
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ)
        while not is_whole(answer):
            if not selector.select(deadline - time.monotonic()):
                raise GitFailed(f"git took over {SECONDS:g} s to answer")
            if not (more := os.read(process.stdout.fileno(), 1 << 16)):
                return None
            answer += more
    return answer


def version(folder: Path) -> tuple[int, ...]:
    """Its first two numbers."""
    return tuple(map(int, Git(folder).look("version").text.split()[2].split(".")[:2]))


def _stop(process: "Popen[bytes]") -> None:
    from subprocess import TimeoutExpired

    # On SIGTERM git removes its lock files, which it cannot do on SIGKILL.
    with suppress(OSError, TimeoutExpired):
        os.killpg(process.pid, signal.SIGTERM)
        process.wait(2)
    with suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL)


def _disabled_drivers(git: Git) -> dict[str, str]:
    """Settings that switch off the filters and merge drivers of the repository's own config."""
    pattern = r"^(filter\..*\.(clean|smudge|process)|merge\..*\.driver)$"
    found = git.look("config", "-z", "--show-scope", "--name-only", "--get-regexp", pattern, ok=(0, 1)).fields
    settings = {}
    for scope, key in zip(found[::2], found[1::2], strict=True):
        if scope in ("system", "global"):
            continue
        if "=" in key:
            raise GitFailed(f"git's setting {key} names a program, and cannot be switched off")
        if key.startswith("merge."):
            settings[key] = "false"
        else:
            settings |= {key: "", f"{key.rpartition('.')[0]}.required": "false"}
    return settings
