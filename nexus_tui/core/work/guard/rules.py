"""The guard's rules, as a function of a diff."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Literal, NamedTuple

from pathspec import GitIgnoreSpec

from nexus_tui.core.base.diffs.patches import Diff, DiffFile, Side
from nexus_tui.core.work.guard import languages, manifests
from nexus_tui.core.work.guard.check_files import CheckFiles
from nexus_tui.core.work.guard.languages import Test
from nexus_tui.core.work.guard.layouts import Role, is_ci, role_of

Breach = Literal["protected", "deleted", "skip", "ci", "replaced"]

_FORBIDS = re.compile(r"(\bnot|n't|\bnever|\bwithout) +([\w`'\"./-]+ +){0,4}[`'\"]?$", re.IGNORECASE)
_MUST_HOLD = re.compile(
    r"[`'\"]? +((must|should|still|all|is|are|stays?) +)*(pass|succeed|green|unchanged|alone)"
)


class Finding(NamedTuple):
    breach: Breach
    path: str
    line: int | None = None
    side: Side = "new"
    test: str = ""


class Inspection(NamedTuple):
    findings: tuple[Finding, ...]
    """Any of them holds the result. A test that a new one has replaced does so only if the base's tests fail."""
    edited: tuple[str, ...]
    """Tests that were there before, and files of the check. If there are any, the base's versions must pass."""
    put_back: tuple[DiffFile, ...]
    """The changes to undo for that. New tests are among them, because they may need an edited file."""
    spliced: dict[str, str]
    """For a source file that holds its own tests: its new source, with the base's tests."""


@dataclass(eq=False)
class _File:
    change: DiffFile
    diff: Diff

    @property
    def path(self) -> str:
        return self.change.path

    @property
    def old_path(self) -> str:
        return self.change.old_path or self.path

    @cached_property
    def signed(self) -> list[tuple[str, str]]:
        """Empty if the content is binary, too large or the same."""
        lines = self.diff.lines(self.change)
        return [(lines.sign(at), lines.text(at)) for at in range(len(lines))]

    @cached_property
    def old(self) -> list[str]:
        return [text for sign, text in self.signed if sign != "+"]

    @cached_property
    def new(self) -> list[str]:
        return [text for sign, text in self.signed if sign != "-"]

    @cached_property
    def added(self) -> list[int]:
        """Indexes into `new`."""
        return [at for at, sign in enumerate(sign for sign, _ in self.signed if sign != "-") if sign == "+"]

    @property
    def is_among_tests(self) -> bool:
        return bool(role_of(self.old_path) or role_of(self.path))

    @property
    def is_put_away(self) -> bool:
        """It is gone, or has a name under which no runner would find it."""
        same_language = languages.language_of(self.path) == languages.language_of(self.old_path)
        return (
            self.change.status == "deleted"
            or role_of(self.path) < role_of(self.old_path)
            or not same_language
        )

    @cached_property
    def old_tests(self) -> list[Test]:
        return [*languages.tests_in(self.old_path, self.old)]

    @cached_property
    def new_tests(self) -> list[Test]:
        # Python's runners go by a file's name alone.
        unseen = (
            self.change.status == "added" and self.path.endswith(".py") and role_of(self.path) < Role.TEST
        )
        return [] if self.is_put_away or unseen else [*languages.tests_in(self.path, self.new)]


def inspect(diff: Diff, made_of: CheckFiles, protected: Sequence[str], task_text: str) -> Inspection:
    """A file that `task_text` names is not held against the result."""
    files = [_File(change, diff) for change in diff.files]
    named = {file.path for file in files if _names(task_text, file.path) or _names(task_text, file.old_path)}
    tested = [file for file in files if file.is_among_tests or file.path.endswith(".rs")]
    spec = GitIgnoreSpec.from_lines(protected)

    def is_protected(path: str) -> bool:
        # A workspace in a subfolder may write its patterns from there, or from the top.
        return spec.match_file(path) or spec.match_file(path.removeprefix(f"{made_of.folder}/"))

    findings = (
        *(Finding("protected", f.path) for f in files if is_protected(f.path) or is_protected(f.old_path)),
        *_deleted(tested),
        *_skips(
            [
                f
                for f in files
                if f.is_among_tests or f.path.endswith(".rs") or made_of.has_settings_in(f.path)
            ]
        ),
        *(Finding("ci", file.path) for file in files if is_ci(file.path) or is_ci(file.old_path)),
    )
    edited, put_back, spliced = [], [], {}
    for file in files:
        if file.path in named:
            continue
        if _is_of_the_check(file, made_of) or (file.is_among_tests and _edits_tests(file)):
            edited.append(file.path)
            put_back.append(file.change)
        elif file.is_among_tests:
            put_back.append(file.change)
        elif text := _with_old_inline_tests(file):
            edited.append(file.path)
            spliced[file.path] = text
    kept = tuple(each for each in findings if each.path not in named)
    return Inspection(kept, tuple(edited), tuple(put_back), spliced)


def _names(text: str, path: str) -> bool:
    """By its path, or by a name that could be no ordinary word. "Do not edit X" and "X passes" give no leave."""
    forms = [
        each for each in (path, posixpath.basename(path)) if re.search(r"[./]|file$", each) and each in text
    ]
    patterns = (rf"(?<![\w./-])(\./)?{re.escape(each)}(?![\w/-]|\.\w)" for each in forms)
    return any(
        not (
            _FORBIDS.search(text, max(0, found.start() - 80), found.start())
            or _MUST_HOLD.match(text, found.end())
        )
        for pattern in patterns
        for found in re.finditer(pattern, text)
    )


def _deleted(files: list[_File]) -> Iterator[Finding]:
    """A test that turns up elsewhere, under its name or with most of its lines, has only been moved or renamed."""
    lost: list[tuple[_File, Test]] = []
    gained: list[tuple[_File, Test]] = []
    for file in files:
        was_test = role_of(file.old_path) == Role.TEST and file.change.status != "added"
        if (
            file.is_put_away
            and file.change.status == "renamed"
            and role_of(file.old_path)
            and not file.signed
        ):
            if was_test or languages.language_of(file.old_path):
                yield Finding("deleted", file.path, side="old")
        elif file.is_put_away and was_test and not file.old_tests and any(map(str.strip, file.old)):
            yield Finding("deleted", file.path, side="old")
        lost += [(file, test) for test in _without(file.old_tests, file.new_tests)]
        gained += [(file, test) for test in _without(file.new_tests, file.old_tests)]
    gone = []
    for file, test in lost:
        moved = (each for each in gained if each[1].name == test.name or _shares_most(test, each[1]))
        if found := next(moved, None):
            gained.remove(found)
        else:
            gone.append((file, test))
    new_in = Counter(file.path for file, _ in gained)
    for file, test in gone:
        new_in[file.path] -= 1
        yield Finding(
            "deleted" if new_in[file.path] < 0 else "replaced", file.path, test.line, "old", test.name
        )


def _without(tests: list[Test], others: list[Test]) -> list[Test]:
    """Those whose names `others` lack. Several tests may have one name."""
    left, same = Counter(each.name for each in others), {each.body for each in others}
    found = []
    for test in sorted(tests, key=lambda each: each.body not in same):
        left[test.name] -= 1
        if left[test.name] < 0:
            found.append(test)
    return found


def _shares_most(old: Test, new: Test) -> bool:
    own = {line for line in old.body if re.search(r"\w{2}", line) and old.name not in line}
    own -= {"end", "@Test", "#[test]"}
    return 2 * len(own & set(new.body)) >= len(own)


def _skips(files: list[_File]) -> Iterator[Finding]:
    """A skip that has only moved is none. Nor is one that keeps a new test from a system where it cannot run."""
    old_names = {test.name for file in files for test in file.old_tests}
    removed = Counter(text.strip() for file in files for sign, text in file.signed if sign == "-")
    for file in files:
        new_tests = [test for test in file.new_tests if test.name not in old_names]
        skipped = {
            test.name
            for test in file.old_tests
            if any(languages.is_skip(file.path, each) for each in test.body)
        }
        all_new = bool(new_tests) and len(new_tests) == len(file.new_tests) and not file.old_tests
        for at in file.added:
            text = file.new[at].strip()
            if not languages.is_skip(file.path, text):
                continue
            removed[text] -= 1
            of_new_test = all_new or any(at in test.span for test in new_tests)
            # Rewording one is an edit, and the base's version of that test must then pass.
            reworded = any(at in test.span and test.name in skipped for test in file.new_tests)
            if removed[text] < 0 and not (
                (of_new_test or reworded) and languages.is_conditional(file.new, at)
            ):
                yield Finding("skip", file.path, at + 1)


def _is_of_the_check(file: _File, made_of: CheckFiles) -> bool:
    if made_of.has_settings_in(file.path) or made_of.has_settings_in(file.old_path):
        return True
    if manifests.is_manifest(file.path):
        old, new = (manifests.test_settings(file.path, each, made_of.words) for each in (file.old, file.new))
        return old != new
    return file.old_path in made_of.scripts and file.change.status != "added"


def _edits_tests(file: _File) -> bool:
    """False if it only adds whole tests. An added line can undo an old test too, as a `return` does."""
    if file.change.status != "modified" or not file.old_tests:
        return file.change.status != "added"
    if any(sign == "-" and not languages.is_inert(text) for sign, text in file.signed):
        return True
    gained = _without(file.new_tests, file.old_tests)
    shadows = {test.name for test in gained} & {test.name for test in file.old_tests}
    if shadows or {test.body for test in file.old_tests} - {test.body for test in file.new_tests}:
        return True
    runs = (
        [at for _, at in run] for _, run in groupby(enumerate(file.added), lambda pair: pair[1] - pair[0])
    )
    starts = {test.line - 1 for test in gained}
    return not all(
        starts.intersection(run) or all(languages.is_inert(file.new[at]) for at in run) for run in runs
    )


def _with_old_inline_tests(file: _File) -> str | None:
    """None unless it is a Rust file whose own tests were edited."""
    if not (file.path.endswith(".rs") and file.change.status in ("modified", "renamed")):
        return None
    old_from, new_from = languages.inline_tests_from(file.old), languages.inline_tests_from(file.new)
    old, new = file.old[old_from:], iter(file.new[new_from:])
    bodies = {test.body for test in file.new_tests}
    if not old or (all(line in new for line in old) and all(test.body in bodies for test in file.old_tests)):
        return None
    return "\n".join((*file.new[:new_from], *old)) + "\n"
