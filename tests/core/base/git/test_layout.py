"""Reading git's own files gives git's answer, or none."""

import pytest

from nexus_tui.core.base import git
from tests.support.repository import Repository


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "shop", {"a": "a\n"})


@pytest.mark.parametrize("branch", ["main", "team/größe-2"])
def test_a_loose_ref_is_read_from_its_file(repository, branch):
    repository.git("branch", "team/größe-2")
    assert git.loose_ref(repository.path / ".git", f"refs/heads/{branch}") == repository.git(
        "rev-parse", "HEAD"
    )


@pytest.mark.parametrize(
    ("command", "branch"),
    [
        ("git pack-refs --all", "main"),
        ("git symbolic-ref refs/heads/alias refs/heads/main", "alias"),
        ("echo 12ab > .git/refs/heads/main", "main"),
        ("git branch team/one", "team"),
        ("true", "main/below"),
        ("git rev-parse HEAD > outside", "../../../outside"),
    ],
)
def test_any_other_ref_is_left_to_git(repository, command, branch):
    repository.shell(command)
    assert git.loose_ref(repository.path / ".git", f"refs/heads/{branch}") is None
