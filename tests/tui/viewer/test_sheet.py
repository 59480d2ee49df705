from hypothesis import given, settings
from hypothesis import strategies as st

from nexus_tui.core.base.diffs.patches import DiffFile, Lines
from nexus_tui.core.user.comments import Comment
from nexus_tui.tui.present.lines import plain, width_of
from nexus_tui.tui.viewer.sheet import Sheet


class Made:
    def __init__(self, contents):
        self._lines = {f"{at}.py": each for at, each in enumerate(contents)}
        self.files = [DiffFile(path, "modified", old_id="a", new_id="b") for path in self._lines]

    def lines(self, file):
        return Lines(list(self._lines[file.path]))


def sheet_of(contents, width, height, comments=()):
    sheet = Sheet(Made(contents), comments, {})
    for index in range(len(sheet.files)):
        sheet.load(index)
    sheet.lay_out(width, height, "")
    return sheet


TEXTS = st.sampled_from(["", "x = 1", "\t값 값" * 9, "word " * 90])
RUNS = st.builds(
    lambda sign, text, times: [(sign + text).encode()] * times,
    st.sampled_from(" +-"),
    TEXTS,
    st.integers(1, 12),
)
FILES = st.lists(st.lists(RUNS, max_size=4).map(lambda runs: sum(runs, [])), min_size=1, max_size=3)  # noqa: RUF017
STEPS = {
    "down": lambda sheet: sheet.move(3),
    "up": lambda sheet: sheet.move(-2),
    "page": lambda sheet: sheet.scroll(9),
    "back": lambda sheet: sheet.scroll(-9),
    "next": lambda sheet: sheet.go_to_change(1),
    "previous": lambda sheet: sheet.go_to_change(-1),
    "end": Sheet.go_to_end,
    "unfold": Sheet.unfold,
    "narrow": lambda sheet: sheet.lay_out(30, 3, "x"),
    "read": lambda sheet: sheet.annotate((), {"0.py": ":b"}),
}


@settings(max_examples=60)
@given(FILES, st.lists(st.sampled_from(list(STEPS)), max_size=12))
def test_the_cursor_is_always_on_screen_and_no_row_is_too_wide(contents, steps):
    sheet = sheet_of(contents, 40, 10, [Comment("0.py", "why " * 30, 2, ("x = 1",)), Comment("gone.py", "!")])
    for step in steps:
        STEPS[step](sheet)
        shown = sheet.lines()
        assert [plain(each)[0] for each in shown].count(">") == 1
        assert len(shown) <= 10 and max(map(width_of, shown)) <= 40


@settings(max_examples=40)
@given(FILES)
def test_moving_down_passes_every_changed_line(contents):
    sheet, passed = sheet_of(contents, 60, 10), set()
    while sheet.cursor not in passed:
        passed.add(sheet.cursor)
        sheet.move(1)
    lines = {at[:2] for at in passed if not sheet.file(at.file).fold_at(at.line)}
    assert lines >= {
        (f, n) for f, each in enumerate(contents) for n, text in enumerate(each) if text[:1] != b" "
    }
