"""What we write, against what the real `openspec` writes and reads."""

import json
import os
import re
import shutil
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from nexus_tui.core.openspec.records import BASE_FILE
from nexus_tui.core.openspec.registry import registry_path
from tests.interop.oracle import agree, comparable, differences, theirs
from tests.interop.test_openspec_reading import some
from tests.support import corpus
from tests.support.openspec import (
    ADDED,
    MODIFIED,
    PURPOSE,
    REMOVED,
    RENAMED,
    ask,
    change,
    fill,
    rename,
    requirement,
    run,
)
from tests.support.project import Project
from tests.support.terminal import NEXUS_TUI
from tests.support.upstream import needs_upstream

pytestmark = [needs_upstream, pytest.mark.slow]


def alike(folder, commands, same_files):
    """Runs the commands with each program, from the same state, and compares answers and files."""
    start, results = folder.with_name("start"), []
    shutil.copytree(folder, start)
    for program in (theirs, lambda cwd, *words: run(cwd, *words)[:2]):
        shutil.rmtree(folder)
        shutil.copytree(start, folder)
        answers = (
            program(folder / "shop", *each.replace("@", str(folder)).split(), "--json") for each in commands
        )
        answers = {
            each: [status, comparable(json.loads(out))]
            for each, (status, out) in zip(commands, answers, strict=True)
        }
        files = {
            str(path.relative_to(folder)): path.read_text()
            for path in sorted(folder.glob(same_files))
            if path.is_file() and path.name != BASE_FILE
        }
        results.append({"answers": answers, "files": files})
    assert not list(differences(results[1], results[0]))


@pytest.fixture
def world(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "world/data"))
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    return Project(tmp_path / "world/shop")


def test_new_change_and_archive(world):
    everything = (
        RENAMED
        + rename("Lid", "Top")
        + REMOVED
        + requirement("Fan")
        + MODIFIED
        + requirement("Top", "It SHALL lock.")
    )
    fill(
        world,
        change("all", everything + ADDED + requirement("Bell"))
        | change("all", PURPOSE + ADDED + requirement("Spin"), capability="area/wheel")
        | change("bare", capability="glaze")
        | change("same", capability="glaze")
        | change("open", tasks="- [ ] a")
        | change("bad", ADDED + requirement("X", scenarios=[]))
        | change("miss", MODIFIED + requirement("Gone"))
        | change("last", REMOVED + requirement("Spin"), capability="area/wheel")
        | change("retire", REMOVED + requirement("Bell"), capability="glaze")
        | {"changes/retire/.openspec.yaml": "schema: spec-driven\nretire_capabilities: true\n"},
    )
    commands = [
        *(
            "new change fresh --goal Why --description What",
            "new change fresh",
            "new change b --areas x",
            "archive fresh",
        ),
        *("archive", "archive none", "archive open", "archive all", "archive bad -y", "archive miss -y"),
        *(
            "archive all -y",
            "archive bare -y",
            "archive same -y",
            "archive last -y",
            "archive retire -y",
            "archive open -y --skip-specs",
        ),
    ]
    alike(world.root.parent, commands, "shop/**/*")


def test_stores(world):
    for name, text in {
        "root/openspec/config.yaml": "schema: spec-driven",
        "full/file": "",
        "pointer/openspec/config.yaml": "store: a",
    }.items():
        world.write(f"../{name}", text)
    commands = [
        *(
            "store setup",
            "store setup a --path @/full",
            "store setup a --path @/a --remote ../x",
            "store setup a --path @/a",
        ),
        *(
            "store setup a --path @/b",
            "store setup b --path @/a/in",
            "store register @/full",
            "store register @/pointer --yes",
        ),
        *(
            "store register @/root",
            "store register @/root --yes",
            "store register @/a --id b",
            "store unregister root",
        ),
        *("store register @/root", "store remove a", "store remove root --yes", "store remove root --yes"),
    ]
    alike(world.root.parent, commands, "data/openspec/stores/*")


def test_each_uses_what_the_other_made(world):
    ask(world, "store", "setup", "ours", "--path", str(world.root.parent / "ours"))
    assert (
        theirs(world.root, "store", "setup", "theirs", "--path", str(world.root.parent / "theirs"), "--json")[
            0
        ]
        == 0
    )
    ask(world, "new", "change", "tune", "--store", "theirs", "--goal", "yes: really")
    assert theirs(world.root, "new", "change", "tune", "--store", "ours")[0] == 0
    for store in ("ours", "theirs"):
        world.write(
            f"../{store}/openspec/changes/tune/specs/kiln/spec.md", PURPOSE + ADDED + requirement("Bell")
        )
    agree(world.root, "store doctor", "status --all --store theirs", "list --store ours")
    assert theirs(world.root, "archive", "tune", "--yes", "--store", "theirs")[0] == 0
    assert ask(world, "archive", "tune", "--yes", "--store", "ours")["archive"]
    assert theirs(world.root, "validate", "--all", "--strict", "--store", "ours")[0] == 0
    assert registry_path().stat().st_mode & 0o777 == 0o600


def test_archives_at_once_never_interleave(project):
    names = [f"c{number}" for number in range(6)]
    for name in names:
        fill(
            project,
            change(name, ADDED + requirement(name))
            | change(name, ADDED + requirement(name), capability="wheel"),
        )

    def archive(name):
        words = ["archive", name, "--yes", "--json"]
        if int(name[1]) % 2:
            return theirs(project.root, *words)[0]
        return subprocess.run(
            [*NEXUS_TUI, "openspec", *words], cwd=project.root, capture_output=True, check=False
        ).returncode

    with ThreadPoolExecutor(6) as pool:
        done = {name for name, status in zip(names, pool.map(archive, names), strict=True) if status == 0}
    assert done and {name for name in names if not project.has(f"openspec/changes/{name}")} == done
    for capability in ("kiln", "wheel"):
        assert (
            set(
                re.findall(
                    r"Requirement: (c\d)", project.bytes(f"openspec/specs/{capability}/spec.md").decode()
                )
            )
            == done
        )


@pytest.mark.parametrize("root", corpus.each("openspec/*/openspec"))
def test_real_changes_archive_to_the_same_specs(tmp_path, root):
    outcomes = Counter()
    for name in some(
        sorted(path.name for path in (root / "changes").iterdir() if path.is_dir() and path.name != "archive")
    ):
        results = []
        for side, program in (("theirs", theirs), ("ours", run)):
            project = Project(tmp_path / name / side)
            for part in ("specs", f"changes/{name}"):
                corpus.copy_writable(root / part, project.root / "openspec" / part)
            status, out = program(project.root, "archive", name, "--yes", "--json")[:2]
            specs = {
                file: data.decode()
                for file, data in project.files().items()
                if file.startswith("openspec/specs/")
            }
            results.append((status and json.loads(out)["status"][0]["code"], specs, out))
        (their_code, their_specs, _), (our_code, our_specs, told) = results
        lines = [
            {file: [line for line in text.splitlines() if line.strip()] for file, text in specs.items()}
            for specs in (their_specs, our_specs)
        ]
        assert our_code == their_code, f"{name}: {told}"
        assert lines[0] == lines[1] or "is kept, though" in told, name
        outcomes[
            our_code
            or (
                "same" if our_specs == their_specs else "blank lines" if lines[0] == lines[1] else "note kept"
            )
        ] += 1
        shutil.rmtree(tmp_path / name)
    if os.environ.get("NEXUS_TUI_SHOWN"):
        print(root.parent.name, dict(outcomes))
