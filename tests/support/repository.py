"""A scratch git repository, driven as its user would drive it."""

import os
import subprocess
from pathlib import Path


class Repository:
    def __init__(self, path: Path, files=None):
        """Makes a repository on the branch `main`. With `files`, they are its first commit."""
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "--template=", "-b", "main")
        with open(path / ".git/config", "a") as config:
            config.write("[user]\nname = Ada\nemail = ada@example.com\n[gc]\nauto = 0\n")
        if files:
            self.commit(files, "Start")

    def git(self, *words, check=True, cwd=None) -> str:
        done = subprocess.run(
            ["git", *map(str, words)],
            cwd=cwd or self.path,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=os.environ | {"GIT_CONFIG_NOSYSTEM": "1", "GIT_EDITOR": "true"},
        )
        assert not (check and done.returncode), done.stderr.decode()
        return os.fsdecode(done.stdout).rstrip("\n")

    def shell(self, commands):
        done = subprocess.run(
            ["sh", "-ec", commands], cwd=self.path, stdin=subprocess.DEVNULL, capture_output=True
        )
        assert not done.returncode, done.stderr.decode()

    def write(self, files):
        write_files(self.path, files)

    def commit(self, files, message="Change") -> str:
        self.write(files)
        self.git("--literal-pathspecs", "add", "-A", "-f", "--", *files)
        self.git("commit", "-qm", message)
        return self.git("rev-parse", "HEAD")

    def read(self, name) -> str:
        return (self.path / name).read_text()

    def script(self, name, body) -> Path:
        """Writes a shell script inside the git folder, such as `hooks/pre-commit`."""
        path = self.path / ".git" / name
        write_files(path.parent, {path.name: f"#!/bin/sh\n{body}\n"})
        path.chmod(0o755)
        return path


def write_files(folder: Path, files):
    """Writes text or bytes under each name. None deletes the file."""
    for name, content in files.items():
        path = folder / name
        if content is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
