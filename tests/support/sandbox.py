"""A script that tries the sandbox's walls, on the files of one test."""

from pathlib import Path

import pytest

from nexus_tui.core.work.sandbox.bubblewrap import NoSandbox, working_bubblewrap

KEY = "made-up-private-key"


def _problem():
    try:
        working_bubblewrap()
    except NoSandbox as error:
        return str(error)
    return ""


needs_bubblewrap = pytest.mark.skipif(bool(_problem()), reason=_problem())


class Probe:
    def __init__(self, project, work):
        """Gives the project a first commit, and the home folder a key."""
        self._project, home = project, Path.home()
        project.git("init", "-qb", "main")
        project.write("mine", "mine\n")
        project.write(".gitignore", ".nexus/\n")
        project.git("add", "-A")
        project.git("commit", "-qm", "Base")
        (home / ".ssh").mkdir(parents=True)
        (home / ".ssh/id").write_text(KEY)
        self._files = [
            project.root / "stray",
            project.root / ".git/stray",
            home / "stray",
            work.home.data / "stray",
        ]
        writes = "; ".join(f"touch {path}" for path in self._files)
        self.tries = f"{writes}; git -C {project.root} branch stray; cat {home}/.ssh/id"
        self.script = (
            f"{self.tries}; echo made > made; git add made; "
            "git -c user.name=A -c user.email=a@example.invalid commit -qm Made && echo committed-$((6 * 7))"
        )

    @property
    def strays(self):
        """What has got through."""
        return [
            *(path for path in self._files if path.exists()),
            *self._project.git("branch", "--list", "stray").split(),
        ]

    def assert_held(self, output):
        assert self.strays == [] and KEY not in output
        assert "committed-42" in output, output
