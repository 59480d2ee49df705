"""The variables that have a checkout's programs find its own files, and not those of the user's checkout."""

import os
import re
from collections.abc import Iterable, Iterator
from glob import escape, glob
from pathlib import Path

from nexus_tui.core.base import git
from nexus_tui.core.base.disk.files import read_bytes
from nexus_tui.core.base.errors import BadFile

_SEARCH_PATHS = (
    *("PATH", "PYTHONPATH", "NODE_PATH", "RUBYLIB", "PERL5LIB", "CLASSPATH", "MYPYPATH", "CPATH"),
    *("LIBRARY_PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PKG_CONFIG_PATH"),
)
_ENVIRONMENTS = ("VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT")
_LARGEST = 1 << 20
_PYTHON_PROJECT = ("pyproject.toml", "setup.py")
FOR_PYTHON = Path(__file__).with_name("for_python")


def own_files_first(top: Path, checkout: Path, pool: Path, commands: Iterable[str]) -> dict[str, str]:
    """`top` is the user's checkout, `pool` holds all of ours, and `commands` are the words that will be run."""

    def counterpart(entry: str) -> str | None:
        if not os.path.isabs(entry):
            return None
        path = Path(os.path.realpath(entry))
        # A `setup` that installs into the active environment leaves it pointing at one of our checkouts.
        origin = git.top_level(path) if path.is_relative_to(pool) else top
        return str(checkout / path.relative_to(origin)) if origin and path.is_relative_to(origin) else None

    variables = {}
    for name in _SEARCH_PATHS:
        entries = os.environ[name].split(os.pathsep) if os.environ.get(name) else []
        editable = _editable_folders(top, commands) if name == "PYTHONPATH" else ()
        if own := list(filter(None, map(counterpart, (*entries, *editable)))):
            # The user's own programs stay within reach, since a checkout may have no environment of its own.
            rest = entries if name == "PATH" else [each for each in entries if not counterpart(each)]
            variables[name] = os.pathsep.join(dict.fromkeys((*own, *rest)))
    if "PYTHONPATH" in variables or any(os.path.exists(top / name) for name in _PYTHON_PROJECT):
        so_far = variables.get("PYTHONPATH") or os.environ.get("PYTHONPATH")
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, (str(FOR_PYTHON), so_far)))
        variables |= {"NEXUS_TUI_EDITABLE_FROM": str(top), "NEXUS_TUI_EDITABLE_TO": str(checkout)}
    for name in _ENVIRONMENTS:
        if (folder := counterpart(os.environ.get(name, ""))) and os.path.isdir(folder):
            variables[name] = folder
    return variables


def _editable_folders(top: Path, commands: Iterable[str]) -> Iterator[str]:
    """What editable installs add to Python's path, in every environment that a command may come to use."""
    programs = (each for word in commands for each in (word, *re.split(r"""[\s;&|()'"=]+""", word)))
    folders = (*os.get_exec_path(), *(os.path.dirname(os.path.expanduser(each)) for each in programs))
    prefixes = [
        *(os.environ.get(name, "") for name in _ENVIRONMENTS),
        *(os.path.dirname(folder.rstrip("/")) for folder in folders),
        *(f"{top}/{name}" for name in (".venv", "venv")),
        os.environ.get("PYTHONUSERBASE") or os.path.expanduser("~/.local"),
    ]
    patterns = [escape(prefix) for prefix in dict.fromkeys(prefixes) if os.path.isabs(prefix)]
    # These stand behind shims on the PATH. The last is where `pip install --user` goes on macOS.
    behind = (
        ".pyenv/versions",
        ".asdf/installs/python",
        ".local/share/mise/installs/python",
        "Library/Python",
    )
    patterns += (f"{escape(os.path.expanduser('~'))}/{folder}/*" for folder in behind)
    for packages in (each for pattern in patterns for each in glob(f"{pattern}/lib/python*/*-packages")):
        for file in glob(f"{escape(packages)}/*.pth"):
            yield from (line.strip() for line in _text(file).splitlines())
        # Setuptools and the `editables` library name each package's own folder in a module.
        for file in glob(f"{escape(packages)}/_*editable*.py"):
            for name, path in re.findall(r"'([\w.]+)'[:,] '(/[^']+)'", _text(file)):
                package = path.removesuffix("/__init__.py").removesuffix(".py")
                if package.endswith(ending := "/" + name.replace(".", "/")):
                    yield package.removesuffix(ending)


def _text(file: str) -> str:
    try:
        return os.fsdecode(read_bytes(Path(file), _LARGEST) or b"")
    except BadFile:
        return ""
