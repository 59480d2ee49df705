"""Finds a program, and runs one that answers at once."""

import os
import shutil
import subprocess
import time

from nexus_tui.core.base import log
from nexus_tui.core.base.errors import Error


def find_program(name: str) -> str | None:
    """Relative entries of PATH are left out: they would find a program inside a cloned repository."""
    return shutil.which(name, path=os.pathsep.join(filter(os.path.isabs, os.get_exec_path())))


def output_of(*words: str, seconds: float = 5, only_reads: bool = False) -> str:
    """Raises an `Error` that says why, if it fails. As with git, one that only reads is logged only then."""
    began = time.monotonic()
    try:
        done = subprocess.run(words, input=b"", capture_output=True, timeout=seconds)
        problem = f"refused: {done.stderr.decode(errors='replace').strip()[-200:]}" if done.returncode else ""
    except subprocess.TimeoutExpired:
        problem = "did not answer"
    except (OSError, ValueError) as error:
        problem = f"cannot be run: {getattr(error, 'strerror', error)}"
    if problem or not only_reads:
        log.ran(words, None, problem or "exit 0", began)
    if problem:
        raise Error(f"{os.path.basename(words[0])} {problem}")
    return done.stdout.decode(errors="replace").rstrip("\n")
