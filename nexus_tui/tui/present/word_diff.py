"""Shows how a requirement changes, word by word. `[-…-]` and `{+…+}` say so without colour too."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby

from nexus_tui.core.base.diffs.diff import diff
from nexus_tui.tui.present.lines import Para, Span, dim

# Scripts that put no spaces between words are compared a character at a time.
# Compiling it takes 3 ms, so that is left to its first use.
WORD = r"[\u2e80-\u9fff\uf900-\ufaff]|[^\W\u2e80-\u9fff\uf900-\ufaff]+|\s+|."
_STARTS_BLOCK = re.compile(r"\s*+(?:$|[#>|]|```|\*\*|[-*+]\s|\d++[.)]\s)")
_TONES = {"-": "bad", "+": "good"}
_MARKS = {"-": ("[-", "-]"), "+": ("{+", "+}")}
_LEAST_LIKENESS = 0.4
_LOOK_AHEAD = 4


@lru_cache(maxsize=128)
def word_diff(old: str, new: str, context: int | None = None) -> tuple[Para, ...]:
    """With `context`, only that many unchanged lines are shown on each side of a change."""
    paras: list[Para] = []
    steps = diff(_paragraphs(old), _paragraphs(new))
    for same, grouped in groupby(steps, lambda step: step[0] == " "):
        run = list(grouped)
        if same:
            if context and len(run) > 2 * context + 1:
                run[context:-context] = [(" ", f"… {len(run) - 2 * context} lines stay as they are")]
            paras += (Para((Span(text, "dim"),), (dim("  "),)) for _, text in run)
        else:
            paras += _changed(*([text for sign, text in run if sign == wanted] for wanted in "-+"))
    return tuple(paras)


def _paragraphs(text: str) -> list[str]:
    """The lines, with prose that its author wrapped joined up again: a narrow pane wraps it anew."""
    joined: list[str] = []
    for line in text.splitlines() if text else ():
        if joined and joined[-1].strip() and joined[-1][0] not in "#`|" and not _STARTS_BLOCK.match(line):
            joined[-1] += f" {line.strip()}"
        else:
            joined.append(line)
    return joined


def _whole(sign: str, text: str) -> Para:
    return Para((Span(text, _TONES[sign]),), (Span(f"{sign} ", _TONES[sign]),))


def _changed(removed: list[str], added: list[str]) -> Iterator[Para]:
    """Pairs each removed line with a similar added one nearby. The rest are shown whole."""
    for before in removed:
        edited = next(
            (
                (at, spans)
                for at, after in enumerate(added[:_LOOK_AHEAD])
                if (spans := _within(before, after))
            ),
            None,
        )
        if edited is None:
            yield _whole("-", before)
        else:
            yield from (_whole("+", text) for text in added[: edited[0]])
            yield Para(edited[1], (Span("~ ", "warn"),))
            added = added[edited[0] + 1 :]
    yield from (_whole("+", text) for text in added)


def _within(before: str, after: str) -> tuple[Span, ...]:
    """One line edited into another; empty if they have too little in common for that to be readable."""
    steps = diff(re.findall(WORD, before), re.findall(WORD, after))
    common = sum(len(word.strip()) for sign, word in steps if sign == " ")
    if common <= _LEAST_LIKENESS * min(len("".join(text.split())) for text in (before, after)):
        return ()
    spans: list[Span] = []
    pending = {"-": "", "+": ""}
    runs = [(sign, "".join(word for _, word in run)) for sign, run in groupby(steps, lambda step: step[0])]
    for at, (sign, text) in enumerate([*runs, (" ", "")]):
        if sign != " ":
            pending[sign] += text
        elif text.isspace() and any(pending.values()) and at + 1 < len(runs):
            # A lone space between two edits belongs to both; otherwise each word would get its own brackets.
            pending = {each: words + text for each, words in pending.items()}
        else:
            spans += (
                Span(words.join(_MARKS[each]), f"{_TONES[each]} strong")
                for each, words in pending.items()
                if words.strip()
            )
            spans.append(Span(text))
            pending = {"-": "", "+": ""}
    return tuple(spans)
