"""Finds where open changes meet in one spec, from what each would really do to it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from nexus_tui.core.openspec.edits import Edit, Outcome
from nexus_tui.core.openspec.issues import Issue
from nexus_tui.core.openspec.parse.requirements import folded

_NAMED = 5


class Overlaps:
    def __init__(self, outcomes: Mapping[str, Outcome]) -> None:
        self._outcomes = outcomes
        self._touching: dict[object, dict[str, Edit]] = defaultdict(dict)
        for change, outcome in outcomes.items():
            for edit in outcome.edits:
                for key in _keys(edit):
                    self._touching[key].setdefault(change, edit)

    def provider(self, name: str, asking: str) -> str | None:
        """The other change that would put a requirement of this name into the spec."""
        adding = self._touching.get(("new", folded(name)), {})
        return next(
            (change for change, edit in adding.items() if change != asking and edit.name == name), None
        )

    def remover(self, name: str, asking: str) -> str | None:
        """The other change that would remove or rename the requirement of this name."""
        editing = self._touching.get(("old", name), {})
        return next(
            (each for each, edit in editing.items() if each != asking and edit.operation != "MODIFIED"), None
        )

    def modifiers(self, name: str, asking: str) -> Iterator[str]:
        """The other changes that would modify the requirement of this name, once it is in the spec."""
        for change, outcome in self._outcomes.items():
            edits = any(
                each.operation == "MODIFIED" and each.old and each.old.name == name for each in outcome.edits
            )
            if change != asking and (edits or any(each.missing == name for each in outcome.obstacles)):
                yield change

    def rivals(self, change: str) -> Iterator[tuple[Edit, list[str]]]:
        """Each of the change's edits that other changes also have a hand in, with their names."""
        for edit in self._outcomes[change].edits if change in self._outcomes else ():
            shared = [self._touching[key] for key in _keys(edit) if self._touching[key][change] is edit]
            if others := list(
                dict.fromkeys(other for changes in shared for other in changes if other != change)
            ):
                yield edit, others

    def issues_for(self, change: str) -> Iterator[Issue]:
        for edit, others in self.rivals(change):
            names = ", ".join(others[:_NAMED]) + (
                f" and {len(others) - _NAMED} more" if len(others) > _NAMED else ""
            )
            message = f"“{edit.old.name if edit.old else edit.name}” is also changed by {names}"
            fix = "After archiving one of them, bring the other up to date with the spec."
            yield Issue("INFO", "changes_overlap", message, fix, edit.line, numbered=True)


def _keys(edit: Edit) -> list[object]:
    """The requirement that the edit starts from, by its present name, and any name that it brings in."""
    keys: list[object] = [("old", edit.old.name)] if edit.old else []
    return [*keys, ("new", folded(edit.name))] if edit.operation in ("ADDED", "RENAMED") else keys
