"""Runs the real `openspec` and ours, and compares all but sentences and the differences that the docs list."""

import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

from tests.support.openspec import run
from tests.support.upstream import MODULES

PROGRAM = ["node", str(MODULES / "@fission-ai/openspec/bin/openspec.js")]
QUIET = {"OPENSPEC_TELEMETRY": "0", "DO_NOT_TRACK": "1", "OPENSPEC_NO_UPDATE_CHECK": "1"}
SENTENCES = {"message", "fix", "instruction", "nextSteps", "constraints", "warning", "durationMs"}
OUR_ISSUES = re.compile(
    "is also changed by|does not reach the spec|is not read as a|looks like a delta section|is not a FROM or TO line"
    "|is inside a comment|code fence never ends|nothing would be removed|git conflict marker"
    r"|^\.openspec\.yaml "
)
# We say why a spec is listed with no requirements, and which entries of the config are ignored.
OUR_WARNINGS = re.compile(r"spec_section_missing|config\.yaml.* is ignored")


def theirs(folder, *words):
    env = {**os.environ, **QUIET}
    done = subprocess.run(
        [*PROGRAM, *words], cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    return done.returncode, done.stdout.decode()


def comparable(value, key=None, built_in=False):
    """`value` with its sentences blanked out. The built-in schema's descriptions and templates are sentences too."""
    if key == "issues":
        return _issues(value)
    if isinstance(value, dict):
        if value.get("warnings"):
            value = dict(value)
            value["warnings"] = [each for each in value["warnings"] if not OUR_WARNINGS.search(str(each))]
            if not value["warnings"]:
                del value["warnings"]
        built_in = built_in or "spec-driven" in (value.get("schemaName"), value.get("name"))
        blanked = SENTENCES | ({"description", "template"} if built_in else set())
        blanked |= {"path"} if value.get("source") == "package" else set()
        return {
            name: "…" if name in blanked else comparable(item, name, built_in and name != "tasks")
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [
            "…" if key == "warnings" and isinstance(item, str) else comparable(item, None, built_in)
            for item in value
        ]
    return value


def _issues(issues):
    kept = []
    for issue in issues:
        if re.match("Archive (would|will) refuse", issue["message"]):
            # Theirs is one INFO a delta; ours is a WARNING for each obstacle.
            kept += [] if (refusal := f"refusal {issue['path']}") in kept else [refusal]
        elif not OUR_ISSUES.search(issue["message"]):
            kept.append(" ".join(f"{name}={value}" for name, value in issue.items() if name != "message"))
    return "; ".join(kept)


def differences(ours, other, path="$"):
    if isinstance(ours, dict) and isinstance(other, dict) and list(ours) == list(other):
        for key in ours:
            yield from differences(ours[key], other[key], f"{path}.{key}")
    elif isinstance(ours, list) and isinstance(other, list) and len(ours) == len(other):
        for at, (mine, its) in enumerate(zip(ours, other, strict=True)):
            label = mine.get("id") or mine.get("changeName") or at if isinstance(mine, dict) else at
            yield from differences(mine, its, f"{path}[{label}]")
    elif json.dumps(ours) != json.dumps(other):
        yield f"{path}: ours {str(ours)[:600]} / theirs {str(other)[:600]}"


def agree(folder, *commands):
    """Asserts that both programs answer each command alike. A command is a string of words, or a list."""
    commands = [[*(each.split() if isinstance(each, str) else each), "--json"] for each in commands]
    found = []
    with ThreadPoolExecutor(2) as pool:
        for words, (status, out) in zip(
            commands, pool.map(lambda words: theirs(folder, *words), commands), strict=True
        ):
            our_status, our_out, _ = run(folder, *words)
            ours, other = [our_status, comparable(json.loads(our_out))], [status, comparable(json.loads(out))]
            found += [f"{' '.join(words)}: {each}" for each in differences(ours, other)]
    assert not found, f"{len(found)} differences:\n" + "\n".join(found[:25])
