"""Looks for secrets in all that a push would publish. One that a later commit removes still counts."""

import re
from collections.abc import Iterator, Sequence

from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.secrets import Secrets
from nexus_tui.core.base.values import immutable
from nexus_tui.core.work.checkouts.leaks import is_public
from nexus_tui.core.work.checkouts.repository import LONG_SECONDS, Repository

_SHAPES = {
    "a private key": r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----",
    "a GitHub token": r"\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,})",
    "a GitLab token": r"\bglpat-[\w-]{20,}",
    "an AWS key": r"\b(?:AKIA|ASIA)(?![A-Z0-9]{9}EXAMPLE)[A-Z0-9]{16}\b",
    "a Google key": r"\bAIza[\w-]{35}",
    "a model provider's key": r"\bsk-(?:(?:ant|proj|svcacct|or)-[\w-]{24,}|[A-Za-z0-9]{32,})",
    "a Slack token": r"\bxox[abprs]-\d[\w-]{15,}|hooks\.slack\.com/services/\w+/\w+/\w{16,}",
    "a Stripe key": r"\b[sr]k_live_\w{16,}",
    "a registry's token": r"\bnpm_[A-Za-z0-9]{36}|\bpypi-AgE[\w-]{40,}|\bhf_[A-Za-z]{34}",
}


class Leak(Error):
    """Its message names the place, and never the secret."""


@immutable
class Scan:
    secrets: Secrets
    repository: Repository
    base: str
    """A commit that the remote has. What it holds is public already."""

    def refuse_in_text(self, text: str, place: str) -> None:
        if kind := self._kind_in(text):
            raise Leak(f"{place} holds {kind}, so nothing was sent. Take it out first")

    def refuse_in_commits(self, revisions: Sequence[str]) -> None:
        for place, text in _added(self.repository, revisions):
            if kind := self._kind_in(text):
                raise Leak(
                    f"{place} holds {kind}, so nothing was sent. Take it out of that commit. "
                    "If it is harmless, push the branch yourself"
                )

    def _kind_in(self, text: str) -> str | None:
        found = (value.encode(errors="replace") for value in self.secrets.found_in(text))
        if not all(is_public(self.repository, self.base, value) for value in found):
            return "one of your secrets"
        return next((kind for kind, shape in _SHAPES.items() if re.search(shape, text)), None)


def _added(repository: Repository, revisions: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each commit's message, and the lines that it adds to each file."""
    patches = ("--patch", "--cc", "--text", "-U0", "--no-color", "-M", "--src-prefix=a/", "--dst-prefix=b/")
    words = ("log", "--reverse", "--format=%n%x00commit %h%n%B", *patches, *revisions, "--")
    printed = repository.git.look(*words, seconds=LONG_SECONDS).data.decode(errors="replace")
    for commit in printed.split("\n\0commit ")[1:]:
        message, *files = re.split(r"\ndiff --(?:git a/.* b/|cc |git )", commit)
        name = message.partition("\n")[0]
        yield f"The message of commit {name}", message
        for file in files:
            path, *lines = file.split("\n")
            yield f"{path} in commit {name}", "\n".join(line for line in lines if line.startswith("+"))
