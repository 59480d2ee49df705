"""Finds the files that a check is made of: its scripts, and the settings of what it runs."""

import json
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from nexus_tui.core.work.guard.layouts import SCRIPT_SUFFIX

_RUNNER_SETTINGS = re.compile(
    rf"""(^|/)(
        conftest\.py | \.?pytest\.(ini|toml) | tox\.(ini|toml) | noxfile\.py | \.coveragerc | sitecustomize\.py
        | (jest|vitest|playwright|cypress|ava)\.(config|setup|workspace)\.({SCRIPT_SUFFIX}|json) | karma\.conf\.js
        | \.(mocharc|nycrc|c8rc)(\.\w+)? | \.rspec | (spec|test|rails)_helper\.rb | \.config/nextest\.toml
        | \.cargo/config(\.toml)? | \.mvn/maven\.config | junit-platform\.properties | testng\.xml
        | (run[-_]?)?(tests?|check)\.sh | run[-_]?tests\.py | (scripts?|bin)/(run[-_]?)?(tests?|check)(\.\w+)?
        | \.pre-commit-config\.yaml | \.(husky|githooks)/pre-commit
    )$ | ^(pytest|unittest)(\.py|/__\w+__\.py)$""",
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
_MOST_COMMANDS = 2000


class CheckFiles:
    """The files that a check command is made of."""

    def __init__(
        self, command: Sequence[str], read: Callable[[str], str] = lambda _: "", folder: str = "."
    ) -> None:
        """`read` gives a file's text, or nothing. With it, the scripts that the command leads to count too.

        The command runs in `folder`. All paths start at the top of the repository.
        """

        def from_top(path: str) -> str:
            return posixpath.normpath(posixpath.join(folder, path))

        self.folder = folder
        commands = [*_commands(command)]
        self.scripts = {from_top(word) for words in commands for word in _scripts(words)}
        seen = {tuple(words) for words in commands}
        for words in commands:
            new = [
                each for each in _called(words, lambda path: read(from_top(path))) if tuple(each) not in seen
            ]
            if len(commands) < _MOST_COMMANDS:
                seen.update(map(tuple, new))
                commands += new
        # Further down, any other kind of script may be the source itself.
        self.scripts |= {from_top(script) for words in commands for script in _shell_scripts(words)}
        self.words = {posixpath.basename(word) for words in commands for word in words}
        self._read = [pattern for program, pattern in _READ_BY.items() if program in self.words]

    def has_settings_in(self, path: str) -> bool:
        name = posixpath.basename(path)
        return bool(_RUNNER_SETTINGS.search(path)) or any(re.fullmatch(each, name) for each in self._read)


def _commands(words: Sequence[str]) -> Iterator[Sequence[str]]:
    """The command, or those in the script that it gives to a shell."""
    if len(words) < 3 or not (words[0].endswith("sh") and re.fullmatch(r"-\w*c", words[-2])):
        yield words
    else:
        yield from _in_script(words[-1])


def _called(words: Sequence[str], read: Callable[[str], str]) -> Iterator[Sequence[str]]:
    """The commands in a target of the Makefile, in a script of package.json, or in a shell script."""
    program, names = next(iter(words), ""), [each for each in words[1:] if not each.startswith("-")]
    if program == "make":
        rules = re.findall(r"(?m)^(\w[^:=\n]*):(?!=)(.*)((?:\n\t.*)*)", read("Makefile"))
        for at, (targets, needed, recipe) in enumerate(rules):
            if {*names} & {*targets.split()} if names else at == 0:
                yield from (("make", each) for each in needed.split())
                yield from _in_script(re.sub(r"\t[@+-]*", "", recipe.replace("$(MAKE)", "make")))
    elif program in ("npm", "pnpm", "yarn", "bun"):
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            scripts = json.loads(read("package.json"))["scripts"]
            yield from _in_script("\n".join(scripts.get(name, "") for name in names))
    for script in _shell_scripts(words):
        yield from _in_script(read(script))


def _shell_scripts(words: Sequence[str]) -> Iterator[str]:
    return (each for each in _scripts(words) if re.search(r"\.(ba)?sh$|/[\w-]+$", each))


def _in_script(text: str) -> Iterator[Sequence[str]]:
    for part in filter(str.strip, re.split(r"[;&|()\n]", re.sub(r"(?m)^\s*#.*", "", text))):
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
