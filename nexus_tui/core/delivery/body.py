"""The title and the text of a pull request."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nexus_tui.core.base.github import GitHub
from nexus_tui.core.base.github.quoting import as_code, as_markdown, as_title
from nexus_tui.core.base.text import count, digest
from nexus_tui.core.delivery.commits import Landed
from nexus_tui.core.work.checkouts.landed import Commit

_START, _END = "<!-- nexus-tui: start -->", "<!-- nexus-tui: end -->"
_OURS = re.compile(rf"{_START}.*?{_END}", re.DOTALL)
_ISSUE = re.compile(r"https://([\w.-]+)/([\w.-]+/[\w.-]+)/issues/(\d+)")
_MOST_CHARS = 55_000
"""GitHub takes 65,536, and people add their own words."""
_TITLE_CHARS, _LINE_CHARS = 200, 600


class Background(NamedTuple):
    """What the tasks' plan says."""

    topic: str = ""
    decisions: Sequence[tuple[str, str]] = ()
    finished_issues: Sequence[str] = ()
    """The addresses of the issues of which every task is in the pull request."""
    begun_issues: Sequence[str] = ()
    left_out: Sequence[str] = ()
    """The titles of the graph run's tasks that have not landed."""


def title_of(tasks: Sequence[Landed], commits: Sequence[Commit], topic: str) -> str:
    firsts = [each for each in tasks if not each.task.follows]
    if len(firsts) > 1 and topic:
        return as_title(topic)[:_TITLE_CHARS]
    subject = next(each.subject for each in commits if not firsts or each.id == firsts[0].commit)
    return as_title(subject)[:_TITLE_CHARS] + (f", and {len(firsts) - 1} more" if len(firsts) > 1 else "")


def body_of(
    tasks: Sequence[Landed], commits: Sequence[Commit], background: Background, api: GitHub | None
) -> str:
    ours = {each.commit for each in tasks}
    risky = sorted((each for each in tasks if each.risks), key=lambda each: each.weight, reverse=True)
    check = next((each.result.check.command for each in reversed(tasks) if each.result.check), "")
    parts = [
        "\n".join(
            (
                *(f"Closes {each}." for each in _references(background.finished_issues, api)),
                *(f"Part of {each}." for each in _references(background.begun_issues, api)),
            )
        ),
        _section("Decisions", [f"**{_line(title)}** {_line(text)}" for title, text in background.decisions]),
        _section("Risks", [f"{_line(each.task.title)}: {_risks(each)}" for each in risky]),
        "## Tasks" if tasks else "",
        f"The check is {as_code(check[:_LINE_CHARS])}." if check else "",
        *("\n".join(_task(each, check)) for each in tasks),
        _section(
            "Other commits",
            [f"{each.id[:7]} {_line(each.subject)}" for each in commits if each.id not in ours],
        ),
        _section("Planned, and not in this", [_line(each) for each in background.left_out]),
    ]
    text = "\n\n".join(filter(None, parts))
    if len(text) > _MOST_CHARS:
        text = (
            text[:_MOST_CHARS].rpartition("\n")[0] + "\n\nThe rest is too long to show. The commits have it."
        )
    return text


def merged_into(existing: str, body: str, sent_digest: str | None) -> str | None:
    """The pull request's text with our part replaced. None if someone has edited or removed that part."""
    marked, found = f"{_START}\n{body}\n{_END}", _OURS.search(existing)
    if found is None:
        return None if sent_digest else f"{existing.rstrip()}\n\n{marked}".lstrip()
    if sent_digest and fingerprint(existing) != sent_digest:
        return None
    return existing[: found.start()] + marked + existing[found.end() :]


def fingerprint(text: str) -> str:
    """Of our part. GitHub's editor changes the line ends of a text that it saves."""
    found = _OURS.search(text)
    return digest(" ".join(found[0].split()) if found else "")


def _task(landed: Landed, usual_check: str) -> Iterator[str]:
    task, result, receipt = landed.task, landed.result, landed.receipt
    yield f"### {_line(task.title)}"
    yield f"{landed.commit[:7]}, {count(len(result.files), 'file')}, +{result.added} −{result.removed}\n"
    judged = (
        {each.criterion for each in receipt.verification.checks if each.status == "passed"}
        if receipt
        else set()
    )
    ticked = {criterion for each in task.evidence or () for criterion in each.verifies}
    for criterion in task.contract.acceptance_criteria:
        verdict = (
            "confirmed in review"
            if criterion in ticked
            else "met"
            if criterion in judged
            else "not confirmed"
        )
        yield f"- {'✓' if criterion in judged | ticked else '○'} {_line(criterion)} ({verdict})"
    yield f"\n{_check(landed, usual_check)} {_verdict(landed)}"


def _check(landed: Landed, usual: str) -> str:
    check = landed.result.check
    if check is None:
        return "No check was run."
    outcome = "failed" if check.problem or landed.result.forced else "passed"
    since = "" if landed.commit == landed.result.commit else ", before the commit was rewritten"
    name = "The check" if check.command == usual else as_code(check.command[:_LINE_CHARS])
    return f"{name} {outcome}{since}."


def _verdict(landed: Landed) -> str:
    receipt = landed.receipt
    accepted = " Accepted in review." if landed.result.accepted_by == "user" else ""
    if receipt is None or receipt.unjudged or receipt.judgment is None:
        return f"No judge saw it.{accepted}"
    met = sum(each.status == "passed" for each in receipt.verification.checks)
    return f"The judge found {met} of {len(receipt.verification.checks)} met.{accepted}"


def _risks(landed: Landed) -> str:
    return _line("; ".join(risk.in_words for risk in landed.risks))


def _references(addresses: Sequence[str], api: GitHub | None) -> Iterator[str]:
    for found in filter(None, map(_ISSUE.fullmatch, addresses)):
        host, repo, number = found.groups()
        if api is None or host != api.host:
            yield found[0]
        else:
            yield f"#{number}" if repo.lower() == f"{api.owner}/{api.name}".lower() else f"{repo}#{number}"


def _section(title: str, items: Sequence[str]) -> str:
    return "\n".join((f"## {title}", *(f"- {each}" for each in items))) if items else ""


def _line(text: str) -> str:
    return as_markdown(text if len(text) <= _LINE_CHARS else f"{text[:_LINE_CHARS].rpartition(' ')[0]} …")
