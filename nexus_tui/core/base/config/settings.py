"""What each setting of `config.toml` may be."""

import re
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple, get_args

PresetName = Literal["claude", "codex", "opencode", "gemini"]
SECTIONS = {
    "overview": "Every setting in force, and where it came from.",
    "dashboard": "How the dashboard looks.",
    "agents": "The programs that do the work. With none, starting a run offers those on PATH.",
    "judge": "The model that checks results. With none, you are the judge.",
    "runs": "How many agents work at once, and for how long.",
    "workspaces": "Each project's own check command.",
    "keys": "The keys that you have changed.",
}


class Rule(NamedTuple):
    accepts: Callable[[Any], bool]
    wanted: str
    private: bool = False
    """A wrong value may be a secret, so it is never repeated."""


Rules = Mapping[str, Rule]


def _one_of(*choices: str) -> Rule:
    return Rule(lambda value: value in choices, " or ".join(f'"{choice}"' for choice in choices))


def _whole(least: int) -> Rule:
    return Rule(lambda value: type(value) is int and least <= value < 10**9, f"a whole number from {least}")


def _like(pattern: str, wanted: str, *, private: bool = False) -> Rule:
    return Rule(lambda value: isinstance(value, str) and bool(re.fullmatch(pattern, value)), wanted, private)


def _are_words(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(word, str) and "\0" not in word for word in value)


_FLAG = Rule(lambda value: isinstance(value, bool), "true or false")
_AMOUNT = Rule(lambda value: type(value) in (int, float) and 0 < value < 10**7, "a number above 0")
_NAME = _like(r"\S.*", "a name in quotes")
_COMMAND = Rule(
    lambda value: _are_words(value) and bool(value and value[0]),
    'a list of words, like ["make", "test"]',
    True,
)

DASHBOARD: Rules = {
    "theme": _one_of("auto", "dark", "light"),
    "ascii": _FLAG,
    "quiet_minutes": _AMOUNT,
    "gather": _one_of("all", "worktrees", "none"),
    "notify": _one_of("bell", "osc9", "osc777", "off"),
    "title": _FLAG,
}
AGENT: Rules = {
    "preset": _one_of(*get_args(PresetName)),
    "command": _COMMAND,
    "args": Rule(_are_words, "a list of words", True),
    "timeout_minutes": _AMOUNT,
}
JUDGE: Rules = {
    "provider": _one_of("openai", "anthropic", "agent"),
    "model": _NAME,
    "agent": _NAME,
    "base_url": _like(r"https?://\S+", "an address that starts with http:// or https://", private=True),
    "api_key_env": _like(r"[A-Za-z_]\w*", "the name of a variable, not the key itself", private=True),
    "timeout_seconds": _AMOUNT,
    "retries": _whole(0),
    "max_tokens": _whole(1),
    "response_chars": _whole(1),
    "transcript_chars": _whole(1),
}
RUNS: Rules = {"at_once": _whole(1), "timeout_minutes": _AMOUNT, "external_timeout_minutes": _AMOUNT}
WORKSPACE: Rules = {"check": _COMMAND, "check_timeout_minutes": _AMOUNT}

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
