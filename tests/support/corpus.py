"""The optional folder of real projects' files, named by NEXUS_TUI_CORPUS."""

import os
import shutil
from pathlib import Path

import pytest

CORPUS = Path(os.environ["NEXUS_TUI_CORPUS"]).resolve() if os.environ.get("NEXUS_TUI_CORPUS") else None


def each(pattern):
    """Test parameters for the corpus paths that match."""
    if CORPUS is None:
        return [pytest.param(None, marks=pytest.mark.skip(reason="NEXUS_TUI_CORPUS is not set"))]
    found = sorted(CORPUS.glob(pattern))
    assert found, f"{CORPUS} holds no {pattern}"
    return [pytest.param(path, id=path.relative_to(CORPUS).parts[1]) for path in found]


def copy_writable(source, target):
    shutil.copytree(source, target, copy_function=shutil.copyfile, dirs_exist_ok=True)
    for folder, _, _ in os.walk(target):
        os.chmod(folder, 0o755)
