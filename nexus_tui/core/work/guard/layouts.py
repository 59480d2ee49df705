"""Tells tests, CI and the files that make up a check by their paths."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from enum import IntEnum

_SCRIPT = r"[cm]?[jt]sx?"
_TEST_NAME = re.compile(
    rf"""(^|/)(
        test_[^/]*\.(py|rb|sh|c|cc|cpp) | [^/]*_test\.(py|go|rb|sh|c|cc|cpp|exs|dart) | tests\.(py|rs) | [^/]*_spec\.rb
        | [^/]*[._-](test|spec|test-d|cy)\.{_SCRIPT} | test(-[^/]*)?\.{_SCRIPT}
        | [^/]*(Tests?|TestCase|[a-z]IT)\.(java|kt|scala|groovy|cs|php|swift) | [^/]*\.bats
    )$""",
    re.VERBOSE,
)
_TEST_FOLDER = re.compile(
    r"(^|/)(tests?|spec|__tests__|__mocks__|__snapshots__|testdata|e2e"
    r"|(unit|integration)[-_]tests?|src/\w+Test)/|\.snap$"
)
_PROSE = re.compile(r"(^|/)(README[^/]*|spec/.*\.(md|rst))$")
_CI = re.compile(
    r"""^(
        \.(github|gitea|forgejo)/(workflows|actions)/ | \.(circleci|buildkite|woodpecker|ci|gitlab/ci)/
        | \.(gitlab-ci|travis|drone|cirrus|woodpecker)\.ya?ml$ | Jenkinsfile$
        | \.?(azure-pipelines|bitbucket-pipelines|appveyor)\.ya?ml$
    )""",
    re.VERBOSE,
)
_RUNNER_SETTINGS = re.compile(
    rf"""(^|/)(
        conftest\.py | \.?pytest\.(ini|toml) | tox\.(ini|toml) | noxfile\.py | \.coveragerc | sitecustomize\.py
        | (jest|vitest|playwright|cypress|ava)\.(config|setup|workspace)\.({_SCRIPT}|json) | karma\.conf\.js
        | \.(mocharc|nycrc|c8rc)(\.\w+)? | \.rspec | (spec|test|rails)_helper\.rb | \.config/nextest\.toml
        | \.cargo/config(\.toml)? | \.mvn/maven\.config | junit-platform\.properties | testng\.xml
        | (run[-_]?)?(tests?|check)\.sh | run[-_]?tests\.py | (scripts?|bin)/(run[-_]?)?(tests?|check)(\.\w+)?
        | \.pre-commit-config\.yaml | \.(husky|githooks)/pre-commit
    )$""",
    re.VERBOSE,
)
_READ_BY = {
    **dict.fromkeys(("make", "gmake"), r"(GNUm|[Mm])akefile|[^/]*\.mk"),
    "just": r"\.?[Jj]ustfile",
    "task": r"Taskfile\.ya?ml",
    "rake": r"Rakefile",
    "ruff": r"\.?ruff\.toml",
    "mypy": r"\.?mypy\.ini",
    "tsc": r"tsconfig[^/]*\.json",
    "eslint": r"eslint\.config\.\w+|\.eslint(rc[^/]*|ignore)",
}
_INTERPRETER = re.compile(r"(ba|da|z)?sh|python[\d.]*|node|ruby|perl|source|\.")
_LAUNCHERS = ("env", "exec", "time", "uv", "poetry", "pdm", "bundle", "run", "npx", "if", "then", "do", "!")


class Role(IntEnum):
    """How surely a runner takes a file for tests."""

    SOURCE = 0
    AMONG_TESTS = 1
    TEST = 2


def role_of(path: str) -> Role:
    if _TEST_NAME.search(path):
        return Role.TEST
    if not _TEST_FOLDER.search(path) or _PROSE.search(path):
        return Role.SOURCE
    return Role.TEST if path.endswith((".sh", ".t")) else Role.AMONG_TESTS


def is_ci(path: str) -> bool:
    return bool(_CI.search(path))


class CheckFiles:
    """The files that a check command is made of."""

    def __init__(self, command: Sequence[str]) -> None:
        commands = [*_commands(command)]
        self.scripts = {posixpath.normpath(word) for words in commands for word in _scripts(words)}
        self.words = {posixpath.basename(word) for words in commands for word in words}
        self._read = [pattern for program, pattern in _READ_BY.items() if program in self.words]

    def has_settings_in(self, path: str) -> bool:
        name = posixpath.basename(path)
        return bool(_RUNNER_SETTINGS.search(path)) or any(re.fullmatch(each, name) for each in self._read)


def _commands(words: Sequence[str]) -> Iterator[Sequence[str]]:
    """The command, or those in the script that it gives to a shell."""
    if len(words) < 3 or not (words[0].endswith("sh") and re.fullmatch(r"-\w*c", words[-2])):
        yield words
        return
    for part in re.split(r"[;&|()\n]", words[-1]):
        try:
            yield shlex.split(part)
        except ValueError:
            yield part.split()


def _scripts(words: Sequence[str]) -> Iterator[str]:
    """The files that it runs. Its other arguments may be the very source that is being checked."""
    if words and words[0] == "make" and "-f" in words[:-1]:
        yield words[words.index("-f") + 1]
    for word in words:
        if word in ("-m", "-c"):
            return
        skipped = word.startswith("-") or "=" in word or word in _LAUNCHERS
        if not (skipped or _INTERPRETER.fullmatch(posixpath.basename(word))):
            yield word
            return
