"""The declaration of a command."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic

from typing_extensions import TypeVar

from nexus_tui.core.base.values import immutable
from nexus_tui.core.live.snapshot import Snapshot
from nexus_tui.core.needs.kinds import Kind
from nexus_tui.tui.commands.rules import Item, RowRule, Rule, S_co

T = TypeVar("T")
LAST_IN_FOOTER = 1000


@dataclass(frozen=True, eq=False)
class Command(Generic[S_co]):
    """Made by `Group.command`, which explains the fields. Its type names the subject that its handler gets."""

    id: str
    keys: tuple[str, ...]
    label: str
    help: str
    rules: tuple[Rule[S_co], ...]
    group: str
    module: str
    writes: bool
    many: bool
    rank: int
    settles: tuple[Kind, ...]
    in_footer: Callable[[Snapshot], bool]
    opens_text_box: bool
    needs_its_workspace: bool
    listed: bool

    def match_item(self, item: Item) -> Item[S_co] | str:
        """The item, if one of the rules for rows fits it. Otherwise the first reason that they give."""
        reason = ""
        for rule in self.rules:
            if isinstance(rule, RowRule):
                found: Item[S_co] | str = rule.match_item(item)
                if isinstance(found, Item):
                    return found
                reason = reason or found
        return reason


@immutable
class Group:
    """Commands that share a heading in the help."""

    title: str
    module: str
    """Where their handlers are, under `nexus_tui.tui.actions`. It is imported when one of them first runs."""
    writes: bool = True

    def command(
        self,
        id: str,
        keys: str,
        label: str,
        help: str,
        *rules: Rule[T],
        module: str | None = None,
        writes: bool | None = None,
        many: bool = False,
        rank: int = LAST_IN_FOOTER,
        settles: tuple[Kind, ...] = (),
        in_footer: Callable[[Snapshot], bool] = lambda _: True,
        opens_text_box: bool = False,
        needs_its_workspace: bool = False,
        listed: bool = True,
    ) -> Command[T]:
        """Declares a command.

        id: its name under `[keys]` in the settings.
        keys: its usual keys, separated by spaces.
        label: its word in the footer. An empty one keeps it out of the footer.
        writes: it changes something, so `--readonly` refuses it.
        many: its handler takes all the marked rows, or all those behind a folded row.
        rank: a narrow footer has room only for the lowest few.
        settles: the kinds of need for which `work.first` runs it from any row.
        in_footer: whether the footer shows it for such a project. Its key works either way.
        opens_text_box: the user goes on typing after this key, even if it did not apply.
        needs_its_workspace: on another workspace's row, the dashboard first switches to that workspace.
        listed: whether the help and the palette offer it. Its key works either way.
        """
        command = Command(
            id,
            tuple(keys.split()),
            label,
            help,
            rules,
            self.title,
            module or self.module,
            self.writes if writes is None else writes,
            many,
            rank,
            settles,
            in_footer,
            opens_text_box,
            needs_its_workspace,
            listed,
        )
        for kind in settles:
            _SETTLERS[kind].append(command)
        return command


_SETTLERS: defaultdict[Kind, list[Command[Any]]] = defaultdict(list)


def settler(item: Item) -> Command[Any] | None:
    """The command that settles the item's need."""
    commands = _SETTLERS[item.need.kind] if item.need else ()
    return next((each for each in commands if isinstance(each.match_item(item), Item)), None)
