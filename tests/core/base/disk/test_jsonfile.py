import json
import os
import threading
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nexus_tui.core.base import limits
from nexus_tui.core.base.disk.documents import JsonDocument
from nexus_tui.core.base.disk.jsonfile import dump_json, encode_json, parse_json, read_json
from nexus_tui.core.base.disk.jsontext import item_lines
from nexus_tui.core.base.errors import BadFile

TEXT = st.text(st.sampled_from('ab"\\\n[]{},: 가\x1b😀'), max_size=6)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
)


@given(VALUES)
def test_output_is_two_space_json_in_raw_utf8(value):
    assert dump_json(value) == json.dumps(value, indent=2, ensure_ascii=False)


@pytest.mark.parametrize("spelling", ["1.10", "1e400", "0.12345678901234567890123", '"\\ud83d half"', "-0.0"])
def test_a_value_is_written_back_as_it_came(spelling):
    assert encode_json(parse_json(Path("x"), spelling)) == f"{spelling}\n".encode()


@given(
    st.lists(VALUES, max_size=4),
    VALUES,
    VALUES,
    st.sampled_from([None, 2, 4, "\t"]),
    st.booleans(),
    st.booleans(),
)
def test_splicing_changes_nothing_but_the_item(items, added, other, indent, crlf, last):
    after = {} if last else {"after": other}
    text = json.dumps({"before": {"cycles": other}, "cycles": items, **after}, indent=indent)
    text = text.replace("\n", "\r\n") if crlf else text
    longer = JsonDocument(Path("x"), text, json.loads(text)).with_value(("cycles", len(items)), added)
    assert json.loads(longer) == {**json.loads(text), "cycles": [*items, added]}
    document = JsonDocument(Path("x"), longer)
    assert document.without(("cycles", len(items))) == text
    for gone in ({0}, {0, 1}, {0, 2, len(items)}):
        kept = [each for at, each in enumerate([*items, added]) if at not in gone]
        assert json.loads(document.without(("cycles", 0), *gone))["cycles"] == kept


def test_adding_to_a_history_that_was_parsed_does_not_parse_it_again():
    unparsable = '{\n  "cycles": [\n    ???\n  ]\n}\n'
    longer = JsonDocument(Path("x"), unparsable, {"cycles": [1]}).with_value(("cycles", 1), 2)
    assert longer == unparsable.replace("???", "???,\n    2")


def test_item_lines_point_at_each_entry():
    assert item_lines('{"a": "[",\n"tasks": [\n{"id":\n1},\n\n{}]}', "tasks") == [3, 6]


@pytest.mark.parametrize(
    ("content", "trouble", "cause"),
    [
        (b"", "damaged", "is empty"),
        (b'{\n"a": [1,', "damaged", "is cut short at line 2"),
        (b'{"a": "unfinis', "damaged", "is cut short at line 1"),
        (b'{\n<<<<<<< HEAD\n"a": 1\n=======\n>>>>>>> b\n}', "damaged", "git merge conflict at line 2"),
        (b'{"a": 1,}', "damaged", "is not valid JSON at line 1"),
        (b'{"a": NaN}', "damaged", "NaN is not a JSON value"),
        (b'{\n"a": "\xe9"}', "damaged", "is not valid UTF-8 at line 2"),
        (b"[" * 201 + b"]" * 201, "too_large", "limit of 200 levels"),
        (b"[" * 100_000, "too_large", "limit of 200 levels"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_name_and_cause(project, content, trouble, cause):
    path = project.write("bad.json", content)
    with pytest.raises(BadFile, match=cause) as caught:
        read_json(path)
    assert caught.value.trouble == trouble
    assert str(path) in str(caught.value)


def test_nesting_up_to_the_limit_is_read():
    assert parse_json(Path("x"), "[" * 200 + "]" * 200)


def test_only_regular_files_within_the_limit_are_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to("loop")
    with open(tmp_path / "huge", "wb") as huge:
        huge.truncate(limits.STATE_FILE_BYTES + 1)
    for name, cause in [("pipe", "not a regular file"), ("loop", "cannot be read"), ("huge", "256 MiB")]:
        with pytest.raises(BadFile, match=cause):
            read_json(tmp_path / name)


def test_a_torn_file_is_read_again(project, monkeypatch):
    path = project.write("torn.json", '{"a": ')
    pause = threading.Event().wait
    monkeypatch.setattr("time.sleep", lambda seconds: (path.write_text('{"a": 1}'), pause(seconds)))
    assert read_json(path).value == {"a": 1}
