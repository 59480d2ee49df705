"""Tells whether an object in the judge's answer was only copied from the material that it was shown."""

import json
import re

from nexus_tui.core.base.disk.jsonfile import Raw

_UNICODE_ESCAPE = re.compile(r"\\+u([0-9a-fA-F]{4})")
_SPACING_ESCAPE = re.compile(r"\\+[nrtbf]")
_WORD = re.compile(r"([0-9]+(?:\.[0-9]+)?(?:e[+-]?[0-9]+)?)|[^\W\U00010000-\U0010ffff]+|[\[\]]")


def without_quotations(found: list[Raw], shown: str) -> list[Raw]:
    """An object is a quotation if each of its keys stands in `shown` with the same value.

    Only words, numbers and square brackets are compared. A model that quotes may tidy up what it saw: quotes that
    were escaped inside a command, a Python literal, the marks of a diff, or another order of keys.
    """
    material = _words(shown)

    def is_quoted(key: str, value: object) -> bool:
        return _words(json.dumps({key: value}, ensure_ascii=False)) in material

    return [each for each in found if not all(is_quoted(*pair) for pair in each.items())]


def _words(text: str) -> str:
    text = _SPACING_ESCAPE.sub(" ", _UNICODE_ESCAPE.sub(lambda found: chr(int(found[1], 16)), text))
    words = (
        json.dumps(float(found[1])).lower() if found[1] else found[0]
        for found in _WORD.finditer(text.lower())
    )
    return f" {' '.join(words)} "
