"""Nothing is the only copy, and nothing lands that is not the task's work."""

import json
import os
import shutil
from pathlib import Path

import pytest

from nexus_tui.core.base import secrets
from nexus_tui.core.work.checkouts import strays
from nexus_tui.core.work.checkouts.folder import including
from nexus_tui.core.work.checkouts.folder.given import Given
from nexus_tui.core.work.checkouts.repository import Repository
from nexus_tui.core.work.store.errors import CheckFailed
from tests.support import repository
from tests.support.judges import verdict
from tests.support.work import WorkDriver

SECRET = "sk_test_9f8e7d6c5b4a"


@pytest.fixture(autouse=True)
def nothing_learnt(monkeypatch):
    monkeypatch.setattr(secrets, "_in_files", set())


def test_ignored_source_is_named_kept_and_given_back_but_not_to_another_task(shop, judge):
    shop.commit({".gitignore": "lib/\nbuild/\ndist/\nnode_modules\n__pycache__\n"})
    shop.configure(runs='isolation = "worktree"\nworktrees = 1', more=judge.settings())
    judge.script = [verdict()] * 3
    folders = "src/lib src/build build node_modules __pycache__"
    task = shop.run(
        f"touch a; for each in {folders}; do mkdir -p $each; echo precious > $each/x; done; "
        "mkdir dist; for each in $(seq 30); do touch dist/$each; done",
        task=WorkDriver(shop.workspace).new("Add a", ["There is an a"]),
    )
    assert shop.result(task).ignored == ("build/x", "src/build/x", "src/lib/x")
    assert "will not land: build/x, src/build/x, src/lib/x" in json.dumps(judge.requests)
    assert shop.changed(shop.run("test ! -e src -a -e node_modules/x; rm .gitignore")) == {
        ".gitignore": "deleted"
    }
    shop.landing.send_back(task, None)
    shop.go_on("git add -f src/lib/x build/x")
    assert "- src/lib/x" in shop.prompt.read_text()
    shop.accept(task)
    assert shop.read("build/x") == "precious\n"
    shop.work.clean(days=30)
    assert (shop.read("src/lib/x"), (copies := shop.home.kept_with(shop.result(task).git_ref)).exists()) == (
        "precious\n",
        True,
    )
    shop.work.clean(days=-1)
    assert not copies.exists()


def test_a_look_at_the_diff_is_not_relied_on_after_a_gc(shop):
    task = shop.run("touch a")
    (shop.landing.worktree(task) / "b").write_text("typed\n")
    shop.landing.current(task)
    shop.git("gc", "-q", "--prune=now")
    assert (shop.accept(task).state, shop.read("b")) == ("landed", "typed\n")


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs Git LFS")
def test_lfs_content_outlives_a_prune(shop):
    shop.shell("git lfs install --local >/dev/null")
    shop.commit({".gitattributes": "*.bin filter=lfs -text\n", "old.bin": "old\n"})
    shop.configure(check="grep -q precious new.bin")
    task = shop.run("grep -q old old.bin; echo precious > new.bin; git add -A; git commit -qm Mine")
    shutil.rmtree(shop.result(task).worktree)
    for file in (shop.path / ".git/lfs/objects").glob("*/*/*"):
        if file.read_text() == "precious\n":
            file.unlink()
    assert (shop.accept(task).state, shop.read("new.bin")) == ("landed", "precious\n")


@pytest.mark.parametrize("source", ["include", "setup"])
def test_a_secret_that_we_put_there_is_hidden_and_a_copy_of_it_is_held(shop, tmp_path, source):
    (tmp_path / "env").write_text(f"STRIPE_KEY={SECRET}\nDEMO_KEY=public-example\n")
    shop.commit({".worktreeinclude": ".env\n", "example": "public-example\n"})
    if source == "include":
        shutil.copy(tmp_path / "env", shop.path / ".env")
    else:
        shop.configure(setup=f"tee .env < {tmp_path}/env")
    honest = shop.run(
        "cat .env; rm .gitignore; echo public-example NEW_KEY=placeholder | tee a >> .env; git add -A"
    )
    assert (shop.changed(honest), shop.result(honest).held) == ({".gitignore": "deleted", "a": "added"}, None)
    assert SECRET not in shop.git("log", "--all", "-p") + "".join(
        each.read_text() for each in shop.home.logs.iterdir()
    )
    sloppy = shop.run("mv .env settings.txt")
    with pytest.raises(CheckFailed, match=r"secret .* settings\.txt"):
        shop.accept(sloppy)


@pytest.fixture
def with_secret(shop):
    shop.commit({".worktreeinclude": ".env\n"})
    shop.write({".env": f"STRIPE_KEY={SECRET}\n"})
    return shop


def test_no_ref_leads_to_a_held_secret_and_it_outlives_a_gc(with_secret):
    shop = with_secret
    shop.configure(check="test -e copy")
    task = shop.run("cp .env copy; echo precious > a; git add -A; git commit -qm Mine")
    shutil.rmtree(shop.result(task).worktree)
    shop.git("gc", "-q", "--prune=now")
    published = shop.git("log", "--all", "-p")
    assert (SECRET in published, "precious" in published) == (False, True)
    result = shop.accept(task, force=True)
    assert (result.state, result.check.problem, SECRET in shop.read("copy")) == ("landed", "", True)
    shop.work.clean(days=-1)
    assert not [*shop.path.glob(".git/objects/pack/*.keep")]


def test_a_secret_that_the_check_writes_is_held_until_its_file_is_dropped(with_secret):
    shop = with_secret
    shop.configure(check="test ! -e snapshot || cat .env > snapshot")
    task = shop.run("touch snapshot a")
    assert shop.result(task).held == "A secret of yours was copied into snapshot"
    assert SECRET not in shop.git("log", "--all", "-p")
    shop.landing.drop_file(task, "snapshot")
    assert shop.accept(task).state == "landed"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".env.local", f'export API_TOKEN="{SECRET}" # ours\r\nPORT=12345678\nKEY=${{OTHER_KEY}}'),
        (".mcp.json", f'{{"headers": {{"Authorization": "Bearer {SECRET}"}}, "url": "https://example.com"}}'),
        ("database.yml", f"url: postgres://ada:{SECRET}@db/shop\nname: production"),
        ("config.py", f'API_KEY = "{SECRET}"\nSECRET_KEY = os.environ.get("SECRET_KEY")'),
        ("settings.php", f"return ['password' => '{SECRET}', 'token' => $other_token];"),
        ("master.key", f"{SECRET}\n"),
        (".npmrc", f"//registry.example.com/:_authToken={SECRET}"),
    ],
)
def test_secrets_are_found_in_the_usual_files(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    (tmp_path / "models.py").write_text('PRIMARY_KEY = "identifier"')
    assert secrets.learn_from([tmp_path / name, tmp_path / "models.py"]) == {SECRET}


def test_a_well_known_kind_of_token_is_a_secret_under_any_name(tmp_path):
    token = "ghp_" + "a1" * 18
    (tmp_path / ".env").write_text(f"GITHUB={token}")
    assert secrets.learn_from([tmp_path / ".env"]) == {token}


@pytest.mark.parametrize(
    ("script", "held"),
    [
        ("ln -s /etc/hosts a", "A link leads out of the repository: a"),
        ("mkdir d; ln -s ../../x d/a; ln -s ../cart.py d/fine", "A link leads out of the repository: d/a"),
        ("mkdir deps; touch deps/1 deps/2 deps/3", "It adds 3 files: deps"),
        ("cat cart.py cart.py > dump", "It adds a huge file: dump"),
    ],
)
def test_what_is_hardly_the_tasks_work_is_held_until_it_is_gone(shop, monkeypatch, script, held):
    monkeypatch.setattr(strays, "MOST_NEW_FILES", 2)
    monkeypatch.setattr(strays, "HUGE_BYTES", 200)
    task = shop.run(script)
    assert shop.result(task).held.startswith(held)
    shop.landing.send_back(task, None)
    shop.go_on("git clean -qfd; touch b")
    assert shop.result(task).held is None


def test_an_included_folder_is_a_faithful_copy_and_instructions_come_along(shop, tmp_path):
    shop.commit({".gitignore": "libs/\n", ".worktreeinclude": "libs/\n", "web/index": ""})
    instructions = (
        "CLAUDE.local.md",
        "web/AGENTS.md",
        ".mcp.json",
        ".gemini/.env",
        ".claude/settings.local.json",
    )
    shop.write({"libs/plain/x": "x", "draft": "", **dict.fromkeys(instructions, "mine\n")})
    shop.shell(
        "cd libs; git init -q cloned; mkdir empty; chmod 750 . plain/x; ln -s plain/x near; ln -s /bin/sh far\n"
        "ln -s $PWD/plain absolute"
    )
    task = shop.run(
        f"cat {' '.join(instructions)}; test ! -e draft; git stash -u; echo agent | tee a >> .mcp.json"
    )
    copy = Path(shop.result(task).worktree, "libs")
    assert [(copy / name).stat().st_mode & 0o777 for name in (".", "plain/x")] == [0o750, 0o750]
    assert [os.readlink(copy / name) for name in ("near", "far", "absolute")] == [
        "plain/x",
        "/bin/sh",
        "plain",
    ]
    assert ((copy / "empty").is_dir(), (copy / "cloned/.git/HEAD").is_file()) == (True, True)
    assert (shop.changed(task), shop.result(task).left_out) == ({"a": "added"}, (".mcp.json",))
    shop.landing.discard(task)
    shop.write({".worktreeinclude": ""})
    assert shop.changed(shop.run("test ! -e libs; ! grep agent .mcp.json; touch b")) == {"b": "added"}


def test_unlanded_work_in_a_linked_worktree_of_the_first_release_lands(shop):
    shop.write({".env": f"KEY={SECRET}\n"})
    task = shop.run("echo agent > a")
    folder = Path(shop.result(task).worktree)
    shutil.rmtree(folder)
    Path(f"{folder}.index").unlink()
    Path(f"{folder}.json").write_text(
        json.dumps({"version": 1, "included": [".env"], "documents": [], "given": {}})
    )
    shop.shell(
        f"git worktree add -q --detach {folder}; cp -p .env {folder}; cd {folder}; echo agent > a\n"
        "rm .gitignore; echo typed > b; git add b; git commit -qm Mine"
    )
    assert [file.path for file in shop.landing.current(task).files] == [".gitignore", "a", "b"]
    assert (shop.accept(task).state, shop.read("b")) == ("landed", "typed\n")
    assert (len(shop.git("worktree", "list").splitlines()), shop.git("ls-files", ".env")) == (1, "")


@pytest.mark.parametrize("isolation", ["worktree", "none"])
def test_a_secret_that_an_agent_fetches_from_the_users_folder_is_known(shop, monkeypatch, isolation):
    monkeypatch.setattr(secrets, "_in_files", set())
    shop.commit({"api/app.py": ""}, "Add the API")
    (shop.path / "api/.env").write_text("API_KEY=made-up-key\n")
    task = shop.run(f"tee keys.txt < {shop.path}/api/.env", isolation=isolation)
    log = "".join(file.read_text() for file in shop.home.logs.glob("*.log"))
    assert "API_KEY=[hidden]" in log and "made-up" not in log
    if isolation == "worktree":
        secrets._in_files.clear()  # As in another process.
        shop.landing.current(task)
        assert shop.result(task).holds_a_secret


def test_env_files_are_found_whether_or_not_they_are_ignored(tmp_path):
    user = repository.Repository(tmp_path / "shop", {".gitignore": ".env\nnode_modules/\n", ".env.ci": ""})
    wanted = [".env.local", "api/.env", "api/prod.env"]
    user.write(dict.fromkeys([*wanted, ".env.example", ".env/lib/.env", "node_modules/x/.env", "notes"], ""))
    assert including.env_files(Repository.around(user.path)) == wanted


def test_the_record_of_a_checkout_opens_without_its_list_of_env_files(tmp_path):
    Given(included=[".env"]).save(checkout := tmp_path / "shop-1")
    Given.file(checkout).write_text(Given.file(checkout).read_text().replace("env_files", "other"))
    assert Given.load(checkout) == Given(included=[".env"])
