"""Archives several changes, one whole change at a time, and says why any was left."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from nexus_tui.core.base.errors import Conflict, Error, Refusal
from nexus_tui.core.base.values import immutable
from nexus_tui.core.base.written import Edit, Written
from nexus_tui.core.openspec.archive.archive import ArchivePlan
from nexus_tui.core.openspec.archive.order import Turn
from nexus_tui.core.openspec.archive.refusals import drift_refusal

ATTEMPTS = 3
"""If another archive gets in between planning and writing, the change is planned again on what that left."""


class Outcome(NamedTuple):
    """What happened to one change, or in a preview what would."""

    turn: Turn
    plan: ArchivePlan | None = None
    left_because: Error | None = None
    edit: Edit | None = None


@immutable
class ArchiveBatch:
    turns: Sequence[Turn]
    plan: Callable[[str], ArchivePlan]
    archive: Callable[[ArchivePlan], Written[ArchivePlan]]
    allow_drift: bool = False

    def preview(self) -> list[Outcome]:
        """Plans each on the specs as they are now, and writes nothing.

        Only the merge itself can tell about one whose `turn.after` is not empty, because it meets an earlier one.
        """
        outcomes, going = [], set[str]()
        for turn in self.turns:
            turn, plan = turn._replace(after=tuple(name for name in turn.after if name in going)), None
            try:
                _check_dependencies(turn, going)
                plan = self.plan(turn.name)
                if plan.invalid or not turn.after:
                    self._check(plan)
                going.add(turn.name)
                outcomes.append(Outcome(turn, plan))
            except Error as error:
                outcomes.append(Outcome(turn, plan, error))
        return outcomes

    def run(self, previewed: Sequence[Outcome] = ()) -> Iterator[Outcome]:
        """Yields each change once it is archived or left.

        With a preview, that is what the user agreed to: a change that it left, or that was edited since, is left.
        """
        seen, gone = {each.turn.name: each for each in previewed}, set[str]()
        for turn in self.turns:
            shown = seen.get(turn.name)
            if shown and shown.left_because:
                yield shown
                continue
            try:
                _check_dependencies(turn, gone)
                written = self._archive(turn.name, shown.plan if shown else None)
            except Error as error:
                yield Outcome(turn, None, error)
            else:
                gone.add(turn.name)
                yield Outcome(turn, written.value, None, written.edit)

    def _archive(
        self, name: str, shown: ArchivePlan | None, attempts: int = ATTEMPTS
    ) -> Written[ArchivePlan]:
        try:
            plan = self.plan(name)
            if shown and plan.stamps != shown.stamps:
                raise Refusal("archive_error", f"“{name}” was edited after the preview")
            self._check(plan)
            return self.archive(plan)
        except Conflict:
            if attempts == 1:
                raise
            return self._archive(name, shown, attempts - 1)

    def _check(self, plan: ArchivePlan) -> None:
        if refusal := plan.refusal:
            raise refusal
        if plan.drifts and not self.allow_drift:
            raise drift_refusal(plan.name, plan.drifts)


def _check_dependencies(turn: Turn, gone: set[str]) -> None:
    if turn.fault:
        raise Refusal("archive_dependency_unknown", turn.fault.message, fix=turn.fault.fix)
    if waiting := [name for name in turn.depends_on if name not in gone]:
        message = f"It depends on {', '.join(waiting)}, which is still open"
        raise Refusal(
            "archive_dependency_open", message, fix="Archive that first, or archive this one alone."
        )
