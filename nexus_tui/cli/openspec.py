"""`nexus-tui openspec`: the OpenSpec commands, with the arguments of the `openspec` program."""

import argparse
import sys
from argparse import Namespace
from collections.abc import Callable
from typing import NoReturn

from nexus_tui.cli.openspec_writing import add_writing_commands
from nexus_tui.cli.output import say, say_json
from nexus_tui.core.base.errors import InvalidInput, Refusal
from nexus_tui.core.base.text import clean
from nexus_tui.core.openspec.stores.references import pointer_findings
from nexus_tui.tools.openspec import health, items, reports, workflow
from nexus_tui.tools.openspec.answer import Answer, Request, failure, guarded

_Run = Callable[[Request, Namespace], Answer]
_STORE_COMMANDS = ("setup", "register", "unregister", "remove", "list", "ls", "doctor")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Refusal("invalid_arguments", message, fix=f"Run `{self.prog} --help`.")

    def flags(self, **summaries: str) -> None:
        for name, summary in summaries.items():
            self.add_argument(
                f"--{name.replace('_', '-')}", action="store_true", help=summary or argparse.SUPPRESS
            )

    def values(self, **summaries: str) -> None:
        for name, summary in summaries.items():
            self.add_argument(f"--{name.replace('_', '-')}", help=summary or argparse.SUPPRESS)


def _show(request: Request, a: Namespace) -> Answer:
    if a.requirements and a.requirement:
        return failure(InvalidInput("Use --requirements or --requirement, not both"), "show_error", {})
    scenarios = not (a.requirements or a.no_scenarios)
    return items.show(
        request, a.item, kind=a.type, diff=a.diff, scenarios=scenarios, requirement=a.requirement
    )


def _validate(request: Request, a: Namespace) -> Answer:
    changes, specs = a.all or a.changes, a.all or a.specs
    return reports.validate(
        request,
        a.item,
        kind=a.type,
        changes=changes,
        specs=specs,
        archived=a.archived,
        strict=a.strict,
        report=a.report,
    )


def build_parser() -> _Parser:
    parser = _Parser(
        "nexus-tui openspec", description="The OpenSpec commands, without Node.", allow_abbrev=False
    )
    parser.flags(no_color="")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(
        name: str,
        summary: str,
        run: _Run,
        *,
        rooted: bool = True,
        within: "argparse._SubParsersAction[_Parser]" = commands,
    ) -> _Parser:
        added = within.add_parser(name.split()[-1], help=summary, description=summary, allow_abbrev=False)
        added.set_defaults(run=run, command=name)
        added.flags(json="print one JSON document", no_color="", no_interactive="")
        if rooted:
            added.values(store="work on this registered store", store_path="")
        return added

    def group(name: str, summary: str) -> "argparse._SubParsersAction[_Parser]":
        return commands.add_parser(name, help=summary, description=summary).add_subparsers(
            metavar="COMMAND", required=True
        )

    each = command(
        "list",
        "list the open changes or the specs",
        lambda r, a: items.list_items(r, specs=a.specs, sort=a.sort),
    )
    each.flags(specs="list the specs", changes="list the changes (the default)")
    each.values(sort="recent (the default) or name")

    each = command("show", "show a change or a spec", _show)
    each.add_argument("item", nargs="?")
    each.add_argument("-r", "--requirement", metavar="N", help="only the spec's Nth requirement")
    each.values(type="change or spec, if the name is both")
    each.flags(diff="compare modified requirements with the spec", requirements="leave out the scenarios")
    each.flags(no_scenarios="", deltas_only="", requirements_only="")

    each = command("validate", "check changes and specs", _validate)
    each.add_argument("item", nargs="?")
    each.flags(
        all="every change and spec",
        changes="every open change",
        specs="every spec",
        strict="warnings fail too",
    )
    each.flags(archived="check that archived changes have their tasks done")
    each.values(
        type="change or spec, if the name is both",
        report="full, or findings to leave out clean items",
        concurrency="",
    )

    each = command(
        "status",
        "show a change's artifacts",
        lambda r, a: workflow.status(r, a.change, every=a.all, schema=a.schema),
    )
    each.values(change="the change's name", schema="use this schema")
    each.flags(all="every open change")

    each = command(
        "instructions",
        "say how to write an artifact, or to apply or archive a change",
        lambda r, a: workflow.instructions(r, a.artifact, a.change, schema=a.schema),
    )
    each.add_argument("artifact", nargs="?", help="an artifact's id, or apply, or archive")
    each.values(change="the change's name", schema="use this schema")

    command("doctor", "check the root, its store and its references", lambda r, _: health.doctor(r))
    each = command(
        "context",
        "show the root and the stores it refers to",
        lambda r, a: health.context(r, code_workspace=a.code_workspace, force=a.force),
    )
    each.values(code_workspace="also write a VS Code workspace to this file")
    each.flags(force="replace that file")

    command("schemas", "list the workflow schemas", lambda r, _: workflow.schemas(r))
    each = command(
        "templates",
        "show a schema's template files",
        lambda r, a: workflow.templates(r, schema=a.schema),
        rooted=False,
    )
    each.values(schema="the schema; spec-driven by default")

    stores = group("store", "work with registered stores")
    for name in ("store list", "store ls"):
        command(name, "list the stores", lambda *_: health.store_list(), rooted=False, within=stores)
    each = command(
        "store doctor",
        "check the stores",
        lambda _, a: health.store_doctor(a.id),
        rooted=False,
        within=stores,
    )
    each.add_argument("id", nargs="?")
    add_writing_commands(command, group("new", "make something new"), stores)
    return parser


def _prompt(question: str) -> str:
    print(clean(question), end="", file=sys.stderr, flush=True)
    if not (answer := sys.stdin.readline()):
        raise KeyboardInterrupt
    return answer


def run(outer: Namespace) -> int:
    words: list[str] = outer.rest
    args = Namespace(command="", store=None, store_path=None, readonly=outer.readonly)
    request = Request(outer.root)

    def work() -> Answer:
        if words[:1] == ["store"] and not {*_STORE_COMMANDS, "-h", "--help"} & set(words[1:2]):
            fix = f"Use one of: {', '.join(_STORE_COMMANDS)}."
            raise Refusal("unknown_store_subcommand", "There is no such store command", fix=fix)
        vars(args).update(vars(build_parser().parse_args(words)))
        request.store, request.store_path = args.store, args.store_path
        request.readonly = outer.readonly
        request.prompt = (
            _prompt if sys.stdin and sys.stdin.isatty() and not (outer.json or args.no_interactive) else None
        )
        answer: Answer = args.run(request, args)
        return answer

    document, failed = guarded("command_failed", {}, work)
    if library := request.opened:
        ignored = [each.message for each in pointer_findings(library) if each.code == "root_pointer_ignored"]
        for warning in (*ignored, *library.config.warnings):
            say(f"warning: {warning}", sys.stderr)
    if outer.json:
        say_json(document)
    else:
        from nexus_tui.cli.openspec_text import print_answer

        print_answer(args, request, document, failed)
    return int(failed)
