"""What can be asked of a task."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field, field_validator, model_validator

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import Conflict, InvalidInput
from nexus_tui.core.work.store.errors import Unsupported
from nexus_tui.core.work.store.models import (
    Executor,
    Phase,
    Priority,
    Resolution,
    RunStatus,
    Task,
    Terms,
    WaitKind,
)
from nexus_tui.core.work.store.records import Flag, Json, Moment, Paging, Record, Text, Texts
from nexus_tui.core.work.tasks.state import CommandName

_WAIT_NAMES = {"user_input": "input", "scheduled_time": "schedule", "external_event": "external"}


class Urgency(Record):
    priority: Priority = "normal"
    due_at: Moment | None = None


class NewTask(Terms, Urgency):
    title: Text | None = None
    create_mode: Literal["capture", "start"] = "capture"
    project_id: Text | None = None
    milestone_id: Text | None = None
    agent_id: Text | None = None
    executor: Executor | None = None
    depends_on_task_ids: Texts = ()
    idempotency_key: Annotated[str, Field(pattern=r"^[^\x00]+$")] | None = None

    @model_validator(mode="before")
    @classmethod
    def _title_stands_in_for_objective(cls, given: Any) -> Any:
        return {"objective": given["title"], **given} if given.get("title") else given


class TaskFilter(Paging):
    phase: Phase | None = None
    priority: Priority | None = None
    project_id: Text | None = None
    milestone_id: Text | None = None
    search: str = ""
    all_workspaces: Flag = False


class RunFilter(Paging):
    task_id: Text | None = None
    status: RunStatus | None = None


class Command(Record):
    type: ClassVar[CommandName]


class MarkReady(Command):
    type = "mark_ready"


class Start(Command):
    type = "start"

    executor: Executor = Field(default_factory=Executor)
    note: Text | None = None


class RequestReview(Command):
    type = "request_review"


class Close(Command):
    type = "close"

    resolution: Resolution


class Reopen(Command):
    type = "reopen"

    phase: Literal["ready", "active"] = "ready"


class NewWait(Record):
    kind: Annotated[WaitKind, BeforeValidator(lambda kind: _WAIT_NAMES.get(str(kind), kind))]
    reason: Text
    condition: Json


class AddWait(Command):
    type = "add_wait"

    wait: NewWait


class ResolveWait(Command):
    type = "resolve_wait"

    wait_id: Text
    resolution: Json

    @field_validator("resolution", mode="before")
    @classmethod
    def _text_is_an_answer(cls, given: Any) -> Any:
        return {"answer": given} if isinstance(given, str) else given


class Delegate(Command):
    type = "delegate"

    agent_id: Text


class ReviseContract(Command):
    type = "revise_contract"

    contract: Terms

    @field_validator("contract", mode="before")
    @classmethod
    def _drop_version(cls, given: Any) -> Any:
        """Callers are told to send back the contract that they read, and that has a version in it."""
        return {k: v for k, v in given.items() if k != "version"} if isinstance(given, dict) else given


COMMANDS: dict[str, type[Command]] = {command.type: command for command in Command.__subclasses__()}


def read_command(name: str, arguments: Raw) -> Command:
    if name not in COMMANDS:
        raise Unsupported(f"There is no task command {name[:60]}. The types are {', '.join(COMMANDS)}")
    try:
        return COMMANDS[name].parse(arguments)
    except InvalidInput as error:
        raise InvalidInput(f"In the arguments of {name}: {error}") from error


def refuse_if_revised(seen: Task, current: Task) -> None:
    """The version alone would not do: a run raises it without changing anything that the user edits."""
    if (current.contract, current.depends_on_task_ids) != (seen.contract, seen.depends_on_task_ids):
        raise Conflict(f"Someone has changed task {seen.name} meanwhile")
