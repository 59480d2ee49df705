import pytest
from hypothesis import given
from hypothesis import strategies as st

from nexus_tui.core.base.text import HARMFUL, clean
from nexus_tui.tui.present.lines import Para, line, plain, rule, spread, width_of, wrap
from nexus_tui.tui.present.markdown import markdown_paras
from nexus_tui.tui.present.pages import Layout
from nexus_tui.tui.present.progress import bar

TEXT = st.text(st.sampled_from("ab  \n\t가나😀\u0301\x1b\ud800\u202e[/]"), max_size=80)


@given(TEXT, TEXT, st.integers(10, 60))
def test_rows_and_rules_are_clean_and_exactly_as_wide_as_asked(left, right, width):
    for drawn in (spread(line(left), line(right), width), rule(line(left), line(right), width)):
        assert width_of(drawn) == width
        assert not HARMFUL.search(plain(drawn)) and "\n" not in plain(drawn)


@given(TEXT, TEXT, st.integers(6, 40))
def test_wrapping_loses_no_text_and_keeps_to_the_width(first, second, width):
    lines = list(wrap(Para(line(first, second), line("  ")), width))
    assert all(width_of(each) <= width for each in lines)
    assert "".join("".join(map(plain, lines)).split()) == "".join(clean(first + second).split())


@pytest.mark.parametrize(
    ("done", "total", "drawn"), [(13, 14, "■■■■■■■·"), (1, 99, "■·······"), (0, 3, "·" * 8), (3, 3, "■" * 8)]
)
def test_a_bar_is_full_or_empty_only_when_that_is_true(done, total, drawn):
    assert plain(bar(done, total)) == drawn


def rendered(source, width=60):
    layout = Layout(markdown_paras(source), width)
    layout.fill(10**6)
    return [plain(each).rstrip() for each in layout.lines]


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        ("run <name> <!-- note -->", ["run <name> <!-- note -->"]),
        ("[ref]: target", ["[ref]: target"]),
        ("- [x] a\n  - [ ] b\n- c\n-", ["[x] a", "    [ ] b", "• c", "•"]),
        ("3. a\n4. b", ["3. a", "4. b"]),
        ("| K | V |\n|---|---|\n| a | b |", ["• K: a", "  V: b"]),
        ("> a\n\n```\n# b\n```", ["│ a", "", "  # b"]),
        ("[site](x.md) &#x202e;", ["site (x.md) \ufffd"]),
    ],
)
def test_markdown_drops_no_text(source, lines):
    assert rendered(source) == lines


def test_a_long_document_keeps_its_fences_and_its_line_numbers():
    source = "".join(f"## H{n}\n\n```\n\n# code\n```\n\n" for n in range(100))
    layout = Layout(markdown_paras(source), 40)
    assert plain(layout.lines[layout.fill_to_source(7 * 60 + 1)]) == "H60"
    assert not layout.complete
    assert rendered(source).count("  # code") == 100
