"""Prints a validation report as `file:line` lines, or as annotations for GitHub Actions."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nexus_tui.core.base import git
from nexus_tui.core.base.text import count, one_line

_GITHUB_LEVELS = {"ERROR": "error", "WARNING": "warning", "INFO": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = {**_IN_MESSAGE, **str.maketrans({":": "%3A", ",": "%2C"})}


def report_lines(document: Any) -> Iterator[str]:
    items = document.get("items") or document.get("itemFindings", [])
    if document["format"] == "github":
        yield from _annotations(items, document["strict"])
        for each in document.get("warnings", []):
            issue = {**each, "level": "WARNING"}
            yield from _annotations(
                [{"type": "OpenSpec", "id": "config", "issues": [issue]}], document["strict"]
            )
    else:
        for item in items:
            where = f" in {_relative(item['root'], os.curdir)}" if "root" in item else ""
            yield one_line(f"{'ok     ' if item['valid'] else 'INVALID'} {item['type']} {item['id']}{where}")
            for issue in item["issues"]:
                place = f"{_relative(issue['file'], os.curdir)}:{issue.get('line', 1)}"
                yield one_line(f"{place}: {issue['level'].lower()}: {issue['message']}")
    totals = document["summary"]["totals"]
    if document["strict"] and "warnings" in document:
        yield "Part of the config is ignored, which fails under --strict."
    yield f"{count(totals['items'], 'item')}: {totals['passed']} valid, {totals['failed']} invalid"


def _relative(path: str, folder: Path | str) -> str:
    return os.path.relpath(path, folder) if path.startswith(os.path.realpath(folder) + os.sep) else path


def _annotations(items: list[Any], strict: bool) -> Iterator[str]:
    issues = [(item, issue) for item in items for issue in item["issues"]]
    # GitHub shows only the first few of each level, so those that fail the check go first.
    for item, issue in sorted(issues, key=lambda pair: list(_GITHUB_LEVELS).index(pair[1]["level"])):
        level = "error" if strict and issue["level"] == "WARNING" else _GITHUB_LEVELS[issue["level"]]
        file = _relative(issue["file"], git.top_level(Path(issue["file"]).parent) or os.curdir)
        properties = {
            "file": file,
            "line": str(issue.get("line", 1)),
            "title": f"{item['type']} {item['id']}",
        }
        listed = ",".join(f"{name}={value.translate(_IN_PROPERTY)}" for name, value in properties.items())
        yield f"::{level} {listed}::{issue['message'].translate(_IN_MESSAGE)}"
