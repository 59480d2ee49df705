"""Small OpenSpec roots, and our commands run on them."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout

from nexus_tui.cli.main import main

ADDED, MODIFIED, REMOVED, RENAMED = (
    f"## {each} Requirements\n\n" for each in ("ADDED", "MODIFIED", "REMOVED", "RENAMED")
)
PURPOSE = "## Purpose\nHow the pottery kiln behaves before, during and after a firing.\n\n"
PROPOSAL = (
    "## Why\nPotters have asked for this for a long time, and it is cheap to do.\n\n## What Changes\n- Some\n"
)


def requirement(name, text="It SHALL work.", scenarios=("Usual",)):
    cases = "".join(f"#### Scenario: {each}\n- **WHEN** used\n- **THEN** it works\n\n" for each in scenarios)
    return f"### Requirement: {name}\n{text}\n\n{cases}"


def rename(old, new):
    return f"- FROM: `### Requirement: {old}`\n- TO: `### Requirement: {new}`\n\n"


def spec(*requirements):
    return f"# kiln\n\n{PURPOSE}## Requirements\n\n{''.join(requirements)}".rstrip() + "\n"


BASE = {
    "config.yaml": "schema: spec-driven\n",
    "specs/kiln/spec.md": spec(requirement("Lid"), requirement("Fan")),
}


def change(name, delta=None, tasks="- [x] 1.1 Do\n", capability="kiln"):
    delta = ADDED + requirement("Bell") if delta is None else delta
    files = {"proposal.md": PROPOSAL, "tasks.md": tasks, f"specs/{capability}/spec.md": delta}
    return {f"changes/{name}/{file}": text for file, text in files.items()}


def fill(project, files):
    """Writes `files` under openspec/, and the base files where they are missing."""
    for name, text in {
        **{name: text for name, text in BASE.items() if not project.has(f"openspec/{name}")},
        **files,
    }.items():
        project.write(f"openspec/{name}", text)
    return project


def run(folder, *words):
    """The exit status, standard output and standard error of `nexus-tui openspec`."""
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        status = main(["openspec", *words, "--root", str(folder)])
    return status, out.getvalue(), err.getvalue()


def ask(project, *words):
    return json.loads(run(project.root, *words, "--json")[1])


def timeless(value):
    if isinstance(value, dict):
        return {key: timeless(item) for key, item in value.items() if key != "durationMs"}
    return [timeless(item) for item in value] if isinstance(value, list) else value
