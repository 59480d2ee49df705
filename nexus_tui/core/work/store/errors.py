"""Why a command on durable work was refused, in the words of the tool's contract."""

from typing import TYPE_CHECKING, ClassVar

from nexus_tui.core.base.errors import Conflict, Error, InvalidInput

if TYPE_CHECKING:
    from nexus_tui.core.work.store.records import Stored


class Refused(Error):
    reason: ClassVar[str]


class InvalidTransition(Refused):
    reason = "invalid_transition"


class CheckFailed(InvalidTransition):
    """The result is accepted only by force."""


class OnlyRevert(Conflict):
    """A landing can no longer be taken off its branch, but a commit can revert it."""

    def __init__(self, task_id: str, message: str) -> None:
        super().__init__(message)
        self.task_id = task_id


class Blocked(Refused):
    reason = "blocked"


class Unsupported(Refused):
    reason = "unsupported"


class InvalidDependency(Refused):
    reason = "invalid_dependency"


class Loop(Refused):
    reason = "cycle"

    def __init__(self, path: list[str]) -> None:
        super().__init__(f"That would make a loop: {' → '.join(path)}")
        self.path = path


class Taken(Conflict):
    """`current` is the object that is in the way, as it is now."""

    def __init__(self, current: "Stored", message: str) -> None:
        super().__init__(message)
        self.current = current


class NoAgent(InvalidInput):
    """The agent that should run is not in the user's config."""


def refuse_kind(of: str, kind: object, served: tuple[str, ...]) -> None:
    """The tool's contract has more kinds than we serve, so an unknown one is "unsupported", not "invalid"."""
    if isinstance(kind, str) and kind not in served:
        raise Unsupported(f"The {of} kind {kind[:60]} is not supported. The kinds are {', '.join(served)}")
