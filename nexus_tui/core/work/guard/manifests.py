"""A project's manifest lists its dependencies too. Only a change to its test settings is the guard's concern."""

import json
import posixpath
import re
from collections.abc import Collection, Sequence

_SECTIONED = ("pyproject.toml", "setup.cfg", "Cargo.toml")
_BUILD_FILES = ("pom.xml", "build.gradle", "build.gradle.kts", "gradle.properties", "CMakeLists.txt")
_TEST_SECTION = re.compile(
    r"\[+(tool[.:](pytest|tox|coverage|poe|.*scripts)|coverage:|tox:|test\]|lib\]|bin\])"
)
_TEST_KEY = re.compile(r"\s*(autotests|default-members|pytest\.[\w.]+)\s*=")
_BUILD_SETTING = re.compile(
    r"skip|exclude|include|ignoreFail|FailureIgnore|enabled|onlyIf|surefire|_test", re.I
)
_PACKAGE_KEYS = ("scripts", "jest", "mocha", "ava", "vitest", "nyc", "c8")


def is_manifest(path: str) -> bool:
    return posixpath.basename(path) in (*_SECTIONED, *_BUILD_FILES, "package.json")


def test_settings(path: str, lines: Sequence[str], programs: Collection[str]) -> object:
    """Something that is equal for two versions if they test alike. `programs` are the words of the check."""
    name = posixpath.basename(path)
    if name in _BUILD_FILES:
        return [line.strip() for line in lines if _BUILD_SETTING.search(line)]
    if name in _SECTIONED:
        return _sections(lines, programs)
    try:
        package = json.loads("\n".join(lines).lstrip("\ufeff") or "{}")
        return [package.get(key) for key in _PACKAGE_KEYS]
    except (ValueError, AttributeError, RecursionError):
        return lines


def _sections(lines: Sequence[str], programs: Collection[str]) -> list[str]:
    found, inside = [], False
    for line in lines:
        if header := re.match(r"\s*\[+(?:tool[.:])?([\w-]+)[^=,]*\]\s*(#.*)?$", line):
            inside = bool(_TEST_SECTION.match(line.strip())) or header[1] in programs
        if (inside or _TEST_KEY.match(line)) and line.strip():
            found.append(line.strip())
    return found
