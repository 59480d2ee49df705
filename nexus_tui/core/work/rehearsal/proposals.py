"""Proposes a check and a `setup`. A project's files only choose from our table: none of their text is ever run."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base import git
from nexus_tui.core.base.disk.files import read_document
from nexus_tui.core.base.errors import BadFile
from nexus_tui.core.base.system.programs import find_program


class Proposal(NamedTuple):
    check: str = ""
    setup: str = ""


class _Kind(NamedTuple):
    file: str
    check: str
    setup: str = ""
    holds: str = ""
    """A pattern that the file must have."""


_OWN_SCRIPTS = (
    _Kind("Makefile", "make test", holds=r"(?m)^test\s*:(?!=)"),
    _Kind("Makefile", "make check", holds=r"(?m)^check\s*:(?!=)"),
    _Kind("justfile", "just test", holds=r"(?m)^@?test\b.*:(?!=)"),
    *(
        _Kind(name, f"./{name}")
        for name in ("check.sh", "test.sh", "run_tests.sh", "script/test", "scripts/test")
    ),
)
_NODE = (
    _Kind("pnpm-lock.yaml", "pnpm test", "pnpm install --frozen-lockfile"),
    _Kind("yarn.lock", "yarn test", "yarn install --immutable", holds="__metadata"),
    _Kind("yarn.lock", "yarn test", "yarn install --frozen-lockfile"),
    *(_Kind(name, "bun run test", "bun install --frozen-lockfile") for name in ("bun.lock", "bun.lockb")),
    *(_Kind(name, "npm test", "npm ci") for name in ("package-lock.json", "npm-shrinkwrap.json")),
    _Kind("package.json", "npm test", "npm install --no-package-lock", holds=r'ependencies"\s*:\s*\{\s*"'),
    _Kind("package.json", "npm test"),
)
_PYTHON = (
    _Kind("uv.lock", "uv run", "uv sync"),
    _Kind("poetry.lock", "poetry run", "poetry install"),
    _Kind("pdm.lock", "pdm run", "pdm sync"),
    _Kind("Pipfile.lock", "pipenv run", "pipenv sync --dev"),
)
_OTHERS = (
    _Kind("Cargo.toml", "cargo test"),
    _Kind("go.mod", "go test ./..."),
    _Kind("Gemfile.lock", "bundle exec rspec", "bundle install", holds=r"\brspec-core\b"),
    _Kind("Gemfile.lock", "bundle exec rake test", "bundle install"),
    _Kind("gradlew", "./gradlew test"),
    _Kind("mvnw", "./mvnw test"),
    _Kind("pom.xml", "mvn test"),
    _Kind("mix.exs", "mix test", "mix deps.get"),
    _Kind("composer.lock", "vendor/bin/phpunit", "composer install"),
    _Kind("Package.swift", "swift test"),
    _Kind("deno.json", "deno test"),
)
_NODE_TESTS = r'"test"\s*:\s*"(?![^\n]*no test specified)'
_NAMING_PYTEST = ("pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt")


def propose(root: Path) -> Proposal:
    """The project's own script is the best check. A tool that is installed is preferred to one that is not."""
    found = sorted(_candidates(root), key=lambda each: not _is_installed(each.check or each.setup, root))
    check = next((each.check for each in found if each.check), "")
    # A check needs the setup of its own kind. A script of the project's may need that of any.
    is_script = check in (each.check for each in _OWN_SCRIPTS)
    fitting = (each.setup for each in found if is_script or not check or each.check == check)
    return Proposal(check, next(filter(None, fitting), ""))


def _candidates(root: Path) -> Iterator[Proposal]:
    yield from (Proposal(each.check) for each in _OWN_SCRIPTS if _fits(each, root))
    yield from _python(root)
    # In a monorepo, the lock file lies at the top.
    locks = (each for each in _NODE if _fits(each, root) or _is_lock_above(each, root))
    if os.path.isfile(root / "package.json") and (node := next(locks, None)):
        yield Proposal(node.check if _holds(root / "package.json", _NODE_TESTS) else "", node.setup)
    yield from (Proposal(each.check, each.setup) for each in _OTHERS if _fits(each, root))


def _python(root: Path) -> Iterator[Proposal]:
    folder = next((name for name in ("tests", "test", ".") if any((root / name).glob("test*.py"))), None)
    names_pytest = any(_holds(root / name, r"\bpytest\b") for name in _NAMING_PYTEST) or any(
        os.path.isfile(root / name) for name in ("pytest.ini", "conftest.py", "tests/conftest.py")
    )
    has_classes = folder and any(_holds(each, r"\bunittest\b") for each in (root / folder).glob("test*.py"))
    module = f"unittest discover -s {folder}" if has_classes and not names_pytest else "pytest"
    has_tests = bool(folder or names_pytest)
    for kind in (each for each in _PYTHON if _fits(each, root) or _is_lock_above(each, root)):
        runner = module if module == "pytest" else f"python -m {module}"
        yield Proposal(f"{kind.check} {runner}" if has_tests else "", kind.setup)
    if has_tests:
        # Nothing installs the checkout's own package here, so the tests would find an installed copy, or none.
        if module == "pytest" and any((root / "src").glob("*/__init__.py")):
            module += " -o pythonpath=src"
        python = root / ".venv/bin/python"
        if os.path.exists(python) and os.environ.get("VIRTUAL_ENV") != str(root / ".venv"):
            yield Proposal(f"{shlex.quote(str(python))} -m {module}")
        yield Proposal(f"{'python' if os.environ.get('VIRTUAL_ENV') else 'python3'} -m {module}")


def _is_lock_above(kind: _Kind, root: Path) -> bool:
    return "lock" in kind.file and _fits(kind, git.top_level(root) or root)


def _fits(kind: _Kind, folder: Path) -> bool:
    path = folder / kind.file
    return _holds(path, kind.holds) if kind.holds else os.path.isfile(path)


def _holds(path: Path, pattern: str) -> bool:
    try:
        return bool(re.search(pattern, read_document(path) or ""))
    except BadFile:
        return False


def _is_installed(command: str, root: Path) -> bool:
    program = shlex.split(command)[0] if command else ""
    return os.access(root / program, os.X_OK) if "/" in program else bool(find_program(program))
