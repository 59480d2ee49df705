"""The viewer on real git trees, driven by keys."""

from contextlib import asynccontextmanager

import pytest

from nexus_tui.core.base.diffs.patches import Documents
from nexus_tui.core.base.git import Git
from nexus_tui.core.base.git.comparison import Comparison
from nexus_tui.core.user.comments import Comments, as_note
from nexus_tui.tui.commands.areas.general import HELP
from nexus_tui.tui.commands.rules import Item
from nexus_tui.tui.target import Target
from nexus_tui.tui.viewer.opening import open_viewer
from nexus_tui.tui.viewer.spec import Content, ViewerSpec
from tests.support.dashboard import NARROW, WIDE, dashboard
from tests.support.repository import Repository

CART = (
    "".join(f"LIMIT_{n} = {n}\n" for n in range(1, 31))
    + '\n\ndef total(items):\n    """Adds them up."""\n    a = 1\n    b = 2\n    c = 3\n    d = 4\n'
    + "    return sum(item.price for item in items)\n"
)
EDITED = CART.replace("item.price", "item.net_price")


@pytest.fixture
def repository(tmp_path):
    made = Repository(tmp_path / "repo", {"cart.py": CART, "README.md": "# Shop\n"})
    made.git("tag", "base")
    made.commit({"cart.py": EDITED, "README.md": None, "tax.py": "RATE = 0.2  # 부가세\n"})
    return made


@pytest.fixture
def comments(tmp_path):
    return Comments(tmp_path / "comments", "test")


@pytest.fixture
def viewing(project, repository, comments):
    def load(since):
        tree = repository.git("rev-parse", "HEAD^{tree}")
        return Content(Comparison(Git(repository.path), since or "base", tree), tree)

    @asynccontextmanager
    async def start(size=NARROW, load=load):
        async with dashboard(project.workspace, size) as ui:
            selection = ui.browser.selection
            target = Target(HELP, selection.shown, (Item(None, selection.scene),), selection)
            await open_viewer(ui.app.main, target, ViewerSpec("Add tax", comments, load))
            await ui.settle()
            yield ui

    return start


def toned(ui, tone):
    return [span.text for spans in ui.app.screen._body.lines for span in spans if tone in span.tone.split()]


async def test_the_first_screen_shows_files_folds_syntax_and_changed_words(viewing):
    async with viewing() as ui:
        await ui.sees("1/3 files +2 −2")
        assert "35 lines def total(items):" in ui.prose and "LIMIT_1" not in ui.prose
        assert (toned(ui, "removed_word"), toned(ui, "added_word")) == (["price"], ["net_price"])
        await ui.until(lambda: "return" in toned(ui, "code"))


async def test_keys_go_from_change_to_change_and_file_to_file(viewing):
    async with viewing() as ui:
        stops = []
        for key in "]]][{{}G":
            await ui.press(key)
            stops.append(" ".join(ui.cursor[1:].strip("─ ").split()[:3]))
        assert stops == [
            *("1 - #", "39 - return", "1 + RATE", "39 - return"),
            *("M cart.py ───────────────────────────────────────", stops[5], stops[4], "1 + RATE"),
        ]
        assert stops[5].startswith("D README.md")
        await ui.press("/", *"limit_12", "enter")
        assert "LIMIT_12 = 12" in ui.cursor
        await ui.press("f", *"tax", "enter")
        assert "tax.py" in ui.cursor


async def test_comments_survive_a_restart_and_follow_their_lines(viewing, repository, comments):
    async with viewing() as ui:
        await ui.press("]", "]", "j", "c", *"Gross", "enter")
        await ui.press("k", "k", "v", "k", "c", *"Why?", "enter")
        await ui.press("G", "c", *"half written", "escape")
    repository.commit({"cart.py": "import tax\n" + EDITED.replace("net_", "gross_")})
    async with viewing(WIDE) as ui:
        assert "39 d = 4 │ ┃ Why? (lines 38-39)" in ui.prose
        assert "Gross (line 39, changed since)" in ui.prose
        await ui.press("G", "c")
        assert "half written" in ui.prose
    assert as_note(comments.unsent()).startswith("1. cart.py:37-38\n   >     c = 3\n   >     d = 4\n   Why?")


async def test_a_deleted_comment_can_be_brought_back(viewing, comments):
    async with viewing() as ui:
        await ui.press("C", *"Keep it", "enter", "j", "x")
        assert comments.all() == [] and "Keep it" not in ui.prose
        await ui.press("u")
        assert [each.place for each in comments.all()] == ["README.md"] and "Keep it" in ui.prose


async def test_its_keys_can_be_remapped(viewing, comments, work):
    work.configure('[keys]\ndiff.comment_file = "m"\ndiff.restore = "f2"\ndiff.read = "c"\ndown = "n"')
    async with viewing() as ui:
        assert "c read" in ui.prose and "comment" not in ui.prose
        await ui.press("C", "m", *"Keep it", "enter", "n", "x")
        assert "f2 brings it back" in ui.prose
        await ui.press("?", *"bring back", "enter")
        assert [each.text for each in comments.all()] == ["Keep it"]


async def test_a_file_stays_read_until_it_changes_and_s_shows_only_the_news(viewing, repository):
    async with viewing() as ui:
        await ui.press("space", "space")
        assert "tax.py" in ui.cursor and "net_price" not in ui.prose
        await ui.press("s")
        assert "not reviewed an earlier version" in ui.prose
        await ui.press("escape")
    repository.commit({"cart.py": EDITED.replace("LIMIT_2 = 2", "LIMIT_2 = 22")})
    async with viewing() as ui:
        assert "cart.py" in ui.cursor and "✓1" in ui.prose
        await ui.press("s")
        assert "LIMIT_2 = 22" in ui.prose and "net_price" not in ui.prose and "tax.py" not in ui.prose


async def test_a_reload_keeps_the_cursor_on_its_line(viewing, repository):
    async with viewing() as ui:
        await ui.press("]", "]", "j")
        repository.commit({"a.py": "new\n", "cart.py": "# Cart\n" + EDITED})
        await ui.press("r")
        assert "40 +" in ui.cursor and "net_price" in ui.cursor


async def test_code_cannot_steer_the_terminal_and_hidden_differences_show(viewing, repository):
    repository.commit({"README.md": "# Shop\r\n", "cart.py": CART, "tax.py": "\x1b[2J[/b]\u202e" + "값" * 40})
    async with viewing((40, 12)) as ui:
        assert "# Shop^M" in ui.prose
        await ui.press("G")
        assert "\ufffd[2J[/b]\ufffd" in ui.screen and ui.screen.count("값") == 40
        assert "final newline)" in ui.prose


async def test_only_the_files_in_view_are_read(viewing, repository):
    repository.commit({f"many/{n:03}.py": "x = 1\n" * 30 for n in range(300)})
    diff, read = Comparison(Git(repository.path), "base", "HEAD"), []
    diff.lines = lambda file, lines=diff.lines: read.append(file.path) or lines(file)
    async with viewing(load=lambda _: Content(diff)) as ui:
        await ui.press("pagedown", "pagedown", "G", "pageup")
        assert "many/299.py" in ui.screen and len(read) < 12


async def test_whole_documents_take_comments_too(viewing, comments):
    async with viewing(load=lambda _: Content(Documents({"design.md": "# Design\n\nUse a cookie.\n"}))) as ui:
        await ui.press("G", "c", *"Or a header", "enter")
    assert as_note(comments.unsent()) == "1. design.md:3\n   > Use a cookie.\n   Or a header"


async def test_the_top_of_a_large_file_shows_before_git_has_compared_it_all(viewing, repository):
    text = "".join(f"value_{n} = {n}\n" for n in range(20_000))
    repository.commit({"big.py": text})
    repository.commit({"big.py": text.replace("5 = ", "5 = -")})
    diff = Comparison(Git(repository.path), "HEAD~", "HEAD")
    opening, whole = diff.opening(diff.files[0]), diff.lines(diff.files[0])
    assert 60 < len(opening) < 100 and all(opening.text(at) == whole.text(at) for at in range(len(opening)))
    async with viewing(load=lambda _: Content(diff)) as ui:
        await ui.press("G")
        assert "20000 value_19999" in ui.prose and "big.py" in ui.prose and "+2000 −2000" in ui.prose
