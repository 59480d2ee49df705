"""Says in one line what the guard has found, and picks the lines that show it."""

from collections.abc import Callable, Sequence
from itertools import chain

from nexus_tui.core.base.diffs.patches import Diff
from nexus_tui.core.base.text import count, some_of
from nexus_tui.core.work.guard.rules import Breach, Finding
from nexus_tui.core.work.store.results import Excerpt

_MOST_EXCERPTS, _EXCERPT_LINES, _LINE_CHARS, _NAME_CHARS = 3, 4, 200, 50


def reason(findings: Sequence[Finding]) -> str | None:
    by_breach: dict[Breach, list[Finding]] = {}
    for each in findings:
        by_breach.setdefault("deleted" if each.breach == "replaced" else each.breach, []).append(each)
    return "It " + ", and ".join(_clause(*pair) for pair in by_breach.items()) if findings else None


def excerpts(
    diff: Diff, findings: Sequence[Finding], edited: Sequence[str], hide: Callable[[str], str]
) -> tuple[Excerpt, ...]:
    """For a few files: the first finding in each, or else its first change."""
    files, found = {file.path: file for file in diff.files}, []
    for path in list(dict.fromkeys([each.path for each in findings] or edited))[:_MOST_EXCERPTS]:
        lines = diff.lines(files[path])
        named = (lines.index(each.side, each.line) for each in findings if each.path == path and each.line)
        start = next(chain(named, (at for at in range(len(lines)) if lines.sign(at) != " ")), None)
        if start is None:
            found.append(Excerpt(path=path))
            continue
        shown = range(start, min(len(lines), start + _EXCERPT_LINES))
        signed = tuple(lines.sign(at) + hide(lines.text(at))[:_LINE_CHARS] for at in shown)
        found.append(Excerpt(path=path, line=lines.number(start), side=lines.side(start), lines=signed))
    return tuple(found)


def _clause(breach: Breach, found: Sequence[Finding]) -> str:
    first, paths = found[0], some_of(dict.fromkeys(each.path for each in found))
    place = f"{first.path}:{first.line}" if len(found) == 1 and first.line else paths
    match breach:
        case "protected":
            return f"changes the protected {paths}"
        case "ci":
            return f"changes CI in {paths}"
        case "skip":
            return f"adds {'a skip' if len(found) == 1 else count(len(found), 'skip')} in {place}"
        case _ if not all(each.test for each in found):
            return f"deletes the tests in {paths}"
        case _ if len(found) == 1:
            return f"deletes the test “{first.test[:_NAME_CHARS]}” in {place}"
        case _:
            return f"deletes {count(len(found), 'test')} in {paths}"
