"""Groups a change's checkboxes by the heading above them."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from nexus_tui.core.openspec.parse.tasks import Checkbox

_NUMBER = re.compile(r"[*_]*+([0-9]++(?:\.[0-9]++)*+)(?![\w-])")


class Section(NamedTuple):
    number: str
    """What follows the `#` in its reference. No other section or task of the change has it."""
    title: str
    boxes: tuple["Checkbox", ...]

    @property
    def left(self) -> list["Checkbox"]:
        return [box for box in self.boxes if not box.done]


def sections_of(boxes: Sequence["Checkbox"]) -> list[Section]:
    """Each is numbered as its heading is, or else by its place. If that number is taken, it is `s` and the place."""
    grouped: dict[str, list[Checkbox]] = {}
    for box in boxes:
        grouped.setdefault(box.section, []).append(box)
    written = {title: found[1] for title in grouped if (found := _NUMBER.match(title))}
    taken, sections = {box.number for box in boxes}, []
    for place, (title, own) in enumerate(grouped.items(), 1):
        number = written.get(title, str(place))
        if number in taken or (title not in written and number in written.values()):
            number = f"s{place}"
        taken.add(number)
        sections.append(Section(number, title, tuple(own)))
    return sections
