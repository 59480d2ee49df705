"""Joins each command to its handler, whose module is imported only when the command first runs."""

from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import Any, TypeVar

from nexus_tui.tui.commands.command import Command
from nexus_tui.tui.commands.target import Target
from nexus_tui.tui.ui import Ui

S = TypeVar("S")
Handler = Callable[[Ui, Target[S]], Awaitable[None]]

_HANDLERS: dict[str, Handler[Any]] = {}


def handles(*commands: Command[S]) -> Callable[[Handler[S]], Handler[S]]:
    """The type checker compares the function's target with the subjects that the commands' rules give."""

    def register(handler: Handler[S]) -> Handler[S]:
        for command in commands:
            assert command.id not in _HANDLERS, f"{command.id} has two handlers"
            _HANDLERS[command.id] = handler
        return handler

    return register


def handler_for(command: Command[S]) -> Handler[S]:
    import_module(f"nexus_tui.tui.actions.{command.module}")
    return _HANDLERS[command.id]
