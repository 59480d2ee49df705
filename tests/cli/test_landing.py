"""`diff`, `accept`, `send-back`, `discard` and `clean`."""

import json
import os
import time

import pytest

from nexus_tui.cli.main import main
from nexus_tui.core.needs.doctor import diagnose
from nexus_tui.core.work.live import disk_use
from nexus_tui.core.work.runner import landings, runner
from tests.support.landing import CART, Shop, edit
from tests.support.work import eventually

pytestmark = pytest.mark.slow

DETACH = landings.detach


@pytest.fixture
def shop(tmp_path, monkeypatch):
    shop = Shop(tmp_path, monkeypatch)
    monkeypatch.chdir(shop.path)
    monkeypatch.delenv("NEXUS_TUI_RUN", raising=False)

    def land_at_once(home, root, job, lease):
        with lease:
            landings.work_off(
                shop.work.ledger, shop.work.task_lists, root, shop.workspace.follow_up, linger=False
            )

    monkeypatch.setattr(landings, "detach", land_at_once)
    return shop


@pytest.fixture
def cli(capsys):
    return lambda *words: (main(words), "".join(capsys.readouterr()))


def test_a_result_is_shown_sent_back_and_accepted(shop, cli):
    shop.configure(check="grep -q mended cart.py || { echo not mended; false; }")
    shop.run(f"{edit(2, 'agent')}; printf '\\033[2J\\n' > new")
    files = json.loads(cli("diff", "run:r1", "--json")[1])["files"]
    assert files[0] == {"path": "cart.py", "status": "modified", "added": 1, "removed": 1}
    status, shown = cli("diff", "t1")
    assert (status, "2 files +2 −1" in shown, "\n+agent\n" in shown, "\x1b" in shown) == (
        0,
        True,
        True,
        False,
    )
    status, said = cli("accept", "task:t1")
    assert (status, "--force" in said, "not mended" in said) == (1, True, True)
    assert cli("send-back", "t1", "--note", "Mend it") == (
        0,
        "task:t1 has gone back to its agent, as attempt 2.\n",
    )
    assert cli("accept", "t1")[0] == 1
    shop.go_on(edit(2, "mended"))
    landed = cli("accept", "t1")
    assert landed == (0, f"task:t1 has landed on main as {shop.git('rev-parse', '--short=7', 'main')}.\n")
    assert cli("accept", "t1") == landed
    assert (cli("accept", "t1", "--undo")[0], cli("discard", "t1")[0], shop.subjects()) == (0, 0, ["Start"])
    assert (cli("discard", "t1", "--undo")[0], cli("accept", "t1")[0]) == (0, 0)


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (("diff", "nexus:9"), "No agent has been started on nexus:9"),
        (("accept", "task:t9"), "There is no task"),
        (("discard", "issue:3"), "is no reference to a task"),
    ],
)
def test_an_unknown_reference_is_named_and_makes_no_database(shop, cli, words, says):
    status, said = cli(*words)
    assert (status, says in said, shop.home.database.exists()) == (1, True, False)


def test_an_agent_cannot_accept_its_own_work(shop, cli, monkeypatch):
    shop.run("touch a")
    monkeypatch.setenv("NEXUS_TUI_RUN", "r1")
    assert (cli("accept", "t1")[0], cli("diff", "t1")[0], shop.result("t1").state) == (1, 0, "open")


def test_a_landing_that_waits_goes_on_by_itself_with_no_dashboard_open(shop, cli, monkeypatch):
    shop.run(edit(2, "agent"))
    monkeypatch.setattr(landings, "detach", DETACH)
    shop.write({"cart.py": "mine\n"})
    status, said = cli("accept", "t1")
    try:
        assert (status, "in the way: cart.py" in said) == (1, True)
    finally:
        shop.write({"cart.py": CART})
    eventually(lambda: shop.state("t1").task.done)
    assert "agent" in shop.read("cart.py")


def test_a_cancelled_turn_is_seen_while_it_works_and_kept_afterwards(shop, cli, monkeypatch):
    monkeypatch.setattr(runner, "start_supervisor", shop.start_supervisor)
    shop.agent.write_text("echo precious > a; exec sleep 600")
    monkeypatch.setattr(shop, "go_on", lambda script: None)
    shop.run("")
    try:
        eventually(lambda: "added    a" in cli("diff", "t1")[1])
    finally:
        shop.work.cancel_run("r1", None)
    eventually(lambda: not shop.result("t1").unsaved)
    assert (shop.changed("t1"), shop.kept("t1", "precious")) == ({"a": "added"}, True)


def test_clean_removes_what_is_old_and_never_unlanded_work(shop, cli, monkeypatch):
    landed, discarded, waiting = (shop.run(f"echo {name} | tee {name}") for name in ("a", "b", "c"))
    cli("accept", landed), cli("discard", discarded)
    backup = shop.home.folder_for(shop.path) / "backups/old"
    backup.mkdir(parents=True)
    assert json.loads(cli("clean", "--dry-run", "--json")[1])["logs"]["removed"] == 0
    for path in (backup, *shop.home.logs.iterdir()):
        os.utime(path, (long_ago := time.time() - 40 * 24 * 3600, long_ago))
    monkeypatch.setattr(disk_use, "WORTH_BYTES", 1)
    assert "disk_use" in [each.code for each in diagnose(shop.workspace.observer.refresh())]
    planned = json.loads(cli("clean", "--dry-run", "--days", "0", "--json")[1])
    assert backup.exists()
    done = json.loads(cli("clean", "--days", "0", "--json")[1])
    kinds = ("logs", "backups", "worktrees", "snapshots")
    assert [(done[kind]["count"], done[kind]["removed"]) for kind in kinds] == [
        (3, 2),
        (1, 1),
        (3, 2),
        (3, 1),
    ]
    assert [planned[kind]["removed"] for kind in kinds] == [done[kind]["removed"] for kind in kinds]
    shop.git("gc", "-q", "--prune=now")
    assert len(shop.git("worktree", "list").splitlines()) == 1
    assert [cli(*words)[0] for words in (("accept", waiting), ("discard", discarded, "--undo"))] == [0, 0]
    assert (cli("accept", discarded)[0], shop.read("b"), shop.read("c")) == (0, "b\n", "c\n")
