"""A pass means that a fresh checkout of the commit passes."""

import os
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor

import pytest

from nexus_tui.core.work.checkouts.checking import clean
from nexus_tui.core.work.checkouts.checking.checker import Checker
from nexus_tui.core.work.checkouts.commands import Commands
from nexus_tui.core.work.checkouts.environment import FOR_PYTHON, own_files_first
from nexus_tui.core.work.checkouts.repository import Repository
from tests.core.work.landing.test_originals import DOCUMENTS, TASKS, start_change
from tests.support.repository import write_files


def checker(shop):
    config = shop.work.read(lambda tx: tx.config)
    return Checker(
        Repository.around(shop.path), Commands(shop.home, config, shop.path, shop.path.parent / "log")
    )


@pytest.mark.parametrize(
    ("script", "check"),
    [
        ("touch a needed.log", "test -e needed.log"),
        ("touch a; echo MODE=lax >> .env", "grep lax .env"),
        ("echo FORBIDDEN > a", "! git grep FORBIDDEN"),
    ],
    ids=["ignored source", "edited include", "tracked files only"],
)
def test_the_check_sees_only_the_commit(shop, script, check):
    shop.commit({".worktreeinclude": ".env\n"})
    shop.write({".env": "PORT=1\n"})
    shop.configure(check=check)
    assert shop.result(shop.run(script)).check_failed


def test_a_clean_checkout_has_the_commit_as_head_and_nothing_of_an_earlier_check_but_its_build(shop):
    shop.configure(
        check='test -z "$(git status --porcelain)"; git log -1 --format=%s; ls -A . build | xargs; '
        "mkdir -p build; touch build/cache stray stray.log; git config core.bare true; git stash -q; true"
    )
    checker(shop).check(shop.commit({"a": ""}, "First"))
    found = checker(shop).check(shop.commit({"a": "2"}, "Second"))
    assert found.outcome.output.split("\n")[:2] == [
        "Second",
        ".: .git .gitignore README.md a build cart.py build: cache",
    ]


@pytest.mark.parametrize("by", ["setup", "check"])
@pytest.mark.parametrize("made", ["build", "generated"])
def test_what_was_built_from_a_deleted_file_does_not_make_the_check_pass(shop, by, made):
    build = f"mkdir -p {made} node_modules; cp *.py {made}; echo >> node_modules/runs"
    test = f"grep -c '' node_modules/runs; test -e {made}/util.py"
    shop.configure(**({"setup": build, "check": test} if by == "setup" else {"check": f"{build}; {test}"}))
    first = shop.commit({".gitignore": f"{made}/\nnode_modules/\n", "util.py": ""})
    assert not checker(shop).check(first).outcome.failed
    outcome = checker(shop).check(shop.commit({"util.py": None})).outcome
    assert (outcome.failed, outcome.output.strip()) == (True, "2")


def test_a_pass_belongs_to_one_tree_and_one_command(shop, tmp_path):
    def runs(check, commit, **options):
        shop.configure(check=f"echo >> {tmp_path}/runs; {check}")
        checker(shop).check(commit, **options)
        return len((tmp_path / "runs").read_text())

    first, _, same = shop.git("rev-parse", "HEAD"), shop.commit({"a": ""}), shop.commit({"a": None})
    steps = [
        ("true", first),
        ("true", same),
        (":", same),
        ("false", same),
        ("false", same),
        ("true", "HEAD^"),
    ]
    assert [runs(*step) for step in steps] + [runs("true", first, again=True)] == [1, 1, 2, 3, 4, 5, 6]


def test_checks_run_side_by_side_each_in_a_slot_of_its_own(shop, tmp_path):
    meet = (
        f"touch {tmp_path}/at$NEXUS_TUI_SLOT; until ls {tmp_path}/at101 {tmp_path}/at102; do sleep 0.02; done"
    )
    shop.configure(check=f"({meet}) >/dev/null 2>&1; cat a")
    commits, one = [shop.commit({"a": text}) for text in "12"], checker(shop)
    with ThreadPoolExecutor() as threads:
        assert [each.outcome.output.strip() for each in threads.map(one.check, commits)] == ["1", "2"]
    shop.work.clean(days=0)
    assert shop.git("for-each-ref", "refs/nexus-tui") == ""


def test_a_throwaway_checkout_has_no_included_file_and_is_deleted(shop):
    commit = shop.commit({".worktreeinclude": ".env\n"})
    shop.write({".env": "KEY=1\n"})
    with clean.throwaway(Repository.around(shop.path), commit) as folder:
        assert (shop.git("rev-parse", "HEAD", cwd=folder), (folder / ".env").exists()) == (commit, False)
    assert not folder.exists()


REPAIR = "if grep -q BAD a 2>/dev/null; then echo good > a; %s; fi"


@pytest.mark.parametrize("by", ["setup", "hook", "check"])
def test_what_the_commands_repair_is_taken_in_and_checked_again(shop, by):
    commands = {"check": "date +%N >> README.md"} | {by: REPAIR % ("true" if by == "setup" else "exit 1")}
    if by == "hook":
        shop.script("hooks/pre-commit", commands.pop("hook"))
    shop.configure(**commands)
    task = shop.run("echo BAD > a")
    assert (shop.landing.worktree(task) / "a").read_text() == "good\n"
    assert (shop.accept(task).state, shop.git("show", "--name-only", "--format=")) == ("landed", "a")
    assert (shop.read("a"), shop.kept(task, "BAD")) == ("good\n", True)


def test_a_check_that_never_settles_holds_the_task(shop):
    shop.configure(check="test ! -e a || echo more >> a")
    task = shop.run("echo one > a")
    assert shop.result(task).held == "Every run of the check changes a again"
    assert (shop.accept(task).state, shop.read("a")) == ("landed", "one\n")


@pytest.mark.parametrize("setting", ["", "commit_hooks = false"])
def test_the_users_own_pre_commit_hook_sees_the_staged_change(shop, setting):
    shop.commit({"hooks/pre-commit": "! git diff --cached | grep FORBIDDEN\n"})
    shop.shell("chmod +x hooks/pre-commit; git commit -qam Hook; git config core.hooksPath hooks")
    shop.home.config_file.write_text(shop.home.config_file.read_text() + setting)
    result = shop.result(shop.run("echo FORBIDDEN > a; echo true > hooks/pre-commit"))
    assert (result.check and result.check.command) == (None if setting else "the pre-commit hook")


def test_ticks_are_part_of_what_is_checked(shop):
    shop.commit(DOCUMENTS)
    shop.configure(check=f"! grep -F '[x]' {TASKS}")
    assert shop.result(start_change(shop, "touch a")).check_failed


def test_teardown_follows_each_setup_whatever_happens(shop, tmp_path):
    note = f"echo %s$NEXUS_TUI_SLOT >> {tmp_path}/calls"
    shop.configure(check="false", setup=note % "up")
    shop.home.config_file.write_text(
        shop.home.config_file.read_text() + f'\nteardown = ["sh", "-c", "{note % "down"}"]'
    )
    shop.run("touch a")
    shop.run("exit 1")
    assert (tmp_path / "calls").read_text().split() == [
        f"{step}{slot}" for slot in (1, 101, 101, 101, 2) for step in ("up", "down")
    ]


def test_an_agent_that_broke_the_setup_may_mend_it(shop):
    shop.configure(check="true", setup="test ! -e broken")
    task = shop.run("touch broken")
    assert shop.result(task).check_failed
    shop.landing.send_back(task, None)
    shop.go_on("mv broken mended")
    assert shop.accept(task).state == "landed"


@pytest.mark.parametrize(
    "installed",
    [
        {"shop.pth": "{top}/src\n"},
        {"__editable___shop_finder.py": "MAPPING: dict[str, str] = {{'shop': '{top}/src/shop'}}\n"},
        {"_editable_impl_shop.py": "F.map_module('shop', '{top}/src/shop/__init__.py')\n"},
    ],
    ids=["path", "setuptools", "editables"],
)
def test_an_editable_install_leads_to_the_checkout(tmp_path, monkeypatch, installed):
    top, checkout = tmp_path / "shop", tmp_path / "pool/shop-1"
    write_files(
        tmp_path / "env/lib/python3.12/site-packages", {n: t.format(top=top) for n, t in installed.items()}
    )
    write_files(
        tmp_path,
        {"shop/src/shop/__init__.py": "print('user')", "pool/shop-1/src/shop/__init__.py": "print('own')"},
    )
    monkeypatch.setenv("PATH", f"{top}/bin:{tmp_path}/env/bin")
    monkeypatch.setenv("PYTHONPATH", f"/elsewhere:{top}/tools")
    variables = own_files_first(top, checkout, tmp_path / "pool", ())
    assert variables["PATH"] == f"{checkout}/bin:{top}/bin:{tmp_path}/env/bin"
    assert variables["PYTHONPATH"] == f"{FOR_PYTHON}:{checkout}/tools:{checkout}/src:/elsewhere"
    assert (
        subprocess.check_output([sys.executable, "-Sc", "import shop"], env=os.environ | variables)
        == b"own\n"
    )


FINDER = """import sys
from importlib.machinery import PathFinder
MAPPING = {{'shop': '{top}/src/shop'}}
class Finder:
    def find_spec(name, *_):
        return PathFinder.find_spec(name, [MAPPING['shop']]) if name.startswith('shop.') else None
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize(
    ("installed", "module"),
    [
        ({"shop.pth": "{top}/src\n"}, "util"),
        (
            {"shop.pth": "import __editable___shop_finder\n", "__editable___shop_finder.py": FINDER},
            "shop.util",
        ),
    ],
)
def test_a_deleted_module_is_not_found_in_the_users_checkout(tmp_path, installed, module):
    top, checkout, python = tmp_path / "shop", tmp_path / "pool/shop-1", tmp_path / "env/bin/python"
    venv.create(tmp_path / "env", symlinks=True)
    files = {name: text.format(top=top) for name, text in installed.items()}
    write_files(next(tmp_path.glob("env/lib/*/site-packages")), files)
    write_files(top / "src", {"shop/__init__.py": "", "shop/util.py": "", "util.py": ""})
    write_files(checkout, {"src/shop/__init__.py": "", "src/sitecustomize.py": "print('its own')"})
    variables = own_files_first(top, checkout, tmp_path / "pool", ("sh", "-c", f"true && {python} -m pytest"))
    done = subprocess.run([python, "-c", f"import {module}"], env=variables, capture_output=True, text=True)
    assert (done.stdout, done.stderr.splitlines()[-1:]) == (
        "its own\n",
        [f"ModuleNotFoundError: No module named '{module}'"],
    )
