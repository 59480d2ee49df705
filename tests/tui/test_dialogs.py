"""What a dialog shows while it writes, and which dialog a row in Now opens."""

import pytest

from nexus_tui.core import user_writes
from nexus_tui.tui.present.lines import plain
from tests.support.dashboard import dashboard
from tests.support.openspec import change, fill
from tests.support.project import plan


@pytest.mark.parametrize("keys", [("5", "c", "y"), ("d", "Y", "enter")])
async def test_a_dialog_does_not_take_its_own_write_for_someone_elses(project, monkeypatch, keys):
    workspace = fill(project.fill(plan=plan()), change("tune")).workspace
    perform, shown = user_writes.perform, []
    async with dashboard(workspace) as ui:

        def report_early():
            ui.app.on_changed()
            shown.extend(plain(each) for each in ui.app.screen.bottom.lines)

        def perform_and_report(*args):
            result = perform(*args)
            ui.app.call_from_thread(report_early)
            return result

        monkeypatch.setattr(user_writes, "perform", perform_and_report)
        await ui.press(*keys)
    assert len(workspace.journal.recent) == 1 and shown
    assert not any(words in " ".join(shown) for words in ("meanwhile", "Nothing was", "Not written"))


async def test_each_question_and_approval_has_a_row_that_opens_its_own_dialog(project, work):
    task = work.new()
    for kind, reason in (("input", "Which port?"), ("approval", "Drop it"), ("approval", "Mail them")):
        work.do(task, "add_wait", wait={"kind": kind, "reason": reason})
    async with dashboard(project.workspace) as ui:
        await ui.press("j", "j")
        assert "Mail them" in ui.cursor
        await ui.press("a")
        assert "y approve" in ui.footer and "Mail them" in ui.prose and "Drop it" not in ui.prose
        await ui.press("y")
        assert "Approve t1 Drop it" in ui.prose and "Approve t1 Mail them" not in ui.prose
