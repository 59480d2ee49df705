"""Reads what failed from the output of a check."""

import re

from nexus_tui.core.base.text import some_of

_COLOURS = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
# It is compiled at its first use, since the dashboard imports this before its first paint.
_TEST = r"""(?x)(?:
        (?:FAILED|ERROR)\ (?P<pytest>[\w./][^\s\[]*(?:\[.*?\](?=\ -\ |$))?)(?:\ -\ .*)?
      | (?:FAIL|ERROR):\ (?P<unittest>test\S*)(?:\ .*)?
      | \s*---\ FAIL:\ (?P<go>\S+).*
      | test\ (?P<cargo>.+)\ \.\.\.\ FAILED
      | ----\ (?P<cargo_output>.+)\ stdout\ ----
      | \s*●\ (?!Console$)(?P<jest>.+)
      | \s*FAIL\ +(?P<vitest>\S+\ >\ .+)
      | \s*✖\ (?!failing\ tests:|\d+\ problem)(?P<node>.+?)(?:\ \([\d.]+m?s\))?
      | \s*not\ ok\ \d+\ (?:-\ )?(?P<tap>[^\#]+?)\s*(?:\#\ (?!TODO).*)?
      | rspec\ (?P<rspec>\S+)\ \#.*
      | \[ERROR\]\ {3}(?P<maven>\w+\.\w+)[:\ ].*
      | (?P<gradle>\S+\ >\ .+)\ FAILED
      | \s+Failed\ (?P<dotnet>\S+)\ \[.*
      | \[\ \ FAILED\ \ \]\ (?P<gtest>\w\S*\.\S+).*
    )$"""
_COMPLAINT = re.compile(
    r"\S+[:(]\d+[\d:,)]*:? +(?!warning|note|in \S+$)\S|error(\[\w+\])?: |[\w.]*(Error|Exception): "
)
_PYTEST_MARGIN = re.compile(r"(?m)^E {3,}")
# These say only that something before them failed.
_WRAPPER = re.compile(
    r"make(\[\d+\])?: (\*\*\*|Leaving)|npm (ERR!|error)|\s*ELIFECYCLE|error Command failed|\s*$"
)
_VARYING = re.compile(r"/\S+|\d+")
_NAMED = 3
_MOST_LINES, _LINE_CHARS = 100, 300
_COMPARED_CHARS = 300


class FailureLines:
    """Collects the lines that name a failing test, since only the end of a long output is kept."""

    def __init__(self) -> None:
        self._found: dict[str, str] = {}
        self._rest = ""

    def feed(self, text: str) -> None:
        *lines, rest = (self._rest + text).split("\n")
        self._rest = rest[:_LINE_CHARS]
        for line in lines:
            if len(self._found) < _MOST_LINES and (name := _failed_test(line)):
                self._found.setdefault(name, line[:_LINE_CHARS])

    def added_to(self, end: str) -> str:
        named = failed_tests(end)
        lost = [line for name, line in self._found.items() if name not in named]
        return "\n".join([*lost, "…", end]) if lost else end


def _failed_test(line: str) -> str | None:
    """The test's name, if the line is one by which a common test runner reports a failure."""
    found = re.match(_TEST, _COLOURS.sub("", line[:_LINE_CHARS]).rstrip())
    return found[found.lastgroup] if found and found.lastgroup else None


def failed_tests(output: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(_failed_test, output.splitlines()))))


def what_failed(output: str) -> str:
    """The tests that failed, else the first error of a compiler or a linter, else the last line."""
    if tests := failed_tests(output):
        return some_of(tests, _NAMED)
    plain = _PYTEST_MARGIN.sub("", _COLOURS.sub("", output))
    lines = [line.strip() for line in plain.splitlines() if not _WRAPPER.match(line)]
    return next(filter(_COMPLAINT.match, lines), lines[-1] if lines else "")


def fails_alike(output: str, earlier: str) -> bool:
    """No test fails that did not fail earlier. Where none is named, the two end with the same words."""
    if tests := failed_tests(output):
        return set(tests) <= set(failed_tests(earlier))
    return gist(output) == gist(earlier)


def gist(output: str) -> str:
    """The same for failures that differ only in times, ids and folders."""
    return "\n".join(sorted(failed_tests(output))) or _VARYING.sub("", output.strip())[-_COMPARED_CHARS:]
