"""A branch on its way to the team: waiting to be pushed, and then as a pull request."""

from typing import Literal

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.work.store.pull_status import PullStatus
from nexus_tui.core.work.store.records import Record, Stored
from nexus_tui.core.work.store.transaction import Transaction, Where

PullState = Literal["local", "open", "merged", "closed", "dropped"]
"""`local` has no pull request yet. `dropped` is no longer followed."""
FOLLOWED = Where("state IN ('local', 'open')")
PULLS_JOB = "pulls"
"""It stands in place of a run's id, in the lease and in the arguments of the detached process."""
MERGE_PREFIX = "nexus-merge/"
MOST_ROUNDS = 3
"""How often a `--pr` run sends fixes by itself. It merges a base that has moved as often."""


class Job(Record):
    """A CI job on the pull request's head."""

    id: str
    name: str
    state: Literal["running", "passed", "failed"]
    log_id: int | None = None
    summary: str = ""


class Remark(Record):
    id: str
    author: str
    text: str
    trusted: bool
    """Its author is a collaborator of the repository."""


class Thread(Record):
    """Unresolved comments on a line. Without a path, it is a review that asks for changes."""

    remarks: tuple[Remark, ...]
    path: str | None = None
    line: int | None = None
    commit: str | None = None
    """The commit in which `line` counts."""

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path or "the whole"


class Merge(Record):
    """A merge that an agent is mending, on a branch that exists only for that."""

    name: str
    """Of what is merged in, such as `origin/main`."""
    parents: tuple[str, str]
    branch: str


class Fix(Record):
    """A follow-up that is under way, or has yet to be pushed."""

    task_id: str
    about: tuple[str, ...] = ()
    """The ids of the jobs and remarks that it answers."""
    merge: Merge | None = None


class Clash(Record):
    """Why someone else's commits could not be merged in."""

    name: str
    commit: str
    reason: str
    output: str = ""
    of_teammate: bool = False
    """They are on the branch itself, so nothing can be pushed without them."""


class Pull(Stored):
    table, noun, prefix = "pulls", "pull request", "pr"

    workspace: str
    branch: str
    base: str | None = None
    """None stands for the remote's default branch."""
    graph_id: str | None = None
    state: PullState = "local"
    changed_at: int = 0
    ahead: int = 0
    """How many of its landed tasks no remote has. The user may push at any time, so each reader counts anew."""

    automatic: bool = False
    """The user has asked that it be pushed and mended without them."""
    rounds: int = 0
    base_merges: int = 0
    sending: bool = False
    """A push has been asked for, and it or its pull request is still to be made."""
    draft: bool = False
    title: str = ""
    pushed: str | None = None
    """The last commit that the branch was known to share with the remote."""
    body_digest: str | None = None
    problem: str | None = None
    """Why the last push was stopped."""
    trouble: str | None = None
    """Why the remote cannot be asked for now. All below may then be out of date."""
    due_at: int = 0
    """When the remote is next asked."""

    number: int | None = None
    url: str | None = None
    jobs: tuple[Job, ...] = ()
    threads: tuple[Thread, ...] = ()
    conflicting: bool = False
    behind: bool = False
    """Its base has commits that it lacks."""
    clash: Clash | None = None
    fixes: tuple[Fix, ...] = ()
    answered: tuple[str, ...] = ()
    """The jobs and remarks whose fix has been pushed, or that the user chose to leave."""

    @property
    def name(self) -> str:
        return f"#{self.number}" if self.number else self.branch

    @property
    def followed(self) -> bool:
        return self.state in ("local", "open")

    @property
    def failed_jobs(self) -> list[Job]:
        """Those that nobody is fixing."""
        return [job for job in self.jobs if job.state == "failed" and job.id not in self._taken]

    @property
    def new_remarks(self) -> list[Remark]:
        taken = self._taken
        return [remark for thread in self.threads for remark in thread.remarks if remark.id not in taken]

    @property
    def needs_merge(self) -> bool:
        return bool(self.conflicting or self.clash) and not any(fix.merge for fix in self.fixes)

    @property
    def was_sent(self) -> bool:
        return bool(
            self.pushed and not (self.sending or self.problem or (self.clash and self.clash.of_teammate))
        )

    @property
    def heading(self) -> str:
        return f"{self.name} {self.title}" if self.number else self.branch

    @property
    def rounds_in_words(self) -> str:
        return f"{self.rounds} of {MOST_ROUNDS} rounds of fixes"

    @property
    def status(self) -> PullStatus:
        jobs = {job.state for job in self.jobs}
        ladder = {
            PullStatus.MERGED: self.state == "merged",
            PullStatus.CLOSED: self.state == "closed",
            PullStatus.SENDING: self.sending,
            PullStatus.STOPPED: self.problem,
            PullStatus.CONFLICT: self.needs_merge,
            PullStatus.CI_FAILED: self.failed_jobs,
            PullStatus.CHANGES_REQUESTED: self.new_remarks,
            PullStatus.FIXING: self.fixes,
            PullStatus.UNPUSHED: self.ahead,
            PullStatus.PUSHED: not self.number,
            PullStatus.CI_RUNNING: "running" in jobs,
            PullStatus.FAILURE_LEFT: "failed" in jobs,
            PullStatus.AWAITING_REVIEW: self.threads,
            PullStatus.CI_PASSED: jobs,
        }
        return next((status for status, holds in ladder.items() if holds), PullStatus.OPEN)

    @property
    def mends_itself(self) -> bool:
        """A `--pr` run is about to send what it needs to an agent, so the user is not called."""
        if not self.automatic or self.rounds >= MOST_ROUNDS or self.problem or self.fixes or not self.number:
            return False
        worded = any(each.trusted and each.text.strip() for each in self.new_remarks)
        return bool(self.needs_merge or self.failed_jobs or worded)

    def summary(self) -> Raw:
        """As the command line shows it."""
        problem = self.problem or self.trouble or (self.clash.reason if self.clash else None)
        known = {
            "branch": self.branch,
            "base": self.base,
            "number": self.number,
            "url": self.url,
            "reason": problem,
        }
        return {key: value for key, value in known.items() if value} | {"state": self.status.name.lower()}

    @property
    def _taken(self) -> set[str]:
        return {*self.answered, *(each for fix in self.fixes for each in fix.about)}


def pulls_lease_key(workspace: str) -> str:
    return f"{PULLS_JOB}:{workspace}"


def followed_pulls(tx: Transaction) -> list[Pull]:
    """The workspace's, oldest first. No two of them have the same branch."""
    return tx.all(Pull, FOLLOWED, workspace=tx.workspace)


def pull_of(tx: Transaction, branch: str) -> Pull | None:
    return next((pull for pull in followed_pulls(tx) if pull.branch == branch), None)


def pull_for(tx: Transaction, branch: str) -> Pull:
    """The branch's record, which is made if it has none."""
    return pull_of(tx, branch) or tx.add(Pull, workspace=tx.workspace, branch=branch, changed_at=tx.now)


def is_merged(tx: Transaction, branch: str) -> bool:
    """Its last pull request has been merged, so nothing more belongs on it."""
    pulls = [pull for pull in tx.all(Pull, workspace=tx.workspace) if pull.branch == branch and pull.number]
    return bool(pulls) and pulls[-1].state == "merged"
