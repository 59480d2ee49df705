import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nexus_tui.core.base.errors import BadFile
from nexus_tui.core.sessions.setup.settings import open_document

GAPS = st.sampled_from(["", " ", "\n  ", "\r\n\t", " /* a, } */ ", ' // "b", ]\n', "\n\n// 주석\n"])
LEAVES = st.sampled_from(["1", "null", '"http://x/*,}"', '"\\\\"', '"한\\"글"'])


@st.composite
def containers(draw, inner, brackets):
    items = [
        draw(GAPS) + (f'"k{number}"{draw(GAPS)}:' if brackets == "{}" else "") + each + draw(GAPS)
        for number, each in enumerate(draw(st.lists(inner, max_size=3)))
    ]
    last = "," + draw(GAPS) if items and draw(st.booleans()) else ""
    return brackets[0] + ",".join(items) + last + ("" if items else draw(GAPS)) + brackets[1]


VALUES = st.recursive(LEAVES, lambda inner: containers(inner, "{}") | containers(inner, "[]"), max_leaves=5)


def comments(text):
    return [text.count(each) for each in ("/* a, } */", '// "b", ]', "// 주석")]


@given(containers(VALUES, "{}"))
def test_adding_to_json_and_deleting_again_changes_nothing_else(text):
    document = open_document(Path("settings.json"), text)
    data = document.data
    document.set(("ours", "list", 0), {"a": 1})
    document.set(("ours", "list", 1), 2)
    assert document.data == {**data, "ours": {"list": [{"a": 1}, 2]}}
    document.delete(("ours",))
    assert (document.data, comments(document.text)) == (data, comments(text))
    assert document.text == text or not data


@given(containers(VALUES, "{}"), st.integers(0, 2))
def test_deleting_a_json_member_keeps_the_others(text, number):
    document = open_document(Path("settings.json"), text)
    data = {key: value for key, value in document.data.items() if key != f"k{number}" or value is None}
    document.delete((f"k{number}",))
    assert document.data == data


def test_a_comment_stays_beside_its_setting_and_the_indent_is_followed():
    document = open_document(Path("a.json"), '{\r\n\t"a": 1 // why\r\n}\r\n')
    document.set(("b",), [1])
    assert document.text == '{\r\n\t"a": 1, // why\r\n\t"b": [\r\n\t\t1\r\n\t]\r\n}\r\n'


@pytest.mark.parametrize("text", ["", "\n", "\ufeff", "// nothing yet"])
def test_json_with_no_value_yet_is_an_empty_object(text):
    document = open_document(Path("a.json"), text)
    document.set(("a",), 1)
    assert json.loads(document.text.removeprefix(text)) == {"a": 1}


@pytest.mark.parametrize(
    "text",
    [
        "",
        'model = "x"',
        '\ufeffmodel = "x" # mine\r\n',
        '[mcp_servers.a]\ncommand = "a"\n\n# Profiles\n[profiles.b]\nmodel = "y"\n',
        'mcp_servers.a.command = "a"\n',
        'mcp_servers = {a = {command = "a"}}\n',
    ],
)
def test_adding_to_toml_and_deleting_again_changes_nothing_else(text):
    document = open_document(Path("config.toml"), text)
    document.set(("mcp_servers", "nexus"), {"command": "한", "args": ["mcp"]})
    assert document.data["mcp_servers"]["nexus"] == {"command": "한", "args": ["mcp"]}
    document.delete(("mcp_servers", "nexus"))
    assert document.text.split() == text.split() if "{" in text else document.text.rstrip() == text.rstrip()


def test_a_comment_that_was_later_written_below_our_table_stays():
    document = open_document(Path("config.toml"), 'model = "x"\n')
    document.set(("mcp_servers", "nexus"), {"command": "ours"})
    later = '\n[mcp_servers.nexus.tools.a]\non = true\n\n# Mine\n[profiles.b]\nmodel = "y"\n'
    document = open_document(Path("config.toml"), document.text + later)
    document.delete(("mcp_servers", "nexus"))
    assert document.text == 'model = "x"\n\n# Mine\n[profiles.b]\nmodel = "y"\n'
    assert "mcp_servers" not in tomllib.loads(document.text)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", '{\n"a": 1\n"b": 2}', "line 3"),
        ("a.json", "[]", "JSON object"),
        ("a.json", '{"hooks": []}', "at hooks"),
        ("a.toml", "a = ", "not valid TOML"),
        ("a.toml", "hooks = 1", "at hooks"),
    ],
)
def test_a_file_that_cannot_take_the_value_says_why(name, text, cause):
    with pytest.raises(BadFile, match=cause):
        open_document(Path(name), text).set(("hooks", "Stop"), {"a": 1})
