"""The `[notify] command` hears of each need once, whichever process notices it."""

import json
from concurrent.futures import ThreadPoolExecutor

from tests.support.project import issue, plan


def test_each_need_is_sent_once_and_a_failure_is_tried_again(work, project, tmp_path):
    told, broken = tmp_path / "told", tmp_path / "broken"
    work.configure(f'[notify]\ncommand = ["sh", "-c", "test ! -e {broken} && cat >> {told}"]')
    project.fill(plan=plan(issue(1, "쿠키? $(id)")))
    broken.touch()
    work.workspace.notify(wait=True)
    assert (told.exists(), work.workspace.notifier.failure) == (False, "sh ended with status 1")
    broken.unlink()
    project.open(readonly=True).notify(wait=True)
    assert not told.exists()

    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: project.open().notify(wait=True), range(4)))
    project.fill(plan=plan(issue(1, "쿠키? $(id)"), issue(2)))
    work.workspace.notify(wait=True)
    messages = [json.loads(line) for line in told.read_text().splitlines()]
    assert [(each["event"], each["ref"], each["text"]) for each in messages] == [
        ("need", "issue:1", "shop: Decide: 쿠키? $(id)"),
        ("need", "issue:2", "shop: Decide: Question 2"),
    ]
    assert work.workspace.notifier.failure is None
