"""Keeps people's text from acting on GitHub: from mentioning someone, closing an issue, or being taken as markup."""

import re

from nexus_tui.core.base.text import one_line

_CLOSING = re.compile(
    r"(?i)\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s*(?=(?:[\w.-]+/[\w.-]+)?#\d|GH-\d|https?://\S+/(?:issues|pull)/\d)"
)
_ACTIVE = re.compile(r"(?i)@\w|#\d|\bGH-\d|://|\bwww\.")
_CODE_OR_WORD = re.compile(r"`([^`]+)`(?!\S*[\w`])|\S+")
_MARKUP = re.compile(r"[\\`*_\[\]<>&~|$#]|:(?=[\w+-]+:)")
_OPENS_A_BLOCK = re.compile(r"^(\d*)([-+=.)])")


def closing_nothing(text: str) -> str:
    """For a title or a commit message, which know no markup. `Fix #7` would close that issue at the merge."""
    return _CLOSING.sub(r"\1 issue ", text)


def as_title(text: str) -> str:
    return re.sub(r"(?<![\w`])@[\w/-]+", r"`\g<0>`", closing_nothing(one_line(text)))


def as_markdown(text: str) -> str:
    """One line of Markdown that reads as the text does. GitHub acts on nothing that stands in a code span."""
    # A squashed commit may take the body as its message, where a code span protects nothing.
    words = closing_nothing(" ".join(one_line(text).split()))
    return _OPENS_A_BLOCK.sub(r"\1\\\2", _CODE_OR_WORD.sub(_quoted, words))


def as_code(text: str) -> str:
    text = closing_nothing(one_line(text))
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"`{text}`" if fence == "`" else f"{fence} {text} {fence}"


def _quoted(found: re.Match[str]) -> str:
    if found[1]:
        return found[0]
    return as_code(found[0]) if _ACTIVE.search(found[0]) else _MARKUP.sub(r"\\\g<0>", found[0])
