"""Makes text from files harmless to print, and comparable in any script."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

HARMFUL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_BREAK = re.compile("\r\n?|[\u2028\u2029]")
_PUNCTUATION = "\t _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"
_BLANK = str.maketrans("\n\t", "  ")
BULLET = re.compile(r"\s*(?:[-*•]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?")
"""The mark that starts an item of a Markdown list."""


def clean(text: str) -> str:
    """Replaces whatever could steer a terminal with U+FFFD. Tabs and line breaks stay."""
    return HARMFUL.sub("\ufffd", _BREAK.sub("\n", text))


def one_line(text: str) -> str:
    return text if text.isprintable() else clean(text).translate(_BLANK)


def shortened(text: str, most: int) -> str:
    """It ends in an ellipsis if anything was left out. That counts towards `most`."""
    return text if len(text) <= most else f"{text[: most - 1]}…"


def searchable(text: str) -> str:
    """`text` without the differences of case, width and composition that a search should ignore."""
    return unicodedata.normalize("NFKC", text.casefold())


@lru_cache(maxsize=16384)
def locale_order(name: str) -> tuple[object, ...]:
    """A sort key like ICU's default: punctuation, digits, then letters; accents and case only break ties."""
    letters = unicodedata.normalize("NFD", name)
    base = [char.lower() for char in letters if not unicodedata.combining(char)]
    ranks = [
        _PUNCTUATION.index(char) - len(_PUNCTUATION) if char in _PUNCTUATION else ord(char[0])
        for char in base
    ]
    return (ranks, letters.lower(), letters.swapcase())


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def byte_size(size: float) -> str:
    """Such as `512 B`, `3.4 MB` or `130 MB`."""
    units = ["B", "kB", "MB", "GB"]
    while size >= 999.5 and len(units) > 1:
        size, units = size / 1000, units[1:]
    return f"{size:.{int(size < 9.95 and units[0] != 'B')}f} {units[0]}"


def some_of(names: Iterable[str], most: int = 5) -> str:
    listed = list(names)
    more = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more


def as_bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {each}" for each in items)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:16]
