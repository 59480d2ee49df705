"""Running git: looking runs nothing that a repository names, and every failure is told."""

import os
import shutil
import subprocess

import pytest

from nexus_tui.core.base import git
from nexus_tui.core.base.git import Git
from tests.support.repository import Repository
from tests.support.work import eventually, is_alive


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "shop", {"a.txt": "one\n", "docs/b.txt": "b\n"})


@pytest.fixture
def program(tmp_path):
    """A program that leaves the file `ran` beside itself."""
    path = tmp_path / "program"
    path.write_text(f"#!/bin/sh\ntouch {tmp_path / 'ran'}\nexit 1\n")
    path.chmod(0o755)
    return path


def sign_head(repository):
    header, _, message = repository.git("cat-file", "commit", "HEAD").partition("\n\n")
    signature = "gpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----"
    repository.write({".git/signed": f"{header}\n{signature}\n\n{message}\n"})
    repository.git("update-ref", "HEAD", repository.git("hash-object", "-wt", "commit", ".git/signed"))


def assert_only_plain_git_runs_it(program, folder, words):
    Git(folder).ask(*words)
    assert not program.with_name("ran").exists()
    subprocess.run(["git", *words], cwd=folder, capture_output=True)
    assert program.with_name("ran").exists()


@pytest.mark.parametrize(
    ("key", "other", "attributes", "words"),
    [
        ("gpg.program", ("log.showSignature", "true"), "", ["log", "--format=%H"]),
        ("gpg.program", ("format.pretty", "%G?"), "", ["log"]),
        ("core.fsmonitor", None, "", ["status", "--porcelain"]),
        ("diff.external", None, "", ["diff", "HEAD"]),
        ("diff.x.command", None, "* diff=x", ["diff", "HEAD"]),
        ("diff.x.textconv", None, "* diff=x", ["--literal-pathspecs", "log", "-p"]),
        ("diff.x.textconv", None, "* diff=x", ["blame", "a.txt"]),
        ("filter.x.clean", ("filter.x.required", "true"), "* filter=x", ["status", "--porcelain"]),
        ("filter.x.process", None, "* filter=x", ["ls-files", "-m"]),
    ],
)
def test_looking_runs_no_program_of_the_repository(repository, program, key, other, attributes, words):
    sign_head(repository)
    repository.write({"a.txt": "two\n", ".gitattributes": attributes})
    repository.git("config", key, program)
    if other:
        repository.git("config", *other)
    assert Git(repository.path).look(*words).data
    assert_only_plain_git_runs_it(program, repository.path, words)


def test_a_filter_whose_name_defeats_the_override_stops_the_call(repository, program):
    repository.write({"a.txt": "two\n", ".gitattributes": "* filter=a=b"})
    repository.git("config", "filter.a=b.clean", program)
    assert_only_plain_git_runs_it(program, repository.path, ["status"])


def test_a_subfolder_laid_out_as_a_bare_repository_is_not_used(repository, program):
    sign_head(repository)
    inner = repository.path / "inner"
    shutil.copytree(repository.path / ".git", inner)
    for key, value in {"core.bare": "true", "log.showSignature": "true", "gpg.program": program}.items():
        repository.git("config", "-f", inner / "config", key, value)
    with pytest.raises(git.GitFailed, match="bare repository"):
        git.head(inner)
    assert_only_plain_git_runs_it(program, inner, ["log"])


def test_looking_runs_no_filter_of_a_submodule(repository, program):
    inner = Repository(repository.path / "inner", {"c.txt": "one\n", ".gitattributes": "* filter=x"})
    repository.git("add", "inner")
    inner.git("config", "filter.x.clean", program)
    inner.write({"c.txt": "two\n"})
    assert_only_plain_git_runs_it(program, repository.path, ["status", "--porcelain"])


def test_looking_fetches_nothing_into_a_partial_clone(repository, program, monkeypatch):
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    settings = {"url": repository.path, "promisor": "true", "uploadpack": program}
    for key, value in settings.items():
        repository.git("config", f"remote.origin.{key}", value)
    assert_only_plain_git_runs_it(program, repository.path, ["cat-file", "blob", "1" * 40])


def test_a_trial_merge_runs_no_merge_driver(repository, program):
    repository.commit({".gitattributes": "* merge=x"})
    ours = repository.commit({"a.txt": "ours\n"})
    repository.git("reset", "-q", "--hard", "HEAD^")
    repository.commit({"a.txt": "theirs\n"})
    repository.git("config", "merge.x.driver", program)
    assert_only_plain_git_runs_it(program, repository.path, ["merge-tree", "--write-tree", "HEAD", ours])


def test_no_history_differs_from_a_failure(tmp_path, repository):
    assert git.head(tmp_path) is None
    assert git.head(Repository(tmp_path / "new").path) is None
    assert git.head(repository.path / "docs") == repository.git("rev-parse", "HEAD")
    repository.write({".git/refs/heads/main": "nonsense"})
    with pytest.raises(git.GitFailed):
        git.head(repository.path)


def test_variables_from_a_hook_do_not_redirect_git(tmp_path, repository, monkeypatch):
    expected = repository.git("rev-parse", "HEAD")
    monkeypatch.setenv("GIT_DIR", str(Repository(tmp_path / "other", {"x": ""}).path / ".git"))
    assert git.head(repository.path) == expected


def test_a_call_that_hangs_is_ended_with_its_children(repository):
    repository.script("hooks/pre-commit", "echo $$ > .git/pid; exec sleep 600")
    with pytest.raises(git.GitFailed, match="took over 1 s"):
        Git(repository.path).run("commit", "-a", "--allow-empty", "-m", "x", seconds=1)
    assert not (repository.path / ".git/index.lock").exists()
    if (repository.path / ".git/pid").exists():
        eventually(lambda: not is_alive(int(repository.read(".git/pid"))))


def test_input_and_file_names_keep_their_bytes(repository):
    name = os.fsdecode(b"caf\xe9\n.txt")
    repository.commit({name: b"\xff\n\n"})
    assert name in Git(repository.path).look("ls-tree", "-z", "--name-only", "HEAD").fields
    blob = Git(repository.path).run("hash-object", "--stdin", input=b"\xff\n\n").text
    assert Git(repository.path).look("cat-file", "blob", blob).data == b"\xff\n\n"


def test_a_missing_git_is_named(repository, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "empty"))
    with pytest.raises(git.GitFailed, match="git cannot be run"):
        git.head(repository.path)
