"""The one place that runs `gh`, which owns the login. Every call has a time limit and can never prompt."""

import json
import os
import re
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import urlencode

from nexus_tui.core.base import log
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.text import one_line
from nexus_tui.core.base.values import immutable

SECONDS = 60.0
Trouble = Literal["no_gh", "offline", "logged_out", "rate_limited", "not_found", "refused"]

_QUIET = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1", "GH_PAGER": ""}
_DROPPED = ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG")
_NEEDS_LOGIN = 4
"""An exit status of `gh`."""
_ALLOW_ESCAPES = "--allow-escape-sequences"
_NEXT_PAGE = re.compile(r'<[^>?]*\?([^>]*)>;\s*rel="next"')


class GitHubFailed(Error):
    def __init__(self, trouble: Trouble, message: str, retry_at: float | None = None) -> None:
        super().__init__(message)
        self.trouble: Trouble = trouble
        self.retry_at = retry_at
        """When a rate limit ends, in seconds since the epoch."""


class _Reply(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes


@immutable
class GitHub:
    """One repository's part of the API. Each `path` starts below it, as in `issues/7`."""

    host: str
    owner: str
    name: str

    def get(self, path: str, **query: object) -> Any:
        return self._parsed(self._call("GET", self._address(path, urlencode(query))))

    def pages(self, path: str, **query: object) -> Iterator[Any]:
        """The items of a list. A page is asked for only once those before it are used up."""
        next_query: str | None = urlencode({"per_page": 100, **query})
        while next_query:
            reply = self._call("GET", self._address(path, next_query))
            yield from self._parsed(reply)
            link = _NEXT_PAGE.search(reply.headers.get("link", ""))
            next_query = link[1] if link else None

    def send(self, method: Literal["POST", "PATCH"], path: str, **fields: object) -> Any:
        return self._parsed(self._call(method, self._address(path), fields))

    def text(self, path: str) -> str:
        """A reply that is no JSON, such as a log. It may hold escape sequences."""
        return self._call("GET", self._address(path)).body.decode("utf-8-sig", errors="replace")

    def query(self, graphql: str, **variables: object) -> Any:
        """The `data` of a GraphQL query, which also gets `$owner` and `$name`."""
        variables |= {"owner": self.owner, "name": self.name}
        reply = self._call("POST", "graphql", {"query": graphql, "variables": variables})
        answer = self._parsed(reply)
        if errors := answer.get("errors"):
            kinds = {error.get("type") for error in errors}
            if kinds & {"RATE_LIMITED", "RATE_LIMIT"}:
                raise _rate_limited(reply)
            raise GitHubFailed("not_found" if "NOT_FOUND" in kinds else "refused", _complaint(reply))
        return answer["data"]

    def _address(self, path: str, query: str = "") -> str:
        return f"repos/{self.owner}/{self.name}/{path}".rstrip("/") + (query and f"?{query}")

    def _call(self, method: str, address: str, body: object = None) -> _Reply:
        words = ["api", "--hostname", self.host, "--include", "--method", method, address]
        if body is not None:
            words += ["--input", "-"]
        sent = b"" if body is None else json.dumps(body).encode()
        done = run_gh(words, sent)
        # Newer releases hold back a log with colours unless they get this option, which older ones don't know.
        if method == "GET" and _ALLOW_ESCAPES.encode() in done.stderr:
            done = run_gh([*words, _ALLOW_ESCAPES])
        reply = _split(done.stdout)
        if done.returncode == _NEEDS_LOGIN or (reply and reply.status == 401):
            where = "" if self.host == "github.com" else f" --hostname {self.host}"
            raise GitHubFailed(
                "logged_out", f"You are not logged in to {self.host}. Run `gh auth login{where}`"
            )
        if reply is None or reply.status >= 500:
            raise self._offline()
        if reply.status == 429 or (reply.status == 403 and b"rate limit" in reply.body.lower()):
            raise _rate_limited(reply)
        if reply.status == 404:
            asked = address.partition("?")[0].removeprefix("repos/")
            raise GitHubFailed("not_found", f"{self.host} has no {asked}, or your login may not see it")
        if reply.status >= 300:
            raise GitHubFailed("refused", _complaint(reply))
        if done.returncode and address != "graphql":
            raise self._offline()
        return reply

    def _parsed(self, reply: _Reply) -> Any:
        try:
            return json.loads(reply.body)
        except ValueError as error:
            raise self._offline() from error

    def _offline(self) -> GitHubFailed:
        return GitHubFailed("offline", f"{self.host} cannot be reached")


def run_gh(words: list[str], sent: bytes = b"") -> "subprocess.CompletedProcess[bytes]":
    variables = {name: value for name, value in os.environ.items() if name not in _DROPPED}
    began = time.monotonic()
    try:
        done = subprocess.run(
            ["gh", *words],
            input=sent,
            capture_output=True,
            env=variables | _QUIET,
            timeout=SECONDS,
            start_new_session=True,
        )
    except OSError as error:
        raise GitHubFailed(
            "no_gh", "This needs `gh`, GitHub's command line, which is not installed"
        ) from error
    except subprocess.TimeoutExpired as error:
        raise GitHubFailed("offline", f"GitHub gave no answer in {SECONDS:g} s") from error
    log.ran(done.args, Path(), f"exit {done.returncode}", began)
    return done


def _split(printed: bytes) -> _Reply | None:
    head, _, body = printed.partition(b"\r\n\r\n")
    status, *lines = head.decode(errors="replace").splitlines() or [""]
    if not (found := re.match(r"HTTP/\S+ (\d{3})", status)):
        return None
    pairs = (line.partition(":") for line in lines)
    return _Reply(int(found[1]), {name.lower(): value.strip() for name, _, value in pairs}, body)


def _rate_limited(reply: _Reply) -> GitHubFailed:
    wait, reset = (reply.headers.get(name, "") for name in ("retry-after", "x-ratelimit-reset"))
    if reset.isdecimal() and reply.headers.get("x-ratelimit-remaining") == "0":
        until = float(reset)
    else:
        until = time.time() + (int(wait) if wait.isdecimal() else 60)
    clock = time.strftime("%H:%M", time.localtime(until))
    return GitHubFailed("rate_limited", f"GitHub's rate limit is used up until {clock}", until)


def _complaint(reply: _Reply) -> str:
    try:
        answer = json.loads(reply.body)
        details = [
            each if isinstance(each, str) else each.get("message") for each in answer.get("errors", ())
        ]
        said = ". ".join(filter(None, details)) or answer["message"]
    except (ValueError, KeyError, AttributeError):
        said = f"status {reply.status}"
    return f"GitHub refused: {one_line(said)[:300]}"
