"""A git command that is kept running answers as a fresh one would."""

import shutil
from contextlib import nullcontext

import psutil
import pytest

from nexus_tui.core.base import git
from nexus_tui.core.base.git import batches
from tests.support.repository import Repository

SIZES = ("cat-file", "--batch-check=%(objectsize)")


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "shop", {"a": "a\n"})


def size_of_a(repository):
    return batches.ask(repository.path, SIZES, ["main:a"], 1)


def running():
    return [each for each in psutil.Process().children() if each.name() == "git"]


def test_one_process_follows_commits_and_collections_until_the_block_ends(repository):
    with batches.kept_running():
        assert size_of_a(repository) == ["2"]
        (first,) = running()
        repository.commit({"a": "longer\n"})
        assert size_of_a(repository) == ["7"]
        repository.commit({"a": "longer still\n"})
        repository.git("gc", "-q", "--prune=now")
        assert (size_of_a(repository), running()) == (["13"], [first])
    assert (size_of_a(repository), running()) == (["13"], [])


def test_a_killed_command_and_a_repository_that_was_made_again_cost_no_answer(repository):
    with batches.kept_running():
        size_of_a(repository)
        running()[0].kill()
        assert size_of_a(repository) == size_of_a(repository) == ["2"]
        shutil.rmtree(repository.path)
        assert size_of_a(Repository(repository.path, {"a": "new\n"})) == ["4"]


@pytest.mark.parametrize("mode", [nullcontext, batches.kept_running])
def test_a_refusal_has_gits_words_and_spoils_no_later_request(repository, mode):
    def create(ref):
        lines = ["start", f"create {ref} main", "commit"]
        return batches.ask(repository.path, ("update-ref", "--stdin"), lines, 2)

    repository.script("hooks/reference-transaction", "exit 1")
    with mode():
        assert create("refs/mine/one") == ["start: ok", "commit: ok"]
        with pytest.raises(git.GitFailed, match="already exists"):
            create("refs/mine/one")
        create("refs/mine/two")
    assert len(repository.git("for-each-ref", "refs/mine").splitlines()) == 2


@pytest.mark.parametrize("count", [0, 20_000])
def test_no_request_and_a_huge_one_are_answered(repository, count):
    with batches.kept_running():
        assert batches.ask(repository.path, SIZES, ["main:a"] * count, count) == ["2"] * count
