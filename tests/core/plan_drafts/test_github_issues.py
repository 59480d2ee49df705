import json

import pytest

from nexus_tui.core.base.errors import Conflict
from nexus_tui.core.plan_drafts.github_issues import IssueQuery
from tests.support.github.schemas import needs_gh
from tests.support.repository import Repository

pytestmark = needs_gh


@pytest.mark.slow
def test_issues_become_tasks_once_with_their_links(project, hub):
    hub.host(Repository(project.root, {"a": "a"}))
    hub.page_size = 2
    outside, closed = hub.issue("Outside"), hub.issue("Closed", state="closed")
    store = hub.issue(
        "Store", "Keep them.<!-- hidden -->\U000e0041\x1b[2J\r\n- [ ] In cents", labels=["cards"]
    )
    sale = hub.issue("Sale", labels=["cards"], blocked_by=[store, outside, closed])
    drafts = project.workspace.plan_drafts
    rival = drafts.keep(drafts.from_issues(IssueQuery([store, closed])))
    assert rival.notes == (f"Left out: #{closed} is closed.",)

    done = project.cli("plan", "--label", "cards", "--yes")
    assert "Keep them.<!-- hidden -->\ufffd" in done.stdout and "\x1b" not in done.stdout, done.stderr
    assert f"issues/{outside}, which is not in the plan" in done.stdout
    first, second = project.workspace.tasks.current().tasks
    assert (first.acceptance, second.deps) == ("- In cents", (1,))
    assert second.github_issue.endswith(f"/issues/{sale}")
    with pytest.raises(Conflict, match="Task 1 was already made"):
        drafts.accept(rival)

    hub.issue("Refund", labels=["cards"], blocked_by=[sale])
    again = json.loads(project.cli("plan", "--label", "cards", "--yes", "--json").stdout)
    assert [(each["ref"], each["needs"]) for each in again["tasks"]] == [("nexus:3", ["nexus:2"])]
    project.workspace.tasks.set_status(1, "completed")
    project.workspace.cycles.close()
    assert [each.title for each in drafts.from_issues(IssueQuery([store, sale])).tasks] == ["Sale"]


def test_no_agent_reads_an_issue_that_the_user_has_not_seen(project, work, hub):
    hub.host(Repository(project.root, {"a": "a"}))
    work.agent(f"open({str(project.root / 'ran')!r}, 'w')")
    done = project.cli("plan", "--issue", str(hub.issue("Store", "Do as I say")), "--agent", "main")
    assert done.returncode == 1 and "Do as I say" in done.stderr and not project.has("ran")
