from pathlib import Path

import pytest

from nexus_tui.core.base.disk.yamlfile import parse_yaml
from nexus_tui.core.base.errors import BadFile

LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a: yes\nb: 2026-01-02\nc: 010\nd: 1:30", {"a": "yes", "b": "2026-01-02", "c": 10, "d": "1:30"}),
        ("a: true\nb: ~\nc: '1'\nd: 1.5\ne: 0x10", {"a": True, "b": None, "c": "1", "d": 1.5, "e": 16}),
        ("a: &x [1]\r\nb: *x\r\n", {"a": [1], "b": [1]}),
        ("a: |\n  true\n", {"a": "true\n"}),
        ("# nothing", None),
    ],
)
def test_values_follow_yaml_1_2(text, value):
    assert parse_yaml(Path("c.yaml"), text) == value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: 1\na: 2", "line 2: the key a is repeated"),
        ("a: [1\nb: 2", "not valid YAML at line 2"),
        ("a: *gone", "names nothing"),
        ("a: 1\n---\nb: 2", "more than one document"),
        ("a: \x00", "not valid YAML"),
        ("[" * 201 + "]" * 201, "limit of 200 levels"),
        ("[" * 5000, "limit of 200 levels|nesting depth"),
        (LAUGHS, "expands past the limit"),
    ],
    ids=range(8),
)
def test_bad_yaml_is_refused_with_its_cause(text, cause):
    with pytest.raises(BadFile, match=cause):
        parse_yaml(Path("c.yaml"), text)
