"""Says whether a requirement's text, `ours`, takes back an edit that led from `base` to `theirs`.

Sentences are followed wherever they were moved, and words are compared only within a sentence.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from nexus_tui.core.openspec.history.wording import Tokens, is_reordered, likeness, opcodes, tokens, trace
from nexus_tui.core.openspec.parse.sentences import Part, parts_of, sentences

_MOSTLY = 0.8
_ALIKE = 0.6

_Loss = Literal["old words return", "new words go"]


class _Hunk(NamedTuple):
    old_at: int
    new_at: int
    gone: Tokens
    come: Tokens


def undoes(base: str, theirs: str, ours: str) -> bool:
    """Some edit is missing in `ours`."""
    return any(_losses(base, theirs, ours))


def brings_back(base: str, theirs: str, ours: str) -> bool:
    """`ours` has words again that `theirs` replaced or deleted."""
    return "old words return" in _losses(base, theirs, ours, only_rewritten=True)


def undoes_in_part(base: str, theirs: str, ours: str) -> bool:
    """As `undoes`, for the text under one heading."""
    return any(_sentence_losses(sentences(base), sentences(theirs), sentences(ours)))


def edit_one_sentence(base: str, theirs: str, ours: str) -> bool:
    """Both have edited some sentence, and not alike. `ours` may still have all the words of their edit."""
    old, new, own = map(parts_of, (base, theirs, ours))
    for key in old.keys() & new.keys() & own.keys():
        had, has, kept = ({tokens(each) for each in sentences(side[key].body)} for side in (old, new, own))
        if had - has - kept and has - had - kept:
            return True
    return False


def has_an_edit(base: str, theirs: str, ours: str) -> bool:
    """`ours` has a sentence that `theirs` wrote, so its author may have seen all of `theirs`."""
    old, new, own = (
        {(key, tokens(each)) for key, part in parts_of(block).items() for each in sentences(part.body)}
        for block in (base, theirs, ours)
    )
    return bool((new - old) & own)


def deleted_sentences(base: str, theirs: str) -> set[Tokens]:
    """Those that `theirs` no longer has under any heading."""
    old, new = (
        {tokens(each) for part in parts_of(block).values() for each in sentences(part.body)}
        for block in (base, theirs)
    )
    return old - new


def only_adds_scenarios(theirs: str, ours: str) -> bool:
    own = parts_of(ours)
    return all(same_part(part, own.get(key)) for key, part in parts_of(theirs).items())


def same_part(one: Part | None, other: Part | None) -> bool:
    return tokens(one.body) == tokens(other.body) if one and other else one is other


def _losses(base: str, theirs: str, ours: str, *, only_rewritten: bool = False) -> Iterator[_Loss]:
    old, new, own = map(parts_of, (base, theirs, ours))
    edited = [key for key in {**old, **new} if not same_part(old.get(key), new.get(key))]
    rewritten = [key for key in {**new, **own} if not same_part(new.get(key), own.get(key))]
    for key in (key for key in edited if key in rewritten):
        if key not in new:
            yield "old words return"
        elif key not in own:
            yield "new words go"
        elif key in old or not only_rewritten:
            bodies = (each[key].body if key in each else "" for each in (old, new, own))
            yield from _sentence_losses(*map(sentences, bodies))
    # A deleted sentence may also come back under another heading.
    had = {tokens(each) for key in edited if key in old for each in sentences(old[key].body)}
    has = {tokens(each) for key in rewritten if key in own for each in sentences(own[key].body)}
    if had & has and has & deleted_sentences(base, theirs):
        yield "old words return"


def _sentence_losses(base: Sequence[str], theirs: Sequence[str], ours: Sequence[str]) -> Iterator[_Loss]:
    old, new, own = (Counter(map(tokens, each)) for each in (base, theirs, ours))
    if (old - new) & (own - new):
        yield "old words return"
    edited, kept = trace(base, theirs), trace(theirs, ours)
    origins, sources = ({to: at for at, to in each.items()} for each in (edited, kept))
    for at, sentence in enumerate(theirs):
        was = tokens(base[origins[at]]) if at in origins else ()
        becomes = tokens(ours[kept[at]]) if at in kept else ()
        if tokens(sentence) in (was, becomes):
            continue
        if was and becomes:
            yield from _word_losses(was, tokens(sentence), becomes)
        else:
            yield "new words go"
    for deleted in (sentence for at, sentence in enumerate(base) if at not in edited):
        for at, sentence in enumerate(ours):
            least = max(_ALIKE, likeness(theirs[sources[at]], sentence)) if at in sources else _ALIKE
            if likeness(deleted, sentence) > least:
                yield "old words return"
    both = {at: to for at, to in edited.items() if to in kept}
    if is_reordered(both) and not is_reordered({at: kept[to] for at, to in both.items()}):
        yield "new words go"


def _word_losses(base: Tokens, theirs: Tokens, ours: Tokens) -> Iterator[_Loss]:
    our_hunks, from_base = _hunks(theirs, ours), _hunks(base, ours)
    for at, start, gone, come in _hunks(base, theirs):
        end = start + len(come)
        # Repeated words let a diff place one edit anywhere within its own length.
        slack = len(gone) + 1
        nearby = (h for h in our_hunks if h.old_at - slack <= end and start <= h.old_at + len(h.gone) + slack)
        removed = Counter(token for token in gone if token.isalnum())
        back = removed & Counter(token for hunk in nearby for token in hunk.come)
        if removed and back.total() >= _MOSTLY * removed.total():
            yield "old words return"
        # Where they only deleted words, our edit must not touch that place.
        margin = 0 if come else 1
        is_touched = any(
            h.old_at < end + margin and start - margin < h.old_at + len(h.gone) for h in our_hunks
        )
        is_in_place = any(h.old_at <= at + len(gone) and at <= h.old_at + len(h.gone) for h in from_base)
        if is_touched or not is_in_place:
            yield "new words go"


def _hunks(old: Tokens, new: Tokens) -> list[_Hunk]:
    return [
        _Hunk(start, new_start, old[start:end], new[new_start:new_end])
        for kind, start, end, new_start, new_end in opcodes(old, new)
        if kind != "equal"
    ]
