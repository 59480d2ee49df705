"""The published conformance cases of nexus-core 0.12, through the MCP server."""

import json
import re
import shutil
from datetime import datetime

import pytest

from tests.support.corpus import CORPUS
from tests.support.project import Project
from tests.support.tools import our_server

FILES = sorted(CORPUS.glob("nexus-conformance/*.json")) if CORPUS else []
CASES = [case for file in FILES for case in json.loads(file.read_text())]
pytestmark = pytest.mark.skipif(CORPUS is None, reason="NEXUS_TUI_CORPUS is not set")


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("conformance") / "project")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NEXUS_TUI_HOME", str(project.root.parent))
        with our_server(project.root) as server:
            yield project, server


def look_up(value, path):
    for name, index in re.findall(r"\.(\w+)|\[(-?\d+)\]", path):
        value = value[int(index)] if index else len(value) if name == "length" else value.get(name)
    return value


def check(document, expectations):
    for path, expected in expectations.items():
        found = look_up(document, path)
        if not isinstance(expected, dict):
            assert (type(found), found) == (type(expected), expected), path
            continue
        kind = expected["type"]
        assert type(found) is {"string": str, "number": int, "boolean": bool, "iso8601": str}[kind], path
        if kind == "iso8601":
            assert datetime.fromisoformat(found).tzinfo
        elif kind == "number":
            assert expected.get("min", found) <= found <= expected.get("max", found), path
        elif kind == "string":
            assert len(found) >= expected.get("minLength", 0) and re.search(
                expected.get("pattern", ""), found
            ), path


def test_all_cases_are_there():
    assert len(CASES) == 41


@pytest.mark.parametrize("case", CASES, ids=[case["test_id"] for case in CASES])
def test_case(served, case):
    project, server = served
    shutil.rmtree(project.root / ".nexus", ignore_errors=True)
    for name, content in case["precondition"]["state_files"].items():
        if content is not None:
            project.write(name, content)
    result = server.call_raw(case["action"]["tool"], case["action"]["params"])["structuredContent"]
    after = case["postcondition"]
    expects_error = (
        after.get("error") or "error_contains" in after or "$.error" in after.get("return_value", {})
    )
    assert ("error" in result) == bool(expects_error)
    assert after.get("error_contains", "") in result.get("error", "")
    check(result, after.get("return_value", {}))
    for name, expectations in after.get("state_files", {}).items():
        assert project.has(name) == (expectations is not None)
        if expectations:
            check(project.json(name), expectations)
