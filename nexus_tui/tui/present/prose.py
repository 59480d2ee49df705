"""Draws a short text that an agent or the user wrote, such as a decision, as Markdown."""

import re
from collections.abc import Iterator
from functools import lru_cache

from nexus_tui.tui.present.lines import Line, Para, line

_LOOKS_LIKE_MARKDOWN = re.compile(r"\*\*|`|~~|\]\(|^ *(?:[-*+>]|\d+[.)]|#+) |^\|", re.MULTILINE)
_LONGEST = 20_000
"""It is parsed while a key waits, so a longer text is left as it is."""


@lru_cache(maxsize=256)
def prose(text: str, label: Line = (), indent: Line = ()) -> tuple[Para, ...]:
    """`label` begins the first line, and `indent` every other. The text's own line breaks are kept."""
    if len(text) > _LONGEST or not _LOOKS_LIKE_MARKDOWN.search(text):
        return (Para((*label, *line(text)), hang=indent),)
    paras = [
        Para(each.spans, (*indent, *each.lead), (*indent, *(each.hang or ())))
        for each in parsed(text, keep_breaks=True)
    ]
    if paras and paras[0].lead == indent and not text.lstrip().startswith("#"):
        return (Para((*label, *paras[0].spans), hang=indent), *paras[1:])
    return (Para(label), *paras) if label else tuple(paras)


def parsed(text: str, *, keep_breaks: bool = False) -> Iterator[Para]:
    # Imported late: the first paint should not wait for the parser unless it must.
    from nexus_tui.tui.present.markdown import markdown_paras

    return markdown_paras(text, keep_breaks=keep_breaks)
