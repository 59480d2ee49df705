import pytest

from nexus_tui.core.base import git
from nexus_tui.core.base.errors import InvalidInput, WriteFailed
from nexus_tui.core.user.drafts import Draft
from nexus_tui.core.workspace import Workspace


def test_the_git_top_level_beats_a_decoy_in_a_subfolder(project, monkeypatch):
    project.git("init", "-q")
    (project.root / "sub/.nexus").mkdir(parents=True)
    monkeypatch.chdir(project.root / "sub")
    assert Workspace.open().root == project.root


def test_outside_git_the_nearest_nexus_folder_is_the_root(project, monkeypatch):
    (project.root / "a/b").mkdir(parents=True)
    monkeypatch.chdir(project.root / "a/b")
    assert Workspace.open().root == project.root / "a/b"
    (project.root / ".nexus").mkdir()
    assert Workspace.open().root == project.root


def test_the_option_beats_the_environment(project, tmp_path, monkeypatch):
    monkeypatch.setenv("NEXUS_PROJECT_ROOT", str(project.root))
    assert (Workspace.open().root, Workspace.open(tmp_path).root) == (project.root, tmp_path.resolve())
    with pytest.raises(InvalidInput, match="is not a folder"):
        Workspace.open(tmp_path / "missing")


def test_a_worktree_is_its_own_root_with_its_own_branch(project, tmp_path, monkeypatch):
    project.git("init", "-q", "-b", "main")
    project.commit()
    project.git("worktree", "add", "-q", "-b", "feat/x", str(tmp_path / "other"))
    monkeypatch.chdir(tmp_path / "other")
    assert Workspace.open().observer.latest.branch == "feat/x"
    project.git("checkout", "-q", "--detach")
    assert git.branch(project.root) == project.git("rev-parse", "--short=7", "HEAD")


def test_a_draft_from_a_newer_release_is_left_alone(project):
    draft = Draft("key", "label", {"text": "mine"}, 1.0)
    project.workspace.drafts.save(draft)
    assert project.open().drafts.all == {"key": draft}
    (path,) = project.workspace.home.data.rglob("*.json")
    path.write_text('{"version": 99}')
    with pytest.raises(WriteFailed, match="newer"):
        project.open().drafts.save(draft)
    assert path.read_text() == '{"version": 99}'


def test_damaged_files_in_the_home_stop_nothing(project):
    folder = project.workspace.home.folder_for(project.root)
    for name, content in [
        ("activity.json", '{"version": 1}'),
        ("drafts/a.json", "[1"),
        ("undo/1.json", "[]"),
    ]:
        project.write(folder / name, content)
    workspace = project.open()
    assert workspace.observer.refresh().activity.events == ()
    assert (workspace.drafts.all, workspace.journal.latest()) == ({}, None)


@pytest.mark.parametrize(("here", "start"), [("shop/svc", "shop/svc"), ("other", "shop")])
def test_openspec_is_sought_from_the_working_directory_within_the_named_root(
    project, tmp_path, monkeypatch, here, start
):
    (tmp_path / here).mkdir()
    monkeypatch.chdir(tmp_path / here)
    monkeypatch.setenv("NEXUS_PROJECT_ROOT", str(project.root))
    assert (Workspace.open().root, Workspace.open().start) == (project.root, tmp_path / start)


def test_a_draft_that_another_dashboard_sent_does_not_come_back(project):
    one = project.open().drafts
    one.save(Draft("key", "Decision", {"text": "Sent"}, 1))
    project.open().drafts.discard("key")
    assert (one.current("key"), one.all) == (None, {})
