"""The arguments of the OpenSpec commands that write. Their code is imported only when one runs."""

from argparse import Namespace
from collections.abc import Callable
from typing import Any

from nexus_tui.core.base.errors import Refusal
from nexus_tui.tools.openspec.answer import Answer, Request, failure


def _new_change(request: Request, a: Namespace) -> Answer:
    from nexus_tui.tools.openspec import writing

    for option in ("initiative", "areas"):
        if getattr(a, option) is not None:
            refusal = Refusal(
                f"{option}_option_removed", f"OpenSpec no longer has --{option}", "change.options"
            )
            return failure(refusal, "", {"change": None})
    return writing.new_change(request, a.name, schema=a.schema, description=a.description, goal=a.goal)


def _archive(request: Request, a: Namespace) -> Answer:
    from nexus_tui.tools.openspec import writing

    return writing.archive(
        request,
        a.name,
        yes=a.yes,
        skip_specs=a.skip_specs,
        validate=not a.no_validate,
        dry_run=a.dry_run,
        allow_drift=a.allow_drift,
    )


def _store(request: Request, a: Namespace) -> Answer:
    from nexus_tui.tools.openspec import stores

    if a.command == "store setup":
        return stores.setup(request, a.id, a.path, init_git=not a.no_init_git, remote=a.remote)
    if a.command == "store register":
        return stores.register(request, a.path, a.id, yes=a.yes)
    return stores.forget(request, a.id, delete=a.command == "store remove", yes=a.yes)


def add_writing_commands(command: Callable[..., Any], new: object, stores: object) -> None:
    each = command("new change", "start a change", _new_change, within=new)
    each.add_argument("name")
    each.values(
        description="text for its README.md", goal="one line for its metadata", schema="its workflow schema"
    )
    each.values(initiative="", areas="")

    each = command("archive", "merge a change into the specs and move it to the archive", _archive)
    each.add_argument("name", nargs="?")
    each.add_argument("-y", "--yes", action="store_true", help="ask nothing")
    each.flags(skip_specs="do not merge its deltas", no_validate="archive it even if it is invalid")
    each.flags(dry_run="only show what would happen", allow_drift="undo later edits to the same requirements")

    each = command("store setup", "make and register a store", _store, rooted=False, within=stores)
    each.add_argument("id", nargs="?")
    each.values(path="its folder", remote="where others can clone it from")
    each.flags(init_git="", no_init_git="make no git repository or commit")

    each = command("store register", "register an existing store", _store, rooted=False, within=stores)
    each.add_argument("path", nargs="?")
    each.values(id="its id, if it has none yet")
    each.flags(yes="make it a store without asking")

    for name, summary in (
        ("unregister", "forget a store, and keep its folder"),
        ("remove", "forget a store, and delete its folder"),
    ):
        each = command(f"store {name}", summary, _store, rooted=False, within=stores)
        each.add_argument("id")
        each.flags(yes="ask nothing" if name == "remove" else "")
