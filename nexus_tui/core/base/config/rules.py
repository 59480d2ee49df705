"""The kinds of value that a setting can take, each with the words that describe it to the user."""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import field, fields
from typing import Any, NamedTuple, TypeVar, get_args

from nexus_tui.core.base.config.typed import words_of

T = TypeVar("T")


class Rule(NamedTuple):
    accepts: Callable[[Any], bool]
    wanted: str
    private: bool = False
    """A wrong value may be a secret, so it is never repeated."""
    split: Callable[[str], Sequence[str]] | None = None
    """With it, one text may stand for the list of words."""

    def read(self, value: Any) -> Any:
        """The value as it is used, or None if it is not accepted."""
        if self.split and isinstance(value, str):
            try:
                value = list(self.split(value))
            except ValueError:
                return None
        if not self.accepts(value):
            return None
        return tuple(value) if isinstance(value, list) else value


def setting(default: T, rule: Rule) -> T:
    """Declares a dataclass field as a setting of that name."""
    return field(default=default, metadata={"rule": rule})


def rules_of(table: Any) -> dict[str, Rule]:
    """The settings that a dataclass declares, by name."""
    return {each.name: each.metadata["rule"] for each in fields(table) if "rule" in each.metadata}


def one_of(literal: Any) -> Rule:
    choices = get_args(literal)
    return Rule(lambda value: value in choices, " or ".join(f'"{choice}"' for choice in choices))


def whole_from(least: int) -> Rule:
    return Rule(lambda value: type(value) is int and least <= value < 10**9, f"a whole number from {least}")


def like(pattern: str, wanted: str, *, private: bool = False) -> Rule:
    return Rule(lambda value: isinstance(value, str) and bool(re.fullmatch(pattern, value)), wanted, private)


def _are_words(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(word, str) and "\0" not in word for word in value)


FLAG = Rule(lambda value: isinstance(value, bool), "true or false")
AMOUNT = Rule(lambda value: type(value) in (int, float) and 0 < value < 10**7, "a number above 0")
NAME = like(r"\S.*", "a name in quotes")
WORDS = Rule(_are_words, "words in one text or in a list", True, shlex.split)
COMMAND = Rule(
    lambda value: _are_words(value) and bool(value and value[0]),
    'a command like "make test", with every quote closed, or a list of its words',
    True,
    words_of,
)
BEGINNINGS = Rule(
    lambda value: _are_words(value) and all(map(str.strip, value)),
    'a list of the first words of commands, like ["pytest", "make test"]',
    True,
    lambda one: [one],
)
PATTERNS = Rule(_are_words, 'a list of paths as in .gitignore, like ["db/migrations/"]', split=shlex.split)
FOLDERS = Rule(
    lambda value: _are_words(value) and all(each.startswith(("/", "~")) for each in value),
    'a list of full paths, like ["~/.cache/uv"]',
    split=shlex.split,
)
VARIABLE = like(r"[A-Za-z_]\w*", "the name of a variable, not the key itself", private=True)
VARIABLE_NAMES = Rule(
    lambda value: _are_words(value) and all(map(VARIABLE.accepts, value)),
    'a list of the names of variables, like ["GITHUB_TOKEN"]',
    True,
)
VARIABLES = Rule(
    lambda value: (
        isinstance(value, dict) and VARIABLE_NAMES.accepts([*value]) and _are_words([*value.values()])
    ),
    'variables with their values in quotes, like { CI = "1" }',
    True,
)

# A terminal sends ctrl+h, ctrl+i and ctrl+m as Backspace, Tab and Enter.
_KEY = re.compile(
    r"[^\s\x00-\x1f\x7f]|(?!ctrl\+[him]$)((ctrl|alt|shift)\+)*(\w|f[0-9]{1,2}|space|enter|escape|tab|backspace|delete|insert|home|end"
    r"|pageup|pagedown|up|down|left|right)"
)
KEYS = Rule(
    lambda value: (
        _are_words(keys := value if isinstance(value, list) else [value])
        and bool(keys)
        and all(map(_KEY.fullmatch, keys))
    ),
    'a key such as "D", "space", "f2" or "ctrl+o", or a list of them',
)
