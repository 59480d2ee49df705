"""Finds the tests in a file's lines, and the marks that switch tests off."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple


class Language(NamedTuple):
    test: str
    """Matches the line that starts a test. Its last group is the name."""
    skip: str
    annotated: str = ""
    """If set, `test` matches an annotation, and this matches the name on a line after it."""


_PYTHON = Language(
    r"(?:async\s+)?def\s+(test\w*)",
    r"\bmark\.(skip|skipif|xfail)\b|\bpytest\.(skip|xfail|importorskip|exit)\(|\bSkipTest\b|\.skipTest\("
    r"|^@(\w+\.)?(skip|skipIf|skipUnless|skipif|xfail|expectedFailure)\b|^collect_ignore|^__test__\s*=\s*False",
)
_JAVASCRIPT = Language(
    r"(?:await\s+)?(?:t\.|Deno\.)?[xf]?(?:it|test|specify)(?:\.\w+)*\s*[(`]\s*(?:([\"'`])(.*?)\1)?",
    r"\b(it|test|describe|context|suite|specify)(\.\w+)*\.(skip|skipIf|runIf|only|todo|failing|fails|fixme)\b"
    r"|^(xit|xtest|xdescribe|xcontext|fit|fdescribe)\s*[(.]|\b(this|t|ctx)\.(skip|todo)\(|^(it|test)\(.*\bskip:",
)
_GO = Language(
    r"func\s+(?:\([^)]*\)\s*)?((?:Test|Example|Fuzz)\w*)", r"\.Skip(f|Now)?\(|^//\s*(go:|\+)build\b"
)
_RUST = Language(
    r"#\[(?:\w+::)*(?:test|rstest)\b",
    r"^#!?\[(ignore\b|cfg_attr\(.*\bignore\b|cfg\((any\(\)|false)\))",
    r"\bfn\s+(\w+)",
)
_JAVA = Language(
    r"@(?:[\w.]+\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory)\b",
    r"@([\w.]+\.)?(Ignore|Disabled\w*|Enabled\w+)\b|\bassume(True|False|That)\(|^@Test\(.*enabled\s*=\s*false",
    r"\b(?:void|fun|Stream<\w+>)\s+(`[^`]+`|\w+)",
)
_RUBY = Language(
    r"def\s+(test_\w*)|[xf]?(?:it|specify|scenario|test|should)[\s(]+(?:([\"'])(.*?)\2|do\b|\{)",
    r"^(skip|pending|omit)\b(?!\s*=)|^(xit|xspecify|xscenario|xdescribe|xcontext|fit|fdescribe|fcontext)\b"
    r"|^(RSpec\.)?(it|describe|context)\b.*(\b(skip|pending|focus):|, :(skip|pending|focus)\b)",
)
_BY_SUFFIX = {
    ".py": _PYTHON,
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"), _JAVASCRIPT),
    ".go": _GO,
    ".rs": _RUST,
    **dict.fromkeys((".java", ".kt"), _JAVA),
    ".rb": _RUBY,
}
_CONDITION = re.compile(
    r"skipif|skipunless|runif|importorskip|assume|(abledOn|abledIf|abledFor)|cfg_attr", re.I
)
_BRANCH = re.compile(r"(\} )?(if|unless|elif|else|except|rescue)\b")
_COMMENT = re.compile(r"#(?![\[!])|//(?!\s*(go:|\+)build)|/?\*")
_IMPORT = re.compile(r"(import|from|use|require(_relative)?)\b|const .*= require\(|\"[\w./-]+\"$")
_CLOSING = re.compile(r"[)\]{}]|end\b")
_INLINE_TESTS = re.compile(r"#\[cfg\(test\)\]")


class Test(NamedTuple):
    name: str
    span: range
    """The indexes of its lines, with the annotations above it."""
    body: tuple[str, ...]
    """Its lines that are not blank, stripped."""
    line: int


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(posixpath.splitext(path)[1])


def tests_in(path: str, lines: Sequence[str]) -> Iterator[Test]:
    if not (language := language_of(path)):
        return
    for at, line in enumerate(lines):
        found, start = re.match(language.test, line.strip()), at
        if found and language.annotated:
            ahead = (
                (index, re.search(language.annotated, each))
                for index, each in enumerate(lines[at : at + 50], at)
            )
            start, found = next((pair for pair in ahead if pair[1]), (at, None))
        if found:
            span = range(_top(lines, at), _end(lines, start))
            body = tuple(filter(None, (lines[index].strip() for index in span)))
            name = found[found.lastindex] if found.lastindex else ""
            yield Test(name or lines[min(at + 1, len(lines) - 1)].strip(), span, body, start + 1)


def is_skip(path: str, line: str) -> bool:
    language, text = language_of(path), line.strip()
    return bool(language and not _COMMENT.match(text) and re.search(language.skip, text))


def is_conditional(lines: Sequence[str], at: int) -> bool:
    """Whether the skip on that line applies only sometimes, as on another system."""
    text, before = lines[at].strip(), lines[at - 1].strip() if at else ""
    constrained = "build" in text and not re.search(r"\b(ignore|never|skip)\b", text)
    return bool(
        constrained or _CONDITION.search(text) or re.search(r"\b(if|unless) ", text) or _BRANCH.match(before)
    )


def is_inert(line: str) -> bool:
    """Whether it is blank, a comment or an import."""
    text = line.strip()
    return not text or bool(
        _IMPORT.match(text) or (_COMMENT.match(text) and not text.startswith(("/*", "*/")))
    )


def inline_tests_from(lines: Sequence[str]) -> int:
    """Where the tests begin that a Rust file keeps at its end. Its length if it has none."""
    starts = (at for at, line in enumerate(lines[:-1]) if _INLINE_TESTS.match(line))
    return next((at for at in starts if re.match(r"(pub )?mod \w+ \{", lines[at + 1])), len(lines))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _top(lines: Sequence[str], at: int) -> int:
    top = at
    for index in range(at - 1, -1, -1):
        text = lines[index].strip()
        if text.startswith(("@", "#[")):
            top = index
        # An annotation may take several lines.
        elif not text or (
            _indent(lines[index]) <= _indent(lines[at]) and text not in (")", "])", ")]", "})")
        ):
            break
    return top


def _end(lines: Sequence[str], at: int) -> int:
    end = at + 1
    for index in range(at + 1, len(lines)):
        if text := lines[index].strip():
            deeper = _indent(lines[index]) - _indent(lines[at])
            if deeper < 0 or (deeper == 0 and not _CLOSING.match(text)):
                break
            end = index + 1
    return end
