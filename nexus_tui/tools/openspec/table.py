"""The OpenSpec commands as tools. Each returns what `nexus-tui openspec … --json` prints."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar

from pydantic import Field

from nexus_tui.core.workspace import Workspace
from nexus_tui.tools.openspec import health, items, reports, workflow, writing
from nexus_tui.tools.openspec.answer import Answer, Request
from nexus_tui.tools.tool import Effect, Failed, Integer, Params, Result, Tool

P = TypeVar("P", bound=Params)
Kind = Literal["change", "spec"]


def tool(
    name: str,
    params: type[P],
    command: Callable[[Request, P], Answer],
    description: str,
    effect: Effect = "reads",
) -> Tool[P]:
    def handler(workspace: Workspace, given: P) -> Result:
        request = Request(workspace.start, getattr(given, "store", None))
        request.readonly, request.home, request.clock = workspace.readonly, workspace.home, workspace.clock
        document, failed = command(request, given)
        # Structured content must be an object. A report of invalid items is an answer, not a failure of the tool.
        result = document if isinstance(document, dict) else {name: document}
        if failed and "status" in result:
            raise Failed(result)
        return result

    return Tool(f"openspec_{name}", effect, params, handler, description)


class Rooted(Params):
    store: str | None = Field(None, description="A registered store's id. Leave out for this project's root")


class ListParams(Rooted):
    specs: bool = Field(False, description="List the specs instead of the open changes")
    sort: Literal["recent", "name"] = Field("recent", description="The order of the changes")


class ShowParams(Rooted):
    item: str = Field(description="A change's name or a spec's id")
    type: Kind | None = Field(None, description="Needed only if the name is both")
    diff: bool = Field(False, description="For a change: compare each modified requirement with the spec")
    scenarios: bool = Field(True, description="For a spec: false leaves the scenarios out")
    requirement: Integer | None = Field(
        None, description="For a spec: only the requirement with this number, from 1"
    )


class ValidateParams(Rooted):
    item: str | None = Field(None, description="One change or spec")
    type: Kind | None = Field(None, description="Needed only if the name is both")
    all: bool = Field(False, description="Every open change and every spec")
    changes: bool = Field(False, description="Every open change")
    specs: bool = Field(False, description="Every spec")
    archived: bool = Field(False, description="Check that archived changes have all their tasks done")
    strict: bool = Field(False, description="Warnings fail too, such as a delta that archive would refuse")


class SchemaParams(Params):
    schema_name: str | None = Field(
        None, alias="schema", description="A workflow schema other than the usual one"
    )


class StatusParams(Rooted, SchemaParams):
    change: str | None = Field(None, description="The change's name")
    all: bool = Field(False, description="Every open change")


class InstructionsParams(Rooted, SchemaParams):
    artifact: str = Field(
        description="An artifact's id, such as proposal, specs, design or tasks; or apply; or archive"
    )
    change: str = Field(description="The change's name")


class StoreParams(Params):
    id: str | None = Field(None, description="One store's id. Leave out for all")


class NewParams(Rooted, SchemaParams):
    name: str = Field(description="Lowercase words joined by hyphens, such as add-login")
    description: str | None = Field(None, description="Text for the change's README.md")
    goal: str | None = Field(None, description="One line, kept in the change's metadata")


class ArchiveParams(Rooted):
    change: str = Field(description="The change's name")
    yes: bool = Field(
        False, description="Consent to updating the specs, and to archiving with tasks still open"
    )
    dry_run: bool = Field(False, description="Change nothing; return each spec's diff and the open tasks")
    skip_specs: bool = Field(False, description="Move the change to the archive without merging its deltas")
    no_validate: bool = Field(False, description="Archive even though the change is invalid")
    allow_drift: bool = Field(
        False, description="Undo later edits to the same requirements. Ask the user first"
    )


class CheckParams(Rooted):
    change: str = Field(description="The change's name")
    task: str = Field(
        description="The task's number, such as 2.1; or its whole text; or its id in the apply instructions"
    )
    done: bool = Field(True, description="false unticks it")


def _archive(request: Request, p: ArchiveParams) -> Answer:
    return writing.archive(
        request,
        p.change,
        yes=p.yes,
        skip_specs=p.skip_specs,
        validate=not p.no_validate,
        dry_run=p.dry_run,
        allow_drift=p.allow_drift,
    )


def _show(request: Request, p: ShowParams) -> Answer:
    number = None if p.requirement is None else str(p.requirement)
    return items.show(request, p.item, kind=p.type, diff=p.diff, scenarios=p.scenarios, requirement=number)


def _validate(request: Request, p: ValidateParams) -> Answer:
    return reports.validate(
        request,
        p.item,
        kind=p.type,
        changes=p.all or p.changes,
        specs=p.all or p.specs,
        archived=p.archived,
        strict=p.strict,
    )


TOOLS: tuple[Tool[Any], ...] = (
    tool(
        "list",
        ListParams,
        lambda request, p: items.list_items(request, specs=p.specs, sort=p.sort),
        "List the open OpenSpec changes with their task progress, or the specs with their number of requirements.",
    ),
    tool(
        "show", ShowParams, _show, "Read one spec's requirements and scenarios, or the deltas of one change."
    ),
    tool(
        "validate",
        ValidateParams,
        _validate,
        "Check one change or spec, or many. Run it after editing a delta. Read valid and issues in each item; an "
        "INFO also tells when another open change touches the same requirement.",
    ),
    tool(
        "status",
        StatusParams,
        lambda request, p: workflow.status(request, p.change, every=p.all, schema=p.schema_name),
        "See which of a change's artifacts are done, ready to write or blocked, and where each file belongs.",
    ),
    tool(
        "instructions",
        InstructionsParams,
        lambda request, p: workflow.instructions(request, p.artifact, p.change, schema=p.schema_name),
        "Get the template, guidance and project rules for writing one artifact of a change. With apply, get the "
        "files to read and the tasks to do; with archive, the project's guidance on archiving.",
    ),
    tool(
        "doctor",
        Rooted,
        lambda request, _: health.doctor(request),
        "Check the OpenSpec root, its store and its references.",
    ),
    tool(
        "context",
        Rooted,
        lambda request, _: health.context(request),
        "Find the OpenSpec root and the stores that it refers to.",
    ),
    tool(
        "schemas",
        Rooted,
        lambda request, _: workflow.schemas(request),
        "List the workflow schemas and their artifacts.",
    ),
    tool(
        "templates",
        SchemaParams,
        lambda request, p: workflow.templates(request, schema=p.schema_name),
        "Get the path of each artifact's template in a schema.",
    ),
    tool(
        "store_list",
        Params,
        lambda *_: health.store_list(),
        "List the OpenSpec stores that are registered on this machine.",
    ),
    tool(
        "store_doctor",
        StoreParams,
        lambda _, p: health.store_doctor(p.id),
        "Check the registered stores' folders, identity and git state.",
    ),
    tool(
        "new_change",
        NewParams,
        lambda request, p: writing.new_change(
            request, p.name, schema=p.schema_name, description=p.description, goal=p.goal
        ),
        "Make the folder for a new OpenSpec change. Then ask for its status, and write its artifacts in that order.",
        "adds",
    ),
    tool(
        "check_task",
        CheckParams,
        lambda request, p: writing.check_task(request, p.change, p.task, done=p.done),
        "Tick one task of a change, as soon as it is done. Only its box changes. Returns the progress.",
        "overwrites",
    ),
    tool(
        "archive",
        ArchiveParams,
        _archive,
        "Merge a finished change's deltas into the specs and move it to the archive, all or nothing. Try dry_run "
        "first. On archive_spec_drift, someone edited a requirement after the delta was written: rewrite the "
        "delta on the current text, which the answer shows.",
        "overwrites",
    ),
)
