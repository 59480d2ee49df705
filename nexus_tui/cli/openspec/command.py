"""`nexus-tui openspec`: the OpenSpec commands, with the arguments of the `openspec` program."""

import argparse
import os
import sys
import termios
import tty
from argparse import Namespace
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Literal, NoReturn, get_args, get_origin

from nexus_tui import __version__
from nexus_tui.cli.output import say, say_json
from nexus_tui.core.base import garbage
from nexus_tui.core.base.errors import Refusal
from nexus_tui.core.base.home import starting_folder, worktree_in_use
from nexus_tui.core.base.text import clean, one_line
from nexus_tui.core.openspec.stores.references import pointer_findings
from nexus_tui.tools.openspec.answer import Invocation
from nexus_tui.tools.openspec.command import STORE, Command, Parameter
from nexus_tui.tools.openspec.commands import commands

_PROGRAM = "nexus-tui openspec"
_GROUPS = {"store": "work with registered stores", "new": "make something new"}
_FOLLOWS = "1.13.2"
"""The release of `openspec` whose behaviour the commands follow."""
_LACKING = {
    "view": "Run `nexus-tui --view specs` for the dashboard.",
    "change": "Use list, show and validate.",
    "spec": "Use list --specs, show and validate.",
    "completion": "Run `nexus-tui completion SHELL`.",
    "config": "Edit ~/.config/openspec/config.json. Only its defaultStore is used.",
    "schema": "Use schemas and templates to look. To make a schema, write it in openspec/schemas/.",
    **dict.fromkeys(("workset", "feedback"), "Use the `openspec` program for it."),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Refusal("invalid_arguments", message, fix=f"Run `{self.prog} --help`.")


def _add_option(parser: _Parser, parameter: Parameter) -> None:
    option, many = parameter.option, get_origin(parameter.type) is list
    settings: dict[str, Any] = {"help": option.help.replace("%", "%%") or argparse.SUPPRESS}
    if not parameter.required:
        settings["default"] = parameter.default
    if option.positional:
        nargs = "*" if many else None if parameter.required else "?"
        settings |= {"nargs": nargs, "metavar": parameter.name, **({"default": []} if many else {})}
        parser.add_argument(parameter.keyword, **settings)
        return
    flag = parameter.name.replace("_", "-")
    if parameter.type is bool:
        flag = f"no-{flag}" if parameter.default else flag
        settings["action"] = "store_false" if parameter.default else "store_true"
    elif get_origin(parameter.type) is Literal:
        settings["choices"] = get_args(parameter.type)
    else:
        settings |= {"metavar": parameter.name.upper(), "type": int if parameter.type is int else str}
        settings |= {} if option.bare is None else {"nargs": "?", "const": option.bare}
    parser.add_argument(*filter(None, (option.short, f"--{flag}")), dest=parameter.keyword, **settings)


def _add_options(parser: _Parser, command: Command) -> _Parser:
    for parameter in (*command.parameters("cli"), *([STORE] if command.rooted else [])):
        _add_option(parser, parameter)
    parser.add_argument("--json", action="store_true", help="Print one JSON document")
    for flag in ("--no-color", "--no-interactive"):
        parser.add_argument(flag, action="store_true", help=argparse.SUPPRESS)
    if command.rooted:
        parser.add_argument("--store-path", help=argparse.SUPPRESS)
    return parser


def build_parser() -> _Parser:
    """Every command, for `--help` and shell completion. Running one command needs only its own parser."""
    parser = _Parser(_PROGRAM, description="The OpenSpec commands, without Node.", allow_abbrev=False)
    parser.add_argument("--no-color", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("-V", "--version", action="version", version=f"{_FOLLOWS}+nexus-tui.{__version__}")
    groups = {"": parser.add_subparsers(title="commands", metavar="COMMAND", required=True)}
    for command in commands():
        group, _, word = command.words.rpartition(" ")
        if group not in groups:
            added = groups[""].add_parser(group, help=_GROUPS[group], description=_GROUPS[group])
            groups[group] = added.add_subparsers(metavar="COMMAND", required=True)
        if summary := command.summary:
            added = groups[group].add_parser(word, help=summary, description=summary, allow_abbrev=False)
            _add_options(added, command)
    return parser


def _parse(words: list[str]) -> tuple[Command, Namespace]:
    words = words[1:] if words[:1] == ["--no-color"] else words
    for command in commands():
        name = command.words.split()
        if command.summary and words[: len(name)] == name:
            parser = _Parser(f"{_PROGRAM} {command.words}", description=command.summary, allow_abbrev=False)
            args, unplaced = _add_options(parser, command).parse_known_args(words[len(name) :])
            # Names may stand on both sides of a flag. That way of parsing is slower, so it is tried second.
            return command, parser.parse_intermixed_args(words[len(name) :]) if unplaced else args
    if words[:1] == ["help"]:
        return _parse([*words[1:], "--help"])
    if words and words[0] in _LACKING:
        message = f"nexus-tui does not have the `openspec {words[0]}` command"
        raise Refusal("invalid_arguments", message, fix=_LACKING[words[0]])
    if words[:1] == ["store"] and not {"-h", "--help"} & set(words[1:2]):
        known = (each.words.removeprefix("store ") for each in commands() if each.words.startswith("store "))
        fix = f"Use one of: {', '.join(known)}."
        raise Refusal("unknown_store_subcommand", "There is no such store command", fix=fix)
    build_parser().parse_args(words)  # Prints the help, or says what is wrong.
    raise Refusal("invalid_arguments", "Name a command first", fix=f"Run `{_PROGRAM} --help`.")


def _prompt(question: str) -> str:
    print(clean(question), end="", file=sys.stderr, flush=True)
    if not (answer := sys.stdin.readline()):
        raise KeyboardInterrupt
    return answer


def _press(question: str, keys: str) -> str:
    """Other keys are ignored, so that an Enter typed out of habit does not answer the next question."""
    descriptor, key = sys.stdin.fileno(), ""
    before = termios.tcgetattr(descriptor)
    try:
        tty.setcbreak(descriptor)
        print(clean(question), end="", file=sys.stderr, flush=True)
        while not (key and key in keys):
            if (typed := os.read(descriptor, 1)) in (b"", b"\x04"):
                raise KeyboardInterrupt
            key = typed.decode(errors="replace").lower()
    finally:
        termios.tcsetattr(descriptor, termios.TCSAFLUSH, before)
    print(key, file=sys.stderr)
    return key


def _progress(done: int, total: int, name: str) -> None:
    if not sys.stderr.isatty():
        say(f"[{done}/{total}] {name}", sys.stderr)
    else:
        line = one_line(f"[{done}/{total}] {name}")[:58] if done < total else ""
        print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)


def _start(root: str | None) -> Path:
    """Inside a run, a command that is aimed at the user's workspace acts on the run's worktree."""
    start = starting_folder(root)
    if os.environ.get("NEXUS_TUI_RUN") and (in_use := worktree_in_use()):
        workspace, folder = in_use[1]
        if start.is_relative_to(workspace) and not start.is_relative_to(folder):
            return folder / start.relative_to(workspace)
    return start


def run(outer: Namespace) -> int:
    request, chosen = Invocation(_start(outer.root)), ""
    request.readonly, request.as_text, request.progress = outer.readonly, not outer.json, _progress

    def work() -> Any:
        nonlocal chosen
        command, args = _parse(outer.rest)
        chosen = command.words
        if command.rooted:
            request.store, request.store_path = args.store, args.store_path
        if sys.stdin and sys.stdin.isatty() and not (outer.json or args.no_interactive):
            request.prompt, request.press = _prompt, _press
            request.tell = lambda line: say(line, sys.stderr)
        options = {each.keyword: getattr(args, each.keyword) for each in command.parameters("cli")}
        # A validation parses every file of the root, and keeps them all.
        with garbage.kept_for_good() if chosen == "validate" else nullcontext():
            return command.handler(request, **options)

    document, failed = request.answer(work)
    if library := request.opened:
        ignored = [each.message for each in pointer_findings(library) if each.code == "root_pointer_ignored"]
        for warning in (*ignored, *library.config.warnings):
            say(f"warning: {warning}", sys.stderr)
    if outer.json:
        say_json(document)
    else:
        from nexus_tui.cli.openspec.text import print_answer

        print_answer(chosen, request, document, failed)
    return int(failed)
