"""Two edits of one requirement, and the ways in which git can bring them together."""

from tests.support.openspec import MODIFIED, ask, change, fill, requirement, spec
from tests.support.project import Project

KILN = "openspec/specs/kiln/spec.md"
BASE, THEIRS = "It SHALL lock the lid above 80 C.", "It SHALL lock the lid above 60 C."
STALE, REBASED = "It SHALL firmly lock the lid above 80 C.", "It SHALL firmly lock the lid above 60 C."
APART, TOGETHER = f"{BASE} Potters MUST be told.", f"{THEIRS} Potters MUST be told."


def modifying(name, text, created=True):
    metadata = (
        {f"changes/{name}/.openspec.yaml": "schema: spec-driven\ncreated: 2026-03-02"} if created else {}
    )
    return change(name, MODIFIED + requirement("Lid", text)) | metadata


def with_lid(text):
    return {"specs/kiln/spec.md": spec(requirement("Lid", text), requirement("Fan"))}


def archive(project, name, *options):
    return ask(project, "archive", name, "--yes", *options)


class Team:
    """Each public method edits the spec, and then brings in a change that was written against the old text."""

    def __init__(self, project, monkeypatch, how="archive", created=False):
        self.project, self._monkeypatch, self._how = project, monkeypatch, how
        self.stale = modifying("tune", STALE, created)
        fill(project, with_lid(BASE)).git("init", "-q", "-b", "main")
        self.commit(1)

    def commit(self, day):
        for role in ("AUTHOR", "COMMITTER"):
            self._monkeypatch.setenv(f"GIT_{role}_DATE", f"2026-03-{day:02}T10:00:00Z")
        self.project.commit()

    def edit_the_spec(self, text=THEIRS):
        """As `openspec archive` would, or by hand: either way we keep no record of it."""
        archived = modifying("archive/2026-03-04-cooler", text) if self._how == "archive" else {}
        fill(self.project, with_lid(text) | archived)
        self.commit(4)

    def merge(self):
        self._branch()
        self.project.git("merge", "-q", "--no-edit", "mine")
        return self.project

    def rebase(self):
        self._branch()
        self.project.git("rebase", "-q", "main", "mine")
        return self.project

    def _branch(self):
        self.project.git("checkout", "-qb", "mine")
        fill(self.project, self.stale)
        self.commit(2)
        self.project.git("checkout", "-q", "main")
        self.edit_the_spec()

    def squash(self):
        self._branch()
        self.project.git("merge", "-q", "--squash", "mine")
        self.commit(5)
        self.project.git("branch", "-qD", "mine")
        return self.project

    def stash(self):
        fill(self.project, self.stale).git("stash", "-qu")
        self.edit_the_spec()
        self.project.git("stash", "pop", "-q")
        return self.project

    def late(self):
        self.stash()
        self.commit(6)
        return self.project

    def shallow(self):
        self.squash()
        return self.shallow_clone()

    def shallow_clone(self):
        clone = Project(self.project.root.with_name("clone"))
        clone.git("clone", "-q", "--depth", "1", self.project.root.as_uri(), ".")
        return clone

    def broken(self):
        self.squash().write(".git/config", "[broken")
        return self.project
