"""How an OpenSpec command is declared, once, for both the command line and the tools.

A command is a function under `@command`. Each parameter after the request is one option:

    @command("show", "show a change or a spec", tool="Read one spec's requirements.")
    def show(request: Invocation, diff: Annotated[bool, Option("Compare with the spec")] = False) -> Document: ...

The command line turns the options into flags, and the tools turn them into a pydantic model. This module
imports neither argparse nor pydantic, so that each door pays only for its own.
"""

import inspect
from collections.abc import Callable
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, get_args

from nexus_tui.tools.openspec.answer import Answer, Document

Door = Literal["cli", "tool"]
Effect = Literal["reads", "adds", "overwrites"]
Handler = Callable[..., Answer | Document | list[Document]]


class Option(NamedTuple):
    help: str = ""
    """Empty for a flag that is accepted only because `openspec` has it, and is left out of `--help`."""
    name: str = ""
    """What users call it, if that cannot be the parameter's name in Python."""
    positional: bool = False
    short: str = ""
    """Such as `-y`."""
    bare: str | None = None
    """Its value if the flag is given without one. None if it needs one."""
    only: Door | None = None
    tool_type: Any = None
    """A stricter type for the tool. Like `openspec`, the command line takes any text."""
    tool_requires: bool = False
    """The tool requires it. On the command line it may be missing, and the command says so with its own code."""


class Parameter(NamedTuple):
    keyword: str
    type: Any
    """Without its `| None`."""
    default: Any
    option: Option

    @property
    def name(self) -> str:
        return self.option.name or self.keyword

    @property
    def required(self) -> bool:
        return self.default is inspect.Parameter.empty


class Command(NamedTuple):
    words: str
    """As typed, such as `new change`. Its tool is `openspec_new_change`."""
    summary: str
    """For `--help`. Empty if it is only a tool."""
    handler: Handler
    tool: str
    """The tool's description. Empty if it is only on the command line."""
    effect: Effect
    rooted: bool
    """It works on one root, so it takes `--store`."""
    pages: tuple[str, ...]
    """The keys of the lists in its answer that can grow long. Its tool then takes `limit` and `offset`."""

    def parameters(self, door: Door) -> list[Parameter]:
        found = []
        for each in list(inspect.signature(self.handler).parameters.values())[1:]:
            declared, option = get_args(each.annotation)
            if isinstance(declared, UnionType):
                declared = next(member for member in get_args(declared) if member is not NoneType)
            if option.only in (None, door):
                found.append(Parameter(each.name, declared, each.default, option))
        return found


def command(
    words: str,
    summary: str = "",
    *,
    tool: str = "",
    effect: Effect = "reads",
    rooted: bool = True,
    pages: tuple[str, ...] = (),
) -> Callable[[Handler], Command]:
    return lambda handler: Command(words, summary, handler, tool, effect, rooted, pages)


STORE = Parameter("store", str, None, Option("A registered store's id. Leave out for this project's root"))

Ignored = Annotated[bool, Option(only="cli")]
"""A flag of `openspec` that changes nothing here."""
ChangeName = Annotated[str, Option("The change's name", positional=True)]
SchemaName = Annotated[str | None, Option("A workflow schema other than the usual one")]
ItemType = Annotated[
    str | None,
    Option("change or spec. Needed only if the name is both", "type", tool_type=Literal["change", "spec"]),
]
