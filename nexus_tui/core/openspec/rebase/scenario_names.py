"""Which scenario of a delta is which of the spec's. Only history decides that; likeness merely shapes a question."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from nexus_tui.core.openspec.history.undoing import same_part
from nexus_tui.core.openspec.history.wording import Tokens, likeness, tokens
from nexus_tui.core.openspec.parse.requirements import folded
from nexus_tui.core.openspec.parse.sentences import Part, PartKey, parts_of, sentences

Parts = dict[PartKey, Part]
_MAY_BE_RENAMED, _SAME_NAME, _SAME_STEPS = 0.55, 0.6, 0.9


def renames_in(versions: Sequence[str]) -> dict[PartKey, PartKey]:
    """The last name of each scenario of the first version that some edit renamed without touching its steps."""
    names = {key: key for key in parts_of(versions[0])}
    for older, newer in pairwise(map(parts_of, versions)):
        gone, come = [key for key in older if key not in newer], [key for key in newer if key not in older]
        same = [(old, new) for old in gone for new in come if same_part(older[old], newer[new])]
        renamed = {
            old: new for old, new in same if sum(old == one or new == other for one, other in same) == 1
        }
        names = {first: renamed.get(key, key) for first, key in names.items()}
    return {first: key for first, key in names.items() if first != key}


def respellings(ours: Parts, theirs: Parts) -> Iterator[tuple[PartKey, PartKey]]:
    """Names that differ only in case or spacing."""
    spelled = {
        (folded(name), number): (name, number) for name, number in theirs if (name, number) not in ours
    }
    for name, number in ours:
        if (name, number) not in theirs and (key := spelled.pop((folded(name), number), None)):
            yield (name, number), key


def lookalikes(theirs: Parts, ours: Parts) -> dict[PartKey, PartKey]:
    """For some of their scenarios, the one of ours to ask about with it."""
    scores = [(_score(theirs[their], ours[our]), their, our) for their in theirs for our in ours]
    found: dict[PartKey, PartKey] = {}
    for score, their, our in sorted(scores, reverse=True):
        if score[0] >= _MAY_BE_RENAMED and their not in found and our not in found.values():
            found[their] = our
    return found


def is_probably_renamed(theirs: Part, ours: Part) -> bool:
    return likeness(theirs.name, ours.name) >= _SAME_NAME or likeness(theirs.body, ours.body) >= _SAME_STEPS


def may_contradict(theirs: Part, ours: Part) -> bool:
    """They expect different things under the same conditions."""
    conditions = _conditions(theirs)
    return bool(conditions) and conditions == _conditions(ours) and not same_part(theirs, ours)


def _conditions(scenario: Part) -> list[Tokens]:
    return list(takewhile(lambda step: "THEN" not in step[:4], map(tokens, sentences(scenario.body))))


def _score(theirs: Part, ours: Part) -> tuple[float, float]:
    name, body = likeness(theirs.name, ours.name), likeness(theirs.body, ours.body)
    return max(name, body), name + body
