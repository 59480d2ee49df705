import pytest

from nexus_tui.core.delivery import due
from nexus_tui.core.delivery.following import Following
from nexus_tui.core.needs import attention
from nexus_tui.core.work.store.pulls import Pull
from tests.support.landing import Shop


class Team(Shop):
    """Tasks land on the branch `work`. What a detached process would do, `attend` does in the test's own."""

    def __init__(self, folder, monkeypatch):
        super().__init__(folder, monkeypatch)
        monkeypatch.setattr(due, "detach", lambda home, root, job, lease: lease.release())
        self.git("branch", "work")
        self.delivery = self.workspace.delivery

    def land(self, script, title="Change the cart"):
        task = self.run(script, title, branch="work")
        assert self.accept(task).state == "landed"
        return task

    @property
    def pull(self):
        return self.work.read(lambda tx: tx.last(Pull))

    def attend(self):
        self.workspace.follow_up()
        Following(self.work, self.delivery._describe).attend(self.pull)
        return self.pull

    def send(self, branch="work"):
        self.delivery.send(self.delivery.draft(branch))
        return self.attend()

    def fix(self, script):
        """Sends collaborators' items to their agents, accepts what those do, and pushes it."""
        found = self.delivery.fixes(self.pull)
        self.delivery.start_fixes(found, [item for item in found.items if item.trusted])
        self.go_on(script)
        for fix in self.pull.fixes:
            self.accept(fix.task_id)
        return self.attend()

    @property
    def needs(self):
        found = attention.needs(self.workspace.observer.refresh(), self.workspace.clock())
        return [(need.kind.value, need.title) for need in found]


@pytest.fixture
def team(tmp_path, monkeypatch):
    return Team(tmp_path, monkeypatch)


@pytest.fixture
def remote(team, tmp_path):
    """A bare repository on no known forge. It needs no `gh`."""
    team.shell(f"git clone -q --bare . {tmp_path}/remote.git; git -C {tmp_path}/remote.git branch -qD work")
    team.shell(f"git remote add origin {tmp_path}/remote.git; git fetch -q")
    return lambda *words: team.git(*words, cwd=tmp_path / "remote.git")
