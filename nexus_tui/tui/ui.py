"""What a handler may ask of the screen, and how it is joined to its command."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractContextManager
from importlib import import_module
from typing import Any, Protocol, TypeVar

from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.written import Written
from nexus_tui.core.live.observer import Part
from nexus_tui.tui.browser import Browser
from nexus_tui.tui.commands.available import Offer
from nexus_tui.tui.commands.command import Command
from nexus_tui.tui.dialogs.base import Dialog
from nexus_tui.tui.target import Target

S = TypeVar("S")
T = TypeVar("T")


class Ui(Protocol):
    @property
    def browser(self) -> Browser:
        """Where the user is, for handlers that take them somewhere else."""

    def say(self, message: str, tone: str = "") -> None:
        """Shows a notice until the next key. Unless its tone is `bad`, it also fades by itself."""

    async def open(self, dialog: Dialog) -> None:
        """Returns once the dialog shows, not when it closes."""

    async def write(
        self, target: Target[Any], label: str, service: Callable[[], Written[T]], about: str = "*"
    ) -> T:
        """Calls a service in a thread, and records its edit for undo.

        `label` completes "you …". `about` is what changes: `work`, `openspec`, or the key of a Nexus task or issue.
        """

    async def write_each(
        self,
        target: Target[Any],
        label: Callable[[int], str],
        services: Sequence[Callable[[], Written[T]]],
        about: str = "*",
    ) -> list[T | Error]:
        """Like `write` for each service in turn, with progress on screen and one step of undo for them all.

        A service that is refused gives its error, and the rest go on. `label` gets the number that succeeded.
        """

    def own_write(self) -> AbstractContextManager[None]:
        """For a write that `write` cannot make: what the block changes is shown, and rings no bell."""

    def rebuild(self) -> None:
        """Takes the latest snapshots and draws the screen from them."""

    async def run(self, offer: Offer) -> None:
        """Runs another command, as if its key had been pressed."""

    def hand_over_terminal(self) -> AbstractContextManager[None]:
        """Within the block, the terminal belongs to another program, such as an editor or a shell."""

    def copy(self, text: str) -> None: ...

    def switch_theme(self) -> None: ...

    def suspend(self) -> None:
        """Stops the process, until `fg` in the shell."""

    def quit(self) -> None: ...


async def write_without_undo(ui: Ui, target: Target[Any], write: Callable[[], object], part: Part) -> None:
    """Calls a service in a thread, and shows what it has changed in that part of the snapshot."""
    with ui.own_write():
        await asyncio.to_thread(write)
        await asyncio.to_thread(target.workspace.observer.refresh, part)


async def steer(ui: Ui, target: Target[Any], said: str, write: Callable[[], object]) -> None:
    """Steering and pushing are no steps of undo: `u` must still reach the last thing that the user accepted."""
    await write_without_undo(ui, target, write, "work")
    ui.say(said)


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
    """Its module is imported only when the command first runs."""
    import_module(f"nexus_tui.tui.actions.{command.module}")
    return _HANDLERS[command.id]
