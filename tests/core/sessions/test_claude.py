import pytest

from nexus_tui.core.sessions.claude import decision, request_for
from nexus_tui.core.sessions.models import Answer


@pytest.mark.parametrize(
    ("tool", "given", "body"),
    [
        ("Edit", {"old_string": "b", "new_string": "c"}, "@@ -1,3 +1,3 @@\n a\n-b\n+c\n b1"),
        (
            "Edit",
            {"old_string": "b", "new_string": "c", "replace_all": True},
            "@@ -1,3 +1,3 @@\n a\n-b\n-b1\n+c\n+c1",
        ),
        ("Edit", {"old_string": "x", "new_string": "y"}, "@@ -1,1 +1,1 @@\n-x\n+y"),
        ("Write", {"content": "a\n"}, "@@ -1,3 +1,1 @@\n a\n-b\n-b1"),
        ("Write", {"content": "새\n", "file_path": "new"}, "@@ -0,0 +1,1 @@\n+새"),
    ],
)
def test_an_edit_is_shown_as_what_it_does_to_the_file(tmp_path, tool, given, body):
    (tmp_path / "file").write_text("a\nb\nb1\n")
    request = request_for(tool, {"file_path": str(tmp_path / "file")} | given, str(tmp_path))
    assert (request.title, request.body) == (f"{tool} {given.get('file_path', 'file')}", body)


def test_no_parameter_is_allowed_unseen():
    given = {"command": "ls", "description": "Look", "dangerouslyDisableSandbox": True}
    assert request_for("Bash", given, "/").notes == ("Look", "dangerouslyDisableSandbox: true")
    request = request_for("mcp__db__query", {"sql": "drop", "on": ["a"]}, "/")
    assert (request.title, request.body) == ("db query", 'sql: drop\non: ["a"]')


def test_what_cannot_be_shown_whole_can_only_be_refused():
    assert request_for("Bash", {"command": "x" * 2_000_000}, "/").choices == ("refuse",)
    assert request_for("ExitPlanMode", {}, "/").choices == ("refuse",)


def test_always_is_not_offered_where_it_would_allow_other_commands_unsaid():
    assert request_for("Bash", {"command": "rm *.tmp"}, "/").choices == ("allow", "refuse")


def test_a_plan_is_approved_with_its_own_parameters():
    given = {"plan": "\n# Paint it\nBlue."}
    assert request_for("ExitPlanMode", given, "/")[:4] == ("plan", "Paint it", given["plan"], "markdown")
    assert decision(Answer("allow"), "ExitPlanMode", given) == {"behavior": "allow", "updatedInput": given}
