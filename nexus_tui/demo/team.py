"""The demo's team: a remote in a folder, and a script that answers in place of `gh`. Nothing reaches a network.

CI finds one fault, a teammate comments on one line, and once both are mended the teammate merges.
"""

import json
import os
import re
import shlex
import shutil
import sys
import time
from pathlib import Path
from typing import Any

from nexus_tui.core.base.disk.folder_lock import folder_lock
from nexus_tui.core.base.git import Git

ADDRESS = "https://github.example/shop/shop"
LICENCE = "# SPDX-License-Identifier: MIT"
_LOCK_SECONDS = 60.0
_CI_SECONDS = 5


def host(root: Path, folder: Path) -> dict[str, str]:
    """Gives the project its remote. Returns the variables under which `gh` is the script."""
    if shutil.which("git") is None:
        return {}
    bare, script = folder / "team.git", folder / "bin/gh"
    Git(folder).run("clone", "--quiet", "--bare", "--template=", str(root), str(bare))
    Git(bare).run("--git-dir=.", "config", "core.hooksPath", os.devnull)
    Git(root).run("config", f"url.{bare}.insteadOf", ADDRESS)
    Git(root).run("remote", "add", "--fetch", "origin", ADDRESS)
    Git(root).run("branch", "--quiet", "--set-upstream-to=origin/main")
    script.parent.mkdir()
    script.write_text(
        f'#!/bin/sh\nexec {shlex.join([sys.executable, "-P", "-m", __name__, str(bare)])} "$@"\n'
    )
    script.chmod(0o755)
    return {"PATH": f"{script.parent}{os.pathsep}{os.environ.get('PATH', '')}", "GH_REPO": ""}


class _Team:
    def __init__(self, bare: Path) -> None:
        self._bare, self._file = bare, bare / "pulls.json"
        self._pulls: list[dict[str, Any]] = json.loads(self._file.read_bytes()) if self._file.exists() else []

    def answer(self, method: str, path: str, sent: Any) -> Any:
        try:
            if path == "graphql":
                return {
                    "data": {
                        "repository": {
                            "pullRequest": self._poll(self._pulls[sent["variables"]["number"] - 1])
                        }
                    }
                }
            if found := re.search(r"jobs/(\d+)/logs", path):
                return (
                    f"{self._pulls[int(found[1]) - 1]['faulty']}:1: no licence header\n##[error]lint failed"
                )
            if method == "POST":
                number = len(self._pulls) + 1
                self._pulls.append(sent | {"number": number, "html_url": f"{ADDRESS}/pull/{number}"})
                self._pulls[-1] |= {"base": {"ref": sent["base"]}, "branch": sent["head"].partition(":")[2]}
                return self._pulls[-1]
            if method == "PATCH":
                self._pulls[int(path.rpartition("/")[2]) - 1] |= sent
            wanted = path.replace("%2F", "/")
            return [each for each in self._pulls if f"{each['branch']}&" in wanted and not each.get("merged")]
        finally:
            self._file.write_text(json.dumps(self._pulls))

    def _poll(self, pull: dict[str, Any]) -> dict[str, Any]:
        head, base = self._git("rev-parse", pull["branch"], pull["base"]["ref"]).split()
        if "first" not in pull:
            added = self._git("diff", "--name-only", "--diff-filter=AM", f"{base}...{head}").splitlines()
            files = [each for each in added if each.startswith("shop/")] or added
            pull |= {"first": head, "faulty": files[0], "discussed": files[-1]}
        waited = time.time() - pull.setdefault(head, time.time())
        licensed = LICENCE in self._git("show", f"{head}:{pull['faulty']}")
        answered = "As you asked" in self._git("diff", pull["first"], head, "--", pull["discussed"])
        if licensed and answered and waited > 3 * _CI_SECONDS and not pull.get("merged"):
            pull["merged"] = self._git("update-ref", f"refs/heads/{pull['base']['ref']}", head) == ""
        outcome = None if waited < _CI_SECONDS else "SUCCESS" if licensed else "FAILURE"
        job = {"databaseId": pull["number"], "name": "lint", "conclusion": outcome}
        remark: dict[str, object] = {
            "id": "remark",
            "body": "Say what this file is for.",
            "author": {"login": "grace"},
        }
        remark |= {"authorAssociation": "MEMBER", "originalCommit": {"oid": pull["first"]}}
        thread = {"isResolved": answered, "path": pull["discussed"], "originalLine": 1, "diffSide": "RIGHT"}
        return {
            "state": "MERGED" if pull.get("merged") else "OPEN",
            "title": pull["title"],
            "headRefOid": head,
            "mergeable": "MERGEABLE",
            "baseRefName": pull["base"]["ref"],
            "baseRef": {"target": {"oid": base}},
            "commits": _page({"commit": {"statusCheckRollup": {"contexts": _page(job)}}}),
            "latestOpinionatedReviews": _page(),
            "reviewThreads": _page(
                *([thread | {"comments": _page(remark)}] if outcome or head != pull["first"] else [])
            ),
        }

    def _git(self, *words: str) -> str:
        return Git(self._bare).run("--git-dir=.", *words, ok=(0, 128)).text


def _page(*nodes: object) -> dict[str, object]:
    return {"nodes": nodes, "pageInfo": {"hasNextPage": False}}


def main(bare: str, verb: str, *words: str) -> None:
    if verb == "config":
        print("demo")
        return
    method, path = words[words.index("--method") + 1 :][:2]
    sent = json.loads(sys.stdin.read() or "null")
    # The dashboard and the process that follows a pull request may ask at the same moment.
    with folder_lock(bare, _LOCK_SECONDS):
        reply = _Team(Path(bare)).answer(method, path, sent)
    print("HTTP/1.1 200 OK\r\n\r\n" + (reply if isinstance(reply, str) else json.dumps(reply)))


if __name__ == "__main__":
    main(*sys.argv[1:])
