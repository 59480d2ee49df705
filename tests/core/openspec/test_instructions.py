"""The built-in instructions must teach every rule, or an agent's first draft fails for a reason it was never told."""

import re
from pathlib import Path

import pytest

from nexus_tui.core.openspec import validate
from nexus_tui.core.openspec.schemas import BUILT_IN
from nexus_tui.core.openspec.validate.malformed_text import LOSES_MEANING

TAUGHT = {
    "archive_would_refuse": "must match the spec exactly",
    "conflict_markers": "no git conflict marker",
    "delta_empty": "with at least one entry",
    "delta_misplaced": "specs/<capability>/spec.md",
    "deltas_missing": "must have at least one delta",
    "fence_unclosed": "close every fence",
    "metadata_invalid": "`schema` line",
    "operations_conflict": "appears only once",
    "purpose_brief": "50 characters or more",
    "purpose_placeholder": "no TBD or TODO",
    "removal_unmatched": "REMOVED or FROM must match",
    "rename_malformed": "- FROM: `### Requirement: OLD`",
    "rename_unpaired": "FROM and then TO",
    "requirement_duplicate": "appears only once",
    "requirement_empty": "Its text comes next",
    "requirement_malformed": "(three hashes)",
    "requirement_not_normative": "SHALL or MUST in capitals",
    "requirement_orphaned": "inside one of those sections",
    "scenario_dropped": "every one of its scenarios",
    "scenario_format": "WHEN and THEN",
    "scenario_malformed": "four hashes",
    "scenario_missing": "at least one `#### Scenario: NAME`",
    "section_malformed": "`## ADDED Requirements`",
    "skip_specs_conflict": "must then stay empty",
    "spec_drift": "rebase",
    "spec_empty": "retire_capabilities",
    "task_hidden": "no checkbox in a comment",
    "task_numbering": "no number is used twice",
    "task_uncounted": "only `[x]` is done",
    "tasks_incomplete": "a task still open",
    "tasks_unboxed": "a plain bullet is no task",
}
NOT_ABOUT_WRITING_A_CHANGE = {
    "base_unreadable",
    "change_nested",
    "dependency_dangling",
    "metadata_key_unknown",
    "metadata_unreadable",
    "rename_pending",
    "openspec_config_invalid",
    "spec_missing",
    "spec_section_missing",
}


@pytest.mark.parametrize("code", TAUGHT)
def test_a_rule_is_taught(code):
    assert TAUGHT[code] in " ".join((BUILT_IN / "spec-driven/schema.yaml").read_text().split())


def test_no_rule_is_missing_from_the_table():
    source = "".join(path.read_text() for path in Path(validate.__file__).parent.glob("*.py"))
    enforced = {*re.findall(r'"(?:ERROR|WARNING)",\s*"(\w+)"', source), *LOSES_MEANING}
    assert enforced - {*TAUGHT, *NOT_ABOUT_WRITING_A_CHANGE} == set(), (
        "teach it in schema.yaml, and list it here"
    )
