import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from nexus_tui.core.base.github.quoting import as_markdown, as_title, closing_nothing

PIECES = [
    "@ada",
    "#7",
    "o/r#7",
    "GH-7",
    "fixes",
    "Closes:",
    "https://github.com/o/r/issues/7",
    "&#64;x",
    "<!--",
    "x",
]
MARKS = [" ", " ", "`", "``", "\\", "\n", "[", "](", ")", "*", "_", "<b>", "1.", "-", "!", "~~~"]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES + MARKS), max_size=9).map("".join))
def test_no_text_mentions_anyone_closes_anything_or_becomes_markup(text):
    quoted = as_markdown(text)
    blocks = MarkdownIt("commonmark").parse(f"{quoted} and `more`")
    assert [each.type for each in blocks] == ["paragraph_open", "inline", "paragraph_close"]
    assert {each.type for each in blocks[1].children} <= {"text", "code_inline"}
    prose = " ".join(each.content for each in blocks[1].children if each.type == "text")
    assert not re.search(r"@\w|#\d|\bGH-\d|://", prose)
    assert not re.search(r"(?i)\b(fixes|closes):? +(o/r)?(#\d|GH-\d|https://github.com/o/r/issues)", quoted)


@pytest.mark.parametrize(
    ("quote", "text", "quoted"),
    [
        (as_markdown, "Ask @ada: `a_b` and c_d", "Ask `@ada:` `a_b` and c\\_d"),
        (as_title, "Fix #7 for @ada, not ada@example.com", "Fix issue #7 for `@ada`, not ada@example.com"),
        (closing_nothing, "Resolves: o/r#7, see #8, prefix #9", "Resolves issue o/r#7, see #8, prefix #9"),
    ],
)
def test_the_text_still_reads_the_same(quote, text, quoted):
    assert quote(text) == quoted
