"""Asks GitHub how a pull request stands. That takes one query, unless a list goes on over several pages."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from nexus_tui.core.base.errors import NotFound
from nexus_tui.core.base.github import GitHub
from nexus_tui.core.work.store.pulls import Job, PullState, Remark, Thread

_QUERY = """
query($owner: String!, $name: String!, $number: Int!, $jobs: String, $threads: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    state title headRefOid mergeable baseRefName baseRef { target { oid } }
    commits(last: 1) { nodes { commit { statusCheckRollup { contexts(first: 100, after: $jobs) {
      pageInfo { hasNextPage endCursor }
      nodes {
        ... on CheckRun { databaseId name conclusion summary checkSuite { id } }
        ... on StatusContext { id context state description }
      }
    } } } } }
    latestOpinionatedReviews(first: 100) { nodes { state ...said } }
    reviewThreads(first: 50, after: $threads) {
      pageInfo { hasNextPage endCursor }
      nodes {
        isResolved path originalLine diffSide
        comments(last: 50) { nodes { originalCommit { oid } ...said } }
      }
    }
  } }
}
fragment said on Comment { id body author { login } authorAssociation }
"""
_STATES: dict[str, PullState] = {"OPEN": "open", "MERGED": "merged", "CLOSED": "closed"}
_COLLABORATORS = ("OWNER", "MEMBER", "COLLABORATOR")
_GOOD, _UNDECIDED = ("SUCCESS", "NEUTRAL", "SKIPPED"), (None, "PENDING", "EXPECTED")
_TEXT_CHARS = 4000


class Polled(NamedTuple):
    state: PullState
    title: str
    head: str
    base: str
    base_tip: str | None
    conflicting: bool | None
    """None while GitHub is still working that out."""
    jobs: tuple[Job, ...]
    threads: tuple[Thread, ...]


def poll(api: GitHub, number: int) -> Polled:
    def ask(**cursors: str) -> Any:
        found = (api.query(_QUERY, number=number, **cursors)["repository"] or {}).get("pullRequest")
        if not found:
            raise NotFound(f"{api.owner}/{api.name} has no pull request {number}")
        return found

    def every(name: Literal["jobs", "threads"]) -> Iterator[Any]:
        page = _list(first, name)
        while page:
            yield from filter(None, page["nodes"])
            more = page["pageInfo"]
            page = _list(ask(**{name: more["endCursor"]}), name) if more["hasNextPage"] else None

    first = ask()
    reviews = filter(None, first["latestOpinionatedReviews"]["nodes"])
    threads = (
        *(Thread(remarks=(_remark(each),)) for each in reviews if each["state"] == "CHANGES_REQUESTED"),
        *(_thread(each) for each in every("threads") if not each["isResolved"] and each["comments"]["nodes"]),
    )
    # A job that was run again is listed twice, the newer one with the higher id.
    listed = sorted(every("jobs"), key=lambda node: node.get("databaseId") or 0)
    jobs = {(str(node.get("checkSuite")), node.get("name") or node["context"]): _job(node) for node in listed}
    return Polled(
        _STATES[first["state"]],
        first["title"],
        first["headRefOid"],
        first["baseRefName"],
        first["baseRef"] and first["baseRef"]["target"]["oid"],
        {"CONFLICTING": True, "MERGEABLE": False}.get(first["mergeable"]),
        tuple(jobs.values()),
        threads,
    )


def _list(pull: Any, name: Literal["jobs", "threads"]) -> Any:
    if name == "threads":
        return pull["reviewThreads"]
    rollups = (each["commit"]["statusCheckRollup"] for each in pull["commits"]["nodes"])
    return next((each["contexts"] for each in rollups if each), None)


def _job(node: Any) -> Job:
    outcome = node.get("conclusion") or node.get("state")
    return Job(
        id=str(node.get("databaseId") or node["id"]),
        name=node.get("name") or node["context"],
        state="running" if outcome in _UNDECIDED else "passed" if outcome in _GOOD else "failed",
        log_id=node.get("databaseId"),
        summary=""
        if outcome in _GOOD
        else (node.get("summary") or node.get("description") or "")[:_TEXT_CHARS],
    )


def _thread(node: Any) -> Thread:
    comments = node["comments"]["nodes"]
    return Thread(
        remarks=tuple(map(_remark, comments)),
        path=node["path"],
        line=node["originalLine"] if node["diffSide"] == "RIGHT" else None,
        commit=(comments[0]["originalCommit"] or {}).get("oid"),
    )


def _remark(node: Any) -> Remark:
    return Remark(
        id=node["id"],
        author=(node["author"] or {}).get("login", "ghost"),
        text=node["body"][:_TEXT_CHARS],
        trusted=node["authorAssociation"] in _COLLABORATORS,
    )
