"""What is pushed, and what stops a push. These need only git."""

import pytest

from nexus_tui.core.base.errors import Error
from nexus_tui.core.delivery.leaks import Leak
from tests.support.landing import edit
from tests.support.repository import Repository

TOKEN = "ghp_" + "a1B2" * 9


def teammate_pushes(team, branch, files):
    theirs = Repository(team.path.parent / f"theirs-{branch}-{len(team.subjects('work'))}")
    theirs.git("pull", "-q", team.path.parent / "remote.git", branch)
    commit = theirs.commit(files, "Theirs")
    theirs.git("push", "-q", team.path.parent / "remote.git", f"HEAD:{branch}")
    return commit


@pytest.mark.slow
def test_a_teammates_commit_and_the_base_are_merged_in_and_checked_before_a_push(team, remote):
    team.configure(check="! test -e breaks")
    team.land("touch a")
    assert team.send().was_sent and remote("rev-parse", "work") == team.git("rev-parse", "work")
    theirs, base = teammate_pushes(team, "work", {"b": ""}), teammate_pushes(team, "main", {"c": ""})
    team.land("touch d")
    assert team.send().was_sent
    assert {theirs, base} <= set(remote("rev-list", "work").split())
    assert (remote("rev-parse", "main"), team.subjects(), team.status()) == (base, ["Start"], [])

    breaking = teammate_pushes(team, "work", {"breaks": ""})
    team.land("touch e")
    pull = team.send()
    assert (pull.was_sent, remote("rev-parse", "work")) == (False, breaking)
    assert "With origin/work merged in, the check fails" in pull.clash.reason
    assert team.fix("rm breaks").was_sent
    assert breaking in remote("rev-list", "work") and "breaks" not in remote("ls-tree", "work")
    assert team.git("branch", "--format=%(refname:short)").split() == ["main", "work"]


@pytest.mark.slow
def test_a_conflict_with_the_base_is_resolved_by_an_agent_in_a_true_merge(team, remote):
    team.land(edit(2, "ours"))
    base = teammate_pushes(team, "main", {"cart.py": team.read("cart.py").replace("line 2\n", "theirs\n")})
    assert team.send().was_sent
    assert team.needs == [("conflict", "work: It conflicts with origin/main in cart.py")]
    assert team.fix("touch other").needs_merge and "<<<" not in remote("show", "work:cart.py")
    assert team.fix("sed -i.old '/^[<=>]/d' cart.py; rm cart.py.old").clash is None
    assert remote("rev-parse", "work^2") == base
    assert remote("show", "work:cart.py").split("\n")[1:3] == ["ours", "theirs"]


def test_unpushed_work_is_a_need_wherever_it_is_moved_until_it_is_pushed(team, remote):
    team.accept(team.run("touch a"))
    assert team.needs == [("unpushed", "1 task on main")]
    team.shell(
        "git switch -q work; git commit -q --allow-empty -m Mine; git cherry-pick main; git branch -f main main^"
    )
    assert (team.needs, team.delivery.branches()) == ([("unpushed", "1 task on work")], ["work"])
    team.git("push", "-q", "origin", "work")
    assert team.needs == []


def test_a_value_that_the_base_holds_is_no_secret(team, remote, monkeypatch):
    monkeypatch.setenv("DB_PASS", "postgres")
    teammate_pushes(team, "main", {"compose.yml": "image: postgres\n"})
    team.land("echo postgres > a", "Use postgres")
    assert team.send().was_sent


def test_nothing_is_overwritten_and_a_refusal_is_told(team, remote, tmp_path):
    team.land("touch a")
    hook = tmp_path / "remote.git/hooks/pre-receive"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\necho 'Ask for a review first'; exit 1\n")
    hook.chmod(0o755)
    assert "Ask for a review first" in team.send().problem
    assert [kind for kind, _ in team.needs] == ["push_stopped"]
    hook.unlink()
    pushed = team.send().pushed
    team.shell("git switch -q work; git commit -q --amend -m Reworded")
    with pytest.raises(Error, match="rewritten since it was pushed"):
        team.send()
    team.git("branch", "taken")
    remote("branch", "taken", pushed)
    with pytest.raises(Error, match="holds other work"):
        team.send("taken")
    assert remote("rev-parse", "work", "taken").split() == [pushed, pushed]


def test_work_on_the_base_goes_as_a_new_branch_and_never_from_inside_a_run(team, remote, monkeypatch):
    team.accept(team.run("touch a", "Add gift cards"))
    team.git("config", "remote.origin.url", "https://gitlab.example/team/shop.git")
    team.git("config", f"url.{team.path.parent}/remote.git.insteadOf", "https://gitlab.example/team/shop.git")
    monkeypatch.setattr("nexus_tui.core.base.github.Repo.api", lambda repo: None)
    with monkeypatch.context() as inside, pytest.raises(Error, match="inside a run"):
        inside.setenv("NEXUS_TUI_RUN", "r1")
        team.send("main")
    pull = team.send("main")
    assert remote("log", "--format=%s", "main") == "Start"
    assert remote("rev-parse", "nexus/add-gift-cards") == team.git("rev-parse", "main")
    assert pull.url.startswith("https://gitlab.example/team/shop/-/merge_requests/new?")


@pytest.mark.parametrize(
    ("history", "place"),
    [
        (
            f"echo {TOKEN} > k; git add k; git commit -qm Add; git rm -q k; git commit -qm Remove",
            "k in commit",
        ),
        (f"echo sk_live_{'a1' * 8} > k; git add k; git commit -qm Add", "a Stripe key"),
        (
            "mkdir api; echo KEY=from-the-api-file > api/.env; echo .env > .gitignore;"
            "cp api/.env api/k; git add .; git commit -qm Add",
            "api/k in commit",
        ),
        ("echo 'x = \"from-the-environment\"' > 'a b'; git add .; git commit -qm Add", "a b in commit"),
        (
            "echo API_KEY=from-the-env-file > .env; git commit -q --allow-empty -m 'Use from-the-env-file'",
            "message",
        ),
        (
            f"echo '* -diff' > .gitattributes; echo {TOKEN} > k; git add .; git commit -qm Add",
            "a GitHub token",
        ),
    ],
)
def test_a_secret_in_any_commit_stops_the_push(team, remote, monkeypatch, history, place):
    monkeypatch.setenv("SHOP_TOKEN", "from-the-environment")
    team.shell(f"git switch -q work; {history}")
    with pytest.raises(Leak, match=place) as raised:
        team.send()
    assert "from-the" not in str(raised.value) and TOKEN not in str(raised.value)
    assert remote("branch", "--format=%(refname:short)") == "main"


def test_work_on_a_branch_that_the_team_merges_into_is_not_pushed_there(team, remote):
    team.shell("git switch -qc develop; git push -qu origin develop; git commit -q --allow-empty -m Mine")
    draft = team.workspace.delivery.draft("develop")
    assert (draft.route.branch, draft.route.base) == ("nexus/mine", "develop")
    assert team.workspace.delivery.draft("develop", "main").route.branch == "develop"
