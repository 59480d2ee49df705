import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nexus_tui.core.base import limits
from nexus_tui.core.base.diffs.patches import Documents, Lines
from nexus_tui.core.base.git import Git
from nexus_tui.core.base.git.comparison import Comparison
from tests.support.repository import Repository

POEM = "".join(f"line {n}\n" for n in range(1, 21))
ODD_NAMES = ["with space.txt", "한글.py", "-dash", ":(glob)*", 'tab\t"quote"\nbreak', os.fsdecode(b"caf\xe9")]


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "repo", {"poem.txt": POEM})


def changed(repository, files):
    repository.commit(files)
    return Comparison(Git(repository.path), "HEAD~", "HEAD")


def rebuilt(lines, side):
    """One version of the file, from what the viewer would show."""
    kept = (at for at in range(len(lines)) if lines.is_on(at, side))
    return "".join(
        lines.text(at) + "\r" * lines.ends_in_return(at) + "\n" * (at not in lines.unended) for at in kept
    )


def test_a_rename_keeps_both_names_and_its_edit(repository):
    diff = changed(repository, {"poem.txt": None, "docs/verse.txt": POEM.replace("line 7\n", "line seven\n")})
    (file,) = diff.files
    assert (file.status, file.old_path, file.path) == ("renamed", "poem.txt", "docs/verse.txt")
    assert diff.lines(file).counts == diff.counts()["docs/verse.txt"] == (1, 1)
    assert diff.paths_holding("LINE 7") == {"docs/verse.txt"}


def test_odd_names_are_listed_read_and_searched(repository):
    diff = changed(repository, {name: f"in {at}\n" for at, name in enumerate(ODD_NAMES)})
    assert {file.path: diff.lines(file).text(0) for file in diff.files} == {
        name: f"in {at}" for at, name in enumerate(ODD_NAMES)
    }
    assert [diff.paths_holding(f"in {at}") for at in range(len(ODD_NAMES))] == [{name} for name in ODD_NAMES]
    assert set(diff.counts()) == set(ODD_NAMES)


def test_files_with_no_lines_to_show_say_why(repository, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 2000)
    (repository.path / "poem.txt").chmod(0o755)
    repository.git("update-index", "--add", "--cacheinfo", f"160000,{'1234abcd' * 5},vendor")
    diff = changed(repository, {"poem.txt": POEM, "a.png": b"\x89\0\1", "big.json": "x" * 3072, "empty": ""})
    assert {file.path: diff.lines(file).remark for file in diff.files} == {
        "a.png": "A binary file: 3 B",
        "big.json": "Too large to show: 3.1 kB",
        "empty": "An empty file.",
        "poem.txt": "The content is the same.",
        "vendor": "A submodule: nothing → 1234abcd",
    }


def test_neither_attributes_nor_settings_can_hide_or_garble_code(repository):
    repository.commit({".gitattributes": "*.txt -diff\n", "poem.txt": "a\n\nb\n"})
    for setting in ("diff.suppressBlankEmpty=true", "color.ui=always", "diff.external=false"):
        repository.git("config", *setting.split("="))
    diff = changed(repository, {"poem.txt": "a\n\nc\n"})
    assert diff.lines(diff.files[0]).signs == b"  -+"


def test_both_versions_can_be_rebuilt_from_the_lines(repository):
    pieces = ["a\n", "b\r\n", "\n", "@@ -1 +1 @@\n", "--- a/x\n", "\\ No newline\n", "값\r", "\x0c", " "]
    texts = st.lists(st.sampled_from(pieces), min_size=1, max_size=8).map("".join)

    @settings(max_examples=25)
    @given(texts, texts)
    def check(old, new):
        trees = []
        for text in (old, new):
            repository.write({"poem.txt": text})
            repository.git("add", "-A")
            trees.append(repository.git("write-tree"))
        diff = Comparison(Git(repository.path), *trees)
        for file in diff.files:
            lines = diff.lines(file)
            assert (rebuilt(lines, "old"), rebuilt(lines, "new")) == (old, new)
        assert len(diff.files) == (old != new)

    check()


@pytest.mark.parametrize("text", ["", "one", "one\n", "one\n\n", "one\r\ntwo", "\n"])
def test_a_whole_document_keeps_every_line(text):
    documents = Documents({"a.md": text})
    assert rebuilt(documents.lines(documents.files[0]), "new") == text


def test_a_line_is_found_again_nearest_to_where_it_was():
    lines = Lines([b"+new", b" same", b"-gone", b" other", b" x", b" same"])
    assert [lines.number(at) for at in range(6)] == [1, 2, 2, 3, 4, 5]
    assert [lines.locate("new", number, "same") for number in (1, 4, 99)] == [1, 5, 5]
    assert (lines.locate("new", 2, "gone"), lines.locate("old", 9, "gone")) == (None, 2)
