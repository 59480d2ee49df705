"""Where a command applies. A declaration lists its rules, and the first that fits gives the thing to act on.

Every rule takes `unless`, a function that returns why the command does not apply after all, or "" if it does.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, ClassVar, Generic, cast
from weakref import WeakKeyDictionary

from typing_extensions import TypeVar

from nexus_tui.core.base.tabs import TAB_NAMES, TabName
from nexus_tui.core.base.values import immutable
from nexus_tui.core.needs.kinds import Kind, Need
from nexus_tui.tui.present.lines import plain
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject
from nexus_tui.tui.subjects.other_workspaces import OtherWorkspaceRow, WorkspaceSubject
from nexus_tui.tui.subjects.things import subject_for
from nexus_tui.tui.views.list.base import View
from nexus_tui.tui.views.list.rows import Row

S_co = TypeVar("S_co", covariant=True, default=Subject | None)
S = TypeVar("S", bound=Subject)


@immutable
class Item(Generic[S_co]):
    """One thing that a command may act on."""

    subject: S_co
    scene: Scene
    """Of the workspace that it belongs to, which need not be the one on screen."""
    need: Need | None = None
    """The need that its row in Now stands for."""
    title: str = ""


@immutable
class Here:
    """What the user sees when they press a key."""

    scene: Scene
    view: View
    row: Row | None
    reading: bool = False
    finding: bool = False
    nested: bool = False
    """The view was opened from another one."""
    in_palette: bool = False
    sample: int | None = None
    """Only this many of a group's rows are looked at. The footer is drawn at every key, and must not read all."""

    @cached_property
    def item(self) -> Item:
        """What the cursor is on."""
        return self._item_of(self.row) if self.row else Item(None, self.scene)

    @cached_property
    def marked(self) -> list[Row]:
        return [] if self.reading else self.view.cursor.marked_rows

    @cached_property
    def group(self) -> list[Item]:
        """The marked rows, or else the needs behind the folded row under the cursor. Usually it is empty."""
        rows = self.marked or ([self.row] if self.row and self.row.need and self.row.need.folded else [])
        items = (each for row in rows[: self.sample] for each in self._items_behind(row))
        return list({(each.scene, each.subject.key): each for each in items if each.subject}.values())

    @cached_property
    def spans_workspaces(self) -> bool:
        folded = self.item.need.folded if self.item.need and self.scene.others else ()
        return len({each.root for each in folded}) > 1

    def item_for(self, need: Need) -> Item:
        home = self.scene.at(need.root) or self.scene
        return Item(subject_for(need.about, home), home, need, need.title)

    def _items_behind(self, row: Row) -> list[Item]:
        return (
            list(map(self.item_for, row.need.folded[: self.sample]))
            if row.need and row.need.folded
            else [self._item_of(row)]
        )

    def _item_of(self, row: Row) -> Item:
        subject, home = row.subject, self.scene
        if isinstance(subject, OtherWorkspaceRow | WorkspaceSubject):
            home = self.scene.at(subject.home.snapshot.paths.root) or subject.home
        elif row.need and self.scene.others and len(roots := {each.root for each in row.need.folded}) == 1:
            home = self.scene.at(roots.pop()) or home
        inner = subject.inner if isinstance(subject, OtherWorkspaceRow) else subject
        return Item(inner, home, row.need, row.need.title if row.need else plain(row.left))


def _always(_: object) -> str:
    return ""


class Rule(ABC, Generic[S_co]):
    precedence: ClassVar[int]
    """When two commands that share a key both apply, the one whose rule has the lower number runs."""
    place: str = ""
    """Completes "It works …"."""
    tabs: tuple[TabName, ...] = TAB_NAMES
    """The tabs in which it can fit."""

    @abstractmethod
    def match(self, here: Here) -> Item[S_co] | str:
        """The thing to act on. Otherwise the reason why not, or "" if this is simply not its place."""


class RowRule(Rule[S_co]):
    """It looks at one row alone, so it also serves for marked rows and those behind a folded one."""

    precedence = 1
    subject_class: type[Subject] = Subject

    @abstractmethod
    def match_item(self, item: Item) -> Item[S_co] | str: ...

    def match(self, here: Here) -> Item[S_co] | str:
        return self.match_item(here.item)


class OnRow(RowRule[S]):
    """The cursor is on a subject of this class, in any view and in any workspace."""

    def __init__(self, subject_class: type[S], unless: Callable[[Item[S]], str] = _always) -> None:
        self.subject_class, self._unless = subject_class, unless
        self.place, self.tabs = f"on {subject_class.noun}", subject_class.tabs

    def match_item(self, item: Item) -> Item[S] | str:
        if not isinstance(item.subject, self.subject_class):
            return ""
        typed = cast("Item[S]", item)
        return self._unless(typed) or typed


class OnNeed(RowRule[Subject | None]):
    """The cursor is on a need of this kind in Now."""

    tabs = ("now",)

    def __init__(self, kind: Kind) -> None:
        self.kind = kind

    def match_item(self, item: Item) -> Item | str:
        return item if item.need and item.need.kind is self.kind else ""


class InViewOf(Rule[S]):
    """The whole view is about a subject of this class, whichever of its rows the cursor is on."""

    precedence = 2

    def __init__(self, subject_class: type[S], unless: Callable[[Item[S]], str] = _always) -> None:
        self._rule = OnRow(subject_class, unless)
        self.tabs = subject_class.tabs

    def match(self, here: Here) -> Item[S] | str:
        return "" if here.reading else self._rule.match_item(Item(here.view.about(here.scene), here.scene))


class InTab(Rule[Subject | None]):
    """The list of one of these tabs is showing. The command acts in the workspace of the row under the cursor."""

    precedence = 2

    def __init__(self, *tabs: TabName, unless: Callable[[Item], str] = _always) -> None:
        self.tabs, self._unless = tabs, unless
        self.place = "in " + " or ".join(tab.capitalize() for tab in tabs)

    def match(self, here: Here) -> Item | str:
        if here.reading or here.view.tab not in self.tabs:
            return ""
        if here.spans_workspaces:
            return "This row stands for several workspaces. Open it and choose one."
        return self._unless(here.item) or here.item


class FirstNeed(Rule[S]):
    """In these tabs and in the palette, the command goes to the first need that it is wanted for."""

    precedence = 2

    def __init__(
        self, subject_class: type[S], wanted: Callable[[Item[S]], bool], *tabs: TabName, missing: str
    ) -> None:
        """`missing` is what to say when there is no such need."""
        self._class, self._wanted, self.tabs, self._missing = subject_class, wanted, tabs, missing
        self._answers: WeakKeyDictionary[Scene, dict[int, tuple[Sequence[Need], Need | None]]] = (
            WeakKeyDictionary()
        )

    def match(self, here: Here) -> Item[S] | str:
        listed = not here.reading and here.view.tab in self.tabs
        if not (listed or here.in_palette):
            return ""
        for needs in here.view.within_reach(here.scene) if listed else [here.scene.needs]:
            if item := self._first(needs, here):
                return item
        return self._missing

    def _first(self, needs: Sequence[Need], here: Here) -> Item[S] | None:
        # There may be thousands of needs, and the answer holds for as long as the scene does.
        answers = self._answers.setdefault(here.scene, {})
        if id(needs) not in answers:
            items = (
                cast("Item[S]", item)
                for item in map(here.item_for, needs)
                if isinstance(item.subject, self._class)
            )
            answers[id(needs)] = (needs, next((item.need for item in items if self._wanted(item)), None))
        need = answers[id(needs)][1]
        return cast("Item[S]", here.item_for(need)) if need else None


class InPalette(Rule[Subject | None]):
    """The palette and the help offer it in any view, for the workspace on screen."""

    precedence, tabs = 4, ()

    def __init__(self, unless: Callable[[Item], str] = _always) -> None:
        self._unless = unless

    def match(self, here: Here) -> Item | str:
        item = here.item if here.item.scene is here.scene else Item(None, here.scene)
        return (self._unless(item) or item) if here.in_palette else ""


class Anywhere(Rule[Subject | None]):
    """In every view. The command acts in the workspace on screen."""

    precedence = 3

    def __init__(self, unless: Callable[[Here], str] = _always) -> None:
        self._unless = unless

    def match(self, here: Here) -> Item | str:
        return self._unless(here) or Item(None, here.scene)


class WhileFinding(Rule[Subject | None]):
    """The reader is open and has a search text."""

    precedence, tabs, place = 0, (), ""

    def match(self, here: Here) -> Item | str:
        return Item(None, here.scene) if here.reading and here.finding else ""


def _family(subject_class: type[Subject]) -> set[type[Subject]]:
    return {subject_class}.union(*map(_family, subject_class.__subclasses__()))


def may_coincide(one: Rule[Any], other: Rule[Any]) -> bool:
    """Whether both can fit at once, so that their commands must not be given the same key."""
    if isinstance(one, Anywhere) or isinstance(other, Anywhere):
        return True
    if isinstance(one, OnRow) and isinstance(other, OnRow):
        first, second = one.subject_class, other.subject_class
        return bool(_family(first) & _family(second))
    return bool(set(one.tabs) & set(other.tabs))
