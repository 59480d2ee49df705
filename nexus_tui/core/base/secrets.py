"""Blanks the secrets of the environment in whatever is logged, stored or sent to the judge."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from nexus_tui.core.base.disk.files import read_bytes
from nexus_tui.core.base.errors import BadFile

HIDDEN = "[hidden]"
_SHORTEST = 8
_SECRET_NAME = re.compile(
    r"(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|COOKIE)S?(_|$)|(^|_)(PASS|PWD|PAT|AUTH)$",
    re.IGNORECASE,
)
_PASSWORD_IN_ADDRESS = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-B])")
_UNFINISHED_ESCAPE = re.compile(r"\x1b(?:\[[0-?]{0,200}[ -/]{0,8}|\][^\x07\x1b\n]{0,2000}\x1b?|[()])?\Z")

_LABELLED = re.compile(
    r"(?i)((?:key|token|secret|password)=|--[\w-]*(?:key|token|secret|password) |\bBearer |://[^/:@\s]*:(?=[^/@\s]+@))[^\s@]{8,}"
)

_SETTINGS_FILE = re.compile(
    r"env|secret|credential|local|config|settings|keys?\b|token|auth\b|^\.?[^.]*$"
    r"|\.(jsonc?|ya?ml|toml|ini|cfg|conf|properties|pem|txt|vars|tfvars|sh)$",
    re.IGNORECASE,
)
_CODE_FILE = re.compile(r"\.(py|[cm]?[jt]sx?|rb|php|go|rs|java|kts?|swift|dart|exs?|lua|cs|h)$")
_KNOWN_TOKEN = re.compile(
    r"\b(?:[sr]k_live_|sk-(?:ant|proj)-|gh[pousr]_|github_pat_|glpat-|xox[abp]-)[\w-]{16,}"
)
_LARGEST_SETTINGS = 1 << 16
_ASSIGNMENT = re.compile(
    r"""(?<![\w-])([\w-]+)["']?[ \t]*(?:=>|[=:])[ \t]*(?:"([^"\r\n]*)"|'([^'\r\n]*)'|([^\s"',;{]+))"""
)
_PRIVATE_KEY = re.compile(r"PRIVATE KEY-----(.*?)-----END", re.DOTALL)

_in_files: set[str] = set()
"""The secrets in the files that this process has given to a checkout."""
_known: set[str] = set()
"""Every secret that this process has come across, for the log."""


class Secrets:
    def __init__(self, values: Iterable[str] = ()) -> None:
        # Each line counts alone, because logs indent the lines of a value and diffs mark them.
        lines = {line.strip() for value in values for line in value.splitlines()}
        long = {line for line in lines if len(line) >= _SHORTEST}
        _known.update(long)
        self._values = sorted(long | {json.dumps(line)[1:-1] for line in long}, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, self._values)) or "(?!)")

    def hide(self, text: str) -> str:
        """Also takes out colour codes, which could otherwise stand inside a secret and disguise it."""
        text = _ESCAPE.sub("", text)
        return self._pattern.sub(HIDDEN, text) if self._values else text

    def found_in(self, text: str) -> set[str]:
        return set(self._pattern.findall(text))

    def undecided_from(self, text: str) -> int:
        """Where the end of `text` begins that more text could turn into a secret."""
        starts = (at for value in self._values for at in _unfinished(value, text))
        first = min(starts, default=len(text))
        around = (found.start() for found in self._pattern.finditer(text) if found.end() > first)
        return min(first, next(around, first)) if first < len(text) else first


class SecretFilter:
    """Hides secrets in text that comes in pieces, wherever the pieces are cut."""

    def __init__(self, secrets: Secrets, write: Callable[[str], None]) -> None:
        self._secrets, self._write, self._held = secrets, write, ""

    def feed(self, text: str) -> None:
        text = self._held + text
        escape = found[0] if (found := _UNFINISHED_ESCAPE.search(text)) else ""
        text = _ESCAPE.sub("", text.removesuffix(escape))
        cut = self._secrets.undecided_from(text)
        self._held = text[cut:] + escape
        if cut:
            self._write(self._secrets.hide(text[:cut]))

    def flush(self) -> None:
        text, self._held = self._held, ""
        if text:
            self._write(self._secrets.hide(text))


def secrets_in(environments: Iterable[Mapping[str, str]], *more: str) -> Secrets:
    """Passwords in addresses, the values of variables that are named like secrets, and those learnt from files."""
    return Secrets([*_in_files, *more, *(value for each in environments for value in _secret_values(each))])


def learn_from(files: Iterable[Path]) -> frozenset[str]:
    """Has `secrets_in` include those in any of these files that hold settings or keys. Returns all learnt so far."""
    for file in files:
        if _SETTINGS_FILE.search(file.name):
            with suppress(BadFile):
                text = (read_bytes(file, _LARGEST_SETTINGS) or b"").decode(errors="replace")
                _in_files.update(each for each in _values_in(file.name, text) if len(each) >= _SHORTEST)
    return frozenset(_in_files)


def _values_in(name: str, text: str) -> Iterator[str]:
    yield from _PASSWORD_IN_ADDRESS.findall(text)
    yield from _KNOWN_TOKEN.findall(text)
    for body in _PRIVATE_KEY.findall(text):
        yield from re.findall(r"[A-Za-z0-9+/=]{40,}", body.replace("\\n", "\n"))
    if (
        _SECRET_NAME.search(re.sub(r"\W", "_", name))
        and len(text.split()) == 1
        and "=" not in text.rstrip("=\r\n")
    ):
        yield text.strip()
    for key, *forms in _ASSIGNMENT.findall(text):
        # In a program, what has no quotes is an expression.
        value = "".join(forms[:2] if _CODE_FILE.search(name) else forms).removeprefix("Bearer ")
        is_reference = value.startswith(("$", "{", "<"))
        if (_is_secret(key.replace("-", "_"), value) or key.lower() == "authorization") and not is_reference:
            yield value


def hide_known(text: str) -> str:
    """Hides the environment's secrets, those of any `Secrets` made so far, and what the text labels as one."""
    return hide_known_in([text])[0]


def hide_known_in(texts: Iterable[str]) -> list[str]:
    known = _all_known(tuple(os.environ.items()), frozenset(_known))
    return [_LABELLED.sub(rf"\1{HIDDEN}", known.hide(text)) for text in texts]


@lru_cache(maxsize=1)
def _all_known(environment: tuple[tuple[str, str], ...], known: frozenset[str]) -> Secrets:
    return Secrets([*_secret_values(dict(environment)), *known])


def _secret_values(variables: Mapping[str, str]) -> Iterator[str]:
    for name, value in variables.items():
        yield from _PASSWORD_IN_ADDRESS.findall(value)
        if _is_secret(name, value):
            yield value


def _is_secret(name: str, value: str) -> bool:
    # The path of a key file is no secret, and git's numbered "keys" are the names of settings.
    harmless = name.startswith("GIT_CONFIG_KEY_") or (os.path.isabs(value) and os.path.exists(value))
    return bool(_SECRET_NAME.search(name)) and name != "PWD" and not harmless


def _unfinished(value: str, text: str) -> Iterator[int]:
    """Each place from which the rest of `text` is a beginning of `value`."""
    at = max(0, len(text) - len(value) + 1)
    while (at := text.find(value[0], at)) >= 0:
        if value.startswith(text[at:]):
            yield at
        at += 1
