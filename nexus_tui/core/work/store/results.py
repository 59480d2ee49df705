"""A task's result: the code that its runs have written, and how far that code is on its way to the branch."""

from typing import Literal

from pydantic import Field

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.work.store.models import OfTask
from nexus_tui.core.work.store.records import Record

State = Literal["open", "queued", "checking", "waiting", "landing", "landed", "undoing", "discarded"]
ACCEPTED: tuple[State, ...] = ("queued", "checking", "waiting", "landing")
"""The states of a result that has been accepted and has yet to land."""


class ChangedFile(Record):
    path: str
    status: Literal["added", "modified", "deleted", "renamed"]
    added: int = 0
    removed: int = 0
    old_path: str | None = None
    binary: bool = False
    size: int = 0
    """In bytes, of the larger of its two versions."""

    def summary(self) -> Raw:
        """As the command line and the tools show it."""
        more = {"oldPath": self.old_path, "binary": self.binary}
        counts = {"path": self.path, "status": self.status, "added": self.added, "removed": self.removed}
        return counts | {key: value for key, value in more.items() if value}


class Tick(Record):
    """A checkbox that an agent ticked. It is known by its words, because its line may move."""

    path: str
    box: tuple[str, str, int]
    """Its section, its text, and how many just like it come before it."""


class CheckOutcome(Record):
    tree: str
    command: str
    problem: str = ""
    """Empty if the check passed."""
    output: str = ""
    like_base: bool = False
    """It fails in the same way without the result's changes."""


class Place(Record):
    """A result's place in the merge queue, and what is expected to land there."""

    number: int
    parent: str
    """The branch's tip, or the `commit` of the place in front."""
    tree: str
    commit: str


class Overlap(Record):
    """Another unlanded result that would conflict with this one."""

    task_id: str
    paths: tuple[str, ...]


class Hold(Record):
    """Why only the user can accept a result."""

    kind: str
    """The safeguard that set it, and that lifts it again."""
    reason: str


class Excerpt(Record):
    """Lines of the diff on which the guard on tests has stopped."""

    path: str
    line: int | None = None
    side: Literal["old", "new"] = "new"
    lines: tuple[str, ...] = ()
    """Each starts with a space, `-` or `+`."""


class Result(OfTask):
    """It spans all attempts at a task, from the first start until the work lands or is discarded."""

    table, noun, prefix = "results", "result", "d"

    state: State = "open"
    isolated: bool
    """False for runs in the user's own folder, whose diff may hold other people's edits."""
    repository: str
    """The top folder of the user's checkout."""
    branch: str | None = None
    """Where it lands."""
    git_ref: str
    """The private ref from which every snapshot can be reached."""
    base: str
    """The commit that the changes are made against."""
    tree: str
    """The base with the changes, as of the latest snapshot."""
    files: tuple[ChangedFile, ...] = ()
    ticks: tuple[Tick, ...] = ()
    left_out: tuple[str, ...] = ()
    """Files that the worktree was given and that were then edited, such as a copy of `.env`. They never land."""
    ignored: tuple[str, ...] = ()
    """Files that were written under an ignored name or inside a submodule, and so cannot land."""
    overlaps: tuple[Overlap, ...] = ()

    worktree: str | None = None
    """None once the pool has given its worktree to another task."""
    stale: bool = False
    """Its worktree has yet to be filled with its files."""
    session_folder: str | None = None
    """Where its agent last worked. An agent's session can only be resumed there."""
    unsaved: bool = False
    """An agent is at work, or ended before a snapshot could be taken."""
    edited: bool = False
    """The user has changed it since the agent's last turn, so only the user can accept it."""
    holds: tuple[Hold, ...] = ()
    edited_tests: tuple[str, ...] = ()
    """The tests that were there before, and the files of the check, that it changes."""
    test_doubt: str | None = None
    """Says so if the check could not be made to pass without those changes."""
    excerpts: tuple[Excerpt, ...] = ()

    check: CheckOutcome | None = None
    merged: bool = False
    """The merge queue has merged it with a branch that had moved."""
    tree_before_merge: str | None = None
    """As its agent left it, if it was then merged with the branch to be checked."""
    forced: bool = False
    """It was accepted although its check had failed."""
    accepted_by: Literal["user", "agent", "system"] | None = None
    accepted_at: int | None = None
    reason: str | None = None
    """Why it waits, or why it came back from the merge queue."""
    blocking: tuple[str, ...] = ()
    """The user's files that it waits for."""
    conflicts: tuple[str, ...] = ()
    resolved: tuple[str, ...] = ()
    """The files that have had a conflict with the branch. Once it has landed, someone has resolved each."""
    unresolved: tuple[str, ...] = ()
    """The files with an open conflict that no marker shows."""
    resolving_since: int | None = None
    """From its first conflict, it lands before other results that change the same files."""
    place: Place | None = None
    failed_once: CheckOutcome | None = None
    """A failure in its place, which a second run has yet to confirm."""
    flaky: str | None = None
    """What failed in a check that passed when it was run again."""
    returns: int = 0
    """How often in a row the merge queue has sent it back to its agent."""
    message: str | None = None
    """The commit message, if the user or the agent has written one."""
    commit: str | None = None
    """The commit that lands it. A landed result without one had nothing to land."""
    uncommitted_ticks: tuple[Tick, ...] = Field(
        default=(), validation_alias="looseTicks", serialization_alias="looseTicks"
    )
    """The ticks that the landing makes in the user's folder, because their file has uncommitted changes."""
    superseded: tuple[tuple[str, str], ...] = ()
    """The user's uncommitted files that the landing removes, each with its twin in the archive that has landed."""
    revert: str | None = None
    """The commit that is taking it back."""

    @property
    def added(self) -> int:
        return sum(file.added for file in self.files)

    @property
    def removed(self) -> int:
        return sum(file.removed for file in self.files)

    @property
    def paths(self) -> set[str]:
        return {path for file in self.files for path in (file.path, file.old_path) if path}

    @property
    def kept_outside(self) -> tuple[str, ...]:
        """What is no part of its tree, and is kept as plain copies."""
        return (*self.ignored, *self.left_out)

    @property
    def finished(self) -> bool:
        return self.state in ("landed", "discarded")

    @property
    def unlanded(self) -> bool:
        """It is in a worktree, and neither on the branch nor discarded."""
        return self.isolated and not self.finished

    @property
    def accepted(self) -> bool:
        return self.state in ACCEPTED

    @property
    def held(self) -> str | None:
        """The reasons of its holds."""
        return ". ".join(each.reason.rstrip(".") for each in self.holds) or None

    @property
    def holds_a_secret(self) -> bool:
        return any(each.kind == "secret" for each in self.holds)

    @property
    def needs_force(self) -> bool:
        """Even the user's plain acceptance is refused."""
        return self.holds_a_secret or bool(self.unresolved)

    @property
    def check_failed(self) -> bool:
        return bool(self.check and self.check.tree == self.tree and self.check.problem)
